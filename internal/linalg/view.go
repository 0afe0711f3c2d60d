package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// A view is a matrix whose entry (i, j) is data[i·rowStep + j·colStep]; one of the steps is 1.
// Unlike gonum's matrices, it can be empty, and its transpose is the same type.
type view struct {
	data             []float64
	rows, cols       int
	rowStep, colStep int
}

// newView returns zeros. Long rows are padded to an odd number of cache lines: at a power of two
// apart they would all compete for the same few sets of the cache.
func newView(rows, cols int) view {
	step := cols
	if cols >= 64 {
		step = ((cols+7)/8 | 1) * 8
	}
	return view{zeros(rows * step), rows, cols, step, 1}
}

// zeros allocates on a cache line, and large sizes on huge pages, which saves most page faults.
func zeros(n int) []float64 { return simd.Aligned[float64](n) }

func identity(n int) view {
	v := newView(n, n)
	for i := range n {
		v.row(i)[i] = 1
	}
	return v
}

// viewOf shares the storage of a dense matrix, a vector or their transposes, and copies any other.
func viewOf(a mat.Matrix) view {
	switch a := a.(type) {
	case mat.RawMatrixer:
		raw := a.RawMatrix()
		return view{raw.Data, raw.Rows, raw.Cols, raw.Stride, 1}
	case *mat.VecDense:
		raw := a.RawVector()
		return view{raw.Data, raw.N, 1, raw.Inc, 1}
	case *mat.SymDense:
		return viewOf(Full(a))
	case mat.Untransposer:
		return viewOf(a.Untranspose()).t()
	}
	rows, cols := a.Dims()
	v := newView(rows, cols)
	forRanges(rows, 64, func(from, to int) {
		for i := from; i < to; i++ {
			mat.Row(v.row(i), i, a)
		}
	})
	return v
}

// upperOf shares the storage of a, of which only the upper triangle means anything.
func upperOf(a *mat.SymDense) view {
	raw := a.RawSymmetric()
	return view{raw.Data, raw.N, raw.N, raw.Stride, 1}
}

func (v view) t() view { return view{v.data, v.cols, v.rows, v.colStep, v.rowStep} }

func (v view) slice(top, bottom, left, right int) view {
	start := min(top*v.rowStep+left*v.colStep, len(v.data))
	return view{v.data[start:], bottom - top, right - left, v.rowStep, v.colStep}
}

// row needs a view that isn't transposed.
func (v view) row(i int) []float64 { return v.data[i*v.rowStep:][:v.cols] }

func (v view) asRows() simd.Rows[float64] { return simd.Rows[float64]{Data: v.data, Step: v.rowStep} }

func (v view) operand() simd.Matrix[float64] {
	return simd.Matrix[float64]{Data: v.data, RowStep: v.rowStep, ColStep: v.colStep}
}

func (v view) clear() {
	for i := range v.rows {
		clear(v.row(i))
	}
}

// copy sets v to source.
func (v view) copy(source view) {
	if v.rows == 0 || v.cols == 0 {
		return
	}
	if v.colStep != 1 {
		v, source = v.t(), source.t()
	}
	forRanges(v.rows, 256, func(top, bottom int) {
		simd.Copy(bottom-top, v.cols, v.slice(top, bottom, 0, v.cols).asRows(), source.slice(top, bottom, 0, v.cols).operand())
	})
}

// mirror copies the upper triangle of a square view to the lower.
func (v view) mirror() {
	const band = 64
	forRanges(v.rows, band, func(from, to int) {
		v.slice(from, to, 0, from).copy(v.slice(0, from, from, to).t())
		for i := from; i < to; i++ {
			for j := from; j < i; j++ {
				v.row(i)[j] = v.row(j)[i]
			}
		}
	})
}

// dense returns a copy whose rows follow each other with no gap.
func (v view) dense() *mat.Dense {
	d := mat.NewDense(v.rows, v.cols, zeros(v.rows*v.cols))
	viewOf(d).copy(v)
	return d
}

// forRanges covers [0, n) in parallel, with ranges that depend on n and size alone.
func forRanges(n, size int, do func(from, to int)) {
	if n <= size {
		do(0, n)
		return
	}
	parallel.For((n+size-1)/size, func(i int) { do(i*size, min(n, (i+1)*size)) })
}
