package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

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

// centreBoth centres the rows and the columns of the symmetric matrix a.
func centreBoth(a mat.Matrix, weights []float64) *mat.SymDense {
	for range 2 {
		turned := mat.DenseCopyOf(a.T())
		linalg.CentreRows(turned, weights)
		a = turned
	}
	return linalg.Sym(a.(*mat.Dense))
}

// centredGram returns the Gram matrix of the same samples less their mean.
func centredGram(gram *mat.SymDense) *mat.SymDense {
	centred := mat.NewSymDense(gram.SymmetricDim(), nil)
	centred.CopySym(gram)
	linalg.CentreSym(centred)
	return centred
}

// power raises the positive part of a to a power, which may be negative.
func power(a *mat.SymDense, exponent float64) (*mat.SymDense, error) {
	values, vectors, err := linalg.Eigen(a)
	if err != nil {
		return nil, err
	}
	linalg.ScaleColumns(vectors, func(j int) float64 {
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

// evenlySpaced returns at most limit of the numbers below n.
func evenlySpaced(n, limit int) []int {
	picked := make([]int, min(n, limit))
	for i := range picked {
		picked[i] = (2*i + 1) * n / (2 * len(picked))
	}
	return picked
}

// Standardise returns a copy of x in which each column has mean 0 and variance 1, or is 0.
func Standardise(x *mat.Dense) *mat.Dense {
	standard := mat.DenseCopyOf(x)
	for j := range standard.RawMatrix().Cols {
		column := mat.Col(nil, j, standard)
		mean, deviation := stat.PopMeanStdDev(column, nil)
		floats.AddConst(-mean, column)
		floats.Scale(1/max(deviation, math.SmallestNonzeroFloat32), column)
		standard.SetCol(j, column)
	}
	return standard
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }
