package features

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Read loads one model's features from an .npz or .npy file, or from all its shards. If only some rows have labels, it returns those.
func Read(paths ...string) (*Set, error) {
	sets, failed := openSets(paths)
	if len(failed) > 0 {
		return nil, failed[0].Err
	}
	if len(sets) != 1 {
		return nil, fmt.Errorf("%s hold %d sets of features; give one file, or the shards of one", strings.Join(paths, ", "), len(sets))
	}
	return load(context.Background(), sets[0], datasets.Options{})
}

// File is what became of a feature file, or of the shards that go with it: a set, or why there is none.
type File struct {
	Path  string
	Paths []string // Of a sound set: Path, and the other shards.
	Result
}

// ReadAll loads a set from each .npz file, and one from all the shards of each model. Those that fail
// come first, and don't affect the others. A path may also be a folder of files, or a pattern such as "shards/*.npz".
// The options do to each set what they do to a folder.
func ReadAll(ctx context.Context, options datasets.Options, paths ...string) []File {
	sets, files := openSets(paths)
	for _, parts := range sets {
		set, err := load(ctx, parts, options)
		shards := lists.Map(parts, func(f *file) string { return f.path })
		files = append(files, File{shards[0], shards, Result{set, err}})
	}
	return files
}

// openSets returns the parts of each sound set: a whole file alone, or shards in order.
func openSets(paths []string) (sound [][]*file, failed []File) {
	var sets [][]*file
	for _, pattern := range paths {
		for _, path := range expand(pattern) {
			f, err := openFile(path)
			if err != nil {
				failed = append(failed, File{Path: path, Result: Result{Err: err}})
			} else if i := slices.IndexFunc(sets, func(parts []*file) bool { return sameRun(parts[0], f) }); i >= 0 {
				sets[i] = append(sets[i], f)
			} else {
				sets = append(sets, []*file{f})
			}
		}
	}
	for _, parts := range sets {
		if err := orderShards(parts, sets); err != nil {
			failed = append(failed, File{Path: parts[0].path, Result: Result{Err: err}})
		} else {
			sound = append(sound, parts)
		}
	}
	return sound, failed
}

func expand(path string) (paths []string) {
	if info, err := os.Stat(path); err != nil {
		paths, _ = filepath.Glob(path)
	} else if info.IsDir() {
		paths = glob(path, "[^.]*.npz")
	}
	if len(paths) == 0 {
		return []string{path}
	}
	return paths
}

func load(ctx context.Context, parts []*file, options datasets.Options) (set *Set, err error) {
	if parts[0].shard != nil {
		set, err = joinShards(ctx, parts)
	} else {
		set, err = parts[0].loadWhole()
	}
	if err != nil {
		return nil, err
	}
	if err := set.complete(ctx, options); err != nil {
		return nil, fmt.Errorf("%s: %w", parts[0].path, err)
	}
	return set, nil
}

func (f *file) loadWhole() (*Set, error) {
	f.Values = make([]float32, f.rows*f.Dimension)
	if err := f.readValues(f.Values); err != nil {
		return nil, err
	}
	f.groupByNames()
	return &f.Set, nil
}
