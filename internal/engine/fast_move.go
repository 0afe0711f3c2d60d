package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// reserve lets the parts of a concatenation of channels be computed in place. Later concatenations come
// first, so that in a DenseNet each earlier one is a view of the last.
func (p *planner) reserve(v *value) {
	if c, ok := v.does.(concatenation); !ok || c.axis != 1 || v.rank() != 4 || v.count() == 0 {
		return
	}
	whole, ok := p.reserved[v]
	if !ok {
		if whole, ok = p.reservedRun(v); !ok {
			whole = p.allocate(packed(v.dims, moveAxesLast(4, 1)))
		}
		whole.shared, p.reserved[v] = true, whole
	}
	start := 0
	for _, part := range v.inputs {
		_, isView := part.does.(view)
		if _, taken := p.reserved[part]; !taken && !isView && !part.constant && part.does != nil {
			p.reserved[part] = tensor{whole.slice(1, start, part.dims[1], 1), whole.buffer}
		}
		start += part.dims[1]
	}
}

// reservedRun returns the place of v's parts if they already lie side by side.
func (p *planner) reservedRun(v *value) (tensor, bool) {
	first, ok := p.reserved[v.inputs[0]]
	offset := first.offset
	for _, part := range v.inputs {
		ok = ok && p.reserved[part].buffer == first.buffer && p.reserved[part].offset == offset
		offset += part.dims[1]
	}
	first.dims = v.dims
	return first, ok
}

func (c concatenation) fast(p *planner, v *value) (tensor, bool) {
	whole, start := p.result(v, p.orderFor(v)), 0
	for _, input := range v.inputs {
		part, place := p.tensor(input), whole.slice(c.axis, start, input.dims[c.axis], 1)
		if part.buffer != whole.buffer || part.offset != place.offset || !slices.Equal(part.strides, place.strides) {
			p.copy(tensor{place, whole.buffer}, part)
		}
		start += input.dims[c.axis]
	}
	return whole, true
}

// fast copies the slices of a padding or of a resizing to the nearest pixel, and blends those of the rest.
func (r *resampling) fast(p *planner, v *value) (tensor, bool) {
	z := p.result(v, p.orderFor(v))
	x := p.tensor(v.inputs[0])
	first, step, fill := tensor{x.slice(r.axis, 0, 1, 1), x.buffer}, x.strides[r.axis], float32(r.fill)
	for i, taps := range r.taps {
		p.eachMatrix(func(m, n int, z rows, x, _ matrix) {
			if len(taps) == 1 && taps[0].weight == 1 {
				x.Data = x.Data[taps[0].index*step:]
				simd.Copy(m, n, z, x)
				return
			}
			for row := range m {
				for column := range n {
					sum := float32(0)
					if len(taps) == 0 {
						sum = fill
					}
					for _, t := range taps {
						sum += float32(t.weight) * x.Data[row*x.RowStep+column*x.ColStep+t.index*step]
					}
					z.Data[row*z.Step+column] = sum
				}
			}
		}, tensor{z.slice(r.axis, i, 1, 1), z.buffer}, first, first)
	}
	return z, true
}
