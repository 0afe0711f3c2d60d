package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// reduction turns each row of a matrix into one number.
type reduction int

const (
	sum reduction = iota
	mean
	largest
	multiplied
	length
)

func (r reduction) of(row []float64) float64 {
	total, squares, top, all := 0., 0., math.Inf(-1), 1.
	for _, x := range row {
		total, squares, top, all = total+x, squares+x*x, max(top, x), all*x
	}
	return [...]float64{sum: total, mean: total / float64(len(row)), largest: top, multiplied: all, length: math.Sqrt(squares)}[r]
}

func (r reduction) plain(out []float64, in [][]float64) {
	size := len(in[0]) / len(out)
	for i := range out {
		out[i] = r.of(in[0][i*size:][:size])
	}
}

// reduce keeps the reduced axes, with a size of 1.
func (g *graph) reduce(r reduction, x *value, chosen ...int) *value {
	dims, size := slices.Clone(x.dims), product(pick(x.dims, chosen))
	if size == 0 || !x.kind.IsFloat() && (r == mean || r == length) {
		refuse("this reduction of %d elements of %v", size, x.kind)
	}
	for _, a := range chosen {
		dims[a] = 1
	}
	matrix := g.reshape(g.transpose(x, moveAxesLast(x.rank(), slices.Sorted(slices.Values(chosen))...)...), product(dims), size)
	return g.reshape(g.derive(r, matrix.dims[:1], matrix), dims...)
}

func reduceNode(r reduction) func(*node) *value {
	return func(n *node) *value {
		x, chosen := n.in[0], n.list("axes", 1)
		if len(chosen) > 0 || n.int("noop_with_empty_axes", 0) == 0 {
			chosen = chosenAxes(chosen, x.rank())
		}
		result := n.reduce(r, x, chosen...)
		if n.int("keepdims", 1) == 0 {
			return n.reshape(result, pick(x.dims, moveAxesLast(x.rank(), chosen...)[:x.rank()-len(chosen)])...)
		}
		return result
	}
}

func globalPoolNode(r reduction) func(*node) *value {
	return func(n *node) *value { return n.reduce(r, n.in[0], span(2, n.in[0].rank())...) }
}

// rowScaling maps each row to its softmax, or else to zero mean and unit variance.
type rowScaling struct {
	size    int
	softmax bool
	epsilon float64
}

func (r rowScaling) plain(out []float64, in [][]float64) {
	copy(out, in[0])
	for row := range slices.Chunk(out, r.size) {
		apply := func(f func(x, by float64) float64, by float64) {
			for i, x := range row {
				row[i] = f(x, by)
			}
		}
		if r.softmax {
			apply(func(x, top float64) float64 { return math.Exp(x - top) }, largest.of(row))
			apply(simd.Div.Of, sum.of(row))
		} else {
			apply(simd.Sub.Of, mean.of(row))
			apply(simd.Div.Of, math.Sqrt(math.Pow(length.of(row), 2)/float64(r.size)+r.epsilon))
		}
	}
}

// scaleRows treats the axes from one on as a row.
func (g *graph) scaleRows(r rowScaling, x *value, from int) *value {
	r.size = product(x.dims[from:])
	return g.derive(r, x.dims, x)
}

func (n *node) softmax() *value {
	x, last := n.in[0], n.in[0].rank()-1
	if n.opset < 13 {
		return n.scaleRows(rowScaling{softmax: true}, x, axis(n.int("axis", 1), x.rank()))
	}
	a := axis(n.int("axis", -1), x.rank())
	swap := with(with(span(0, x.rank()), a, last), last, a)
	return n.transpose(n.scaleRows(rowScaling{softmax: true}, n.transpose(x, swap...), last), swap...)
}
