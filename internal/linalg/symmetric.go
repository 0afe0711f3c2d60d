package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// A symmetricProduct multiplies a vector by a symmetric matrix, in one pass over its upper
// triangle. That pass is bound by memory, and is half of the reduction's arithmetic.
type symmetricProduct struct {
	sums     view // one row for each band of the matrix, so that the bands are independent
	kernels  [mostBands]simd.DotAxpy
	backward bool // passes alternate, to start on the rows that are still in the cache
}

const mostBands = 16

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
				p.kernels[b].Run(sum[i:], sum[end:], a.asRows().From(i, end), x[end:], x[i:])
			}
		}
	})
	clear(y)
	for b := range bands {
		floats.Add(y[edge(b):], p.sums.row(b)[edge(b):n])
	}
}
