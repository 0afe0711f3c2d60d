package linalg

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// ErrNoConvergence means that an eigensolver gave up, as it does on a matrix that holds NaN or Inf.
var ErrNoConvergence = errors.New("the eigensolver did not converge")

// Eigen returns the eigenvalues of a, largest first, and its unit eigenvectors as columns in the
// same order. Each vector's entry of largest magnitude is positive.
func Eigen(a *mat.SymDense) (values []float64, vectors *mat.Dense, err error) {
	values, rows, err := eigenRows(a, a.SymmetricDim())
	if err != nil {
		return nil, nil, err
	}
	return values, signedColumns(rows), nil
}

// Eigenvalues returns the eigenvalues of a, largest first, in under half the time of Eigen.
func Eigenvalues(a *mat.SymDense) ([]float64, error) {
	scaled, scale := scaledCopy(a)
	if math.IsNaN(scale) {
		return nil, ErrNoConvergence
	}
	r := tridiagonalise(scaled)
	values := r.diagonal
	if !lapack.Dsterf(len(values), values, r.off) {
		return nil, ErrNoConvergence
	}
	floats.Scale(scale, values)
	slices.Reverse(values)
	return values, nil
}

// eigenRows returns the k largest eigenvalues of a, and their vectors as rows.
func eigenRows(a *mat.SymDense, k int) ([]float64, view, error) {
	scaled, scale := scaledCopy(a)
	if math.IsNaN(scale) {
		return nil, view{}, ErrNoConvergence
	}
	n, r := scaled.rows, tridiagonalise(scaled)
	q, scratch := newView(n, n), [2]view{newView(n, n), newView(n, n)}
	if !divide(r.diagonal, r.off, q, scratch) {
		return nil, view{}, ErrNoConvergence
	}
	order := lists.Order(n, func(i, j int) int { return cmp.Compare(r.diagonal[j], r.diagonal[i]) })
	values, rows := make([]float64, k), scratch[0].slice(0, k, 0, n)
	for i, from := range order[:k] {
		values[i] = scale * r.diagonal[from]
		copy(rows.row(i), q.row(from))
	}
	r.rotateBack(rows)
	return values, rows, nil
}

// scaledCopy returns the upper triangle of a over the power of two that brings its entries within
// ±1. That scale is NaN unless they are all finite.
func scaledCopy(a *mat.SymDense) (scaled view, scale float64) {
	source := upperOf(a)
	var largest, sum float64
	for i := range source.rows {
		for _, v := range source.row(i)[i:] {
			if math.Abs(v) > largest {
				largest = math.Abs(v)
			}
		}
		sum += 0 * floats.Sum(source.row(i)[i:])
	}
	_, exponent := math.Frexp(largest)
	scaled, scale = newView(source.rows, source.rows), math.Ldexp(1, max(exponent, -1000))
	forRanges(source.rows, 128, func(from, to int) {
		for i := from; i < to; i++ {
			floats.ScaleTo(scaled.row(i)[i:], 1/scale, source.row(i)[i:])
		}
	})
	return scaled, scale + sum
}

// signedColumns returns the rows as columns, each with its entry of largest magnitude positive.
func signedColumns(rows view) *mat.Dense {
	forRanges(rows.rows, 128, func(from, to int) {
		for i := from; i < to; i++ {
			if row := rows.row(i); floats.Max(row) < -floats.Min(row) {
				floats.Scale(-1, row)
			}
		}
	})
	return rows.t().dense()
}
