package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// labeller gathers the labels that tables and patterns give to the images of a listing.
type labeller struct {
	*listing
	groups string
	index  func() *nameIndex
	given  []givenLabel // One for each entry.
}

type givenLabel struct {
	class  string
	origin string // The table or the pattern.
	line   int
}

func (g givenLabel) place() string {
	if g.line == 0 {
		return g.origin
	}
	return fmt.Sprintf("%s, line %d", g.origin, g.line)
}

// applyLabels sets the classes of the entries as [Options.Labels] says.
func (l *listing) applyLabels(options Options) error {
	if len(options.Labels) == 0 {
		return nil
	}
	b := &labeller{l, options.Groups, sync.OnceValue(func() *nameIndex { return newNameIndex(l) }), make([]givenLabel, len(l.entries))}
	for _, origin := range options.Labels {
		if err := b.read(origin); err != nil {
			return &OptionError{"Labels", origin, err}
		}
	}
	replace, changed, before := false, false, map[string]bool{}
	for i, e := range l.entries {
		if given := b.given[i].class; e.class != "" {
			before[e.class] = true
			replace = replace || given != ""
			changed = changed || given != e.class
		}
	}
	if replace && changed {
		l.notes = append(l.notes, noteWithExamples(ClassesReplaced, slices.Sorted(maps.Keys(before))))
	}
	for i, given := range b.given {
		if replace || given.class != "" {
			l.entries[i].class = given.class
		}
	}
	return nil
}

var fileLike = regexp.MustCompile(`(?i)^[^(*^$]*\.(csv|tsv|txt|jsonl?|npy|xlsx?)(:.*)?$`)

func (b *labeller) read(origin string) error {
	if _, err := os.Stat(origin); err == nil {
		return b.readTable(origin, "")
	}
	if i := strings.LastIndexByte(origin, ':'); i > 0 {
		if _, err := os.Stat(origin[:i]); err == nil {
			return b.readTable(origin[:i], origin[i+1:])
		}
	}
	if fileLike.MatchString(origin) {
		return errors.New("no such file")
	}
	return b.readPattern(origin)
}

func (b *labeller) readPattern(text string) error {
	p, err := compilePattern(text)
	if err != nil {
		return fmt.Errorf("it is neither a file nor a regular expression: %w", err)
	}
	matched := false
	for i, e := range b.entries {
		class := p.capture(e.path)
		matched = matched || class != ""
		if err := b.give(i, givenLabel{class: class, origin: text}); err != nil {
			return err
		}
	}
	if !matched {
		return fmt.Errorf("it is no file, and as a regular expression it matches no name, such as %s", b.entries[0].path)
	}
	return nil
}

func (b *labeller) give(i int, label givenLabel) error {
	switch earlier := b.given[i]; {
	case earlier.class == "":
		b.given[i] = label
	case label.class != "" && classKey(label.class) != classKey(earlier.class):
		return &LabelConflictError{b.entries[i].path, [2]string{earlier.class, label.class}, [2]string{earlier.place(), label.place()}}
	}
	return nil
}

func (b *labeller) readTable(file, column string) error {
	t, err := b.openTable(file)
	if err != nil {
		return err
	}
	isNoise := func(id string) bool { return !t.inOrder && len(b.index().find(id, true)) == 0 }
	if err := t.findColumns(b.groups, column, isNoise); err != nil {
		return err
	}
	if t.label < 0 && t.oneHot == nil {
		return fmt.Errorf("%w: none holds classes", ErrLabelColumn)
	}
	records, err := t.records(isNoise)
	if err != nil {
		return err
	}
	if t.inOrder {
		for i := range records {
			records[i].id = b.entries[i].path
		}
	}
	b.notes = append(b.notes, t.notes...)
	b.groupsRead = b.groupsRead || t.group >= 0
	return b.match(file, records)
}

// match gives each record to its image, and names those that have none.
func (b *labeller) match(file string, records []record) error {
	index := b.index()
	moved := index.wereMoved(records)
	var unmatched []string
	for _, r := range records {
		found := index.findFrom(file, r.id, moved)
		if err := index.ambiguity(r, found); err != nil {
			return err
		}
		if found == nil {
			unmatched = append(unmatched, r.name())
		}
		for _, i := range found {
			e := &b.entries[i]
			e.group, e.split = cmp.Or(r.group, e.group), cmp.Or(r.split, e.split)
			if r.picked != "" && (e.picked == "" || r.label != "") {
				e.picked = r.picked
			}
			if err := b.give(i, givenLabel{r.label, file, r.line}); err != nil {
				return err
			}
		}
	}
	if len(unmatched) > 0 && len(unmatched) == len(records) {
		return fmt.Errorf("none of its rows%s names one of the images, such as %s", suchAs(records), b.entries[0].path)
	}
	if len(unmatched) > 0 {
		n := noteWithExamples(UnmatchedLabels, unmatched)
		n.Names = slices.Insert(n.Names, 0, escapeInvalid(file))
		b.notes = append(b.notes, n)
	}
	return nil
}

// openTable finds the column that names the images. Rows of features can take their labels in order
// instead: from any table if they have no names, and otherwise from a single column.
func (b *labeller) openTable(file string) (*table, error) {
	n, areRows := len(b.entries), b.fsys == nil
	if strings.EqualFold(path.Ext(file), ".npy") {
		if !areRows {
			return nil, errors.New("an array doesn't say which image each label is for; it goes with features, row by row")
		}
		return readArray(file, n)
	}
	rows, err := readRows(file)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, errors.New("it is empty")
	}
	if b.entries[n-1].path == RowName(n-1) && !slices.ContainsFunc(rows, func(r row) bool { return slices.ContainsFunc(r.cells, rowName.MatchString) }) {
		return inOrder(rows, n)
	}
	if t, found := findNames(rows); found {
		return t, nil
	}
	t, err := findIDs(rows, b.index())
	if err != nil && areRows && !slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) > 1 }) {
		return inOrder(rows, n)
	}
	return t, err
}

// pattern is a regular expression that takes a class or a group from an image's name.
type pattern struct{ *regexp.Regexp }

func compilePattern(text string) (pattern, error) {
	expression, err := regexp.Compile(text)
	return pattern{expression}, err
}

// capture returns the first bracketed part, or else the whole match. Only a pattern with a slash sees the folders.
func (p pattern) capture(name string) string {
	if !strings.Contains(p.String(), "/") {
		name = path.Base(name)
	}
	if match := p.FindStringSubmatch(name); match != nil {
		return match[min(1, len(match)-1)]
	}
	return ""
}
