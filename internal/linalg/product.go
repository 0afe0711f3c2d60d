// Package linalg is dense linear algebra on gonum's matrix types, on every core and on the
// vector kernels. Inputs are never changed, and results don't depend on the number of cores.
package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// Mul returns a·b. Dense and symmetric matrices, their slices and their transposes are read in place.
func Mul(a, b mat.Matrix) *mat.Dense {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	c := mat.NewDense(rows, cols, zeros(rows*cols))
	AddMul(c, 1, a, b)
	return c
}

// AddMul adds alpha·a·b to c, which must not overlap a or b.
func AddMul(c *mat.Dense, alpha float64, a, b mat.Matrix) {
	rows, inner := a.Dims()
	if r, cols := b.Dims(); r != inner || c.RawMatrix().Rows != rows || c.RawMatrix().Cols != cols {
		panic(mat.ErrShape)
	}
	if s, ok := b.(*mat.SymDense); ok {
		addSymMul(viewOf(c).t(), alpha, upperOf(s), viewOf(a).t())
	} else if s, ok := a.(*mat.SymDense); ok {
		addSymMul(viewOf(c), alpha, upperOf(s), viewOf(b))
	} else {
		addMul(viewOf(c), alpha, viewOf(a), viewOf(b))
	}
}

// Gram returns alpha·a·aᵀ, the inner products of a's rows, for half the work of Mul.
// Gram(alpha, a.T()) gives those of its columns.
func Gram(alpha float64, a mat.Matrix) *mat.SymDense {
	n, _ := a.Dims()
	g := mat.NewSymDense(n, zeros(n*n))
	AddGram(g, alpha, a)
	return g
}

// AddGram adds alpha·a·aᵀ to g.
func AddGram(g *mat.SymDense, alpha float64, a mat.Matrix) {
	rows := viewOf(a)
	if rows.rows != g.SymmetricDim() {
		panic(mat.ErrShape)
	}
	addMulUpper(upperOf(g), alpha, rows, rows.t())
}

// Full returns a copy of s with both triangles, so that its rows can be read as slices.
func Full(s *mat.SymDense) *mat.Dense {
	full := upperOf(s).dense()
	viewOf(full).mirror()
	return full
}

// Sym views the upper triangle of the square matrix a as a symmetric matrix, without copying it.
func Sym(a *mat.Dense) *mat.SymDense {
	raw := a.RawMatrix()
	var s mat.SymDense
	s.SetRawSymmetric(blas64.Symmetric{N: raw.Rows, Stride: raw.Stride, Data: raw.Data, Uplo: blas.Upper})
	return &s
}

func product(a, b view) view {
	c := newView(a.rows, b.cols)
	addMul(c, 1, a, b)
	return c
}

// gemm adds alpha·a·b to c, on one core. The kernels write rows, and read a in place but pack b.
// So where c is transposed, or b is by far the larger, this is done as cᵀ = bᵀaᵀ.
func gemm(c view, alpha float64, a, b view) {
	if c.rows == 0 || c.cols == 0 || a.cols == 0 {
		return
	}
	if c.colStep != 1 {
		c, a, b = c.t(), b.t(), a.t()
	}
	if 4*c.rows > min(c.cols, a.cols) || b.colStep == 1 {
		simd.Gemm(c.rows, c.cols, a.cols, alpha, a.operand(), b.operand(), c.asRows(), true)
		return
	}
	flipped := newView(c.cols, c.rows)
	simd.Gemm(c.cols, c.rows, a.cols, alpha, b.t().operand(), a.t().operand(), flipped.asRows(), false)
	for i := range c.rows {
		for j, row := 0, c.row(i); j < c.cols; j++ {
			row[j] += flipped.data[j*flipped.rowStep+i]
		}
	}
}

// tileSize returns the side of the tiles that n is cut into for the cores: the fewest even ones,
// but at least two, that keep within most. Large tiles reuse their operands more.
func tileSize(n, most int) int {
	const multiple = 96 // of every kernel's height and width
	tiles := max((n+most-1)/most, 2)
	return (n + tiles*multiple - 1) / (tiles * multiple) * multiple
}

// addMul adds alpha·a·b to c.
func addMul(c view, alpha float64, a, b view) {
	if c.rows*c.cols*a.cols < 1<<21 { // over before another core would wake
		gemm(c, alpha, a, b)
		return
	}
	height, width := tileSize(c.rows, 1152), tileSize(c.cols, 384)
	down, across := (c.rows+height-1)/height, (c.cols+width-1)/width
	parallel.For(down*across, func(tile int) {
		top, left := tile%down*height, tile/down*width
		bottom, right := min(top+height, c.rows), min(left+width, c.cols)
		gemm(c.slice(top, bottom, left, right), alpha, a.slice(top, bottom, 0, a.cols), b.slice(0, b.rows, left, right))
	})
}

// addMulUpper adds alpha·a·b to the upper triangle of c, and to a little of the rest. It goes by
// strips of columns, longest first, which are narrow enough to waste little below the diagonal.
func addMulUpper(c view, alpha float64, a, b view) {
	width := min(max(c.cols/12/32, 2), 8) * 32
	strips := (c.cols + width - 1) / width
	parallel.For(strips, func(i int) {
		left := (strips - 1 - i) * width
		right := min(left+width, c.cols)
		gemm(c.slice(0, right, left, right), alpha, a.slice(0, right, 0, a.cols), b.slice(0, b.rows, left, right))
	})
}

// addSymMul adds alpha·s·b to c, reading only the upper triangle of s.
func addSymMul(c view, alpha float64, s, b view) {
	n := s.rows
	forRanges(n, 96, func(from, to int) {
		diagonal := newView(to-from, to-from)
		diagonal.copy(s.slice(from, to, from, to))
		diagonal.mirror()
		band := c.slice(from, to, 0, c.cols)
		gemm(band, alpha, s.slice(0, from, from, to).t(), b.slice(0, from, 0, b.cols))
		gemm(band, alpha, diagonal, b.slice(from, to, 0, b.cols))
		gemm(band, alpha, s.slice(from, to, to, n), b.slice(to, n, 0, b.cols))
	})
}
