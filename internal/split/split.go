// Package split deals samples into folds, parts and pilots, by class and group.
//
// A group is samples that are not independent, such as copies of an image or pictures of one patient. It may hold
// one class or several. Results depend only on the labels, the groups and the seed.
package split

import (
	"math/rand/v2"
	"slices"
)

// Samples are the labels and groups of some samples, which are known by their indices.
type Samples struct {
	Labels []int // Classes count from 0. A sample with a negative label is dealt nowhere.
	Groups []int // Samples with the same number are one group. Nil makes each sample its own.
}

// Members returns the labelled samples of each group, in order of first appearance.
func (s Samples) Members() [][]int {
	members := make([][]int, 0, len(s.Labels))
	position := make(map[int]int, len(s.Groups))
	firsts := make([]int, len(s.Labels)) // Most groups have one sample, and so need no memory of their own.
	for i, class := range s.Labels {
		if class < 0 {
			continue
		}
		if s.Groups != nil {
			if g, seen := position[s.Groups[i]]; seen {
				members[g] = append(members[g], i)
				continue
			}
			position[s.Groups[i]] = len(members)
		}
		firsts[i] = i
		members = append(members, firsts[i:i+1:i+1])
	}
	return members
}

// GroupsByClass returns how many groups have a sample of each class, up to the largest label.
func (s Samples) GroupsByClass() []int {
	groups, last := make([]int, s.classes()), make([]int, s.classes())
	for g, group := range s.Members() {
		for _, i := range group {
			if class := s.Labels[i]; last[class] != g+1 {
				last[class] = g + 1
				groups[class]++
			}
		}
	}
	return groups
}

// classes returns one more than the largest label.
func (s Samples) classes() int {
	if len(s.Labels) == 0 {
		return 0
	}
	return max(0, slices.Max(s.Labels)+1)
}

// shuffledGroups returns the members of the groups, with the groups in random order.
func (s Samples) shuffledGroups(seed uint64) [][]int {
	groups := s.Members()
	shuffle(groups, rand.New(rand.NewPCG(seed, 0)))
	return groups
}

func shuffle[T any](values []T, random *rand.Rand) {
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
}
