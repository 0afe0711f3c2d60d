package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// Options are the choices of [CrossValidate]. The zero value is a good default.
type Options struct {
	Seed           uint64  // deals the folds
	TargetN        int     // a number of labelled images that the forecast should include
	TargetAccuracy float64 // an accuracy for which to forecast the labels needed
	Test           []bool  // by sample, a given test split, which is then scored too; the other samples train
}

// Probe is a cross-validated linear probe.
type Probe struct {
	Score
	Folds   int     `json:"folds"`
	Penalty float64 `json:"penalty"` // λ, over the mean squared norm of a centred sample
	Loss    float64 `json:"loss"`    // the share of the labels' variance that the held-out scores leave unexplained
	Split   *Score  `json:"split,omitempty"`

	Forecast     []Point  `json:"forecast"`                // by n, and as far as can be forecast
	AtTarget     *Point   `json:"at_target,omitempty"`     // the point of Forecast for TargetN
	LabelsNeeded *Needed  `json:"labels_needed,omitempty"` // for TargetAccuracy
	Notes        []string `json:"notes,omitempty"`         // what is missing above, and why

	// Predicted is each sample's held-out class, or -1 if it wasn't scored.
	Predicted []int `json:"-"`

	scored Samples // without Rows
}

// Point is the accuracy of a probe that is trained on N labelled images.
type Point struct {
	N        int      `json:"n"`
	Accuracy float64  `json:"accuracy"`
	Interval Interval `json:"interval"`
}

// Needed is the number of labelled images that an accuracy takes.
type Needed struct {
	Accuracy float64 `json:"accuracy"`
	N        int     `json:"n,omitempty"` // 0 if it is beyond what can be forecast
	Text     string  `json:"text"`        // such as "about 1,200", "400 or fewer" or "beyond what can be forecast"
}

// CrossValidate scores the probe on small held-out folds, at the penalty that suits them best.
// It returns [ErrTooFew] or [ErrConstant] for samples that no probe can be scored on.
func CrossValidate(ctx context.Context, s Samples, o Options) (*Probe, error) {
	t, err := newTuned(ctx, s, o.Seed)
	if err != nil {
		return nil, err
	}
	p := &Probe{
		Folds:    len(t.first.folds) + len(t.rest),
		Penalty:  t.penalty * float64(t.n) / floats.Sum(t.values),
		Loss:     t.leastLoss,
		Forecast: []Point{},
		scored:   Samples{Labels: t.Labels, Classes: t.Classes, Groups: t.Groups},
	}
	if p.Predicted, err = t.predictHeldOut(ctx); err != nil {
		return nil, err
	}
	p.Score = newScore(p.scored, s, p.Predicted, "it needs two or more independent images")
	if o.Test != nil {
		p.Split, err = scoreSplit(ctx, s, o.Test, o.Seed)
		if errors.Is(err, ErrTooFew) || errors.Is(err, ErrConstant) {
			p.Notes, err = append(p.Notes, "The given split has no score: "+err.Error()+"."), nil
		}
	}
	return p, err
}

// Loss returns [Probe.Loss] alone: a smooth measure from 0 (perfect) to 1 (useless) that tells two versions
// of some features apart on far fewer samples than accuracy can.
func Loss(ctx context.Context, s Samples, seed uint64) (float64, error) {
	t, err := newTuned(ctx, s, seed)
	if err != nil {
		return 0, err
	}
	return t.leastLoss, nil
}

// tuned is a ridge problem with its folds, and the penalty that suits the first batch of them.
type tuned struct {
	*ridge
	first              *batch
	rest               [][]int
	penalty, leastLoss float64
}

func newTuned(ctx context.Context, s Samples, seed uint64) (*tuned, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	r, err := newRidge(s.scorable())
	if err != nil {
		return nil, err
	}
	t := &tuned{ridge: r}
	t.first, t.rest = r.nextBatch(r.folds(seed))
	t.penalty, t.leastLoss, err = r.tune(ctx, t.first)
	return t, err
}

func (t *tuned) predictHeldOut(ctx context.Context) ([]int, error) {
	predicted := slices.Repeat([]int{-1}, len(t.Labels))
	for b, rest := t.first, t.rest; ; b, rest = t.nextBatch(rest) {
		scores, err := t.heldOut(ctx, b, t.penalty)
		if err != nil {
			return nil, err
		}
		for row, i := range b.samples {
			predicted[i] = floats.MaxIdx(scores.RawRowView(row))
		}
		if len(rest) == 0 {
			return predicted, nil
		}
	}
}

// Classifier is a probe that was trained on all its samples.
type Classifier struct {
	mean    []float64
	classes []int      // the label of each column of weights
	weights *mat.Dense // β
}

// Train fits the probe, with the penalty that [CrossValidate] would choose.
func Train(ctx context.Context, s Samples, seed uint64) (*Classifier, error) {
	t, err := newTuned(ctx, s, seed)
	if err != nil {
		return nil, err
	}
	c := &Classifier{mean: t.mean}
	moments := mat.NewDense(t.k, len(t.values), nil)
	for a, weight := range t.weights {
		if weight > 0 {
			copy(moments.RawRowView(len(c.classes)), t.moments.RawRowView(a))
			c.classes = append(c.classes, a)
		}
	}
	c.weights = linalg.Mul(t.vectors, scaleColumns(moments, t.shrinkage(t.penalty)).T())
	return c, nil
}

// Predict returns the class of each row. Rows must be as long as those that c was trained on.
func (c *Classifier) Predict(rows [][]float32) []int {
	predicted := make([]int, 0, len(rows))
	for block := range slices.Chunk(rows, blockRows) {
		scores := linalg.Mul(centred(block, c.mean, func(int) float64 { return 1 }), c.weights)
		for i := range block {
			predicted = append(predicted, c.classes[floats.MaxIdx(scores.RawRowView(i))])
		}
	}
	return predicted
}

// scoreSplit scores the test samples with a probe that was trained on the others,
// less those that share a group with a test sample.
func scoreSplit(ctx context.Context, s Samples, test []bool, seed uint64) (*Score, error) {
	if len(test) != len(s.Rows) {
		return nil, fmt.Errorf("the split has %d entries for %d samples", len(test), len(s.Rows))
	}
	var trained, tested []int
	for _, group := range s.members() {
		before := len(tested)
		for _, i := range group {
			if test[i] {
				tested = append(tested, i)
			}
		}
		if len(tested) == before {
			trained = append(trained, group...)
		}
	}
	c, err := Train(ctx, s.Subset(trained), seed)
	if err != nil {
		return nil, err
	}
	known := s.Subset(slices.DeleteFunc(slices.Clone(tested), func(i int) bool {
		_, found := slices.BinarySearch(c.classes, s.Labels[i])
		return !found
	}))
	if len(known.Rows) == 0 {
		return nil, ErrTooFew
	}
	score := newScore(known, s.Subset(tested), c.Predict(known.Rows), "the training split has too few of its images")
	score.Chance = 1 / float64(len(c.classes))
	return &score, nil
}
