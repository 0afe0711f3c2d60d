package gate

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/split"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// heads are probes on the baseline's features, each trained without one fold of the images. A head is too sure of an
// image that it was trained on, so each image is always scored by the head that lacked it.
type heads struct {
	// MarginScale turns a margin m, the score of the right class less the best other, into the soft hit Φ(m/scale).
	MarginScale float64 `json:"margin_scale"`
	Folds       []head  `json:"folds"`
}

// A head gives the standardised features z the score Bias[a] + Step[a]·Σ_j Weights[a·p + j]·z_j for class a.
type head struct {
	Bias    vector `json:"bias"`
	Step    vector `json:"step"`
	Weights []byte `json:"weights"` // signed
}

// headCount is five, or as many as 32 MB of weights hold. It is 0 if they don't hold two.
func headCount(classes, dimension int) int {
	const most, maxWeights = 5, 32 << 20
	if count := maxWeights / max(1, classes) / max(1, dimension); count >= 2 {
		return min(most, count)
	}
	return 0
}

// trainHeads gives the baseline its heads, if it can have any, and notes in each record what its head says.
func (b *Baseline) trainHeads(ctx context.Context, s transfer.Samples, records []record) error {
	count := headCount(len(s.Classes), b.Dimension)
	if count == 0 {
		return nil
	}
	h := &heads{}
	for f, fold := range (split.Samples{Labels: s.Labels, Groups: s.Groups}).Folds(count, b.Seed) {
		others := s
		others.Labels = slices.Clone(s.Labels)
		for _, i := range fold {
			others.Labels[i], records[i].head = -1, f
		}
		classifier, err := transfer.Train(ctx, others, b.Seed)
		if errors.Is(err, transfer.ErrTooFew) || errors.Is(err, transfer.ErrConstant) {
			return nil
		} else if err != nil {
			return err
		}
		h.Folds = append(h.Folds, quantise(classifier, len(s.Classes), b.Moments))
	}
	// The records come from the rounded weights, so the same features later give the same answers.
	predicted, margins := h.predict(s.Rows, s.Labels, records, b.Moments.standardising())
	// At 0.25 of the margins' deviation, a swap of red and blue was not significant on the clothing set; at this it is.
	const smoothing = 0.6
	h.MarginScale = float64(float32(max(1e-6, smoothing*stat.StdDev(margins, nil))))
	for i, margin := range margins {
		records[i].predicted, records[i].softHit = predicted[i], h.softHit(margin)
	}
	b.Heads = h
	return nil
}

// quantise rounds a classifier's weights on the standardised features to 8 bits.
func quantise(c *transfer.Classifier, classes int, m *moments) head {
	// Scores lie near 0 to 1, so a class that the classifier lacks never wins with this one.
	const absent = -1
	p := len(m.Mean)
	h := head{slices.Repeat(vector{absent}, classes), make(vector, classes), make([]byte, classes*p)}
	for column, a := range c.Classes {
		weights := mat.Col(nil, column, c.Weights)
		var bias float64
		for j, w := range weights {
			bias += w * (float64(m.Mean[j]) - c.Mean[j])
			weights[j] *= float64(m.Deviation[j])
		}
		h.Bias[a], h.Step[a] = float32(bias), float32(floats.Norm(weights, math.Inf(1))/math.MaxInt8)
		for j := 0; j < p && h.Step[a] > 0; j++ {
			h.Weights[a*p+j] = byte(int8(math.Round(weights[j] / float64(h.Step[a]))))
		}
	}
	return h
}

// predict returns the class that each row gets from the head of its record, and the margin of its label.
func (h *heads) predict(rows [][]float32, labels []int, records []record, s scaling) (predicted []int, margins []float64) {
	const blockRows = 1024
	predicted, margins = make([]int, len(rows)), make([]float64, len(rows))
	p := len(s.factor)
	for f, head := range h.Folds {
		weights := mat.NewDense(len(head.Bias), p, lists.Map(head.Weights, func(w byte) float64 { return float64(int8(w)) }))
		for block := range slices.Chunk(lists.Where(len(rows), func(i int) bool { return records[i].head == f }), blockRows) {
			z := mat.NewDense(len(block), p, nil)
			parallel.For(len(block), func(row int) {
				standardised := z.RawRowView(row)
				for j, x := range rows[block[row]] {
					standardised[j] = s.at(j, x)
				}
			})
			products := linalg.Mul(z, weights.T())
			for row, i := range block {
				predicted[i], margins[i] = head.decide(products.RawRowView(row), labels[i])
			}
		}
	}
	return predicted, margins
}

// decide takes the products of one vector with the weights, and overwrites them.
func (h head) decide(scores []float64, label int) (predicted int, margin float64) {
	for a, product := range scores {
		scores[a] = float64(h.Bias[a]) + float64(h.Step[a])*product
	}
	predicted, own := floats.MaxIdx(scores), scores[label]
	scores[label] = math.Inf(-1)
	return predicted, own - floats.Max(scores)
}

// softHit is a hit in hundredths that passes smoothly from 0 to 100 across the boundary. An image near the boundary
// flips by luck, so the mean of soft hits shows a real loss on fewer images than that of hits does.
func (h *heads) softHit(margin float64) int {
	return int(math.Round(100 * distuv.UnitNormal.CDF(margin/h.MarginScale)))
}

func (h *heads) hasShape(classes, dimension int) bool {
	return h.MarginScale > 0 && len(h.Folds) > 0 && !slices.ContainsFunc(h.Folds, func(f head) bool {
		return !f.Bias.finiteOfLength(classes) || !f.Step.finiteOfLength(classes) || len(f.Weights) != classes*dimension
	})
}
