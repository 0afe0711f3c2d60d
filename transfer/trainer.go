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

// A trainer fits the probe to one subset of some samples after another, each with its own balanced weights, and
// shares the work that the subsets have in common.
//
// On a subset of n samples in k classes, it minimises Σ_i w_i ‖onehot_i − b − βᵀx_i‖² + λ‖β‖², with w_i = n/(k n_a) for
// a sample of class a. It divides that by n/k, so that a sample's weight 1/n_a changes only if its class does.
type trainer struct {
	Samples
	origin []float64 // near the mean, and taken from every row to keep the sums precise

	// With fewer samples than dimensions, x holds the rows and kernel their inner products.
	x, kernel *mat.Dense
	// Otherwise scatter is Σ_i weights_i x_i x_iᵀ, for the last subset.
	scatter *mat.SymDense
	weights []float64
}

// newTrainer takes samples that all have labels.
func newTrainer(s Samples, origin []float64) *trainer {
	t := &trainer{Samples: s, origin: origin}
	if len(s.Rows) < len(origin) {
		t.x = linalg.Centred(s.Rows, origin)
		t.kernel = linalg.Full(linalg.Gram(1, t.x))
	} else {
		t.scatter, t.weights = mat.NewSymDense(len(origin), nil), make([]float64, len(s.Rows))
	}
	return t
}

// fit returns the probe that is trained on the samples at these indices.
func (t *trainer) fit(ctx context.Context, subset []int, penalty float64) (*Classifier, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s := t.Subset(subset)
	d, counts := newDesign(s, true), s.counts()
	c := &Classifier{Mean: d.mean}
	for a, count := range counts {
		if count > 0 {
			c.Classes = append(c.Classes, a)
		}
	}
	weights := make([]float64, len(t.Rows))
	for _, i := range subset {
		weights[i] = 1 / float64(counts[t.Labels[i]])
	}
	penalty *= float64(len(c.Classes)) / float64(len(subset))
	var err error
	if t.kernel != nil {
		c.Weights, err = t.solveDual(subset, weights, c.Classes, penalty)
	} else if err = t.reweigh(ctx, weights); err == nil {
		c.Weights, err = t.solvePrimal(d, c.Classes, penalty)
	}
	return c, err
}

// reweigh brings the scatter matrix to new weights, through the samples whose weight has changed.
func (t *trainer) reweigh(ctx context.Context, weights []float64) error {
	for _, sign := range []float64{1, -1} {
		var changed []int
		for i, weight := range weights {
			if sign*(weight-t.weights[i]) > 0 {
				changed = append(changed, i)
			}
		}
		for block := range slices.Chunk(changed, blockRows) {
			if err := ctx.Err(); err != nil {
				return err
			}
			x := linalg.ScaleRows(linalg.Centred(lists.Pick(t.Rows, block), t.origin), func(row int) float64 {
				return math.Sqrt(math.Abs(weights[block[row]] - t.weights[block[row]]))
			})
			linalg.AddGram(t.scatter, sign, x.T())
		}
	}
	t.weights = weights
	return nil
}

// solvePrimal returns β = (S + λI)⁻¹M, for the scatter S about the subset's mean and its centred class means M.
func (t *trainer) solvePrimal(d *design, classes []int, penalty float64) (*mat.Dense, error) {
	p, k := len(t.origin), float64(len(classes))
	shift := mat.NewVecDense(p, floats.SubTo(make([]float64, p), d.mean, t.origin))
	var centred mat.SymDense
	centred.SymRankOne(t.scatter, -k, shift)
	factor, err := linalg.NewCholesky(&centred, penalty)
	if err != nil {
		return nil, err
	}
	means := mat.NewDense(len(classes), p, nil)
	for row, a := range classes {
		means.SetRow(row, d.means.RawRowView(a))
	}
	return factor.Solve(means.T()), nil
}

// solveDual returns β = Xᵀα with (K + λW⁻¹)α = Y, for the kernel K and the one-hot labels Y, both centred under the
// weights W. The columns of α sum to zero, so X needs no centring.
func (t *trainer) solveDual(subset []int, weights []float64, classes []int, penalty float64) (*mat.Dense, error) {
	n, k := len(subset), float64(len(classes))
	toMean := make([]float64, n) // each row's inner product with the mean
	var meanSquare float64
	for row, i := range subset {
		toMean[row] = floats.Dot(t.kernel.RawRowView(i), weights) / k
		meanSquare += weights[i] * toMean[row] / k
	}
	system, labels := mat.NewDense(n, n, nil), mat.NewDense(n, len(classes), nil)
	for row, i := range subset {
		from, to := t.kernel.RawRowView(i), system.RawRowView(row)
		for column := row; column < n; column++ {
			to[column] = from[subset[column]] - toMean[row] - toMean[column] + meanSquare
		}
		to[row] += penalty / weights[i]
		column, _ := slices.BinarySearch(classes, t.Labels[i])
		labels.Set(row, column, 1)
		floats.AddConst(-1/k, labels.RawRowView(row))
	}
	factor, err := linalg.NewCholesky(linalg.Sym(system), 0)
	if err != nil {
		return nil, err
	}
	solution, alpha := factor.Solve(labels), mat.NewDense(len(t.Rows), len(classes), nil)
	for row, i := range subset {
		alpha.SetRow(i, solution.RawRowView(row))
	}
	return linalg.Mul(t.x.T(), alpha), nil
}
