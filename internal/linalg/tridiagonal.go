package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// lapack does the pieces that are too small to need the vector kernels.
var lapack gonum.Implementation

// A reduction is A = Q T Qᵀ, with T tridiagonal and Q = H_0 H_1 …, where H_i = I − tau_i v_i v_iᵀ.
type reduction struct {
	diagonal, off []float64 // of T
	reflectors    view      // row i holds v_i, from column i + 1 on
	tau           []float64
}

// tridiagonalise reduces the upper triangle of a, which it overwrites. Like LAPACK's dsytrd, it
// gathers a panel of updates A −= v wᵀ + w vᵀ and applies them as one product.
func tridiagonalise(a view) reduction {
	n := a.rows
	r := reduction{make([]float64, n), make([]float64, n-1), a, make([]float64, n-1)}
	u, product := newUpdates(n), &symmetricProduct{sums: newView(mostBands, n)}
	for i := range n - 1 {
		row := a.row(i)[i:]
		u.applyToRow(row, i)
		v, w := row[1:], u.w[i+1:]
		r.diagonal[i] = row[0]
		r.off[i], r.tau[i] = reflect(v)

		// w = tau·A v − (tau²/2)(vᵀA v) v, for A with the pending updates.
		product.mul(w, a.slice(i+1, n, i+1, n), v)
		u.applyToProduct(w, v)
		floats.Scale(r.tau[i], w)
		floats.AddScaled(w, -r.tau[i]/2*floats.Dot(w, v), v)
		if u.add(v, w); u.count == u.vw.rows || i == n-2 {
			u.flush(a, i+1)
		}
	}
	r.diagonal[n-1] = a.row(n - 1)[n-1]
	return r
}

// updates are terms −(v wᵀ + w vᵀ) that a matrix hasn't been given yet.
type updates struct {
	vw, wv        view      // rows v, w, v, w, … and −w, −v, −w, −v, …, so that the sum is vwᵀ·wv
	count         int       // of rows in use
	w             []float64 // room for the next w
	weights, idle []float64 // one for each row; idle stands in for the product that isn't wanted
	kernel        simd.DotAxpy
}

func newUpdates(n int) *updates {
	const rows = 64
	return &updates{vw: newView(rows, n), wv: newView(rows, n), w: make([]float64, n), weights: make([]float64, rows), idle: make([]float64, rows)}
}

func (u *updates) add(v, w []float64) {
	from := u.vw.cols - len(v)
	for _, pair := range [2][2][]float64{{v, w}, {w, v}} {
		copy(u.vw.row(u.count)[from:], pair[0])
		floats.ScaleTo(u.wv.row(u.count)[from:], -1, pair[1])
		u.count++
	}
}

// flush applies the updates to a, from the given row on.
func (u *updates) flush(a view, from int) {
	n := a.rows
	addMulUpper(a.slice(from, n, from, n), 1, u.vw.slice(0, u.count, from, n).t(), u.wv.slice(0, u.count, from, n))
	u.count = 0
}

// applyToRow updates row i of the matrix, from its diagonal on.
func (u *updates) applyToRow(row []float64, i int) {
	for j := range u.count {
		u.weights[j] = u.wv.row(j)[i]
	}
	u.addRows(row)
}

// applyToProduct updates y, the product of the matrix's last rows and columns with x.
func (u *updates) applyToProduct(y, x []float64) {
	clear(u.weights)
	clear(u.idle)
	u.sweep(u.weights, y, u.wv, x, u.idle)
	u.addRows(y)
}

// addRows adds the rows of vw to y, times their weights.
func (u *updates) addRows(y []float64) {
	clear(u.weights[u.count:])
	u.sweep(u.idle, y, u.vw, y, u.weights)
}

// sweep runs the kernel over the ends of the rows in use. Each caller needs one of its two products.
func (u *updates) sweep(dots, y []float64, rows view, x, weights []float64) {
	for j := 0; j < u.count; j += 4 {
		u.kernel.Run(dots[j:], y, rows.asRows().From(j, rows.cols-len(y)), x, weights[j:])
	}
}

// reflect overwrites x with v, v_0 = 1, such that (I − tau·v vᵀ) x = beta·e_0. The matrix has been
// scaled to entries of about 1, so squares don't overflow and what underflows is negligible.
func reflect(x []float64) (beta, tau float64) {
	head, squares := x[0], floats.Dot(x[1:], x[1:])
	beta = head
	if squares > 1e-200 {
		beta = -math.Copysign(math.Sqrt(head*head+squares), head)
		tau = (beta - head) / beta
		floats.Scale(1/(head-beta), x)
	}
	x[0] = 1
	return beta, tau
}

// rotateBack turns the rows of z from eigenvectors of T into those of A. It applies a block of
// reflectors at a time, as I − VᵀSV with S triangular.
func (r reduction) rotateBack(z view) {
	const block = 128
	n := z.cols
	scratch := newView(z.rows, block)
	for first := (n - 2) / block * block; first >= 0; first -= block {
		count := min(block, n-1-first)
		v := r.reflectors.slice(first, first+count, first+1, n)
		for i := range count {
			clear(v.row(i)[:i])
		}
		s := product(v, v.t())
		for i, tau := range r.tau[first : first+count] { // row i of Sᵀ, from the rows above it
			row := s.row(i)
			for j := range i {
				var sum float64
				for l := j; l < i; l++ {
					sum += row[l] * s.data[l*s.rowStep+j]
				}
				row[j] = -tau * sum
			}
			row[i] = tau
			clear(row[i+1:])
		}
		tail, zv := z.slice(0, z.rows, first+1, n), scratch.slice(0, z.rows, 0, count)
		zv.clear()
		addMul(zv, 1, tail, v.t())
		addMul(tail, -1, zv, product(s, v))
	}
}
