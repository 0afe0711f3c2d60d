package datasets

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// clutter is what operating systems and tools leave among images, besides names that start with a dot.
var clutter = []string{"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}

// walker finds the image files of a tree, entering each folder once.
type walker struct {
	*listing
	visited map[string]string // From a folder's real path to its name in the tree.
	links   []string          // Linked folders wait, so that a folder goes by its own name if it has one.
}

// walk lists the images of a tree. After an error it still returns those found so far.
func walk(fsys fs.FS) (*listing, error) {
	w := &walker{listing: &listing{fsys: fsys}, visited: map[string]string{}}
	err := w.enter(".")
	for i := 0; err == nil && i < len(w.links); i++ {
		link := w.links[i]
		if target := w.resolve(link); !strings.HasPrefix(w.resolve(path.Dir(link)), target) && !strings.HasPrefix(w.resolve("."), target) {
			err = w.enter(link)
		}
	}
	w.escapeNames()
	return w.listing, err
}

// resolve returns a folder's real path, ending in a separator. Only the disk's links are followed.
func (w *walker) resolve(dir string) string {
	if d, ok := w.fsys.(disk); ok {
		if target, err := filepath.EvalSymlinks(d.path(dir)); err == nil {
			dir, _ = filepath.Abs(target)
		}
	}
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
}

func (w *walker) enter(dir string) error {
	target := w.resolve(dir)
	if first, ok := w.visited[target]; ok {
		w.skip(dir, Duplicate, "the same folder as "+escapeInvalid(first))
		return nil
	}
	w.visited[target] = dir
	children, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		return fmt.Errorf("can't list %s: %w", dir, withoutPath(err))
	}
	found := len(w.entries) + len(w.links)
	for _, child := range children {
		if strings.HasPrefix(child.Name(), ".") || slices.Contains(clutter, child.Name()) {
			continue
		}
		name := path.Join(dir, child.Name())
		if !child.IsDir() {
			w.consider(name, child.Type())
		} else if err := w.enter(name); err != nil {
			return err
		}
		if len(w.entries) > MaxImages {
			return ErrTooManyImages
		}
	}
	if len(w.entries)+len(w.links) == found {
		w.emptyFolders = append(w.emptyFolders, escapeInvalid(dir))
	}
	return nil
}

// consider takes a file that is named as an image, so that a bad one is reported, or that starts as one.
func (w *walker) consider(name string, mode fs.FileMode) {
	if !mode.IsRegular() {
		info, err := fs.Stat(w.fsys, name)
		if _, onDisk := w.fsys.(disk); err == nil && info.IsDir() && onDisk {
			w.links = append(w.links, name)
			return
		}
		if err == nil {
			mode = info.Mode()
		} else if !namedAsImage(name) {
			w.skip(name, Unreadable, brokenLink(err).Error())
		}
	}
	if namedAsImage(name) || mode.IsRegular() && w.startsAsImage(name) {
		w.entries = append(w.entries, entry{path: name, file: name})
	} else if mode.IsRegular() && namedAsTable(name) && (path.Ext(name) != ".txt" || strings.Count(name, "/") <= maxTextDepth) {
		w.tables = append(w.tables, name)
	}
}

func (w *walker) startsAsImage(name string) bool {
	file, err := w.fsys.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [signatureBytes]byte
	n, _ := io.ReadFull(file, start[:])
	return formatOf(start[:n]) != nil
}
