package datasets

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// unifyClasses makes one class of the names that share a [classKey], under the commonest of them.
// It returns the classes in order.
func (l *listing) unifyClasses() []string {
	counts := map[string]int{}
	for _, e := range l.entries {
		counts[e.class]++
	}
	delete(counts, "")
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(len(a), len(b)), strings.Compare(b, a))
	})
	chosen, spelling := map[string]string{}, map[string]string{}
	for _, name := range names {
		key := classKey(name)
		chosen[key] = cmp.Or(chosen[key], tidyName(name))
		if spelling[name] = chosen[key]; chosen[key] != tidyName(name) {
			l.notes = append(l.notes, Note{Kind: ClassRespelled, Names: []string{name, chosen[key]}})
		}
	}
	for i, e := range l.entries {
		l.entries[i].class = spelling[e.class]
	}
	return slices.Sorted(maps.Values(chosen))
}

func tidyName(name string) string {
	return cmp.Or(norm.NFC.String(strings.Join(strings.Fields(name), " ")), name)
}

// classKey is the same for names that differ only in case, spacing, Unicode form or a full stop.
// Case still tells apart names of one or two letters, which are symbols.
func classKey(name string) string {
	name = tidyName(name)
	if word := strings.TrimSuffix(name, "."); utf8.RuneCountInString(word) > 2 {
		return strings.ToLower(norm.NFKC.String(word))
	}
	return name
}

// compoundClasses returns those that list others, as "cat dog" does beside "cat" and "dog".
// They stay classes, since a sea lion is neither a sea nor a lion.
func compoundClasses(classes map[string]bool) (compound []string) {
	for class := range classes {
		parts := strings.FieldsFunc(class, func(r rune) bool { return strings.ContainsRune(` ,;|[]'"`, r) })
		if len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !classes[part] }) {
			compound = append(compound, class)
		}
	}
	slices.Sort(compound)
	return compound
}
