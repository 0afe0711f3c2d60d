package datasets

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Limits on input. Each is checked before the memory is allocated.
const (
	MaxImages    = 20_000_000  // In a source or a feature file.
	MaxPixels    = 250_000_000 // In one image.
	MaxSide      = 65_535      // Pixels across or down.
	MaxFileBytes = 1 << 30     // Of one image or manifest.
)

// Options say how to read a folder or a manifest.
type Options struct {
	// MaxPerClass keeps at most this many images of each class. Zero keeps all.
	MaxPerClass int
	// Groups is a manifest's column, or a regular expression whose first bracketed part (or else its
	// whole match) names the object that an image shows. An expression is tried on the file's name,
	// or on its path if it contains a slash.
	Groups string
}

// Open lists the images of a folder or a CSV manifest, in order of class and path.
//
// The folders that hold the images name their classes. Wrapper folders are passed through,
// folders such as train and test are splits, and images with no class folders have no labels.
func Open(name string, options Options) (*Source, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such folder or manifest; check the path given to --data", name)
	} else if err != nil {
		return nil, err
	}
	var source *Source
	if info.IsDir() {
		source, err = OpenFS(disk(name), options)
	} else {
		source, err = openManifest(name, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return source, nil
}

// OpenFS lists the images of a file system, as [Open] does those of a folder.
func OpenFS(fsys fs.FS, options Options) (*Source, error) {
	list := &listing{}
	if err := list.walk(fsys); err != nil {
		return nil, err
	}
	if len(list.entries) == 0 {
		return nil, errors.New("it holds no images; give a folder with a subfolder of " + formatNames + " files for each class")
	}
	list.findLayout()
	return list.source(fsys, options)
}

// disk is a folder of the operating system. Unlike [os.DirFS] it opens names that aren't UTF-8,
// and a manifest's paths that lead out of its folder.
type disk string

func (d disk) path(name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return string(d) + string(filepath.Separator) + name // Join would cancel ".." against a link.
}

func (d disk) Open(name string) (fs.File, error)      { return os.Open(d.path(name)) }
func (d disk) Stat(name string) (fs.FileInfo, error)  { return os.Stat(d.path(name)) }
func (d disk) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(d.path(name)) }
func (d disk) ReadLink(name string) (string, error)   { return os.Readlink(d.path(name)) }

// readImage hashes the very bytes that it will decode, so a file that changes can't poison a cache.
func readImage(fsys fs.FS, name string) (Content, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		if _, linkErr := fs.ReadLink(fsys, name); linkErr == nil {
			return Content{}, brokenLink(err)
		}
		return Content{}, reason(err)
	}
	if !info.Mode().IsRegular() {
		return Content{}, errors.New("it isn't a file")
	}
	if info.Size() > MaxFileBytes {
		return Content{}, fmt.Errorf("the file is over the limit of %d MiB", MaxFileBytes>>20)
	}
	file, err := fsys.Open(name)
	if err != nil {
		return Content{}, reason(err)
	}
	defer file.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return Content{}, reason(err)
	}
	return Content{sha256.Sum256(data), func() (image.Image, error) { return decode(data) }, len(data)}, nil
}

func brokenLink(err error) error { return fmt.Errorf("a broken link: %w", reason(err)) }

// reason drops the path from an error, since a [Skip] has its own and this one may be absolute.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
