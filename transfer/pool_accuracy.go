package transfer

import (
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// PoolAccuracy estimates the share of a pool's images that get the right label, from the labelled ones that were
// picked at random. These are too few for every class to count the same, so here every image does.
type PoolAccuracy struct {
	Chosen   int      `json:"chosen"`   // labelled samples that are no random sample
	Random   int      `json:"random"`   // labelled samples that are one
	Accuracy *float64 `json:"accuracy"` // nil without any of those
	Interval Interval `json:"interval"`
}

// PoolAccuracy scores held-out predictions on the random picks. A pick that has none, as the only image of its class,
// counts as wrong: it stands for the images of classes that have no label yet.
//
// It returns nil if no labelled sample is [datasets.Chosen], since all of them can then be scored.
func (s Samples) PoolAccuracy(predicted []int) *PoolAccuracy {
	pool := &PoolAccuracy{Interval: Interval{0, 1}}
	var random []int
	for i, picked := range s.Picked {
		switch {
		case s.Labels[i] < 0:
		case picked == datasets.Chosen:
			pool.Chosen++
		case picked == datasets.Random:
			random = append(random, i)
		}
	}
	if pool.Chosen == 0 {
		return nil
	}
	if pool.Random = len(random); pool.Random > 0 {
		asOneClass := Samples{Labels: make([]int, len(random)), Classes: []string{""}, Groups: lists.Pick(s.Groups, random)}
		estimate := asOneClass.BalancedMean(lists.Pick(hits(s.Labels, predicted), random))
		pool.Accuracy, pool.Interval = &estimate.Mean, estimate.Interval()
	}
	return pool
}
