package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

func (n *node) epsilon() float64 { return n.float("epsilon", 1e-5) }

// inverseDeviation returns 1/√(variance + ε).
func (n *node) inverseDeviation(variance *value) *value {
	epsilon := n.epsilon()
	return n.unary(func(v float64) float64 { return 1 / math.Sqrt(v+epsilon) }, variance)
}

func (g *graph) meanSquare(x *value, from int) *value {
	return g.reduce(mean, g.arithmetic(simd.Mul, x, x), span(from, x.rank())...)
}

// perChannel returns x·scale + shift, for vectors along axis 1.
func (g *graph) perChannel(x, scale, shift *value) *value {
	return g.arithmetic(simd.Add, g.arithmetic(simd.Mul, x, g.along(scale, 1, x.rank())), g.along(shift, 1, x.rank()))
}

func (n *node) batchNorm() *value {
	if n.int("training_mode", 0) == 1 || len(n.Outputs) > 1 {
		refuse("training mode; call eval() before exporting")
	}
	scale := n.arithmetic(simd.Mul, n.in[1], n.inverseDeviation(n.in[4]))
	return n.perChannel(n.in[0], scale, n.arithmetic(simd.Sub, n.in[2], n.arithmetic(simd.Mul, n.in[3], scale)))
}

func (n *node) standardise(x *value, from int) *value {
	return n.scaleRows(rowScaling{epsilon: n.epsilon()}, x, from)
}

func (n *node) instanceNorm() *value {
	return n.perChannel(n.standardise(n.in[0], 2), n.in[1], n.in[2])
}

func (n *node) groupNorm() *value {
	x, groups := n.in[0], n.int("num_groups", 1)
	grouped := n.standardise(n.reshape(x, x.dims[0], groups, product(x.dims[1:])/groups), 2)
	if n.in[1].count() == groups { // as opset 18 had it
		return n.reshape(n.perChannel(grouped, n.in[1], n.in[2]), x.dims...)
	}
	return n.perChannel(n.reshape(grouped, x.dims...), n.in[1], n.in[2])
}

func (n *node) layerNorm() *value {
	x := n.in[0]
	from := axis(n.int("axis", -1), x.rank())
	centre := n.reduce(mean, x, span(from, x.rank())...)
	n.output(1, centre)
	n.output(2, n.inverseDeviation(n.meanSquare(n.arithmetic(simd.Sub, x, centre), from)))
	result := n.arithmetic(simd.Mul, n.standardise(x, from), n.in[1])
	if shift := n.optional(2); shift != nil {
		return n.arithmetic(simd.Add, result, shift)
	}
	return result
}

func (n *node) rmsNorm() *value {
	x := n.in[0]
	scale := n.inverseDeviation(n.meanSquare(x, axis(n.int("axis", -1), x.rank())))
	return n.arithmetic(simd.Mul, n.arithmetic(simd.Mul, x, scale), n.in[1])
}

func (n *node) lpNorm() *value {
	x, a := n.in[0], axis(n.int("axis", -1), n.in[0].rank())
	norm := n.reduce(length, x, a)
	if n.int("p", 2) == 1 {
		norm = n.reduce(sum, n.unary(math.Abs, x), a)
	}
	return n.arithmetic(simd.Div, x, n.unary(func(norm float64) float64 { return norm + truth(norm == 0) }, norm))
}

// lrn averages squares over neighbouring channels, by pooling down an image whose rows are the channels.
func (n *node) lrn() *value {
	x, size := n.in[0], n.int("size", 1)
	channels, rest := x.dims[1], product(x.dims[2:])
	require(0 < size && size < maxSide, "its window has a size out of range")
	squares := n.reshape(n.arithmetic(simd.Mul, x, x), slices.Concat(x.dims[:1], []int{1, channels, rest})...)
	w := window{sweep{channels, channels, size, 1, 1, (size - 1) / 2, size / 2}, sweep{rest, rest, 1, 1, 1, 0, 0}}
	means := n.reshape(n.pool(pooling{window: w, mean: true, countPadding: true}, squares), x.dims...)
	bias, alpha, beta := n.float("bias", 1), n.float("alpha", 1e-4), n.float("beta", 0.75)
	return n.binary(func(x, mean float64) float64 { return x / math.Pow(bias+alpha*mean, beta) }, x, means)
}
