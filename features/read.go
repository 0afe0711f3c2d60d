package features

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
)

// Read loads one model's features from an .npz file, or from all its shards.
func Read(paths ...string) (*Set, error) {
	units, failed := openUnits(paths)
	if len(failed) > 0 {
		return nil, failed[0].Err
	}
	if len(units) != 1 {
		return nil, fmt.Errorf("%s hold %d sets of features; give one file, or the shards of one", strings.Join(paths, ", "), len(units))
	}
	return load(units[0])
}

// File is what became of a feature file, or of the shards that go with it: a set, or why there is none.
type File struct {
	Path string
	Result
}

// ReadAll loads a set from each .npz file, and one from all the shards of each model. Those that fail
// come first, and don't affect the others. A path may also be a folder of files, or a pattern such as "shards/*.npz".
func ReadAll(paths ...string) []File {
	units, files := openUnits(paths)
	for _, unit := range units {
		set, err := load(unit)
		files = append(files, File{unit[0].path, Result{set, err}})
	}
	return files
}

// openUnits returns the files of each sound set: a whole file alone, or shards in order.
func openUnits(paths []string) (sound [][]*file, failed []File) {
	var units [][]*file
	for _, pattern := range paths {
		for _, path := range expand(pattern) {
			f, err := openFile(path)
			if err != nil {
				failed = append(failed, File{path, Result{Err: err}})
			} else if i := slices.IndexFunc(units, func(unit []*file) bool { return sameRun(unit[0], f) }); i >= 0 {
				units[i] = append(units[i], f)
			} else {
				units = append(units, []*file{f})
			}
		}
	}
	for _, unit := range units {
		if err := orderShards(unit, units); err != nil {
			failed = append(failed, File{unit[0].path, Result{Err: err}})
		} else {
			sound = append(sound, unit)
		}
	}
	return sound, failed
}

func expand(path string) (paths []string) {
	if info, err := os.Stat(path); err != nil {
		paths, _ = filepath.Glob(path)
	} else if info.IsDir() {
		names, _ := fs.Glob(os.DirFS(path), "[^.]*.npz")
		for _, name := range names {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	if len(paths) == 0 {
		return []string{path}
	}
	return paths
}

func load(unit []*file) (*Set, error) {
	complete := loadWhole
	if unit[0].shard != nil {
		complete = joinShards
	}
	set, err := complete(unit)
	if err != nil {
		return nil, err
	}
	if err := set.checkVaried(); err != nil {
		return nil, fmt.Errorf("%s: %w", unit[0].path, err)
	}
	return set, nil
}

func loadWhole(unit []*file) (*Set, error) {
	f := unit[0]
	f.Values = make([]float32, f.rows*f.Dimension)
	if err := f.readValues(f.Values); err != nil {
		return nil, err
	}
	groups := newPartition(f.rows)
	joinEqual(groups, f.groupNames)
	joinEqual(groups, f.Digests)
	if f.Digests == nil {
		f.joinRepeatedRows(groups)
	}
	f.Groups, f.groupNames, f.sketches = groups.numbers(), nil, nil
	if err := f.dropUnlabelled(); err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	f.dropEmptyClasses()
	return &f.Set, nil
}

// joinRepeatedRows finds copies in a file that doesn't identify its images. A vector that occurs
// very often is a trait of the features, such as a collapsed class, and not a copied image.
func (s *Set) joinRepeatedRows(groups partition) {
	const mostCopies = 8
	seed, counts := maphash.MakeSeed(), map[uint64]int{}
	hashes, bytes := make([]uint64, s.Len()), make([]byte, 0, 4*s.Dimension)
	for i := range hashes {
		bytes = bytes[:0]
		for _, v := range s.Row(i) {
			bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(v))
		}
		hashes[i] = maphash.Bytes(seed, bytes)
		counts[hashes[i]]++
	}
	repeated := 0
	for i, hash := range hashes {
		if counts[hash] > mostCopies {
			hashes[i] = 0
		} else if counts[hash] > 1 {
			repeated++
		}
	}
	if joinEqual(groups, hashes); repeated > 0 {
		s.notef("%d rows equal another row, and share a fold with it.", repeated)
	}
}

func (s *Set) dropUnlabelled() error {
	var rows []int
	for i, label := range s.Labels {
		if label == datasets.NoLabel {
			s.skip(i, "it has no label")
		} else {
			rows = append(rows, i)
		}
	}
	if len(rows) == len(s.Labels) {
		return nil
	} else if len(rows) == 0 {
		return errors.New("it names classes, but no row has a label")
	}
	s.keepValues(rows)
	s.pickColumns(rows)
	return nil
}
