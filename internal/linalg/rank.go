package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// EffectiveRank returns exp of the entropy of a matrix's singular values, as shares of their sum (Roy and Vetterli 2007).
// It takes their squares, the eigenvalues of the Gram matrix.
func EffectiveRank(eigenvalues []float64) float64 {
	shares := lists.Map(eigenvalues, func(value float64) float64 { return math.Sqrt(max(value, 0)) })
	floats.Scale(1/floats.Sum(shares), shares)
	return math.Exp(stat.Entropy(shares))
}
