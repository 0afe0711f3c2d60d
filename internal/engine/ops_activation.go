package engine

import (
	"math"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

func (n *node) curve(c simd.Curve) *value { return n.elementwise(curve{c}, n.in[0]) }

func clamp(lo, hi float64) simd.Curve {
	c := simd.NewCurve(simd.Clamp)
	c.Lo, c.Hi = lo, hi
	return c
}

func shapeNode(shape simd.Shape) func(*node) *value {
	return func(n *node) *value { return n.curve(simd.NewCurve(shape)) }
}

func (n *node) relu() *value { return n.curve(clamp(0, math.Inf(1))) }

func (n *node) clip() *value {
	infinity := float32(math.Inf(1))
	return n.curve(clamp(n.number("min", 1, -infinity), n.number("max", 2, infinity)))
}

func (n *node) leakyRelu() *value {
	return n.curve(simd.Curve{Shape: simd.Leaky, InScale: 1, OutScale: 1, Lo: n.float("alpha", 0.01)})
}

func (n *node) prelu() *value {
	return n.arithmetic(simd.Add, n.relu(), n.arithmetic(simd.Mul, n.curve(clamp(math.Inf(-1), 0)), n.in[1]))
}

func (n *node) hardSigmoid() *value {
	return n.curve(simd.Curve{InScale: n.float("alpha", 0.2), InShift: n.float("beta", 0.5), OutScale: 1, Hi: 1})
}

func (n *node) hardSwish() *value {
	return n.curve(simd.Curve{InScale: 1. / 6, InShift: 0.5, OutScale: 1, Hi: 1, Gated: true})
}

func (n *node) swish() *value {
	return n.curve(simd.Curve{Shape: simd.Sigmoid, InScale: n.float("alpha", 1), OutScale: 1, Gated: true})
}

func (n *node) gelu() *value {
	if n.text("approximate", "none") == "none" {
		return n.curve(simd.Curve{Shape: simd.Erf, InScale: 1 / math.Sqrt2, OutScale: 0.5, OutShift: 0.5, Gated: true})
	}
	// x σ(2√(2/π) (x + 0.044715 x³))
	x, square := n.in[0], clamp(math.Inf(-1), math.Inf(1))
	square.OutScale, square.Gated = 0.044715, true
	inner := n.arithmetic(simd.Mul, x, n.arithmetic(simd.Add, n.curve(square), scalar(1)))
	gate := curve{simd.Curve{Shape: simd.Sigmoid, InScale: 2 * math.Sqrt(2/math.Pi), OutScale: 1}}
	return n.arithmetic(simd.Mul, x, n.elementwise(gate, inner))
}

func (n *node) elu() *value {
	alpha := n.float("alpha", 1)
	return n.unary(func(x float64) float64 { return max(x, 0) + alpha*math.Expm1(min(x, 0)) }, n.in[0])
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
