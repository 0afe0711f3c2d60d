package transfer

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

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
	return t.classifier(), nil
}

func (t *tuned) classifier() *Classifier {
	c := &Classifier{mean: t.mean}
	moments := mat.NewDense(t.k, len(t.values), nil)
	for a, weight := range t.weights {
		if weight > 0 {
			copy(moments.RawRowView(len(c.classes)), t.moments.RawRowView(a))
			c.classes = append(c.classes, a)
		}
	}
	c.weights = t.expand(scaleColumns(moments, t.shrinkage(t.penalty)))
	return c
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
