package gate

import (
	"github.com/rmtfeat/rmtfeat/transfer"
	"maps"
	"math"
	"slices"
)

// A match sets today's images against the baseline's, as a task with the baseline's classes and labels,
// so that new, relabelled or removed images can't pass for a change in the model.
type match struct {
	transfer.Samples           // today's vectors, under the baseline's labels
	before           []float64 // by sample, the baseline's hit on it or, in a fresh sample, on another image of its class
	paired           bool
	data             DataChanges
	space            Space
}

func newMatch(b *Baseline, today *scored) *match {
	m := &match{Samples: transfer.Samples{Classes: slices.Sorted(maps.Keys(b.Classes))}, paired: true}
	rowOf := make(map[string]int, len(today.ids))
	for i, id := range today.ids {
		rowOf[id] = i
	}
	labels, before := slices.Repeat([]int{-1}, len(today.ids)), make([]float64, len(today.ids))
	missing := make([][]Record, len(m.Classes))
	var moves []float64
	for a, name := range m.Classes {
		for _, r := range b.Classes[name] {
			i, shared := rowOf[r.ID]
			if !shared {
				missing[a] = append(missing[a], r)
				continue
			}
			labels[i], before[i] = a, r.hit()
			moves = append(moves, today.marks[i]-float64(r.Mark)*b.Unit)
			if today.Classes[today.Labels[i]] != name {
				m.data.Relabelled++
			}
		}
	}
	m.data.Shared, m.data.Added, m.data.Removed = len(moves), len(today.ids)-len(moves), b.Images-len(moves)
	var current []string
	for _, class := range today.probe.Classes {
		current = append(current, class.Name)
	}
	m.data.AddedClasses, m.data.RemovedClasses = without(current, m.Classes), without(m.Classes, current)
	m.space = compareSpace(b, today, moves)

	// With most of the old images gone, new ones of the same class stand in for them.
	for i := range labels {
		a, known := slices.BinarySearch(m.Classes, today.Classes[today.Labels[i]])
		if 2*m.data.Shared < b.Images && labels[i] < 0 && known && len(missing[a]) > 0 {
			labels[i], before[i], missing[a], m.paired = a, missing[a][0].hit(), missing[a][1:], false
		}
	}
	m.Rows, m.Labels, m.Groups, m.before = today.Rows, labels, today.Groups, before
	m.Samples = m.Scorable()
	return m
}

// regrouped says whether the baseline's images now form more groups than they did, or fewer than removals explain.
// Other groups make another task, on which any model scores otherwise.
func (m *match) regrouped(b *Baseline) bool {
	const slack = 1.05 // for near copies that a new image joins up
	_, _, kept := classCounts(m.Samples)
	groups, removed := float64(len(m.ByGroup())), b.Images-kept
	return m.paired && b.Groups > 0 && (groups > slack*float64(b.Groups) || slack*groups < float64(b.Groups-removed))
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// compareSpace judges how far the shared images' marks have moved. Each has its own random direction,
// so the mean squared move estimates that of the whole vectors.
func compareSpace(b *Baseline, today *scored, moves []float64) Space {
	const closeShare = 0.1 // of the spread of the vectors
	var largest, squares float64
	for _, move := range moves {
		largest, squares = max(largest, math.Abs(move)), squares+move*move
	}
	switch {
	case len(today.Rows[0]) != b.Dimension:
		return Different
	case len(moves) == 0:
		return Unknown
	case largest <= b.Unit:
		return Identical
	case math.Sqrt(squares/float64(len(moves))) <= closeShare*today.spread:
		return Close
	}
	return Different
}

func (d DataChanges) any() bool { return d.Added+d.Removed+d.Relabelled > 0 }
