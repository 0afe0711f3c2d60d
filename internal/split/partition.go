package split

import (
	"math"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Partition is a union-find forest that joins samples into groups. The root of a group is its first sample.
type Partition []int

// NewPartition returns n samples that are apart, but for what the groupings join. A nil grouping joins nothing.
func NewPartition(n int, groupings ...[]int) Partition {
	p := Partition(lists.Indices(n))
	for _, grouping := range groupings {
		JoinEqual(p, grouping, math.MinInt)
	}
	return p
}

// Union returns the groups of n samples in which two samples are together if a chain of the groupings joins them.
func Union(n int, groupings ...[]int) []int { return NewPartition(n, groupings...).Groups() }

// JoinEqual joins the samples that have the same key, unless that is none.
func JoinEqual[T comparable](p Partition, keys []T, none T) {
	last := map[T]int{}
	for i, key := range keys {
		if j, seen := last[key]; seen && key != none {
			p.Join(i, j)
		}
		last[key] = i
	}
}

// Root returns the first sample of the group that i is in.
func (p Partition) Root(i int) int {
	for ; p[i] != i; i = p[i] {
		p[i] = p[p[i]]
	}
	return i
}

// Join makes one group of those of i and j, and reports whether they were apart.
func (p Partition) Join(i, j int) bool {
	i, j = p.Root(i), p.Root(j)
	p[max(i, j)] = min(i, j)
	return i != j
}

// JoinAll makes one group of those of the samples.
func (p Partition) JoinAll(samples []int) {
	for _, i := range samples {
		p.Join(samples[0], i)
	}
}

// Roots returns the first sample of each group.
func (p Partition) Roots() []int { return lists.Where(len(p), func(i int) bool { return p[i] == i }) }

// Groups returns the group of each sample. They are numbered from 0 in order of first appearance.
func (p Partition) Groups() []int {
	groups := make([]int, len(p))
	for number, root := range p.Roots() {
		groups[root] = number
	}
	for i := range groups {
		groups[i] = groups[p.Root(i)]
	}
	return groups
}
