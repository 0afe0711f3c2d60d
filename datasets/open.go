package datasets

import (
	"bytes"
	"crypto/sha256"
	"image"
	"io/fs"
	"os"
	"path"

	"github.com/disintegration/imaging"
)

// Options say how to read a folder or a manifest.
type Options struct {
	// MaxPerClass keeps at most this many images of each class. Zero keeps all.
	MaxPerClass int
	// Groups is a manifest's column, or a regular expression on file names whose first
	// bracketed part (or whole match) names the object that an image shows.
	Groups string
}

// Open lists the images of a folder or a CSV manifest.
func Open(name string, options Options) (*Source, error) {
	return OpenFS(os.DirFS(name), options)
}

// OpenFS lists the images of a file system, as [Open] does those of a folder.
func OpenFS(fsys fs.FS, options Options) (*Source, error) {
	names, err := fs.Glob(fsys, "*/*")
	source := &Source{}
	for _, name := range names {
		if class := path.Dir(name); len(source.Classes) == 0 || source.Classes[len(source.Classes)-1] != class {
			source.Classes = append(source.Classes, class)
		}
		source.Items = append(source.Items, Item{Path: name, Label: len(source.Classes) - 1, Read: func() (Content, error) {
			data, err := fs.ReadFile(fsys, name)
			return Content{Digest: sha256.Sum256(data), Decode: func() (image.Image, error) { return imaging.Decode(bytes.NewReader(data)) }}, err
		}})
	}
	if options.MaxPerClass > 0 {
		source = source.limitPerClass(options.MaxPerClass)
	}
	return source, err
}

// MaxImages is the most images that a source or a feature file may hold.
const MaxImages = 20_000_000
