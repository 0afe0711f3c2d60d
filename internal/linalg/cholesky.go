package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// ErrNotPositive means that a matrix has no Cholesky factor.
var ErrNotPositive = errors.New("the matrix is not positive definite")

// leaf is the order of the diagonal blocks at which the recursions end.
const leaf = 32

// Cholesky is the factorisation A = UᵀU of a positive definite matrix, with U upper triangular.
type Cholesky struct {
	u        view
	inverses view // of U's diagonal blocks, one under the other; they turn substitution into products
}

// NewCholesky factors A = a + shift·I.
func NewCholesky(a *mat.SymDense, shift float64) (*Cholesky, error) {
	source := upperOf(a)
	n := source.rows
	c := &Cholesky{newView(n, n), newView(n, leaf)}
	forRanges(n, 256, func(from, to int) {
		for i := from; i < to; i++ {
			copy(c.u.row(i)[i:], source.row(i)[i:])
			c.u.row(i)[i] += shift
		}
	})
	if !c.factor(0, n) {
		return nil, ErrNotPositive
	}
	return c, nil
}

// Solve returns A⁻¹b.
func (c *Cholesky) Solve(b mat.Matrix) *mat.Dense {
	x := viewOf(b).dense()
	inStrips(viewOf(x), func(_ int, strip view) {
		c.forward(0, c.u.rows, strip)
		c.backward(0, c.u.rows, strip)
	})
	return x
}

// Whiten returns x·U⁻¹, whose row i has the squared norm x_iᵀA⁻¹x_i, for half the work of Solve.
func (c *Cholesky) Whiten(x mat.Matrix) *mat.Dense {
	white := viewOf(x).dense()
	inStrips(viewOf(white).t(), func(_ int, strip view) { c.forward(0, c.u.rows, strip) })
	return white
}

// Inverse returns A⁻¹.
func (c *Cholesky) Inverse() *mat.SymDense {
	n := c.u.rows
	lower := identity(n) // becomes L = U⁻ᵀ; both steps skip its zeros
	inStrips(lower, func(left int, strip view) { c.forward(left, n, strip.slice(left, n, 0, strip.cols)) })
	inverse := mat.NewSymDense(n, zeros(n*n))
	inStrips(upperOf(inverse), func(left int, strip view) {
		right := left + strip.cols
		gemm(strip.slice(0, right, 0, strip.cols), 1, lower.slice(left, n, 0, right).t(), lower.slice(left, n, left, right))
	})
	return inverse
}

// InverseDiagonal returns the diagonal of A⁻¹, for half the work of Inverse.
func (c *Cholesky) InverseDiagonal() []float64 {
	n := c.u.rows
	diagonal := make([]float64, n)
	forRanges(n, 3*leaf, func(left, right int) {
		strip := newView(n-left, right-left) // of U⁻ᵀ, below its zeros
		strip.slice(0, strip.cols, 0, strip.cols).copy(identity(strip.cols))
		c.forward(left, n, strip)
		for i := range strip.rows {
			for j, v := range strip.row(i) {
				diagonal[left+j] += v * v
			}
		}
	})
	return diagonal
}

// inStrips gives the cores independent columns of b.
func inStrips(b view, do func(left int, strip view)) {
	forRanges(b.cols, tileSize(b.cols, 192), func(left, right int) { do(left, b.slice(0, b.rows, left, right)) })
}

// middle cuts the rows from to to between two blocks.
func middle(from, to int) int { return from + (to-from+leaf)/2/leaf*leaf }

// factor turns the diagonal block in rows from to to into its factor.
func (c *Cholesky) factor(from, to int) bool {
	if n := to - from; n <= leaf {
		block, inverse := c.u.slice(from, to, from, to), c.inverses.slice(from, to, 0, n)
		if !lapack.Dpotf2(blas.Upper, n, block.data, block.rowStep) || math.IsInf(block.row(n - 1)[n-1], 0) {
			return false
		}
		for i := range n {
			copy(inverse.row(i)[i:], block.row(i)[i:])
		}
		lapack.Dtrti2(blas.Upper, blas.NonUnit, n, inverse.data, inverse.rowStep)
		return true
	}
	cut := middle(from, to)
	if !c.factor(from, cut) {
		return false
	}
	corner := c.u.slice(from, cut, cut, to)
	inStrips(corner, func(_ int, strip view) { c.forward(from, cut, strip) })
	addMulUpper(c.u.slice(cut, to, cut, to), -1, corner.t(), corner)
	return c.factor(cut, to)
}

// forward replaces b by U⁻ᵀb, for the diagonal block of U in rows from to to.
func (c *Cholesky) forward(from, to int, b view) {
	if to-from <= leaf {
		replace(b, c.inverses.slice(from, to, 0, to-from).t())
		return
	}
	cut := middle(from, to)
	top, bottom := b.slice(0, cut-from, 0, b.cols), b.slice(cut-from, b.rows, 0, b.cols)
	c.forward(from, cut, top)
	gemm(bottom, -1, c.u.slice(from, cut, cut, to).t(), top)
	c.forward(cut, to, bottom)
}

// backward replaces b by U⁻¹b, for the same block.
func (c *Cholesky) backward(from, to int, b view) {
	if to-from <= leaf {
		replace(b, c.inverses.slice(from, to, 0, to-from))
		return
	}
	cut := middle(from, to)
	top, bottom := b.slice(0, cut-from, 0, b.cols), b.slice(cut-from, b.rows, 0, b.cols)
	c.backward(cut, to, bottom)
	gemm(top, -1, c.u.slice(from, cut, cut, to), bottom)
	c.backward(from, cut, top)
}

// replace sets b to a·b.
func replace(b, a view) {
	if b.colStep == 1 { // Gemm packs all of so short a b before it writes
		simd.Gemm(b.rows, b.cols, b.rows, 1, a.operand(), b.operand(), b.asRows(), false)
		return
	}
	b.t().copy(product(b.t(), a.t()))
}
