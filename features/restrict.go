package features

import (
	"errors"
	"fmt"

	"github.com/rmtfeat/rmtfeat/datasets"
)

// Restrict does to a set from a file what the options do to a folder. It changes s.
func (s *Set) Restrict(options datasets.Options) error {
	if options.Groups == "" && options.MaxPerClass == 0 {
		return nil
	}
	if options.Groups != "" && s.Paths == nil {
		return errors.New("--groups needs the images' names, and the feature file has no paths; add an array of groups to it instead")
	}
	source := &datasets.Source{Items: make([]datasets.Item, s.Len()), Notes: s.Notes}
	for i := range source.Items {
		source.Items[i].Path = s.rowName(i)
		if s.Labels != nil {
			source.Items[i].Label = s.Labels[i]
		}
	}
	restricted, err := source.Restrict(options)
	if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	var rows []int
	names := make([]string, s.Len())
	for i, item := range source.Items {
		if rest := restricted.Items[len(rows):]; len(rest) > 0 && rest[0].Path == item.Path && rest[0].Label == item.Label {
			rows, names[i] = append(rows, i), rest[0].Group
		}
	}
	groups := partitionOf(s.Groups)
	joinEqual(groups, names)
	s.Groups, s.Notes = groups.numbers(), restricted.Notes
	s.keepValues(rows)
	s.pickColumns(rows)
	return nil
}
