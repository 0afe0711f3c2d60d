package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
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
	const panel = 32
	n := a.rows
	r := reduction{make([]float64, n), make([]float64, n-1), a, make([]float64, n-1)}
	vw, wv := newView(2*panel, n), newView(2*panel, n) // rows v, w, v, w, … and w, v, w, v, …
	weights, product := make([]float64, 2*panel), newSymmetricProduct(n)
	for first := 0; first < n; first += panel {
		last := min(first+panel, n)
		for i := first; i < last; i++ {
			pending, row := 2*(i-first), a.row(i)[i:]
			for j := range pending {
				weights[j] = -vw.row(j ^ 1)[i]
			}
			addRows(row, vw.slice(0, pending, i, n), weights)
			r.diagonal[i] = row[0]
			if i == n-1 {
				return r
			}
			v, w := row[1:], vw.row(pending + 1)[i+1:]
			r.off[i], r.tau[i] = reflect(v)

			// w = tau·A v − (tau²/2)(vᵀA v) v, for A with the pending updates.
			product.mul(w, a.slice(i+1, n, i+1, n), v)
			dotRows(weights, vw.slice(0, pending, i+1, n), v)
			for j := 0; j < pending; j += 2 {
				weights[j], weights[j+1] = -weights[j+1], -weights[j]
			}
			addRows(w, vw.slice(0, pending, i+1, n), weights)
			floats.Scale(r.tau[i], w)
			floats.AddScaled(w, -r.tau[i]/2*floats.Dot(w, v), v)
			copy(vw.row(pending)[i+1:], v)
			copy(wv.row(pending)[i+1:], w)
			copy(wv.row(pending + 1)[i+1:], v)
		}
		addMulUpper(a.slice(last, n, last, n), -1, vw.slice(0, 2*panel, last, n).t(), wv.slice(0, 2*panel, last, n))
	}
	return r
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

// A symmetricProduct multiplies a vector by a symmetric matrix, in one pass over its upper
// triangle. That pass is bound by memory, and is half of the reduction's arithmetic.
type symmetricProduct struct {
	sums     view // one row for each band of the matrix, so that the bands are independent
	backward bool // passes alternate, to start on the rows that are still in the cache
}

const mostBands = 16

func newSymmetricProduct(n int) *symmetricProduct {
	return &symmetricProduct{sums: newView(mostBands, n)}
}

// mul sets y = a·x.
func (p *symmetricProduct) mul(y []float64, a view, x []float64) {
	const bandArea = 1 << 16
	n := a.rows
	bands := min(max(n*n/2/bandArea&^1, 1), mostBands)
	edge := func(b int) int { // bands of equal area
		if b == bands {
			return n
		}
		return int(float64(n)*(1-math.Sqrt(1-float64(b)/float64(bands)))) &^ 3
	}
	p.backward = !p.backward
	parallel.For(bands, func(b int) {
		if p.backward {
			b = bands - 1 - b
		}
		first, last, sum := edge(b), edge(b+1), p.sums.row(b)[:n]
		clear(sum[first:])
		for i := first; i < last; i += 4 {
			end := min(i+4, n)
			for r := i; r < end; r++ {
				row := a.row(r)
				sum[r] += row[r] * x[r]
				for c := r + 1; c < end; c++ {
					sum[r] += row[c] * x[c]
					sum[c] += row[c] * x[r]
				}
			}
			if end < n {
				dotAxpy((*[4]float64)(sum[i:]), sum[end:], a.slice(i, end, end, n).data, a.rowStep, x[end:], (*[4]float64)(x[i:]))
			}
		}
	})
	clear(y)
	for b := range bands {
		floats.Add(y[edge(b):], p.sums.row(b)[edge(b):n])
	}
}
