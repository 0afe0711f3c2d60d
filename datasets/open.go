package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Limits on input. Each is checked before the memory is allocated.
const (
	MaxImages    = 20_000_000  // In a source or a feature file.
	MaxPixels    = 250_000_000 // In one image.
	MaxSide      = 65_535      // Pixels across or down.
	MaxFileBytes = 1 << 30     // Of one image or table.
)

// Options say how to read a folder or a manifest.
type Options struct {
	// Labels are tables and patterns that give the images' classes. Later ones add to earlier ones.
	//
	// A table names images by path, file name or bare id; "FILE:COLUMN" says which column holds the labels, by its heading or its number.
	// A pattern is a regular expression as for Groups. The labels replace the classes that the folders or
	// the manifest give, unless they name only images that have none.
	Labels []string
	// KeepUnlabelled keeps the images without a label beside those that have one. They have [NoLabel].
	KeepUnlabelled bool
	// MaxUnlabelled keeps at most this many of those, as a random sample. Zero keeps all.
	MaxUnlabelled int
	// MaxPerClass keeps at most this many images of each class. Zero keeps all.
	MaxPerClass int
	// Groups is a column of the manifest or of a table of labels, or a regular expression whose first
	// bracketed part (or else its whole match) names the object that an image shows. An expression is
	// tried on the file's name, or on its path if it contains a slash.
	Groups string
	// BitDepth is how many bits of each sample the 16-bit images use, from 8 to 16. Zero finds it from the images.
	BitDepth int
}

// Validate returns an [*OptionError] for a number that is out of range.
func (o Options) Validate() error {
	switch {
	case o.MaxPerClass < 0:
		return &OptionError{"MaxPerClass", strconv.Itoa(o.MaxPerClass), errors.New("the most images a class must be a positive number")}
	case o.BitDepth != 0 && (o.BitDepth < 8 || o.BitDepth > fullDepth):
		return &OptionError{"BitDepth", strconv.Itoa(o.BitDepth), errors.New("a bit depth is from 8 to 16")}
	}
	return nil
}

// Open lists the images of a folder or a manifest, in order of class and path, and those without a label last.
//
// The folders that hold the images name their classes. Wrapper folders are passed through,
// folders such as train and test are splits, and images with no class folders have no labels.
// An image file stands for a folder with it alone.
func Open(name string, options Options) (*Source, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	if err = cmp.Or(err, options.Validate()); err != nil {
		return nil, err
	}
	var list *listing
	switch {
	case info.IsDir():
		list, err = listFolder(disk(name))
	case namedAsImage(name):
		list = &listing{fsys: disk(filepath.Dir(name)), entries: []entry{{path: escapeInvalid(filepath.Base(name)), file: filepath.Base(name)}}}
	default:
		list, err = listManifest(name, options.Groups)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return list.source(options)
}

// OpenFS lists the images of a file system, as [Open] does those of a folder.
func OpenFS(fsys fs.FS, options Options) (*Source, error) {
	list, err := listFolder(fsys)
	if err = cmp.Or(err, options.Validate()); err != nil {
		return nil, err
	}
	return list.source(options)
}

func listFolder(fsys fs.FS) (*listing, error) {
	list, err := walk(fsys)
	if err != nil {
		return nil, err
	}
	if len(list.entries) == 0 {
		return nil, ErrNoImages
	}
	list.dropMasks()
	list.findLayout()
	return list, nil
}
