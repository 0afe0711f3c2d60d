package analysis

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// matchClasses renames the generated classes for the real ones that they stand for, and drops those that have none.
func (s *study) matchClasses() error {
	info := s.generator.Info
	if s.real == nil || len(s.real.images.Classes) == 0 || len(info.Classes) == 0 {
		if s.ClassMap != "" {
			return errors.New("--class-map needs a generator with classes, and --data with classes")
		}
		return nil
	}
	names, err := classNames(info, s.real.images.Classes, s.ClassMap)
	if err != nil {
		return err
	}
	images := s.generated.images
	var kept []int
	for i, item := range images.Items {
		if names[item.Label] != "" {
			kept = append(kept, i)
		}
	}
	s.generated.images = images.Subset(kept)
	s.generated.images.Classes = names // Extraction drops the empty ones.
	s.labels = map[string]int{}
	var matches []string
	for label, name := range names {
		if name != "" {
			s.labels[name] = label
			matches = append(matches, fmt.Sprintf("%d=%s", label, name))
		}
	}
	if len(matches) > mostClasses {
		matches = append(matches[:mostClasses], "… (report.json has them all)")
	}
	s.notify(fmt.Sprintf("Labels are matched with classes as %s; --class-map overrides it.", strings.Join(matches, ", ")))
	return nil
}

// classNames returns the real class of each of a generator's labels, or "" for one that the map leaves out.
func classNames(info gan.Info, folders []string, classMap string) ([]string, error) {
	if classMap != "" {
		return parseClassMap(classMap, info.Classes, folders)
	}
	if names, ok := matchByName(info.Classes, folders); ok {
		return names, nil
	}
	const remedy = "say which is which with --class-map, as in 0=%s"
	switch {
	case len(info.Classes) != len(folders):
		return nil, fmt.Errorf("the classes don't match: %s has %d and --data has %d (%s); "+remedy,
			info.Name, len(info.Classes), len(folders), words.List(folders), folders[0])
	case info.Named:
		return nil, fmt.Errorf("the classes don't match: %s has %s, and --data has %s; "+remedy,
			info.Name, words.List(without(info.Classes, folders)), words.List(without(folders, info.Classes)), folders[0])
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

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// parseClassMap reads entries that are CLASS, for the next label, or LABEL=CLASS, where a label is a number or a
// name. As in a CSV file, an entry with a comma goes in double quotes.
func parseClassMap(text string, made, folders []string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(norm.NFC.String(text)))
	reader.TrimLeadingSpace, reader.LazyQuotes, reader.FieldsPerRecord = true, true, -1
	lines, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("--class-map: %w", err)
	}
	names := make([]string, len(made))
	entries := slices.DeleteFunc(slices.Concat(lines...), func(entry string) bool { return strings.TrimSpace(entry) == "" })
	if len(entries) == 0 {
		return nil, errors.New("--class-map is empty: give a list such as 0=cat,1=dog")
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
			return nil, fmt.Errorf("--class-map: the generator has no label %q; its labels are 0 to %d", key, len(made)-1)
		case !slices.Contains(folders, class):
			return nil, fmt.Errorf("--class-map: --data has no class %q; it has %s", class, words.List(folders))
		case names[label] != "" || slices.Contains(names, class):
			return nil, fmt.Errorf("--class-map: %q repeats a label or a class; give each once", entry)
		}
		names[label] = class
	}
	return names, nil
}

// classPair lists the rows of one class in each kind of image. Real rows are in random order, a group at a time.
type classPair struct {
	name            string
	real, generated []int
}

// pairClasses returns the generated classes in the order of their labels, or one pair of everything
// where a kind has no classes.
func (s *study) pairClasses() []classPair {
	generated := s.generated.set
	pairs := []classPair{{name: "all"}}
	at := map[string]int{}
	byClass := generated.Labels != nil && (s.real == nil || s.labels != nil)
	if byClass {
		pairs = make([]classPair, len(generated.Classes))
		for i, name := range generated.Classes {
			pairs[i].name, at[name] = name, i
		}
	}
	pairOf := func(set *features.Set, row int) *classPair {
		if !byClass {
			return &pairs[0]
		}
		if i, ok := at[set.Classes[set.Labels[row]]]; ok {
			return &pairs[i]
		}
		return &classPair{} // a real class that no label makes
	}
	for _, k := range s.kinds() {
		rank := rand.New(rand.NewPCG(s.Seed, 0x6a17)).Perm(k.set.Len())
		rows := slices.Clone(rank)
		slices.SortStableFunc(rows, func(a, b int) int { return rank[k.set.Groups[a]] - rank[k.set.Groups[b]] })
		for _, row := range rows {
			if pair := pairOf(k.set, row); k == s.real {
				pair.real = append(pair.real, row)
			} else {
				pair.generated = append(pair.generated, row)
			}
		}
	}
	return pairs
}
