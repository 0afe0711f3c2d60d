package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// UnfamiliarShare is the share of ordinary images that a [Novelty] is set to mark.
const UnfamiliarShare = 0.02

const (
	noveltyAxes, noveltySamples = 128, 1000
	// minThreshold keeps rounding from marking rows, where the axes span all the training features.
	minThreshold = 0.01
)

// Novelty tells rows that are unlike the training samples, by the share of their squared distance from the centre that
// lies outside the samples' principal axes. It keeps no sample.
type Novelty struct {
	Centre    []float64
	Axes      *mat.Dense // orthonormal columns
	Threshold float64    // that share is larger for [UnfamiliarShare] of held-out samples
}

// FitNovelty finds the axes of the labelled samples, and the threshold by cross-validation.
func FitNovelty(ctx context.Context, s Samples, seed uint64) (*Novelty, error) {
	return untilDone(ctx, func() (*Novelty, error) {
		s, _ := s.Subset(s.splitter().Pilot(noveltySamples, seed)).ClipWild()
		if len(s.ByGroup()) < 2 {
			return nil, ErrTooFew
		}
		axes := max(1, min(noveltyAxes, len(s.ByGroup())/3, s.dimensions()/2))
		// The fewer the samples, the more a fold's are missed, which would raise the threshold.
		folds := max(2, min(s.splitter().MaxFolds(), 20, 5*noveltySamples/len(s.Rows)))
		var heldOut []float64
		for _, fold := range s.splitter().Folds(folds, seed) {
			rest := slices.DeleteFunc(lists.Indices(len(s.Rows)), func(i int) bool { return slices.Contains(fold, i) })
			if len(fold) == 0 || len(rest) == 0 {
				continue
			}
			n, err := principalAxes(lists.Pick(s.Rows, rest), axes, seed)
			if err != nil {
				return nil, err
			}
			heldOut = append(heldOut, n.Scores(lists.Pick(s.Rows, fold))...)
		}
		n, err := principalAxes(s.Rows, axes, seed)
		if err != nil {
			return nil, err
		}
		// A new sample is as likely to take any of the len(heldOut)+1 places among the held-out ones.
		slices.Sort(heldOut)
		place := int(math.Ceil((1 - UnfamiliarShare) * float64(len(heldOut)+1)))
		n.Threshold = max(minThreshold, heldOut[min(place, len(heldOut))-1])
		return n, nil
	})
}

// principalAxes returns a Novelty with the threshold 1. An axis along which the rows don't vary is zero.
func principalAxes(rows [][]float32, count int, seed uint64) (*Novelty, error) {
	x := linalg.Centred[float32, float32](rows, nil)
	centre := linalg.CentreRows(x, nil)
	values, vectors, err := linalg.TopEigen(linalg.Gram(1, x), min(count, len(rows)), seed)
	if err != nil {
		return nil, err
	}
	largest := slices.Max(values)
	axes := linalg.ScaleColumns(linalg.Mul(x.T(), vectors), func(j int) float64 {
		if values[j] <= 1e-9*largest {
			return 0
		}
		return 1 / math.Sqrt(values[j])
	})
	return &Novelty{centre, axes, 1}, nil
}

// Scores returns each row's share outside the axes, over the threshold. A row is unfamiliar if that is above 1.
func (n *Novelty) Scores(rows [][]float32) []float64 {
	x := linalg.Centred(rows, n.Centre)
	inside, scores := linalg.Mul(x, n.Axes), make([]float64, len(rows))
	for i := range scores {
		cosine := floats.Norm(inside.RawRowView(i), 2) / (floats.Norm(x.RawRowView(i), 2) + MinLength)
		scores[i] = (1 - cosine*cosine) / n.Threshold
	}
	return scores
}
