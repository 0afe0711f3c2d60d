package datasets

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"path"
	"slices"
)

// Sample returns about n items, drawn from the classes in turn, in the source's order.
// The choice depends on the file names and labels alone, so it is the same on every machine.
func (s *Source) Sample(n int) *Source {
	ranks := s.ranksInClass()
	order := make([]int, len(s.Items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	chosen := order[:min(n, len(order))]
	slices.Sort(chosen)
	return s.Subset(chosen)
}

// limitPerClass keeps at most n items of each class.
func (s *Source) limitPerClass(n int) *Source {
	var chosen []int
	for i, rank := range s.ranksInClass() {
		if rank < n {
			chosen = append(chosen, i)
		}
	}
	return s.Subset(chosen)
}

// ranksInClass shuffles each class by a hash of the file names and returns each item's place. Unlike the
// order of names, this favours no camera, date or split, and one more file displaces at most one other.
func (s *Source) ranksInClass() []int {
	hashes := make([]uint64, len(s.Items))
	order := make([]int, len(s.Items))
	for i, item := range s.Items {
		sum := sha256.Sum256([]byte(path.Base(item.Path)))
		hashes[i], order[i] = binary.BigEndian.Uint64(sum[:]), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(hashes[a], hashes[b]) })
	ranks := make([]int, len(s.Items))
	seen := map[int]int{}
	for _, i := range order {
		ranks[i] = seen[s.Items[i].Label]
		seen[s.Items[i].Label]++
	}
	return ranks
}
