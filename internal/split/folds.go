package split

import (
	"cmp"
	"slices"
)

// MaxFolds returns the most folds that can each hold about the same share of every class: the mean number of groups
// in a class. With more, a fold would take one class alone, and the probe without it would be biased against that class.
func (s Samples) MaxFolds() int {
	var classes, total int
	for _, groups := range s.GroupsByClass() {
		classes += min(groups, 1)
		total += groups
	}
	return total / max(classes, 1)
}

// Folds deals whole groups into count folds, each of which takes as nearly as it can the same share of every class.
// No fold is empty, so there are fewer if the groups are fewer.
func (s Samples) Folds(count int, seed uint64) [][]int {
	// Looking this far ahead finds a fold that lacks a class, and keeps the time linear when the folds are thousands.
	const lookahead = 64

	sizes := make([]int, s.classes())
	for _, class := range s.Labels {
		if class >= 0 {
			sizes[class]++
		}
	}
	groups := s.shuffledGroups(seed)
	for _, group := range groups {
		slices.SortStableFunc(group, func(i, j int) int { return cmp.Compare(sizes[s.Labels[i]], sizes[s.Labels[j]]) })
	}
	// Groups go by their rarest class, and large ones first, so that the small ones can even out the folds.
	slices.SortStableFunc(groups, func(g, h []int) int {
		return cmp.Or(cmp.Compare(s.Labels[g[0]], s.Labels[h[0]]), cmp.Compare(len(h), len(g)))
	})

	folds := make([][]int, min(max(count, 1), len(groups)))
	held := make([]int, len(sizes)*len(folds)) // By class and then by fold.
	// Putting a group in the fold of least overlap raises the sum of the squared shares of the classes the least.
	overlap := func(group []int, fold int) (sum float64) {
		for _, i := range group {
			class := s.Labels[i]
			sum += float64(held[class*len(folds)+fold]) / float64(sizes[class]) / float64(sizes[class])
		}
		return sum
	}
	for g, group := range groups {
		best := g % len(folds)
		least := overlap(group, best)
		for step := 1; step < min(lookahead, len(folds)); step++ {
			fold := (g + step) % len(folds)
			if sum := overlap(group, fold); sum < least || sum == least && len(folds[fold]) < len(folds[best]) {
				best, least = fold, sum
			}
		}
		folds[best] = append(folds[best], group...)
		for _, i := range group {
			held[s.Labels[i]*len(folds)+best]++
		}
	}
	return folds
}

// Parts deals the samples as [Samples.Folds] does, and returns them by class and then by part. There are always count
// parts, though some may be empty. Each list is in the order of [Samples.Order], so any start of it is a fair sample.
func (s Samples) Parts(count int, seed uint64) [][][]int {
	partOf := make([]int, len(s.Labels))
	for part, samples := range s.Folds(count, seed) {
		for _, i := range samples {
			partOf[i] = part
		}
	}
	parts := make([][][]int, s.classes())
	for class, samples := range s.orderByClass(seed) {
		parts[class] = make([][]int, count)
		for _, i := range samples {
			parts[class][partOf[i]] = append(parts[class][partOf[i]], i)
		}
	}
	return parts
}
