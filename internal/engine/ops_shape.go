package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// The views.
type (
	reshaping     []int // to these dimensions
	transposition []int // to this order of axes
	broadcasting  []int // to these dimensions
	slicing       struct{ axis, start, count, step int }
)

func (dims reshaping) of(l layout) (layout, bool)      { return l.reshape(dims) }
func (order transposition) of(l layout) (layout, bool) { return l.transpose(order), true }
func (dims broadcasting) of(l layout) (layout, bool)   { return l.broadcast(dims), true }
func (s slicing) of(l layout) (layout, bool)           { return l.slice(s.axis, s.start, s.count, s.step), true }

func (g *graph) reshape(x *value, dims ...int) *value {
	require(product(checked(dims)) == x.count(), "a tensor of shape %v can't take the shape %v", x.dims, dims)
	if slices.Equal(dims, x.dims) {
		return x
	}
	return g.derive(reshaping(dims), dims, x)
}

func (g *graph) transpose(x *value, order ...int) *value {
	require(len(axes(order, x.rank())) == x.rank(), "%v is no order of %d axes", order, x.rank())
	if slices.IsSorted(order) {
		return x
	}
	return g.derive(transposition(order), pick(x.dims, order), x)
}

func (g *graph) broadcast(x *value, dims []int) *value {
	if slices.Equal(dims, x.dims) {
		return x
	}
	require(slices.Equal(commonShape(x.dims, dims), dims), "a tensor of shape %v can't spread to %v", x.dims, dims)
	return g.derive(broadcasting(dims), dims, x)
}

// along returns a vector shaped to match one axis of a tensor of the given rank.
func (g *graph) along(vector *value, axis, rank int) *value {
	return g.reshape(vector, with(slices.Repeat([]int{1}, rank), axis, vector.count())...)
}

func (n *node) reshapeNode() *value {
	x, dims := n.in[0], n.in[1].ints()
	for i, d := range dims {
		if d == 0 && n.int("allowzero", 0) == 0 {
			dims[i] = x.dims[i]
		}
	}
	if free := slices.Index(dims, -1); free >= 0 {
		dims[free] = x.count() / max(product(checked(with(dims, free, 1))), 1)
	}
	return n.reshape(x, dims...)
}

func (n *node) flatten() *value {
	x, split := n.in[0], n.int("axis", 1)
	if split < 0 {
		split = axis(split, x.rank())
	}
	return n.reshape(x, product(x.dims[:split]), product(x.dims[split:]))
}

func (n *node) squeeze() *value {
	x := n.in[0]
	gone := axes(n.list("axes", 1), x.rank())
	if len(gone) == 0 {
		return n.reshape(x, slices.DeleteFunc(slices.Clone(x.dims), func(d int) bool { return d == 1 })...)
	}
	return n.reshape(x, pick(x.dims, moveAxesLast(x.rank(), gone...)[:x.rank()-len(gone)])...)
}

func (n *node) unsqueeze() *value {
	dims, added := slices.Clone(n.in[0].dims), n.list("axes", 1)
	for _, a := range slices.Sorted(slices.Values(axes(added, len(dims)+len(added)))) {
		dims = slices.Insert(dims, a, 1)
	}
	return n.reshape(n.in[0], dims...)
}

func (n *node) transposeNode() *value {
	reversed := span(0, n.in[0].rank())
	slices.Reverse(reversed)
	return n.transpose(n.in[0], onnx.Attr(n.Node, "perm", reversed)...)
}

func (n *node) expand() *value {
	return n.broadcast(n.in[0], commonShape(n.in[0].dims, n.in[1].ints()))
}

func (n *node) tile() *value {
	x := n.in[0]
	for a, times := range n.in[1].ints() {
		split := slices.Insert(slices.Clone(x.dims), a, 1)
		x = n.reshape(n.broadcast(n.reshape(x, split...), with(split, a, times)), with(x.dims, a, times*x.dims[a])...)
	}
	return x
}

func (n *node) depthToSpace() *value {
	x, b := n.in[0], n.int("blocksize", 1)
	batch, c, h, w := x.dims[0], x.dims[1]/(b*b), x.dims[2], x.dims[3]
	if n.text("mode", "DCR") == "DCR" {
		x = n.transpose(n.reshape(x, batch, b, b, c, h, w), 0, 3, 4, 1, 5, 2)
	} else {
		x = n.transpose(n.reshape(x, batch, c, b, b, h, w), 0, 1, 4, 2, 5, 3)
	}
	return n.reshape(x, batch, c, h*b, w*b)
}

func (n *node) spaceToDepth() *value {
	x, b := n.in[0], n.int("blocksize", 1)
	batch, c, h, w := x.dims[0], x.dims[1], x.dims[2]/b, x.dims[3]/b
	order := []int{0, 3, 5, 1, 2, 4}
	if n.text("mode", "DCR") != "DCR" {
		order = []int{0, 1, 3, 5, 2, 4}
	}
	return n.reshape(n.transpose(n.reshape(x, batch, c, h, b, w, b), order...), batch, c*b*b, h, w)
}

func (n *node) dropout() *value {
	if training := n.optional(2); training != nil && training.ints()[0] != 0 {
		refuse("training mode; call eval() before exporting")
	}
	return n.in[0]
}

func (n *node) shape() *value {
	rank := n.in[0].rank()
	start := bound(n.int("start", 0), rank, 0, rank)
	dims := n.in[0].dims[start:bound(n.int("end", rank), rank, start, rank)]
	return weight(onnx.Ints(dims, len(dims)))
}

// bound makes a negative index count from the end, then limits it.
func bound(index, size, lo, hi int) int {
	if index < 0 {
		index += size
	}
	return min(max(index, lo), hi)
}

func (n *node) constantOfShape() *value {
	element := weight(onnx.Attr(n.Node, "value", onnx.Floats([]float32{0})))
	return n.broadcast(n.reshape(element), n.in[0].ints())
}
