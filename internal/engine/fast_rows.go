package engine

import (
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// matrixOf returns t as a matrix with contiguous rows of the given size, if it can be read as one.
func matrixOf(t tensor, size int) (tensor, bool) {
	l, ok := t.reshape([]int{product(t.dims) / size, size})
	return tensor{l, t.buffer}, ok && (size == 1 || l.strides[1] == 1)
}

// rowsOf is matrixOf for an input, which is repacked if need be.
func (p *planner) rowsOf(t tensor, size int) tensor {
	if _, ok := matrixOf(t, size); !ok {
		t = p.repack(t, span(0, len(t.dims)))
	}
	t, _ = matrixOf(t, size)
	return t
}

func (r rowScaling) fast(p *planner, v *value) (tensor, bool) {
	if !simd.Vectorised(r.size) {
		return tensor{}, false
	}
	x, result, f := p.rowsOf(p.tensor(v.inputs[0]), r.size), p.allocate(rowMajor(v.dims)), simd.Standardise
	if r.softmax {
		f = simd.Softmax
	}
	z := p.rowsOf(result, r.size)
	p.eachSample(func(s *Stream, sample int) {
		f.Apply(x.dims[0], r.size, asRows(s.matrixAt(z, sample, 0)), asRows(s.matrixAt(x, sample, 0)), float32(r.epsilon))
	}, x, z)
	return result, true
}

func (r reduction) fast(p *planner, v *value) (tensor, bool) {
	x := p.tensor(v.inputs[0])
	m, n := x.dims[0], x.dims[1]
	switch {
	case r != mean:
	case x.strides[0] == 1 && simd.Vectorised(m): // as when pooling an image's channels
		z, scale := p.allocate(rowMajor(v.dims)), simd.NewCurve(simd.Clamp)
		scale.InScale = 1 / float64(n)
		p.eachSample(func(s *Stream, sample int) {
			from, sums := s.matrixAt(x, sample, 0), rows{Data: s.data(z.buffer, sample)[:m]}
			simd.SumColumns(n, m, sums.Data, rows{Data: from.Data, Step: from.ColStep})
			scale.Apply(1, m, sums, sums)
		}, x, z)
		return z, true
	case simd.Vectorised(n):
		x, z := p.rowsOf(x, n), p.allocate(rowMajor([]int{m, simd.Lanes()}))
		p.eachSample(func(s *Stream, sample int) {
			simd.Mean.Apply(m, n, asRows(s.matrixAt(z, sample, 0)), asRows(s.matrixAt(x, sample, 0)), 0)
		}, x, z)
		return tensor{layout{v.dims, []int{simd.Lanes()}, 0}, z.buffer}, true
	}
	return tensor{}, false
}

func (mp matrixProduct) fast(p *planner, v *value) (tensor, bool) {
	a, b, c := p.tensor(v.inputs[0]), p.tensor(v.inputs[1]), p.allocate(rowMajor(v.dims))
	p.eachSample(func(s *Stream, sample int) {
		for i := range product(c.dims) / (mp.m * mp.n) {
			simd.Gemm(mp.m, mp.n, mp.k, 1, s.matrixAt(a, sample, i), s.matrixAt(b, sample, i), asRows(s.matrixAt(c, sample, i)), false)
		}
	}, a, b, c)
	return c, true
}
