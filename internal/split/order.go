package split

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Order returns the labelled samples in a random order of which any start is a fair pilot. It begins with one sample
// of every class, and then a second from another group. After those, classes and groups keep their proportions.
//
// A pilot thus takes a few samples from many groups, since whole groups would leave out classes. To score a pilot on
// other samples, deal folds first and take the pilot from outside a fold.
func (s Samples) Order(seed uint64) []int {
	place := make([]float64, len(s.Labels))
	byClass := s.orderByClass(seed)
	for _, samples := range byClass {
		for rank, i := range samples {
			if rank < 2 {
				place[i] = float64(rank - 2)
			} else {
				place[i] = (float64(rank) + 0.5) / float64(len(samples))
			}
		}
	}
	return sortedBy(slices.Concat(byClass...), place)
}

// Pilot returns the first size samples of [Samples.Order], or all if they are fewer, in ascending order.
func (s Samples) Pilot(size int, seed uint64) []int {
	order := s.Order(seed)
	return slices.Sorted(slices.Values(order[:min(size, len(order))]))
}

// orderByClass returns each class's samples, with those of each group spread evenly over the list.
// The first two come from different groups if they can.
func (s Samples) orderByClass(seed uint64) [][]int {
	random := rand.New(rand.NewPCG(seed, 1))
	cells := make([][][]int, s.classes()) // By class and then by group.
	last := make([]int, len(cells))
	for g, group := range s.shuffledGroups(seed) {
		shuffle(group, random)
		for _, i := range group {
			class := s.Labels[i]
			if last[class] != g+1 {
				last[class] = g + 1
				cells[class] = append(cells[class], nil)
			}
			cell := &cells[class][len(cells[class])-1]
			*cell = append(*cell, i)
		}
	}
	place := make([]float64, len(s.Labels))
	byClass := make([][]int, len(cells))
	for class, groups := range cells {
		for g, samples := range groups {
			offset := (float64(g) + 0.5) / float64(len(groups))
			for rank, i := range samples {
				place[i] = (float64(rank) + offset) / float64(len(samples))
			}
			if g < 2 {
				place[samples[0]] = -1
			}
		}
		byClass[class] = sortedBy(slices.Concat(groups...), place)
	}
	return byClass
}

func sortedBy(samples []int, place []float64) []int {
	slices.SortStableFunc(samples, func(i, j int) int { return cmp.Compare(place[i], place[j]) })
	return samples
}
