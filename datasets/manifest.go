package datasets

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// listManifest lists the images that a table names. If its paths don't start from its own folder,
// or are bare ids, the images are looked for in the folders below.
func listManifest(name, groups string) (*listing, error) {
	rows, err := readRows(name)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	dir := disk(absolute)
	below := sync.OnceValue(func() *nameIndex { return imagesBelow(dir) })
	t, found := findNames(rows)
	if !found {
		if t, err = findIDs(rows, below()); err != nil {
			return nil, err
		}
	}
	isNoise := func(id string) bool {
		return id == "" || !namedAsImage(id) && !dir.has(dir.relative(id)) && (found || len(below().find(id, true)) == 0)
	}
	if err := t.findColumns(groups, "", isNoise); err != nil {
		return nil, err
	}
	records, err := t.records(isNoise)
	if err != nil {
		return nil, err
	}
	l := &listing{fsys: dir, groupsRead: t.group >= 0, notes: t.notes}
	inPlace := slices.ContainsFunc(records, func(r record) bool { return dir.has(dir.relative(r.id)) })
	moved := !inPlace && below().wereMoved(records)
	for _, r := range records {
		e := entry{path: dir.relative(r.id), class: r.label, group: r.group, split: r.split, picked: r.picked}
		if isNoise(r.id) {
			l.skip(fmt.Sprintf("line %d", r.line), Unreadable, fmt.Sprintf("%q names no image", r.id))
			continue
		}
		if e.file = dir.unescape(e.path); !inPlace {
			matches := below().findFrom(name, r.id, moved)
			if err := below().ambiguity(r, matches); err != nil {
				return nil, err
			} else if len(matches) > 0 {
				e.path, e.file = below().entries[matches[0]].path, below().entries[matches[0]].file
			}
		}
		l.entries = append(l.entries, e)
	}
	if !slices.ContainsFunc(l.entries, func(e entry) bool { return dir.has(e.file) }) {
		return nil, fmt.Errorf("none of its images%s is in its folder or below; paths start from there or from the root", suchAs(records))
	}
	return l, nil
}

func suchAs(records []record) string {
	if len(records) == 0 {
		return ""
	}
	return ", such as " + records[0].id + ","
}

// imagesBelow indexes those that can be listed, less masks.
func imagesBelow(dir disk) *nameIndex {
	l, _ := walk(dir) // An image in a folder that can't be listed is reported as missing.
	l.dropMasks()
	return newNameIndex(l)
}

// relative spells a path from this folder, with forward slashes.
func (d disk) relative(name string) string {
	name = slashed(name)
	if relative, err := filepath.Rel(string(d), filepath.FromSlash(name)); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return name
}

func (d disk) has(name string) bool {
	info, err := fs.Stat(d, name)
	return err == nil && !info.IsDir()
}

// unescape undoes [escapeInvalid] for a name that isn't a file's as it stands.
func (d disk) unescape(name string) string {
	if !strings.Contains(name, "%") || d.has(name) {
		return name
	}
	file, _ := url.PathUnescape(name)
	return cmp.Or(file, name)
}
