package datasets

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// nameIndex finds images by the ways in which tables name them: a path, its end, or either without the extension.
type nameIndex struct {
	entries []entry
	folder  string           // The folder that the paths start from, as a key; empty if unknown.
	byKey   map[string][]int // Under the key of every end of each path.
}

func newNameIndex(l *listing) *nameIndex {
	x := &nameIndex{entries: l.entries, byKey: make(map[string][]int, len(l.entries))}
	if dir, ok := l.fsys.(disk); ok {
		absolute, _ := filepath.Abs(string(dir))
		x.folder = foldCase(slashed(absolute))
	}
	for i, e := range l.entries {
		for key, more := nameKey(e.path), true; more; _, key, more = strings.Cut(key, "/") {
			x.byKey[key] = append(x.byKey[key], i)
		}
	}
	return x
}

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func foldCase(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func withoutExtension(name string) string {
	if namedAsImage(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// nameKey drops what a table may have lost of a name: the extension, the case, the spaces
// around it, and the zeros that a spreadsheet takes from a number.
func nameKey(name string) string {
	dir, id := path.Split(foldCase(withoutExtension(slashed(name))))
	id = wholeNumber(strings.TrimLeft(trimCell(id), "'"))
	if number := strings.TrimLeft(id, "0"); id != "" && strings.Trim(number, "0123456789") == "" {
		id = "0" + number
	}
	return dir + id
}

// find returns the images that a name could mean, and of several those that it spells most exactly.
//
// The name may start with the folders above the images. If moved, it may start with any
// others, and have another extension, as when the images were copied or converted since.
func (x *nameIndex) find(name string, moved bool) []int {
	if name == "" {
		return nil
	}
	name = slashed(name)
	key := nameKey(name)
	found := x.byKey[key]
	for rest := key; found == nil && strings.Contains(rest, "/"); {
		_, rest, _ = strings.Cut(rest, "/")
		if above := strings.TrimLeft(key[:len(key)-len(rest)], "./"); moved || strings.HasSuffix("/"+x.folder+"/", "/"+above) {
			found = x.where(x.byKey[rest], func(file string) bool { return strings.Count(file, "/") == strings.Count(rest, "/") })
		}
	}
	if extension := path.Ext(name); namedAsImage(name) && !moved {
		found = x.where(found, func(file string) bool { return strings.EqualFold(path.Ext(file), extension) })
	}
	found = x.prefer(found, func(file string) bool { return path.Base(file) == path.Base(name) })
	found = x.prefer(found, func(file string) bool { return withoutExtension(path.Base(file)) == path.Base(name) })
	return x.prefer(found, func(file string) bool { return file == name })
}

// findFrom is find for a row of the table in this file, whose place and name decide among several images:
// a table in a folder is about that folder, and train.csv is about the folder train.
func (x *nameIndex) findFrom(file, name string, moved bool) []int {
	found := x.find(name, moved)
	if len(found) < 2 {
		return found
	}
	dir, _ := filepath.Abs(filepath.Dir(file))
	below := foldCase(slashed(dir)) + "/"
	found = x.prefer(found, func(image string) bool { return strings.HasPrefix(x.folder+"/"+foldCase(image), below) })
	split := splitIn(filepath.Base(file))
	return x.prefer(found, func(image string) bool { return split != "" && splitIn(path.Dir(image)) == split })
}

// wereMoved reports whether no record names an image as it lies now.
func (x *nameIndex) wereMoved(records []record) bool {
	return !slices.ContainsFunc(records, func(r record) bool { return len(x.find(r.id, false)) > 0 })
}

func (x *nameIndex) where(found []int, keep func(path string) bool) []int {
	return lists.Filter(found, func(i int) bool { return keep(x.entries[i].path) })
}

// prefer narrows a choice, unless nothing would be left.
func (x *nameIndex) prefer(found []int, keep func(path string) bool) []int {
	if len(found) > 1 {
		if kept := x.where(found, keep); kept != nil {
			return kept
		}
	}
	return found
}

// ambiguity returns an error if the images found aren't all one file. A manifest may list a file twice.
func (x *nameIndex) ambiguity(r record, found []int) error {
	for _, i := range found {
		if first := x.entries[found[0]].path; x.entries[i].path != first {
			return &AmbiguousIDError{r.line, r.id, [2]string{first, x.entries[i].path}}
		}
	}
	return nil
}
