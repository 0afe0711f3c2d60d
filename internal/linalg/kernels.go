package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// gemm adds alpha·a·b to c, on one core.
func gemm(c view, alpha float64, a, b view) {
	if c.rows == 0 || c.cols == 0 || a.cols == 0 {
		return
	}
	if c.colStep != 1 {
		c, a, b = c.t(), b.t(), a.t()
	}
	raw := func(v view) (blas.Transpose, int) {
		if v.colStep == 1 && v.rowStep >= v.cols {
			return blas.NoTrans, v.rowStep
		}
		return blas.Trans, v.colStep
	}
	ta, lda := raw(a)
	tb, ldb := raw(b)
	blas64.Implementation().Dgemm(ta, tb, c.rows, c.cols, a.cols, alpha, a.data, lda, b.data, ldb, 1, c.data, max(c.rowStep, c.cols))
}

func dotAxpy(dots *[4]float64, y, a []float64, step int, x []float64, weights *[4]float64) {
	for r := range 4 {
		row := a[r*step:][:len(y)]
		dots[r] += floats.Dot(row, x[:len(y)])
		floats.AddScaled(y, weights[r], row)
	}
}

// addRows adds to y the rows of a, times their weights.
func addRows(y []float64, a view, weights []float64) {
	for i := range a.rows {
		floats.AddScaled(y, weights[i], a.row(i))
	}
}

// dotRows sets dots to a·x.
func dotRows(dots []float64, a view, x []float64) {
	for i := range a.rows {
		dots[i] = floats.Dot(a.row(i), x)
	}
}
