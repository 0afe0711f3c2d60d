package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

type (
	rows   = simd.Rows[float32]
	matrix = simd.Matrix[float32]
)

// matrixAt returns the last two axes of t, at the i-th index of the axes before them.
func (s *Stream) matrixAt(t tensor, sample, i int) matrix {
	last := len(t.dims) - 1
	outer := layout{t.dims[:last-1], t.strides[:last-1], t.offset}
	return matrix{Data: s.data(t.buffer, sample)[outer.at(i):], RowStep: t.strides[last-1], ColStep: t.strides[last]}
}

func asRows(m matrix) rows { return rows{Data: m.Data, Step: m.RowStep} }

// eachMatrix adds a step that covers z and one or two more tensors of its shape with m×n matrices.
// The rows of z's are contiguous.
func (p *planner) eachMatrix(run func(m, n int, z rows, x, y matrix), z, x, y tensor) {
	merged := asMatrices(z.layout, x.layout, y.layout)
	z.layout, x.layout, y.layout = merged[0], merged[1], merged[2]
	last := len(z.dims) - 1
	outer, m, n := product(z.dims[:last-1]), z.dims[last-1], z.dims[last]
	p.eachSample(func(s *Stream, sample int) {
		for i := 0; i < outer && m*n > 0; i++ {
			run(m, n, asRows(s.matrixAt(z, sample, i)), s.matrixAt(x, sample, i), s.matrixAt(y, sample, i))
		}
	}, z, x, y)
}

func (p *planner) copy(to, from tensor) {
	p.eachMatrix(func(m, n int, z rows, x, _ matrix) { simd.Copy(m, n, z, x) }, to, from, from)
}

// alongside returns t, repacked if it isn't contiguous where z is.
func (p *planner) alongside(z, t tensor) tensor {
	if strides := asMatrices(z.layout, t.layout)[1].strides; strides[len(strides)-1] == 1 {
		return t
	}
	return p.repack(t, z.order())
}

func (a arithmetic) fast(p *planner, v *value) (tensor, bool) {
	x, y := p.tensor(v.inputs[0]), p.tensor(v.inputs[1])
	z := p.result(v, p.orderFor(v), x, y)
	p.eachMatrix(func(m, n int, z rows, x, y matrix) {
		simd.Arithmetic(a).Apply(m, n, z, asRows(x), asRows(y))
	}, z, p.alongside(z, x), p.alongside(z, y))
	return z, true
}

func (c curve) fast(p *planner, v *value) (tensor, bool) {
	x := p.tensor(v.inputs[0])
	z := p.result(v, p.orderFor(v), x)
	x = p.alongside(z, x)
	p.eachMatrix(func(m, n int, z rows, x, _ matrix) { c.Apply(m, n, z, asRows(x)) }, z, x, x)
	return z, true
}

func (a affine) fast(p *planner, v *value) (tensor, bool) {
	x, order := p.tensor(v.inputs[0]), moveAxesLast(v.rank(), a.axis)
	z := p.result(v, order, x)
	// The coefficients are a third operand, which says where along the axis each matrix starts.
	coefficients := layout{v.dims, with(make([]int, v.rank()), a.axis, 1), 0}
	x = p.alongside(z, x)
	// Rows of a few channels, such as colours, go many at a time.
	const together = 16
	few := min(len(a.scale), simd.Lanes())
	scales, shifts := slices.Repeat(a.scale[:few], together), slices.Repeat(a.shift[:few], together)
	p.eachMatrix(func(m, n int, z rows, x, scale matrix) {
		at := len(a.scale) - len(scale.Data)
		if scale.ColStep == 1 && (scale.RowStep == 0 || m == 1) {
			if n < simd.Lanes() && n == len(a.scale) && z.Step == n && x.RowStep == n && m%together == 0 {
				m, n = m/together, n*together
				simd.Affine(m, n, rows{Data: z.Data, Step: n}, rows{Data: x.Data, Step: n}, scales, shifts, a.lo, a.hi)
				return
			}
			simd.Affine(m, n, z, asRows(x), scale.Data, a.shift[at:], a.lo, a.hi)
			return
		}
		for i := range m {
			c := clamp(float64(a.lo), float64(a.hi))
			c.InScale, c.InShift = float64(a.scale[at+i*scale.RowStep]), float64(a.shift[at+i*scale.RowStep])
			c.Apply(1, n, z.From(i, 0), asRows(x).From(i, 0))
		}
	}, z, x, p.fixed(coefficients, a.scale))
	return z, true
}
