package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// mapping is any function of the matching elements of up to three inputs of one shape.
type mapping func(x [3]float64) float64

func (f mapping) plain(out []float64, in [][]float64) {
	var x [3]float64
	for i := range out {
		for j, input := range in {
			x[j] = input[i]
		}
		out[i] = f(x)
	}
}

// arithmetic and curve are the mappings that have kernels.
type (
	arithmetic simd.Arithmetic
	curve      struct{ simd.Curve }
)

func (a arithmetic) plain(out []float64, in [][]float64) {
	mapping(func(x [3]float64) float64 { return simd.Arithmetic(a).Of(x[0], x[1]) }).plain(out, in)
}

func (c curve) plain(out []float64, in [][]float64) {
	mapping(func(x [3]float64) float64 { return c.Of(x[0]) }).plain(out, in)
}

// commonShape applies NumPy's rule for broadcasting.
func commonShape(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	common := slices.Clone(a)
	for i, d := range b {
		if at := i + len(a) - len(b); a[at] == 1 {
			common[at] = d
		} else {
			require(d == 1 || d == a[at], "the shapes %v and %v don't match", a, b)
		}
	}
	return common
}

func (g *graph) elementwise(does primitive, inputs ...*value) *value {
	var dims []int
	for _, input := range inputs {
		dims = commonShape(dims, input.dims)
	}
	spread := make([]*value, len(inputs))
	for i, input := range inputs {
		spread[i] = g.broadcast(input, dims)
	}
	return g.derive(does, dims, spread...)
}

func (g *graph) unary(f func(float64) float64, x *value) *value {
	return g.elementwise(mapping(func(x [3]float64) float64 { return f(x[0]) }), x)
}

func (g *graph) binary(f func(a, b float64) float64, a, b *value) *value {
	if !a.kind.IsFloat() {
		exact := f
		f = func(a, b float64) float64 { return toInteger(exact(a, b), onnx.Int64) }
	}
	return g.elementwise(mapping(func(x [3]float64) float64 { return f(x[0], x[1]) }), a, b)
}

func (g *graph) arithmetic(op simd.Arithmetic, a, b *value) *value {
	if a.kind.IsFloat() {
		return g.elementwise(arithmetic(op), a, b)
	}
	return g.unary(func(x float64) float64 { return toInteger(x, a.kind) }, g.binary(op.Of, a, b))
}

// toInteger truncates x, and wraps it around if the type is narrow.
func toInteger(x float64, kind onnx.DataType) float64 {
	switch bits := 8 * kind.Size(); kind {
	case onnx.Bool:
		return truth(x != 0)
	case onnx.Uint8, onnx.Uint16, onnx.Uint32:
		return float64(int64(x) & (1<<bits - 1))
	case onnx.Int8, onnx.Int16, onnx.Int32:
		return float64(int64(x) << (64 - bits) >> (64 - bits))
	default:
		return math.Trunc(x)
	}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// fold joins any number of inputs, two at a time.
func (n *node) fold(join func(a, b *value) *value) *value {
	result := n.in[0]
	for _, next := range n.in[1:] {
		result = join(result, next)
	}
	return result
}

func arithmeticNode(op simd.Arithmetic) func(*node) *value {
	return func(n *node) *value { return n.fold(func(a, b *value) *value { return n.arithmetic(op, a, b) }) }
}

func binaryNode(f func(a, b float64) float64) func(*node) *value {
	return func(n *node) *value { return n.fold(func(a, b *value) *value { return n.binary(f, a, b) }) }
}

func unaryNode(f func(float64) float64) func(*node) *value {
	return func(n *node) *value { return n.unary(f, n.in[0]) }
}

func testNode(test func(a, b float64) bool) func(*node) *value {
	return func(n *node) *value {
		result := n.elementwise(mapping(func(x [3]float64) float64 { return truth(test(x[0], x[1])) }), n.in...)
		result.kind = onnx.Bool
		return result
	}
}

func (n *node) where() *value {
	return n.elementwise(mapping(func(x [3]float64) float64 { return x[int(truth(x[2] == 0))] }), n.in[1], n.in[2], n.in[0])
}

func (n *node) pow() *value {
	x, exponent := n.in[0], n.in[1]
	if exponent.constant && exponent.rank() <= x.rank() && exponent.count() == 1 {
		switch exponent.numbers()[0] {
		case 2:
			return n.arithmetic(simd.Mul, x, x)
		case 3:
			return n.arithmetic(simd.Mul, n.arithmetic(simd.Mul, x, x), x)
		}
	}
	return n.binary(math.Pow, x, exponent)
}

func (n *node) mod() *value {
	truncated := n.int("fmod", 0) == 1
	return n.binary(func(a, b float64) float64 {
		rest := math.Mod(a, b)
		if !truncated && rest*b < 0 {
			return rest + b
		}
		return rest
	}, n.in[0], n.in[1])
}

// cast leaves a float as it is: everything runs in float32, whatever the model's precision.
func (n *node) cast() *value {
	x, kind := n.in[0], onnx.DataType(n.int("to", 0))
	if like := n.optional(1); like != nil {
		kind = like.kind
	}
	if kind.Size() == 0 {
		refuse("a cast to %v", kind)
	}
	if kind == x.kind || kind.IsFloat() && x.kind.IsFloat() {
		return x
	}
	result := n.unary(func(x float64) float64 { return toInteger(x, kind) }, x)
	if result.kind = kind; kind.IsFloat() {
		result.does = curve{simd.NewCurve(simd.Clamp)}
	}
	return result
}
