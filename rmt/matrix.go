package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

func toFloats(counts []int) []float64 {
	values := make([]float64, len(counts))
	for i, n := range counts {
		values[i] = float64(n)
	}
	return values
}

func squaredNorm(v []float64) float64 { return floats.Dot(v, v) }

// columns returns a view of a's columns from first up to last.
func columns(a *mat.Dense, first, last int) *mat.Dense {
	return a.Slice(0, a.RawMatrix().Rows, first, last).(*mat.Dense)
}

func scaleColumns(a *mat.Dense, scale func(j int) float64) {
	rows, cols := a.Dims()
	scales := make([]float64, cols)
	for j := range scales {
		scales[j] = scale(j)
	}
	for i := range rows {
		floats.Mul(a.RawRowView(i), scales)
	}
}

// centreRows takes the weighted mean of a's rows from each of them.
func centreRows(a *mat.Dense, weights []float64) {
	mean, total := make([]float64, a.RawMatrix().Cols), floats.Sum(weights)
	for i, weight := range weights {
		floats.AddScaled(mean, weight/total, a.RawRowView(i))
	}
	for i := range weights {
		floats.Sub(a.RawRowView(i), mean)
	}
}

// centreBoth centres the rows and the columns of the symmetric matrix a.
func centreBoth(a mat.Matrix, weights []float64) *mat.SymDense {
	for range 2 {
		turned := mat.DenseCopyOf(a.T())
		centreRows(turned, weights)
		a = turned
	}
	return linalg.Sym(a.(*mat.Dense))
}

// power raises the positive part of a to a power, which may be negative.
func power(a *mat.SymDense, exponent float64) (*mat.SymDense, error) {
	values, vectors, err := linalg.Eigen(a)
	if err != nil {
		return nil, err
	}
	scaleColumns(vectors, func(j int) float64 {
		if values[j] <= negligible*math.Abs(values[0]) {
			return 0
		}
		return math.Pow(values[j], exponent/2)
	})
	return linalg.Gram(1, vectors), nil
}

// withinTolerance reports whether each entry of next is within a relative tolerance of last's.
func withinTolerance(next, last []float64, tolerance float64) bool {
	for a := range next {
		if !(math.Abs(next[a]-last[a]) <= tolerance*math.Abs(next[a])) {
			return false
		}
	}
	return true
}

// rankOf counts the eigenvalues, which descend, that are more than rounding.
func rankOf(values []float64) int {
	rank := 0
	for rank < len(values) && values[rank] > negligible*values[0] {
		rank++
	}
	return rank
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }
