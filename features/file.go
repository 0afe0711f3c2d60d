package features

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/npz"
)

// file is a feature file of which all but the values has been read. Those come last, straight into
// the memory where they stay, so that joining shards takes no second copy.
type file struct {
	path string
	rows int
	Set
}

// withArchive opens the file for the time of one call, since shards may outnumber descriptors.
func withArchive(path string, use func(*npz.Archive) error) error {
	f, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s %w: there is no such file", path, ErrNotFeatureFile)
	} else if err != nil {
		return err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var archive *npz.Archive
	if npz.IsArray(f) {
		archive = npz.OpenArray(f, size, "features")
	} else if archive, err = npz.Open(f, size); err != nil {
		return fmt.Errorf("%s %w: it isn't an .npz or .npy file, or is cut short", path, ErrNotFeatureFile)
	}
	if err := use(archive); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func openFile(path string) (*file, error) {
	f := &file{path: path}
	return f, withArchive(path, func(a *npz.Archive) error {
		for _, step := range []func(*npz.Archive) error{f.readMetadata, f.readShape, f.readLabels, f.readColumns} {
			if err := step(a); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *file) readMetadata(a *npz.Archive) error {
	f.Name = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(f.path), ".npz"), ".npy")
	text, err := readStrings(a, "rmtfeat", 1)
	if text == nil {
		return err
	}
	var about metadata
	err = json.Unmarshal([]byte(text[0]), &about)
	if about.Format > format {
		return fmt.Errorf("it has format %d and this rmtfeat reads up to %d; upgrade rmtfeat", about.Format, format)
	} else if err != nil {
		return fmt.Errorf("its description is damaged (%w); extract it again", err)
	}
	f.Name, f.Model, f.ImagesPerSecond = cmp.Or(about.Model.Name, f.Name), about.Model, about.ImagesPerSecond
	f.Skipped, f.Notes, f.shard = about.Skipped, about.Notes, about.Shard
	f.BitDepth, f.Taps = about.BitDepth, about.Taps
	return nil
}

func (f *file) readShape(a *npz.Archive) error {
	array, err := a.Array("features")
	switch {
	case err != nil:
		return arrayError("features", err)
	case array == nil:
		return fmt.Errorf("it has no array named features, only %q; save it with numpy.savez(file, features=…, labels=…)", a.Names())
	case len(array.Shape) < 2 || array.Len() != array.Shape[0]*slices.Max(array.Shape[1:]) && array.Len() > 0:
		return fmt.Errorf("features has shape %v, not (images, dimensions); pool or flatten it to a row an image", array.Shape)
	case slices.Contains(array.Shape[1:], 0) || array.Shape[0] == 0 && f.shard == nil:
		return fmt.Errorf("features is empty, with shape %v", array.Shape)
	case array.Shape[0] > datasets.MaxImages:
		return fmt.Errorf("features has %d rows, over the limit of %d", array.Shape[0], datasets.MaxImages)
	}
	f.rows, f.Dimension = array.Shape[0], slices.Max(array.Shape[1:])
	return checkMemory(f.rows, f.Dimension)
}

func (f *file) readColumns(a *npz.Archive) (err error) {
	read := func(name string) []string {
		texts, problem := readStrings(a, name, f.rows)
		err = cmp.Or(err, problem)
		return texts
	}
	f.Paths, f.Splits, f.groupNames = read("paths"), read("splits"), read("group_names")
	f.Picked = read("picked")
	if groups := read("groups"); groups != nil {
		f.groupNames = groups
	}
	for i, name := range f.Splits {
		if f.Splits[i] = datasets.SplitNamed(name); f.Splits[i] == "" && name != "" {
			return fmt.Errorf("splits holds %q; use train, val or test", name)
		}
	}
	digests, digestsErr := readRecords(a, "digests", f.rows, func(d *datasets.Digest) []byte { return d[:] })
	sketches, sketchesErr := readRecords(a, "sketches", f.rows, func(s *sketch) []byte { return s[:] })
	polar, polarErr := readRecords(a, "polar_sketches", f.rows, func(s *polarSketch) []byte { return s[:] })
	f.Digests, f.sketches, f.polarSketches = digests, sketches, polar
	known := strings.Fields("features labels classes paths splits picked groups group_names digests sketches polar_sketches rmtfeat")
	if unknown := lists.Without(a.Names(), known); len(unknown) > 0 && f.Classes == nil {
		f.note(datasets.ArraysUnused, len(unknown), slices.Insert(unknown, 0, filepath.Base(f.path))...)
	}
	return cmp.Or(err, digestsErr, sketchesErr, polarErr)
}

// readValues fills dst, which has room for exactly the file's features.
func (f *file) readValues(dst []float32) error {
	return withArchive(f.path, func(a *npz.Archive) error {
		array, err := a.Array("features")
		if err != nil || array == nil || array.Len() != len(dst) {
			return errors.New("it changed while it was being read")
		}
		if err := npz.ReadNumbers(array, dst); err != nil {
			return arrayError("features", err)
		}
		return f.checkFinite(dst)
	})
}

// readStrings returns nil if there is no such array, and otherwise wants it to have n elements.
func readStrings(a *npz.Archive, name string, n int) ([]string, error) {
	array, err := a.Array(name)
	if array == nil {
		return nil, arrayError(name, err)
	}
	if array.Len() != n {
		return nil, fmt.Errorf("%s has shape %v, but should hold one value for each of %d rows", name, array.Shape, n)
	}
	texts, err := array.Strings()
	if err != nil {
		return nil, arrayError(name, err)
	}
	return texts, nil
}

// readRecords reads an array of n rows of bytes, or returns nil if there is none.
func readRecords[T any](a *npz.Archive, name string, n int, bytesOf func(*T) []byte) ([]T, error) {
	array, err := a.Array(name)
	if array == nil {
		return nil, arrayError(name, err)
	}
	width := len(bytesOf(new(T)))
	if !slices.Equal(array.Shape, []int{n, width}) {
		return nil, fmt.Errorf("%s has shape %v, not [%d %d]", name, array.Shape, n, width)
	}
	flat, records := make([]byte, n*width), make([]T, n)
	err = npz.ReadNumbers(array, flat)
	for i := range records {
		copy(bytesOf(&records[i]), flat[i*width:])
	}
	return records, arrayError(name, err)
}

func arrayError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("can't read %s: %w", name, err)
}
