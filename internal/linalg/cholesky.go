package linalg

import (
	"errors"

	"gonum.org/v1/gonum/mat"
)

// ErrNotPositive means that a matrix has no Cholesky factor.
var ErrNotPositive = errors.New("the matrix is not positive definite")

// Cholesky is the factorisation A = UᵀU of a positive definite matrix, with U upper triangular.
type Cholesky struct{ c mat.Cholesky }

// NewCholesky factors A = a + shift·I.
func NewCholesky(a *mat.SymDense, shift float64) (*Cholesky, error) {
	s := mat.NewSymDense(a.SymmetricDim(), nil)
	s.CopySym(a)
	for i := range s.SymmetricDim() {
		s.SetSym(i, i, s.At(i, i)+shift)
	}
	var c Cholesky
	if !c.c.Factorize(s) {
		return nil, ErrNotPositive
	}
	return &c, nil
}

// U returns the factor, with zeros below its diagonal. Rows of white noise times U have covariance A.
func (c *Cholesky) U() *mat.Dense { return mat.DenseCopyOf(c.c.RawU()) }

// Solve returns A⁻¹b.
func (c *Cholesky) Solve(b mat.Matrix) *mat.Dense {
	var x mat.Dense
	_ = c.c.SolveTo(&x, b)
	return &x
}

// Whiten returns x·U⁻¹, whose row i has the squared norm x_iᵀA⁻¹x_i, for half the work of Solve.
func (c *Cholesky) Whiten(x mat.Matrix) *mat.Dense {
	var inverse mat.TriDense
	_ = inverse.InverseTri(c.c.RawU())
	return Mul(x, &inverse)
}

// Inverse returns A⁻¹.
func (c *Cholesky) Inverse() *mat.SymDense {
	var inverse mat.SymDense
	_ = c.c.InverseTo(&inverse)
	return &inverse
}
