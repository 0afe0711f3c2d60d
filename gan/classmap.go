package gan

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// classNames returns the real class of each of a generator's labels, or "" for one that the map leaves out.
func classNames(info Info, folders []string, classMap string) ([]string, error) {
	if classMap != "" {
		return parseClassMap(classMap, info.Classes, folders)
	}
	if names, ok := matchByName(info.Classes, folders); ok {
		return names, nil
	}
	switch {
	case len(info.Classes) != len(folders):
		return nil, fmt.Errorf("%w: %s has %d and the data has %d (%s)", ErrClassMismatch, info.Name, len(info.Classes), len(folders), words.List(folders))
	case info.Named:
		return nil, fmt.Errorf("%w: %s has %s, and the data has %s", ErrClassMismatch,
			info.Name, words.List(lists.Without(info.Classes, folders)), words.List(lists.Without(folders, info.Classes)))
	}
	return slices.Sorted(slices.Values(folders)), nil // as torchvision and Keras number folders
}

// matchByName pairs two lists of the same names, where case and leading zeros don't count.
func matchByName(made, folders []string) (names []string, ok bool) {
	plain := func(name string) string { return strings.ToLower(strings.TrimLeft(norm.NFC.String(name), "0")) }
	for _, key := range []func(string) string{strings.Clone, plain} {
		byKey := map[string]string{}
		for _, name := range folders {
			byKey[key(name)] = name
		}
		names = nil
		for _, name := range made {
			if match, ok := byKey[key(name)]; ok {
				names = append(names, match)
				delete(byKey, key(name))
			}
		}
		if len(names) == len(made) && len(names) == len(folders) {
			return names, true
		}
	}
	return nil, false
}

// parseClassMap reads entries that are CLASS, for the next label, or LABEL=CLASS, where a label is a number or a
// name. As in a CSV file, an entry with a comma goes in double quotes.
func parseClassMap(text string, made, folders []string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(norm.NFC.String(text)))
	reader.TrimLeadingSpace, reader.LazyQuotes, reader.FieldsPerRecord = true, true, -1
	lines, err := reader.ReadAll()
	if err != nil {
		return nil, badOption("ClassMap", "the class map can't be read: %v", err)
	}
	names := make([]string, len(made))
	entries := slices.DeleteFunc(slices.Concat(lines...), func(entry string) bool { return strings.TrimSpace(entry) == "" })
	if len(entries) == 0 {
		return nil, badOption("ClassMap", "the class map is empty: give a list such as 0=cat,1=dog")
	}
	for position, entry := range entries {
		key, class, keyed := strings.Cut(entry, "=")
		key, class = strings.TrimSpace(key), strings.TrimSpace(class)
		if entry = strings.TrimSpace(entry); !keyed || slices.Contains(folders, entry) {
			key, class = strconv.Itoa(position), entry
		}
		label, err := strconv.Atoi(key)
		if err != nil {
			label = slices.Index(made, key)
		}
		switch {
		case label < 0 || label >= len(made):
			return nil, badOption("ClassMap", "the generator has no label %q; its labels are 0 to %d", key, len(made)-1)
		case !slices.Contains(folders, class):
			return nil, badOption("ClassMap", "the data has no class %q; it has %s", class, words.List(folders))
		case names[label] != "" || slices.Contains(names, class):
			return nil, badOption("ClassMap", "%q repeats a label or a class; give each once", entry)
		}
		names[label] = class
	}
	return names, nil
}
