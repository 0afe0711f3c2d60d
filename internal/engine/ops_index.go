package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func (g *graph) slice(x *value, axis, start, count, step int) *value {
	if step < 0 {
		return g.resample(x, axis, count, 0, func(i int) []tap { return []tap{{start + i*step, 1}} })
	}
	if count <= 1 {
		step = 1
	}
	return g.derive(slicing{axis, start, count, step}, with(x.dims, axis, count), x)
}

func (n *node) sliceNode() *value {
	x, starts, ends := n.in[0], n.list("starts", 1), n.list("ends", 2)
	chosen, steps := axes(n.list("axes", 3), x.rank()), n.optional(4).ints()
	for i, start := range starts {
		a, step := i, 1
		if chosen != nil {
			a = chosen[i]
		}
		if steps != nil {
			step = steps[i]
		}
		size := x.dims[a]
		if step >= 0 {
			start = bound(start, size, 0, size)
			x = n.slice(x, a, start, ceilDiv(bound(ends[i], size, start, size)-start, step), step)
		} else {
			start = bound(start, size, 0, size-1)
			x = n.slice(x, a, start, ceilDiv(start-bound(ends[i], size, -1, start), -step), step)
		}
	}
	return x
}

func (n *node) split() *value {
	x := n.in[0]
	a, sizes := axis(n.int("axis", 0), x.rank()), n.list("split", 1)
	if sizes == nil {
		sizes = slices.Repeat([]int{ceilDiv(x.dims[a], len(n.Outputs))}, len(n.Outputs))
	}
	var parts []*value
	start := 0
	for i, size := range sizes {
		size = min(size, x.dims[a]-start)
		parts, start = append(parts, n.slice(x, a, start, size, 1)), start+size
		n.output(i, parts[i])
	}
	return parts[0]
}

// concatenation joins its inputs along an axis.
type concatenation struct{ axis, outer int }

func (c concatenation) plain(out []float64, in [][]float64) {
	for i := range c.outer {
		for _, part := range in {
			size := len(part) / c.outer
			out = out[copy(out, part[i*size:][:size]):]
		}
	}
}

func (n *node) concat() *value {
	first := n.in[0]
	a, size := axis(n.int("axis", 1), first.rank()), 0
	for _, part := range n.in {
		require(slices.Equal(with(part.dims, a, 0), with(first.dims, a, 0)), "the shapes %v and %v don't match", first.dims, part.dims)
		size += part.dims[a]
	}
	if len(n.in) == 1 {
		return first
	}
	return n.derive(concatenation{a, product(first.dims[:a])}, with(first.dims, a, size), n.in...)
}

// lookup takes the slices of its first input that its second names. One that isn't there gives NaN.
type lookup struct{ size, inner int }

func (l lookup) plain(out []float64, in [][]float64) {
	for i := range out {
		block, index := i/l.inner/len(in[1]), int(in[1][i/l.inner%len(in[1])])
		if out[i] = math.NaN(); -l.size <= index && index < l.size {
			out[i] = in[0][(block*l.size+(index+l.size)%l.size)*l.inner+i%l.inner]
		}
	}
}

func (n *node) gather() *value {
	x, indices := n.in[0], n.in[1]
	a := axis(n.int("axis", 0), x.rank())
	dims := slices.Concat(x.dims[:a], indices.dims, x.dims[a+1:])
	if indices.constant && indices.count() == 1 {
		return n.reshape(n.slice(x, a, axis(indices.ints()[0], x.dims[a]), 1, 1), dims...)
	}
	return n.derive(lookup{x.dims[a], product(x.dims[a+1:])}, dims, x, indices)
}

// progression is start, start + step, … for the inputs start and step.
type progression struct{}

func (progression) plain(out []float64, in [][]float64) {
	for i := range out {
		out[i] = in[0][0] + float64(i)*in[1][0]
	}
}

func (n *node) rangeNode() *value {
	count := math.Ceil((n.in[1].numbers()[0] - n.in[0].numbers()[0]) / n.in[2].numbers()[0])
	return n.derive(progression{}, []int{int(min(max(count, 0), 2*onnx.MaxElements))}, n.in[0], n.in[2])
}

func (n *node) oneHot() *value {
	indices, depth, offOn := n.in[0], n.in[1].ints()[0], n.in[2].numbers()
	a := axis(n.int("axis", -1), indices.rank()+1)
	positions := n.along(n.derive(progression{}, []int{depth}, scalar(0), scalar(1)), a, indices.rank()+1)
	off, on := offOn[0], offOn[1]
	result := n.elementwise(mapping(func(x [3]float64) float64 {
		if index := math.Trunc(x[0]); index == x[1] || index+float64(depth) == x[1] {
			return on
		}
		return off
	}), n.reshape(indices, slices.Insert(slices.Clone(indices.dims), a, 1)...), positions)
	result.kind = n.in[2].kind
	return result
}
