package transfer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Classifier is a trained probe. A row x has the scores (x − Mean)ᵀWeights, which sum to 0, and gets the class of
// the largest.
type Classifier struct {
	Mean    []float64  // the mean of the class means
	Weights *mat.Dense // a row for each dimension and a column for each of Classes
	Classes []int      // the labels that it was trained on, ascending
}

// Train fits the probe to all the samples, with the penalty that [CrossValidate] would choose.
func Train(ctx context.Context, s Samples, seed uint64) (*Classifier, error) {
	return untilDone(ctx, func() (*Classifier, error) {
		t, err := newTuned(ctx, s, seed)
		if err != nil {
			return nil, err
		}
		return t.trainAll(ctx, t.penalty)
	})
}

// train is [Train] for the samples that p was scored on, without choosing the penalty again.
func (p *Probe) train(ctx context.Context, s Samples) (*Classifier, error) {
	return untilDone(ctx, func() (*Classifier, error) {
		clipped, _ := s.ClipWild()
		return newDesign(clipped.Scorable(), true).trainAll(ctx, p.lambda)
	})
}

func (d *design) trainAll(ctx context.Context, penalty float64) (*Classifier, error) {
	return newTrainer(d.Subset(d.labelled), d.mean).fit(ctx, lists.Indices(len(d.labelled)), penalty)
}

// Scores returns each row's score for each of Classes. It is an error if a row is not as long as Mean, or not finite.
func (c *Classifier) Scores(rows [][]float32) ([][]float64, error) {
	all := make([][]float64, len(rows))
	return all, c.score(rows, func(i int, scores []float64) { all[i] = scores })
}

// Predict returns the class of each row. It refuses the rows that [Classifier.Scores] does.
func (c *Classifier) Predict(rows [][]float32) ([]int, error) {
	predicted := make([]int, len(rows))
	return predicted, c.score(rows, func(i int, scores []float64) { predicted[i] = c.Classes[floats.MaxIdx(scores)] })
}

// score passes each row's scores to use, and holds only a block of them at a time.
func (c *Classifier) score(rows [][]float32, use func(i int, scores []float64)) error {
	if i := slices.IndexFunc(rows, func(row []float32) bool { return len(row) != len(c.Mean) }); i >= 0 {
		return fmt.Errorf("row %d has %d dimensions, and the classifier was trained on %d", i, len(rows[i]), len(c.Mean))
	}
	for start := 0; start < len(rows); start += blockRows {
		block := rows[start:min(len(rows), start+blockRows)]
		scores := linalg.Mul(linalg.Centred(block, c.Mean), c.Weights)
		for i := range block {
			if sum := floats.Sum(scores.RawRowView(i)); math.IsNaN(sum) || math.IsInf(sum, 0) {
				return fmt.Errorf("row %d: %w", start+i, errNotFinite)
			}
			use(start+i, scores.RawRowView(i))
		}
	}
	return nil
}

// scoreSplit scores the test samples with a probe that was trained on the others,
// less those that share a group with a test sample.
func scoreSplit(ctx context.Context, s Samples, test []bool, seed uint64) (*Score, error) {
	return scoreSplitBy(s, test, func(trained []int) (*Classifier, error) { return Train(ctx, s.Subset(trained), seed) })
}

func scoreSplitBy(s Samples, test []bool, train func(samples []int) (*Classifier, error)) (*Score, error) {
	if len(test) != len(s.Rows) {
		return nil, fmt.Errorf("the split has %d entries for %d samples", len(test), len(s.Rows))
	}
	var trained, tested []int
	for _, group := range s.ByGroup() {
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
	c, err := train(trained)
	if err != nil {
		return nil, err
	}
	known := s.Subset(slices.DeleteFunc(slices.Clone(tested), func(i int) bool {
		_, found := slices.BinarySearch(c.Classes, s.Labels[i])
		return !found
	}))
	if len(known.Rows) == 0 {
		return nil, ErrTooFew
	}
	predicted, err := c.Predict(known.Rows)
	if err != nil {
		return nil, err
	}
	score := newScore(known, s.Subset(tested), predicted)
	score.Chance = 1 / float64(len(c.Classes))
	return &score, nil
}
