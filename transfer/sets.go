package transfer

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// SamplesOf views a set as a probe's input. Samples are named by their paths or, without any, by their rows.
func SamplesOf(set *features.Set) Samples {
	s := Samples{
		Rows: slices.Collect(slices.Chunk(set.Values, set.Dimension)), Labels: set.Labels, Classes: set.Classes, Groups: set.Groups, Names: set.Paths, Picked: set.Picked,
	}
	for row := len(s.Names); row < len(s.Rows); row++ {
		s.Names = append(s.Names, datasets.RowName(row))
	}
	return s
}

// LabelsOf returns the labels and groups of images that have no features yet, from which [Samples.Order] can draw a
// pilot. If the images have no classes, every label is 0.
func LabelsOf(source *datasets.Source) Samples {
	s, first := Samples{Classes: source.Classes}, map[string]int{}
	for i, item := range source.Items {
		if _, seen := first[item.Group]; !seen || item.Group == "" {
			first[item.Group] = i
		}
		s.Labels = append(s.Labels, item.Label)
		s.Groups = append(s.Groups, first[item.Group])
	}
	if len(s.Classes) == 0 {
		clear(s.Labels)
	}
	return s
}

// Align returns each set's samples of the images that all the sets have, in one order. They share the labels of the
// first set that has any, and the same groups.
func Align(sets []*features.Set) ([]Samples, error) {
	first := max(0, slices.IndexFunc(sets, func(s *features.Set) bool { return s.Labels != nil }))
	matches := make([][]int, len(sets))
	for i, set := range sets {
		var err error
		if matches[i], err = matchRows(sets[first], set); err != nil {
			return nil, fmt.Errorf("%s and %s are not features of the same images: %w; extract them from the same data", sets[first].Name, set.Name, err)
		}
	}
	shared := slices.DeleteFunc(lists.Indices(sets[first].Len()), func(row int) bool {
		return slices.ContainsFunc(matches, func(match []int) bool { return match[row] < 0 })
	})
	if len(shared) == 0 {
		return nil, fmt.Errorf("no image is in all %d sets of features; extract them from the same data", len(sets))
	}
	aligned, given := make([]Samples, len(sets)), make([][]int, len(sets))
	for i, set := range sets {
		rows := lists.Pick(matches[i], shared)
		aligned[i], given[i] = SamplesOf(set).Subset(rows), lists.Pick(set.GivenGroups, rows)
	}
	groups := sharedGroups(aligned, given, aligned[first].Labels)
	for i := range aligned {
		aligned[i].Labels, aligned[i].Classes, aligned[i].Groups = aligned[first].Labels, aligned[first].Classes, groups
		aligned[i].Picked = aligned[first].Picked
	}
	return aligned, nil
}

// sharedGroups joins two images if any set was given them as one group. Groups that were inferred from a set's values
// count if every set has them, or if they look like copies: small, and of one class. The equal rows of a partly collapsed
// candidate don't, so they leave the others' folds alone. given is nil for a set whose groups were all given.
func sharedGroups(sets []Samples, given [][]int, labels []int) []int {
	const mostCopies = 16
	n := len(sets[0].Rows)
	inAll, groupings := make([]int, n), slices.Clone(given)
	for i, s := range sets {
		numbers := map[[2]int]int{}
		for row := range inAll {
			key := [2]int{inAll[row], s.group(row)}
			if _, seen := numbers[key]; !seen {
				numbers[key] = len(numbers)
			}
			inAll[row] = numbers[key]
		}
		trusted := lists.Indices(n)
		for _, members := range (Samples{Labels: make([]int, n), Groups: s.Groups}).ByGroup() {
			if given[i] == nil || len(members) <= mostCopies && len(slices.Compact(lists.Pick(labels, members))) <= 1 {
				for _, row := range members {
					trusted[row] = members[0]
				}
			}
		}
		groupings = append(groupings, trusted)
	}
	return split.Union(n, append(groupings, inAll)...)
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
