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

const (
	// maxKept is the most dimensions that are tried. A probe's cost grows with their square.
	maxKept = 512
	// axisSamples is the most samples that the principal axes are found from.
	axisSamples = 2048
	// enoughWithin is the loss of accuracy that [Reduction.Enough] accepts.
	enoughWithin = 0.01
)

// A Reduction is the probe's accuracy on the leading principal components of the features.
type Reduction struct {
	Points []Reduced `json:"points"` // at 1, 2, 4, … dimensions, and last at all of them
	// Enough is the first point from which none is more than one point of accuracy below the last.
	Enough Reduced `json:"enough"`
}

// Reduced is the accuracy with some number of dimensions.
type Reduced struct {
	Dimensions int      `json:"dimensions"`
	Accuracy   float64  `json:"accuracy"`
	Interval   Interval `json:"interval"`
}

// Reduce scores the probe p of these samples again on fewer and fewer dimensions, with the same seed and so on the
// same folds. The axes are found once, from up to 2,048 of the samples and without their labels.
func Reduce(ctx context.Context, s Samples, p *Probe, seed uint64) (*Reduction, error) {
	return untilDone(ctx, func() (*Reduction, error) {
		s, _ := s.ClipWild()
		components, kept, err := principalComponents(ctx, s, seed)
		if err != nil {
			return nil, err
		}
		r, dimensions := &Reduction{}, s.dimensions()
		s.Rows = components
		for d := 1; d <= kept && d < dimensions; d *= 2 {
			point, err := scoreLeading(ctx, s, d, seed)
			if err != nil {
				return nil, err
			}
			r.Points = append(r.Points, point)
		}
		r.Points = append(r.Points, Reduced{dimensions, p.Accuracy, p.Interval})
		for i := len(r.Points) - 1; i >= 0 && r.Points[i].Accuracy >= p.Accuracy-enoughWithin; i-- {
			r.Enough = r.Points[i]
		}
		return r, nil
	})
}

// principalComponents returns each sample's coordinates on the leading axes, and the number of those.
func principalComponents(ctx context.Context, s Samples, seed uint64) (rows [][]float32, kept int, err error) {
	pilot := s.Subset(s.splitter().Pilot(axisSamples, seed))
	pilot.Labels, pilot.Classes = make([]int, len(pilot.Rows)), []string{""}
	sp, err := newSpectrum(ctx, newDesign(pilot, false))
	if err != nil {
		return nil, 0, err
	}
	kept = min(len(sp.values), maxKept)
	axes := sp.vectors.Slice(0, sp.vectors.RawMatrix().Rows, 0, kept)
	if sp.wide() { // The vectors are U, and V is AᵀU with columns of length 1.
		scaled := linalg.Mul(sp.rows(sp.labelled).T(), axes)
		axes = linalg.ScaleColumns(scaled, func(j int) float64 { return 1 / math.Sqrt(sp.values[j]) })
	}
	rows = make([][]float32, len(s.Rows))
	projection := Classifier{Mean: sp.mean, Weights: mat.DenseCopyOf(axes)}
	return rows, kept, projection.score(s.Rows, func(i int, coordinates []float64) { rows[i] = lists.Convert[float32](coordinates) })
}

// scoreLeading cross-validates a probe on the first dimensions of the samples.
func scoreLeading(ctx context.Context, s Samples, dimensions int, seed uint64) (Reduced, error) {
	s.Rows = slices.Clone(s.Rows)
	for i, row := range s.Rows {
		s.Rows[i] = row[:dimensions]
	}
	t, err := newTuned(ctx, s, seed)
	if err != nil {
		return Reduced{}, err
	}
	predicted := slices.Repeat([]int{-1}, len(s.Rows))
	err = t.eachHead(ctx, t.folds(seed), t.penalty, func(h Head) error {
		return h.score(lists.Pick(t.Rows, h.HeldOut), func(row int, scores []float64) {
			predicted[h.HeldOut[row]] = h.Classes[floats.MaxIdx(scores)]
		})
	})
	accuracy := t.BalancedMean(hits(t.Labels, predicted))
	return Reduced{dimensions, accuracy.Mean, accuracy.Interval()}, err
}
