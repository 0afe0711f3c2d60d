package features

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/neighbors"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// Without the pictures, copies are found from the rows. Jittered copies of one row form a cluster that
// is isolated: its gap, the distance to the nearest other row over its own radius, is large.
const (
	// A cluster of m rows needs a gap of √m within these bounds, since a large one may well be a real subclass.
	leastGap, greatestGap = 2.5, 20
	// Augmented pictures lie much further from their originals. Their clusters, of up to mostVariants rows,
	// count only when they hold augmentedShare of the set, and ten times what chance would give.
	variantGap, mostVariants, augmentedShare = 1.2, 16, 0.25

	linkCount = 6 // The neighbours of each row that are linked.
)

// groupRowCopies gives one group to equal rows, and to rows that differ by a little noise.
func (s *Set) groupRowCopies(ctx context.Context) error {
	equal := s.equalRows()
	s.joinFamilies(equal, nil, datasets.EqualRows)
	jittered, err := s.jitteredRows(ctx, equal.Roots())
	if err != nil {
		return err
	}
	s.joinFamilies(jittered, nil, datasets.NearlyEqualRows)
	return nil
}

func (s *Set) equalRows() split.Partition {
	seed, hashes := maphash.MakeSeed(), make([]uint64, s.Len())
	var bytes []byte
	for i := range hashes {
		bytes, _ = binary.Append(bytes[:0], binary.LittleEndian, s.Row(i)) // Floats always encode.
		hashes[i] = maphash.Bytes(seed, bytes)
	}
	equal := split.NewPartition(s.Len())
	split.JoinEqual(equal, hashes, 0)
	return equal
}

// jitteredRows joins those isolated clusters of the distinct rows that neither their class nor chance explains.
func (s *Set) jitteredRows(ctx context.Context, distinct []int) (split.Partition, error) {
	rows := lists.Pick(s.rows(), distinct)
	clusters, err := isolatedClusters(ctx, rows)
	if err != nil {
		return nil, err
	}
	labels, counts := make([]int, len(distinct)), map[int]int{}
	for i, row := range distinct {
		labels[i] = s.label(row)
		counts[labels[i]]++
	}
	variants := lists.Filter(clusters, func(c isolatedCluster) bool { return c.mayBeVariants(labels, counts) })
	clusters = slices.DeleteFunc(clusters, func(c isolatedCluster) bool { return c.gap < copyGap(len(c.members)) })
	clusters = s.withoutClasses(clusters, labels, counts)

	tentative := split.NewPartition(len(rows))
	for _, c := range slices.Concat(clusters, variants) {
		tentative.JoinAll(c.members)
	}
	dimension, err := intrinsicDimension(ctx, lists.Pick(rows, tentative.Roots()))
	if err != nil {
		return nil, err
	}
	// In d dimensions a row has the gap g by chance with the probability 1/gᵈ.
	chanceGap := func(probability float64) float64 { return math.Pow(probability, -1/dimension) }
	strictGap := chanceGap(0.1 / float64(len(rows))) // One false pair in ten sets.
	clusters = withGap(clusters, strictGap)
	variants = slices.DeleteFunc(withGap(variants, chanceGap(augmentedShare/10)), func(c isolatedCluster) bool {
		return c.gap >= max(copyGap(len(c.members)), strictGap) // It is among the clusters, and no sign of augmentation.
	})
	if float64(covered(variants)) >= augmentedShare*float64(len(rows)) {
		clusters = append(clusters, variants...)
	}
	families := split.NewPartition(s.Len())
	for _, c := range clusters {
		families.JoinAll(lists.Pick(distinct, c.members))
	}
	return families, nil
}

func copyGap(size int) float64 { return min(max(leastGap, math.Sqrt(float64(size))), greatestGap) }

func withGap(clusters []isolatedCluster, least float64) []isolatedCluster {
	return slices.DeleteFunc(clusters, func(c isolatedCluster) bool { return c.gap < least })
}

// covered counts the rows that are in any of the clusters.
func covered(clusters []isolatedCluster) int {
	return len(lists.Set(slices.Concat(lists.Map(clusters, func(c isolatedCluster) []int { return c.members })...)...))
}

// mayBeVariants reports whether the cluster is small, has one label, and is a small part of that class.
func (c isolatedCluster) mayBeVariants(labels []int, counts map[int]int) bool {
	label := labels[c.members[0]]
	return label != datasets.NoLabel && len(c.members) <= min(mostVariants, counts[label]/3) &&
		!slices.ContainsFunc(c.members, func(row int) bool { return labels[row] != label })
}

// withoutClasses drops the clusters that are the data's own structure: most of a class, or much of the set.
func (s *Set) withoutClasses(clusters []isolatedCluster, labels []int, counts map[int]int) []isolatedCluster {
	wholeClass, tight := make([]bool, len(clusters)), map[int]bool{}
	for i, c := range clusters {
		sizes := map[int]int{}
		for _, member := range c.members {
			sizes[labels[member]]++
		}
		// Without labels any large cluster may be a class, and there is no accuracy to inflate.
		wholeClass[i] = sizes[datasets.NoLabel] >= max(fewestUniform, len(labels)/50)
		for label, size := range sizes {
			if label != datasets.NoLabel && size > 1 && float64(size) > rowClassShare*float64(counts[label]) {
				wholeClass[i] = true
				if len(sizes) == 1 {
					tight[label] = true
				}
			}
		}
	}
	// A tiny tight class is one image and its copies, unless most classes are as tight.
	usual := 2*len(tight) > len(s.Classes)
	var kept []isolatedCluster
	var uniform []int
	for i, c := range clusters {
		large, label := len(c.members) >= fewestUniform, labels[c.members[0]]
		switch {
		case wholeClass[i] && (large || usual):
			if tight[label] && 2*len(c.members) <= len(labels) {
				uniform = append(uniform, label)
			}
		case !large || 2*len(c.members) <= len(labels):
			kept = append(kept, c)
		}
	}
	s.noteUniform(uniform)
	return kept
}

// An isolatedCluster is a cluster of single linkage that lies far from every other row. They may nest.
type isolatedCluster struct {
	members []int
	gap     float64
}

// isolatedClusters merges the rows along their links, shortest first, and examines each cluster as it meets another.
func isolatedClusters(ctx context.Context, rows [][]float32) (clusters []isolatedCluster, err error) {
	links, err := spanningLinks(ctx, rows)
	if err != nil {
		return nil, err
	}
	merged, longest := split.NewPartition(len(rows)), make([]float64, len(rows))
	members := lists.Of(len(rows), func(i int) []int { return []int{i} })
	for _, link := range links {
		a, b := merged.Root(link.from), merged.Root(link.to)
		if a == b {
			continue
		}
		for _, side := range []int{a, b} {
			size := len(members[side])
			needed := copyGap(size)
			if size <= mostVariants {
				needed = variantGap
			}
			if size == 1 || link.length <= needed*longest[side] {
				continue
			}
			if gap := link.length / radius(rows, members[side]); gap >= needed {
				clusters = append(clusters, isolatedCluster{members[side], gap})
			}
		}
		if len(members[a]) < len(members[b]) {
			a, b = b, a
		}
		all := append(members[a], members[b]...) //nolint:gocritic // The larger list grows in place.
		members[a], members[b] = nil, nil
		merged.Join(a, b)
		members[merged.Root(a)], longest[merged.Root(a)] = all, link.length
	}
	return clusters, nil
}

// radius returns the greatest distance from the first member to another.
func radius(rows [][]float32, members []int) (greatest float64) {
	for _, i := range members[1:] {
		greatest = max(greatest, float64(neighbors.Distance(rows[members[0]], rows[i])))
	}
	return greatest
}

type link struct {
	from, to int
	length   float64
}

// spanningLinks links each row to its nearest, then one row of each connected part to the nearest
// other parts, and so on until all are connected. The links are in order of length.
func spanningLinks(ctx context.Context, rows [][]float32) (links []link, err error) {
	parts := split.NewPartition(len(rows))
	for roots, before := parts.Roots(), len(rows)+1; 1 < len(roots) && len(roots) < before; roots = parts.Roots() {
		before = len(roots)
		found, err := neighbors.Search{K: linkCount}.Among(ctx, lists.Pick(rows, roots))
		if err != nil {
			return nil, err
		}
		for at, list := range found {
			for _, neighbor := range list {
				links = append(links, link{roots[at], roots[neighbor.Index], float64(neighbor.Distance)})
				parts.Join(roots[at], roots[neighbor.Index])
			}
		}
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.length, b.length) })
	return links, nil
}

// intrinsicDimension estimates d from the distances to each row's kth and 2kth nearest rows, whose
// ratio is about 2^(1/d). Clumps of k to 2k rows lower the estimate, so it takes the larger of two.
func intrinsicDimension(ctx context.Context, rows [][]float32) (float64, error) {
	found, err := neighbors.Search{K: 10}.Among(ctx, spreadSample(rows, anchorCount))
	dimension := 1.0
	for _, k := range []int{2, 5} {
		var logs []float64
		for _, list := range found {
			if len(list) >= 2*k && list[k-1].Distance > 0 {
				logs = append(logs, math.Log2(float64(list[2*k-1].Distance/list[k-1].Distance)))
			}
		}
		if slices.Sort(logs); len(logs) > 0 {
			dimension = max(dimension, 1/logs[len(logs)/2])
		}
	}
	return min(dimension, float64(len(rows[0]))), err
}
