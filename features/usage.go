package features

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/models"
)

// Usage is what a cache holds.
type Usage struct {
	Folder        string       `json:"folder"`
	Features      []ModelUsage `json:"features"`
	DownloadBytes int64        `json:"download_bytes"`
}

// ModelUsage is what a cache holds for one model, layer and preprocessing.
type ModelUsage struct {
	Model  models.Info `json:"model"`
	Images int         `json:"images"`
	Bytes  int64       `json:"bytes"`
}

// Usage measures the cache.
func (c Cache) Usage() (Usage, error) {
	usage := Usage{Folder: string(c), Features: []ModelUsage{}}
	if _, err := os.ReadDir(string(c)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return usage, err
	}
	for _, dir := range c.shelves() {
		var u ModelUsage
		u.Images, u.Bytes = measure(dir)
		if data, err := os.ReadFile(filepath.Join(dir, "model.json")); err != nil || json.Unmarshal(data, &u.Model) != nil {
			u.Model.Name = "unknown"
		}
		usage.Features = append(usage.Features, u)
	}
	slices.SortStableFunc(usage.Features, func(a, b ModelUsage) int { return strings.Compare(a.Model.Name, b.Model.Name) })
	for _, dir := range c.repositories() {
		_, bytes := measure(dir)
		usage.DownloadBytes += bytes
	}
	return usage, nil
}

// Clear deletes the cached features and, if asked, the downloads. It deletes only folders with names
// of its own making, since the cache may have been pointed at a folder that holds other things.
func (c Cache) Clear(downloads bool) (err error) {
	dirs := c.shelves()
	if downloads {
		dirs = append(dirs, c.repositories()...)
	}
	for _, dir := range dirs {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

func (c Cache) shelves() []string { return c.glob("features/" + strings.Repeat("[0-9a-f]", 32)) }

func (c Cache) repositories() []string {
	dirs := c.glob("hub/*--*/*.json")
	for i := range dirs {
		dirs[i] = filepath.Dir(dirs[i])
	}
	return slices.Compact(dirs)
}

func (c Cache) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(string(c)), pattern) // The patterns are well formed.
	for i := range names {
		names[i] = filepath.Join(string(c), names[i])
	}
	return names
}

// measure counts the files in the folders below dir. Those that vanish meanwhile don't count.
func measure(dir string) (files int, bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Dir(path) != dir {
			if info, err := entry.Info(); err == nil {
				files, bytes = files+1, bytes+info.Size()
			}
		}
		return nil
	})
	return files, bytes
}
