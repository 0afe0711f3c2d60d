package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// oneHot returns the classes among some labels, ascending, and each label as a row of shares in them.
func oneHot(labels []int) (classes []int, shares [][]float64) {
	classes = slices.Compact(slices.Sorted(slices.Values(labels)))
	for _, label := range labels {
		row := make([]float64, len(classes))
		column, _ := slices.BinarySearch(classes, label)
		row[column] = 1
		shares = append(shares, row)
	}
	return classes, shares
}

// soften turns scores into probabilities in place, by a softmax whose temperature follows their mean margin.
func soften(scores [][]float64) {
	temperature := math.SmallestNonzeroFloat32
	for _, row := range scores {
		temperature += softLabelWidth * topMargin(row) / float64(len(scores))
	}
	for _, row := range scores {
		best := floats.Max(row)
		for a, score := range row {
			row[a] = math.Exp((score - best) / temperature)
		}
		floats.Scale(1/floats.Sum(row), row)
	}
}

// fitSoftLabels trains the probe on rows that belong to each class by a share. It minimises
// Σ_i Σ_a w_ia ‖onehot_a − b − βᵀx_i‖² + λ‖β‖², where w_ia is the share, scaled so that every class weighs the same.
func fitSoftLabels(ctx context.Context, rows [][]float32, shares [][]float64, classes []int, penalty float64) (*Classifier, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	n, k := len(rows), len(classes)
	sizes, targets := make([]float64, k), mat.NewDense(n, k, nil)
	for _, row := range shares {
		floats.Add(sizes, row)
	}
	roots := make([]float64, n) // of the rows' weights, which sum to 1
	for i, row := range shares {
		weights := floats.DivTo(targets.RawRowView(i), row, sizes)
		weight := floats.Sum(weights) / float64(k)
		roots[i] = math.Sqrt(weight)
		floats.AddConst(-weight, weights)
		floats.Scale(1/(float64(k)*roots[i]), weights)
	}
	c := &Classifier{Mean: make([]float64, len(rows[0])), Classes: classes}
	for i, row := range rows {
		for j, x := range row {
			c.Mean[j] += roots[i] * roots[i] * float64(x)
		}
	}
	x := linalg.ScaleRows(linalg.Centred(rows, c.Mean), func(i int) float64 { return roots[i] })
	var err error
	c.Weights, err = solveRidge(x, targets, penalty/float64(n))
	return c, err
}

// solveRidge returns (XᵀX + λI)⁻¹XᵀY with λ = penalty·tr(XᵀX), through the smaller of XᵀX and XXᵀ.
func solveRidge(x, y *mat.Dense, penalty float64) (*mat.Dense, error) {
	n, p := x.Dims()
	smaller := x.T()
	if n < p {
		smaller = x
	}
	gram := linalg.Gram(1, smaller)
	trace := mat.Trace(gram)
	if trace == 0 {
		return nil, ErrConstant
	} else if math.IsNaN(trace) || math.IsInf(trace, 0) {
		return nil, errNotFinite
	}
	factor, err := linalg.NewCholesky(gram, penalty*trace)
	if err != nil {
		return nil, err
	}
	if n < p {
		return linalg.Mul(x.T(), factor.Solve(y)), nil
	}
	return factor.Solve(linalg.Mul(x.T(), y)), nil
}
