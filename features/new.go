package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// Rows are features that a program has computed itself. All but Features is optional, and has a value for each row.
type Rows struct {
	Name     string // What reports call the features.
	Features [][]float32
	Labels   []string // The names of classes. A row with an empty one is left out.
	Groups   []string // Rows of one object, which share a fold. An empty string is a row on its own.
	Paths    []string // What messages and reports call the rows.
}

// New makes a set from a copy of the rows. It checks them, and finds the copies among them, as [Read] does for a file.
func New(ctx context.Context, rows Rows) (*Set, error) {
	n := len(rows.Features)
	if n == 0 || len(rows.Features[0]) == 0 {
		return nil, errors.New("there are no features")
	}
	for _, column := range [][]string{rows.Labels, rows.Groups, rows.Paths} {
		if column != nil && len(column) != n {
			return nil, fmt.Errorf("there are %d rows of features, but %d labels, %d groups and %d paths", n, len(rows.Labels), len(rows.Groups), len(rows.Paths))
		}
	}
	set := &Set{Name: cmp.Or(rows.Name, "features"), Dimension: len(rows.Features[0]), Paths: slices.Clone(rows.Paths), groupNames: rows.Groups}
	for i, row := range rows.Features {
		if len(row) != set.Dimension {
			return nil, fmt.Errorf("%s has %d features, and the first row has %d", set.rowName(i), len(row), set.Dimension)
		}
	}
	set.Values = slices.Concat(rows.Features...)
	if err := set.checkFinite(set.Values); err != nil {
		return nil, err
	}
	set.setLabels(slices.Clone(rows.Labels), nil)
	set.groupByNames()
	if err := set.complete(ctx, datasets.Options{}); err != nil {
		return nil, err
	}
	return set, nil
}

// groupByNames forms the groups that the rows came with.
func (s *Set) groupByNames() {
	groups := split.NewPartition(s.Len())
	split.JoinEqual(groups, s.groupNames, "")
	split.JoinEqual(groups, s.Digests, datasets.Digest{})
	s.Groups, s.groupNames, s.sketches, s.polarSketches = groups.Groups(), nil, nil, nil
}

// complete applies the options to rows from a file or a program, and groups their copies. Rows with
// digests come from [Extract], which saw the pictures, and every model must keep the groups that it found.
func (s *Set) complete(ctx context.Context, options datasets.Options) error {
	if err := cmp.Or(s.checkTaps(), s.restrict(options)); err != nil {
		return err
	}
	s.dropEmptyClasses()
	if err := s.checkVaried(); err != nil {
		return err
	}
	s.groupNamedCopies()
	if s.Digests == nil {
		s.GivenGroups = slices.Clone(s.Groups)
		if err := s.groupRowCopies(ctx); err != nil {
			return err
		}
		s.noteSharedSplits()
	}
	return nil
}

// checkTaps refuses a description of taps that don't fill the rows, as after the array was replaced.
func (s *Set) checkTaps() error {
	end := 0
	for _, tap := range s.Taps {
		if tap.Offset != end || tap.Width < 1 || tap.Width > s.Dimension {
			end = -1
			break
		}
		end += tap.Width
	}
	if s.Taps != nil && end != s.Dimension {
		return fmt.Errorf("the taps in its description don't add up to its %d features; extract it again, or save it without the array rmtfeat", s.Dimension)
	}
	return nil
}

// checkFinite takes the values of the set's rows.
func (s *Set) checkFinite(values []float32) error {
	for i := range len(values) / s.Dimension {
		if !finite(values[i*s.Dimension:][:s.Dimension]) {
			return fmt.Errorf("the features of %s hold NaN, infinity or a value beyond float32; fix or remove that row", s.rowName(i))
		}
	}
	return nil
}
