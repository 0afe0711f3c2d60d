package features

import (
	"errors"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// restrict does to rows from a file what the options do to a folder.
func (s *Set) restrict(options datasets.Options) error {
	if options.Groups != "" && s.Paths == nil && options.Labels == nil { // A table of labels may have the column.
		return ErrNoPaths
	}
	source := &datasets.Source{Classes: s.Classes, Items: make([]datasets.Item, s.Len()), Skipped: s.Skipped, Notes: s.Notes}
	var rows []int
	for i := range source.Items {
		// Paths need not be unique, so an item tells its row when it is read.
		source.Items[i] = datasets.Item{Path: s.rowName(i), Label: s.label(i), Read: func() (datasets.Content, error) {
			rows = append(rows, i)
			return datasets.Content{}, nil
		}}
		if s.Splits != nil {
			source.Items[i].Split = s.Splits[i]
		}
		if s.Picked != nil {
			source.Items[i].Picked = s.Picked[i]
		}
	}
	source, err := source.Restrict(options)
	if err != nil {
		return err
	}
	if len(source.Items) == 0 {
		return errors.New("it names classes, but no row has a label")
	}
	for _, item := range source.Items {
		_, _ = item.Read()
	}
	s.keepValues(rows)
	s.pickColumns(rows)
	s.Skipped, s.Notes = source.Skipped, source.Notes
	s.describe(source)
	groups := split.NewPartition(len(s.Groups), s.Groups)
	split.JoinEqual(groups, s.groupNames, "")
	s.Groups, s.groupNames = groups.Groups(), nil
	return nil
}

// describe takes the classes of a source, and the label, group, split and pick of each of its items.
func (s *Set) describe(source *datasets.Source) {
	s.Classes, s.Labels, s.Splits, s.Picked = source.Classes, nil, nil, nil
	s.groupNames = lists.Map(source.Items, func(it datasets.Item) string { return it.Group })
	if len(source.Classes) > 0 {
		s.Labels = lists.Map(source.Items, func(it datasets.Item) int { return it.Label })
	}
	if slices.ContainsFunc(source.Items, func(it datasets.Item) bool { return it.Split != "" }) {
		s.Splits = lists.Map(source.Items, func(it datasets.Item) string { return it.Split })
	}
	if slices.ContainsFunc(source.Items, func(it datasets.Item) bool { return it.Picked != "" }) {
		s.Picked = lists.Map(source.Items, func(it datasets.Item) string { return it.Picked })
	}
}
