package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// listing is a source in the making, from a folder or a manifest.
type listing struct {
	entries []entry
	skipped []Skip
	notes   []string
}

type entry struct{ path, class, group, split string }

func (l *listing) notef(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// source numbers the classes and orders the images, so that the result doesn't depend on the order found.
func (l *listing) source(fsys fs.FS, options Options) (*Source, error) {
	if len(l.entries) > MaxImages {
		return nil, errTooMany
	}
	l.unifySpellings()
	slices.SortStableFunc(l.entries, func(a, b entry) int {
		return cmp.Or(strings.Compare(a.class, b.class), strings.Compare(a.path, b.path))
	})
	labelled := l.entries[len(l.entries)-1].class != ""
	s := &Source{Items: make([]Item, 0, len(l.entries))}
	if !labelled {
		l.notef("The images have no labels: those come from two or more class folders, or a manifest's label column.")
	}
	splits := map[string]int{}
	for _, e := range l.entries {
		if labelled && e.class == "" {
			l.skipped = append(l.skipped, Skip{e.path, "it has no class, while other images do"})
			continue
		}
		if labelled && (len(s.Classes) == 0 || e.class != s.Classes[len(s.Classes)-1]) {
			s.Classes = append(s.Classes, e.class)
		}
		splits[e.split]++
		name := e.path
		s.Items = append(s.Items, Item{name, len(s.Classes) - 1, e.group, e.split, func() (Content, error) { return readImage(fsys, name) }})
	}
	l.noteSplits(s, splits)
	s.Skipped, s.Notes = l.skipped, l.notes
	return s.Restrict(options)
}

var errTooMany = errors.New("it lists more images than the limit of 20 million")

// noteSplits says that the splits were pooled. A single split is no split.
func (l *listing) noteSplits(s *Source, counts map[string]int) {
	var parts []string
	for _, split := range []string{Train, Validation, Test} {
		if counts[split] > 0 {
			parts = append(parts, fmt.Sprintf("%s (%d)", split, counts[split]))
		}
	}
	if len(parts) > 1 {
		l.notef("The images of the splits were pooled: %s.", strings.Join(parts, ", "))
		return
	}
	for i := range s.Items {
		s.Items[i].Split = ""
	}
}

// unifySpellings makes one class of names that differ only in case, spacing, Unicode form or a full
// stop, under the commonest of them. Case still tells apart names of one or two letters, which are symbols.
func (l *listing) unifySpellings() {
	counts := map[string]int{}
	for _, e := range l.entries {
		counts[e.class]++
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(len(a), len(b)), strings.Compare(b, a))
	})
	chosen, spelling := map[string]string{}, map[string]string{}
	for _, name := range names {
		tidy := cmp.Or(norm.NFC.String(strings.Join(strings.Fields(name), " ")), name)
		key := tidy
		if word := strings.TrimSuffix(tidy, "."); utf8.RuneCountInString(word) > 2 && utf8.ValidString(word) {
			key = strings.ToLower(norm.NFKC.String(word))
		}
		chosen[key] = cmp.Or(chosen[key], tidy)
		if spelling[name] = chosen[key]; chosen[key] != tidy {
			l.notef("The class %q was read as %q.", name, chosen[key])
		}
	}
	for i, e := range l.entries {
		l.entries[i].class = spelling[e.class]
	}
}
