// Package linalg is dense linear algebra on gonum's matrix types, on every core and on the
// vector kernels. Inputs are never changed, and results don't depend on the number of cores.
package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Mul returns a·b. Dense matrices, their slices and their transposes are read in place.
func Mul(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

// AddMul adds alpha·a·b to c, which must not overlap a or b.
func AddMul(c *mat.Dense, alpha float64, a, b mat.Matrix) {
	ab := Mul(a, b)
	ab.Scale(alpha, ab)
	c.Add(c, ab)
}

// Gram returns alpha·a·aᵀ, the inner products of a's rows, for half the work of Mul.
// Gram(alpha, a.T()) gives those of its columns.
func Gram(alpha float64, a mat.Matrix) *mat.SymDense {
	var g mat.SymDense
	g.SymOuterK(alpha, a)
	return &g
}

// Full returns a copy of s with both triangles, so that its rows can be read as slices.
func Full(s *mat.SymDense) *mat.Dense { return mat.DenseCopyOf(s) }

// Sym views the upper triangle of the square matrix a as a symmetric matrix, without copying it.
func Sym(a *mat.Dense) *mat.SymDense {
	raw := a.RawMatrix()
	var s mat.SymDense
	s.SetRawSymmetric(blas64.Symmetric{N: raw.Rows, Stride: raw.Stride, Data: raw.Data, Uplo: blas.Upper})
	return &s
}
