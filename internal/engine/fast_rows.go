package engine

import (
	"math"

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
	byColumns := x.strides[0] == 1 && simd.Vectorised(m) // as when pooling an image's channels
	if r != mean && r != length || !byColumns && !simd.Vectorised(n) {
		return tensor{}, false
	}
	f, step := simd.Mean, 1
	if r == length {
		f = simd.SumSquares
	}
	if !byColumns {
		x, step = p.rowsOf(x, n), simd.Lanes()
	}
	z := p.allocate(rowMajor([]int{m, step}))
	p.eachSample(func(s *Stream, sample int) {
		from, results := s.matrixAt(x, sample, 0), s.data(z.buffer, sample)[:m*step]
		if byColumns {
			f.ApplyToColumns(n, m, results, rows{Data: from.Data, Step: from.ColStep})
		} else {
			f.Apply(m, n, rows{Data: results, Step: step}, asRows(from), 0)
		}
		for i := 0; i < m*step && r == length; i += step {
			results[i] = float32(math.Sqrt(float64(results[i])))
		}
	}, x, z)
	return tensor{layout{v.dims, []int{step}, 0}, z.buffer}, true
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
