package features

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/models"
)

// Usage is what a cache holds.
type Usage struct {
	Folder        string       `json:"folder"`
	Features      []ModelUsage `json:"features"`
	LimitBytes    int64        `json:"limit_bytes"` // Of the features.
	DownloadBytes int64        `json:"download_bytes"`
}

// ModelUsage is what a cache holds for one model, layer and preprocessing.
type ModelUsage struct {
	Model  models.Info `json:"model"`
	Images int         `json:"images"`
	Bytes  int64       `json:"bytes"`
}

// Usage measures the cache. Features count as the disk space that they take.
func (c Cache) Usage() (Usage, error) {
	limit, err := CacheLimit()
	if err != nil {
		return Usage{}, err
	}
	usage := Usage{Folder: string(c), Features: []ModelUsage{}, LimitBytes: limit}
	if _, err := os.ReadDir(string(c)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return usage, err
	}
	for _, dir := range c.modelFolders() {
		var u ModelUsage
		eachEntry(context.Background(), dir, func(_ string, info fs.FileInfo) {
			u.Images++
			u.Bytes += onDisk(info.Size())
		})
		if !readDescription(dir, &u.Model) {
			u.Model.Name = "unknown"
		}
		if u.Images > 0 {
			usage.Features = append(usage.Features, u)
		}
	}
	slices.SortStableFunc(usage.Features, func(a, b ModelUsage) int { return strings.Compare(a.Model.Name, b.Model.Name) })
	for _, path := range c.downloadedFiles() {
		if info, err := os.Lstat(path); err == nil {
			usage.DownloadBytes += info.Size()
		}
	}
	return usage, nil
}

// Clear deletes the cached features and, if asked, the downloads. It deletes only files of its own
// making, and the folders that this empties, since the cache may lie in a folder that holds other things.
func (c Cache) Clear(downloads bool) (err error) {
	remove := func(path string) {
		if problem := os.Remove(path); err == nil && !errors.Is(problem, fs.ErrNotExist) {
			err = problem
		}
	}
	if c == "" {
		return nil
	}
	for _, dir := range c.modelFolders() {
		eachEntry(context.Background(), dir, func(path string, _ fs.FileInfo) { remove(path) })
		removeIfEmpty(dir)
	}
	remove(c.ledger())
	if downloads {
		for _, path := range c.downloadedFiles() {
			remove(path)
			for dir := filepath.Dir(path); dir != c.downloads() && os.Remove(dir) == nil; {
				dir = filepath.Dir(dir)
			}
		}
	}
	return err
}

func hexName(digits int) string { return strings.Repeat("[0-9a-f]", digits) }

func (c Cache) modelFolders() []string { return folders(string(c), "features/"+hexName(32)) }

// folders lists the matches of a pattern that are folders, and not links to them.
func folders(dir, pattern string) []string {
	return slices.DeleteFunc(glob(dir, pattern), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !info.IsDir()
	})
}

func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
	return lists.Map(names, func(name string) string { return filepath.Join(dir, name) })
}

var entryName = regexp.MustCompile(`^[0-9a-f]{62}$`)

// eachEntry visits the entries in a model's folder. Those that vanish meanwhile don't count.
func eachEntry(ctx context.Context, dir string, visit func(path string, info fs.FileInfo)) {
	for _, folder := range folders(dir, hexName(2)) {
		if ctx.Err() != nil {
			return
		}
		files, _ := os.ReadDir(folder)
		for _, file := range files {
			if info, err := file.Info(); err == nil && info.Mode().IsRegular() && entryName.MatchString(file.Name()) {
				visit(filepath.Join(folder, file.Name()), info)
			}
		}
	}
}

func readDescription(dir string, info *models.Info) bool {
	data, err := os.ReadFile(filepath.Join(dir, descriptionName))
	return err == nil && json.Unmarshal(data, info) == nil && info.SHA256 != ""
}

// removeIfEmpty removes the empty folders of a model, and its description once it has no entries.
func removeIfEmpty(dir string) {
	empty := true
	for _, folder := range folders(dir, hexName(2)) {
		empty = os.Remove(folder) == nil && empty
	}
	if empty && readDescription(dir, new(models.Info)) {
		_ = os.Remove(filepath.Join(dir, descriptionName)) // What is left does no harm.
	}
	_ = os.Remove(dir) // It fails unless the folder is empty.
}

// downloadedFiles lists what package hub wrote: the listings of revisions and, in the folders of
// commits, the partial files and those that have a checksum beside them.
func (c Cache) downloadedFiles() (paths []string) {
	for _, path := range glob(c.downloads(), "*--*/*.json") {
		var listing struct{ Commit string }
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &listing) == nil && len(listing.Commit) == 40 {
			paths = append(paths, path)
		}
	}
	for _, dir := range folders(c.downloads(), "*--*/"+hexName(40)) {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // What can't be listed is left.
			if file, ok := strings.CutSuffix(path, ".checksum"); ok {
				paths = append(paths, file, path)
			} else if strings.HasSuffix(path, ".partial") {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}
