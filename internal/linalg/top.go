package linalg

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// An operator is a symmetric matrix A that is known by its products: it returns v·A for a few
// rows v, in a new matrix.
type operator func(v *mat.Dense) *mat.Dense

// TopEigen is Eigen for the k largest eigenvalues alone, 1 ≤ k ≤ n, and is much faster when k is small.
func TopEigen(a *mat.SymDense, k int, seed uint64) (values []float64, vectors *mat.Dense, err error) {
	n := a.SymmetricDim()
	if iterates(n, k) {
		return topEigenOf(func(v *mat.Dense) *mat.Dense { return Mul(v, a) }, n, k, seed)
	}
	values, rows, err := eigenRows(a, k)
	if err != nil {
		return nil, nil, err
	}
	return values, signedColumns(rows), nil
}

// Norm returns the spectral norm of a, the largest magnitude of its eigenvalues.
func Norm(a *mat.SymDense) (float64, error) {
	squares, _, err := topEigenOf(func(v *mat.Dense) *mat.Dense { return Mul(Mul(v, a), a) }, a.SymmetricDim(), 1, 0)
	if err != nil {
		return 0, err
	}
	return math.Sqrt(squares[0]), nil
}

// blockFor is how many vectors are multiplied at once. With k or more, no copy of a repeated eigenvalue is missed.
func blockFor(k int) int { return (k + 11) &^ 7 }

// The Krylov basis grows to mostBlocks, and then restarts from its best keptBlocks.
const mostBlocks, keptBlocks = 8, 2

// iterates says whether the basis is small enough beside the matrix to be worth building.
func iterates(n, k int) bool { return 2*mostBlocks*blockFor(k) < n }

// topEigenOf is TopEigen for an operator of order n, by block Lanczos with thick restarts. Each
// residual ‖Av − λv‖ is under 1e-7·|λ|, or within rounding of ‖A‖.
func topEigenOf(a operator, n, k int, seed uint64) (values []float64, vectors *mat.Dense, err error) {
	if !iterates(n, k) {
		return TopEigen(Sym(a(identity(n).dense())), k, seed)
	}
	const steps = 2000
	block, rng := blockFor(k), rand.New(rand.NewPCG(seed, 0))
	basis, projected := newView(mostBlocks*block, n), newView(mostBlocks*block, mostBlocks*block)
	size, next, scale := 0, newView(block, n), 0.0 // scale grows towards ‖A‖
	orthonormalise(next, basis.slice(0, 0, 0, n), 0, rng)
	for range steps {
		basis.slice(size, size+block, 0, n).copy(next)
		size += block
		v := basis.slice(0, size, 0, n)
		next = viewOf(a(next.dense()))
		scale = max(scale, floats.Norm(next.row(0), 2))
		projected.slice(0, size, size-block, size).copy(removeSpan(next, v).t())
		if size/block%2 == 1 { // a check costs as much as a step
			orthonormalise(next, v, scale, rng)
			continue
		}
		values, ritz, err := eigenRows(Sym(projected.slice(0, size, 0, size).dense()), size)
		if err != nil {
			return nil, nil, err
		}
		// Only the newest block's product leaves the basis, so it alone makes the residuals.
		if converged(product(ritz.slice(0, k, size-block, size), next), values, scale) {
			return values[:k], signedColumns(product(ritz.slice(0, k, 0, size), v)), nil
		}
		orthonormalise(next, v, scale, rng)
		if size == basis.rows {
			size = keptBlocks * block
			basis.slice(0, size, 0, n).copy(product(ritz.slice(0, size, 0, v.rows), v))
			projected.clear()
			for i, value := range values[:size] {
				projected.row(i)[i] = value
			}
		}
	}
	return nil, nil, ErrNoConvergence
}

func converged(residuals view, values []float64, scale float64) bool {
	for i := range residuals.rows {
		if floats.Norm(residuals.row(i), 2) > 1e-7*math.Abs(values[i])+1e-12*scale {
			return false
		}
	}
	return true
}

// removeSpan takes from the rows of x their part in the span of the orthonormal rows of basis,
// and returns that part's coordinates.
func removeSpan(x, basis view) view {
	overlap := product(x, basis.t())
	addMul(x, -1, overlap, basis)
	return overlap
}

// orthonormalise makes the rows of x, which removeSpan has seen once, orthonormal to each other and
// to basis. A row that is rounding error beside scale is replaced at random.
func orthonormalise(x, basis view, scale float64, rng *rand.Rand) {
	gramSchmidt := func(floor float64) {
		for i := range x.rows {
			row := x.row(i)
			for j := range i {
				floats.AddScaled(row, -floats.Dot(row, x.row(j)), x.row(j))
			}
			if floats.Norm(row, 2) <= floor {
				for j := range row {
					row[j] = rng.NormFloat64()
				}
			}
			floats.Scale(1/floats.Norm(row, 2), row)
		}
	}
	gramSchmidt(1e-13 * scale)
	removeSpan(x, basis)
	gramSchmidt(0)
}
