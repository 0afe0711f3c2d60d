package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// attention is softmax(scale · Q Kᵀ) V, for stacks of the inputs Q, Kᵀ and V.
type attention simd.Head

// toAttention joins two products of stacks and the softmax between them.
func toAttention(v *value) {
	second, ok := v.does.(matrixProduct)
	if !ok || v.rank() < 3 || v.inputs[1].rank() != v.rank() || v.count() == 0 || !simd.Vectorised(second.k) {
		return
	}
	if r, ok := only[rowScaling](v.inputs[0]); !ok || !r.softmax || r.size != second.k {
		return
	}
	scale := 1.
	unscaled := func(x *value) *value {
		if c, ok := only[curve](x); ok && c.line() && c.InShift == 0 {
			scale *= c.InScale
			return x.inputs[0]
		}
		return x
	}
	scores := unscaled(v.inputs[0].inputs[0])
	if first, ok := only[matrixProduct](scores); ok && scores.inputs[1].rank() == v.rank() && first.k > 0 {
		v.inputs = []*value{unscaled(scores.inputs[0]), unscaled(scores.inputs[1]), v.inputs[1]}
		v.does = attention{Queries: first.m, Keys: first.n, KeyDepth: first.k, ValueDepth: second.n, Scale: float32(scale)}
	}
}

func (a attention) suitsInt16() bool { return min(a.Queries, a.Keys, a.KeyDepth) >= simd.MinQuantized }

func (a attention) fast(p *planner, v *value) (tensor, bool) {
	last := v.rank() - 1
	q, kT, values := p.tensor(v.inputs[0]), p.tensor(v.inputs[1]), p.tensor(v.inputs[2])
	if q.strides[last] != 1 {
		q = p.repack(q, span(0, v.rank()))
	}
	// A query's heads lie side by side, as the next layer reads them.
	z := p.allocate(packed(v.dims, moveAxesLast(v.rank(), last-1, last-2, last)))
	if v.rank() == 3 {
		z.layout = rowMajor(v.dims)
	}
	a.Int16 = slices.Contains(p.quantized, v)
	heads := product(v.dims[:last-1])
	p.eachSample(func(s *Stream, sample int) {
		for i := range heads {
			s.attention.Apply(simd.Head(a), asRows(s.matrixAt(z, sample, i)), asRows(s.matrixAt(q, sample, i)),
				s.matrixAt(kT, sample, i), s.matrixAt(values, sample, i))
		}
	}, q, kT, values, z)
	return z, true
}
