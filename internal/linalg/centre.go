package linalg

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// CentreSym replaces k by PKP, with P = I − 11ᵀ/n, so that its rows and columns have mean 0.
func CentreSym(k *mat.SymDense) {
	n := k.SymmetricDim()
	means := make([]float64, n)
	for i := range means {
		row := UpperRow(k, i)
		means[i] += floats.Sum(row)
		floats.Add(means[i+1:], row[1:])
	}
	floats.Scale(1/float64(n), means)
	overall := floats.Sum(means) / float64(n)
	parallel.For(n, func(i int) {
		row := UpperRow(k, i)
		floats.Sub(row, means[i:])
		floats.AddConst(overall-means[i], row)
	})
}

// UpperRow returns row i of s from the diagonal on, which is all of it that gonum stores.
func UpperRow(s *mat.SymDense, i int) []float64 {
	raw := s.RawSymmetric()
	return raw.Data[i*raw.Stride+i : i*raw.Stride+raw.N]
}
