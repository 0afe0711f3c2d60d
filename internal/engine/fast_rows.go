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
	x := p.rowsOf(p.tensor(v.inputs[0]), r.size)
	result := p.allocate(rowMajor(v.dims))
	z, n := p.rowsOf(result, r.size), r.size
	p.eachSample(func(s *Stream, sample int) {
		from, to := asRows(s.matrixAt(x, sample, 0)), asRows(s.matrixAt(z, sample, 0))
		for i := range x.dims[0] {
			in, out := from.From(i, 0), to.From(i, 0)
			first, second := simd.NewCurve(simd.Clamp), simd.NewCurve(simd.Clamp)
			if r.softmax {
				first.Shape, first.InShift = simd.Exp, -float64(s.reducer.Max(in.Data[:n]))
				first.Apply(1, n, out, in)
				second.InScale = 1 / float64(s.reducer.Sum(out.Data[:n]))
			} else {
				first.InShift = -float64(s.reducer.Sum(in.Data[:n])) / float64(n)
				first.Apply(1, n, out, in)
				second.InScale = 1 / math.Sqrt(float64(s.reducer.Dot(out.Data[:n], out.Data))/float64(n)+r.epsilon)
			}
			second.Apply(1, n, out, out)
		}
	}, x, z)
	return result, true
}

func (r reduction) fast(p *planner, v *value) (tensor, bool) {
	if r != sum && r != mean {
		return tensor{}, false
	}
	x, z := p.tensor(v.inputs[0]), p.allocate(rowMajor(v.dims))
	m, n := x.dims[0], x.dims[1]
	byColumns := x.strides[0] == 1 && m > 1 // as when pooling an image's channels
	if !byColumns {
		x = p.rowsOf(x, n)
	}
	scale := simd.NewCurve(simd.Clamp)
	if r == mean {
		scale.InScale = 1 / float64(n)
	}
	p.eachSample(func(s *Stream, sample int) {
		from, sums := s.matrixAt(x, sample, 0), rows{Data: s.data(z.buffer, sample)[:m]}
		if clear(sums.Data); byColumns {
			simd.Add.Apply(n, m, sums, sums, rows{Data: from.Data, Step: from.ColStep})
		} else {
			for i := range sums.Data {
				sums.Data[i] = s.reducer.Sum(from.Data[i*from.RowStep:][:n])
			}
		}
		scale.Apply(1, m, sums, sums)
	}, x, z)
	return z, true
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
