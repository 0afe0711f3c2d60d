package analysis

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// align enters sets of features, on the images that all of them have, with the labels of the first that has any.
func (f *field) align(sets []*features.Set) error {
	first := sets[max(0, slices.IndexFunc(sets, func(s *features.Set) bool { return s.Labels != nil }))]
	matches := make([][]int, len(sets))
	for i, set := range sets {
		var err error
		if matches[i], err = matchRows(first, set); err != nil {
			return fmt.Errorf("%s and %s are not features of the same images: %w; extract them from the same data", first.Name, set.Name, err)
		}
	}
	var shared []int
	for row := range first.Len() {
		if !slices.ContainsFunc(matches, func(match []int) bool { return match[row] < 0 }) {
			shared = append(shared, row)
		}
	}
	if len(shared) == 0 {
		return fmt.Errorf("no image is in all %d sets of features; extract them from the same data", len(sets))
	}
	for i, set := range sets {
		e := &entrant{name: set.Name, set: set}
		for _, row := range shared {
			e.rows = append(e.rows, set.Row(matches[i][row]))
		}
		f.add(e)
	}
	if len(shared) < f.largestSet().Len() {
		f.notes = append(f.notes, "The candidates are compared on the "+words.Count(len(shared))+" images that all of them have.")
	}
	f.images = transfer.Samples{Labels: first.Labels, Classes: first.Classes, Groups: first.Groups}
	if first.Labels == nil {
		f.images.Labels = make([]int, first.Len())
	}
	f.images = f.images.Subset(shared)
	return nil
}

// matchRows returns the row of b for each row of a, or -1: by content, else by path, else by position.
func matchRows(a, b *features.Set) ([]int, error) {
	byContent, byPath := a.Digests != nil && b.Digests != nil, a.Paths != nil && b.Paths != nil
	if !byContent && !byPath && a.Len() != b.Len() {
		return nil, fmt.Errorf("they have %d and %d rows, and no paths to match them by", a.Len(), b.Len())
	}
	key := func(s *features.Set, row int) string {
		switch {
		case byContent:
			return string(s.Digests[row][:])
		case byPath:
			return s.Paths[row]
		}
		return strconv.Itoa(row)
	}
	rows := map[string][]int{}
	for row := range b.Len() {
		rows[key(b, row)] = append(rows[key(b, row)], row)
	}
	match, classes, found := slices.Repeat([]int{-1}, a.Len()), map[int]int{}, 0
	for row := range match {
		same := rows[key(a, row)]
		if len(same) == 0 {
			continue
		}
		match[row], rows[key(a, row)], found = same[0], same[1:], found+1
		if b.Labels == nil || byContent {
			continue
		}
		if class, seen := classes[a.Labels[row]]; seen && class != b.Labels[same[0]] {
			return nil, fmt.Errorf("their labels disagree at row %d", row)
		}
		classes[a.Labels[row]] = b.Labels[same[0]]
	}
	if 2*found < min(a.Len(), b.Len()) {
		return nil, fmt.Errorf("they share only %d", found)
	}
	return match, nil
}
