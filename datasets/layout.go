package datasets

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
)

// SplitNamed returns [Train], [Validation] or [Test] for a usual spelling of one, and otherwise "".
func SplitNamed(name string) string {
	switch strings.ToLower(name) {
	case "train", "training":
		return Train
	case "val", "valid", "validation", "dev", "eval":
		return Validation
	case "test", "testing":
		return Test
	}
	return ""
}

func isUnlabelledName(word string) bool { return word == "unlabeled" || word == "unlabelled" }

// wordsOf splits a name at all but letters, in lower case.
func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

// splitIn returns the split that a word of the name starts with, as in train_images and trainLabels.csv.
func splitIn(name string) string {
	for _, word := range wordsOf(name) {
		for _, split := range []string{Train, Validation, Test} {
			if strings.HasPrefix(word, split) {
				return split
			}
		}
	}
	return ""
}

// folder is a node of the tree of folders that hold images.
type folder struct {
	files    []*entry
	children map[string]*folder
	total    int // Files here and below.
}

func treeOf(entries []entry) *folder {
	root := &folder{children: map[string]*folder{}}
	for i := range entries {
		f, rest := root, entries[i].path
		for f.total++; strings.Contains(rest, "/"); f.total++ {
			var name string
			name, rest, _ = strings.Cut(rest, "/")
			if f.children[name] == nil {
				f.children[name] = &folder{children: map[string]*folder{}}
			}
			f = f.children[name]
		}
		f.files = append(f.files, &entries[i])
	}
	return root
}

func (f *folder) each(visit func(*entry)) {
	for _, e := range f.files {
		visit(e)
	}
	for _, child := range f.children {
		child.each(visit)
	}
}

// branches returns the first folders below f that divide its images, or nil if they lie together.
// It passes through a lone folder, unless that is a known class (in lower case), and past a few stray images.
func (f *folder) branches(known map[string]bool) map[string]*folder {
	if len(f.children) == 0 || 2*len(f.files) > f.total {
		return nil
	}
	for name, child := range f.children {
		if len(f.children) == 1 && !known[strings.ToLower(name)] {
			return child.branches(known)
		}
	}
	return f.children
}

// findLayout gives each entry the class and the split that its folders name.
func (l *listing) findLayout() {
	top := treeOf(l.entries).branches(nil)
	splits := splitsAmong(slices.Collect(maps.Keys(top)))
	if splits == nil {
		labelClasses(top)
	}
	known := map[string]bool{}
	for name := range splits {
		for class := range top[name].branches(nil) {
			known[strings.ToLower(class)] = true
		}
	}
	for name, split := range splits {
		labelClasses(top[name].branches(known))
		top[name].each(func(e *entry) { e.split = split })
	}
	l.noteEmptyFolders()
}

// noteEmptyFolders names those that lie beside class folders or, without classes, the bare ones beside a folder of images.
func (l *listing) noteEmptyFolders() {
	if len(l.emptyFolders) == 0 {
		return
	}
	labelled := slices.ContainsFunc(l.entries, func(e entry) bool { return e.class != "" })
	parents := map[string]bool{}
	for _, e := range l.entries {
		if above, _, found := strings.Cut("/"+e.path, "/"+e.class+"/"); found {
			parents[path.Clean("."+above)] = true
		} else if !labelled && strings.Contains(e.path, "/") {
			parents[path.Dir(path.Dir(e.path))] = true
		}
	}
	empty := slices.DeleteFunc(l.emptyFolders, func(dir string) bool { return !parents[path.Dir(dir)] || !labelled && l.holdsFiles(dir) })
	if len(empty) > 0 {
		l.notes = append(l.notes, Note{EmptyFolders, empty, []int{len(empty)}})
	}
}

func (l *listing) holdsFiles(dir string) bool {
	children, _ := fs.ReadDir(l.fsys, dir) // It was listed a moment ago.
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return !strings.HasPrefix(child.Name(), ".") })
}

// labelClasses takes a folder named unlabeled for no class, and finds splits that lie inside the classes, as in cat/train and cat/test.
func labelClasses(classes map[string]*folder) {
	for class, f := range classes {
		if isUnlabelledName(strings.ToLower(class)) && len(classes) > 2 {
			continue
		}
		f.each(func(e *entry) { e.class = class })
		for name, child := range f.children {
			child.each(func(e *entry) { e.split = SplitNamed(name) })
		}
	}
}

// splitsAmong returns the split of each sibling folder that is one, or nil if the folders are classes.
// One folder named train is a vehicle, and bullet_train and test_tube are classes among many others.
func splitsAmong(names []string) map[string]string {
	splits := map[string]string{}
	plain, all := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		words := wordsOf(name)
		for _, word := range words {
			split := SplitNamed(strings.TrimSuffix(word, "set"))
			if split == "" && !isUnlabelledName(word) {
				continue
			}
			splits[name], all[split] = split, true
			if len(words) == 1 && split != "" {
				plain[split] = true
			}
		}
	}
	if len(plain) >= 2 || len(all) >= 2 && 2*len(splits) > len(names) {
		return splits
	}
	return nil
}
