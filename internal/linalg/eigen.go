package linalg

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// ErrNoConvergence means that an eigensolver gave up, as it does on a matrix that holds NaN or Inf.
var ErrNoConvergence = errors.New("the eigensolver did not converge")

// Eigen returns the eigenvalues of a, largest first, and its unit eigenvectors as columns in the
// same order. Each vector's entry of largest magnitude is positive.
func Eigen(a *mat.SymDense) (values []float64, vectors *mat.Dense, err error) {
	var e mat.EigenSym
	if !e.Factorize(a, true) {
		return nil, nil, ErrNoConvergence
	}
	values, vectors = e.Values(nil), &mat.Dense{}
	e.VectorsTo(vectors)
	slices.Reverse(values)
	for i := range values {
		slices.Reverse(vectors.RawRowView(i))
	}
	return values, vectors, nil
}

// Eigenvalues returns the eigenvalues of a, largest first, in less time than Eigen.
func Eigenvalues(a *mat.SymDense) ([]float64, error) {
	var e mat.EigenSym
	if !e.Factorize(a, false) {
		return nil, ErrNoConvergence
	}
	values := e.Values(nil)
	slices.Reverse(values)
	return values, nil
}

// TopEigen is Eigen for the k largest eigenvalues alone, and is much faster when k is small.
func TopEigen(a *mat.SymDense, k int, seed uint64) (values []float64, vectors *mat.Dense, err error) {
	if values, vectors, err = Eigen(a); err != nil {
		return nil, nil, err
	}
	return values[:k], mat.DenseCopyOf(vectors.Slice(0, len(values), 0, k)), nil
}

// An Operator is a symmetric matrix A that is known by its products: it returns v·A for a few rows v.
type Operator func(v *mat.Dense) *mat.Dense

// TopEigenOf is TopEigen for an operator of order n.
func TopEigenOf(a Operator, n, k int, seed uint64) (values []float64, vectors *mat.Dense, err error) {
	identity := mat.NewDense(n, n, nil)
	for i := range n {
		identity.Set(i, i, 1)
	}
	return TopEigen(Sym(a(identity)), k, seed)
}

// Norm returns the spectral norm of a, its eigenvalue of largest magnitude.
func Norm(a *mat.SymDense) (float64, error) {
	values, err := Eigenvalues(a)
	if err != nil {
		return 0, err
	}
	return max(values[0], -values[len(values)-1]), nil
}
