package simd

import "math"

type elementwiseKernel func(z, x, y, w *float32, zRow, xRow, yRow, wRow, numRows, last int,
	inScale, inShift, outScale, outShift, lo, hi float32)

func (kernel elementwiseKernel) run(m, n int, z, x, y, w Rows[float32], c *Curve) {
	kernel(z.first(m, n), x.first(m, n), y.first(m, n), w.first(m, n), 4*z.Step, 4*x.Step, 4*y.Step, 4*w.Step, m, 4*(n-Lanes()),
		float32(c.InScale), float32(c.InShift), float32(c.OutScale), float32(c.OutShift), float32(c.Lo), float32(c.Hi))
}

// eachElement is the plain loop: z = f(x).
func eachElement(m, n int, z, x Rows[float32], f func(x float32, i, j int) float32) {
	for i := range m {
		row := z.Data[i*z.Step:][:n]
		for j, v := range x.Data[i*x.Step:][:n] {
			row[j] = f(v, i, j)
		}
	}
}

// Arithmetic is an operation on two numbers.
type Arithmetic int

// The four operations.
const (
	Add Arithmetic = iota
	Sub
	Mul
	Div
)

// Of returns x op y.
func (op Arithmetic) Of(x, y float64) float64 {
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	default:
		return x / y
	}
}

// Apply sets the m×n matrix z to x op y. Here and below, z may be x or y.
func (op Arithmetic) Apply(m, n int, z, x, y Rows[float32]) {
	if Vectorised(n) {
		active.binary[op].run(m, n, z, x, y, Rows[float32]{}, &Curve{})
		return
	}
	eachElement(m, n, z, x, func(x float32, i, j int) float32 {
		return float32(op.Of(float64(x), float64(y.Data[i*y.Step+j])))
	})
}

// Affine sets z to x·scale + shift, limited to [lo, hi], with a scale and a shift for each column.
func Affine(m, n int, z, x Rows[float32], scale, shift []float32, lo, hi float32) {
	if Vectorised(n) {
		active.affine.run(m, n, z, x, Rows[float32]{Data: scale}, Rows[float32]{Data: shift}, &Curve{Lo: float64(lo), Hi: float64(hi)})
		return
	}
	eachElement(m, n, z, x, func(x float32, _, j int) float32 { return min(max(x*scale[j]+shift[j], lo), hi) })
}

// Shape is the function at the heart of a Curve.
type Shape int

// The shapes.
const (
	Clamp Shape = iota // to [Lo, Hi]
	Leaky              // with the slope Lo below zero
	Exp                // accurate for |x| < 60, and level beyond
	Sigmoid
	Tanh
	Erf
)

// Curve is the function OutScale·Shape(InScale·x + InShift) + OutShift, times x if Gated.
// ReLU, GELU, SiLU, hard swish and their kin all have this form.
type Curve struct {
	Shape                                Shape
	InScale, InShift, OutScale, OutShift float64
	Lo, Hi                               float64
	Gated                                bool
	Approximate                          bool // lets Apply compute SiLU and GELU to within 1e-4, which is faster
}

// NewCurve returns a shape as it is. For Clamp that is the identity.
func NewCurve(shape Shape) Curve {
	return Curve{Shape: shape, InScale: 1, OutScale: 1, Lo: math.Inf(-1), Hi: math.Inf(1)}
}

// Of returns the curve's value at x.
func (c *Curve) Of(x float64) float64 {
	y := c.InScale*x + c.InShift
	switch c.Shape {
	case Clamp:
		y = min(max(y, c.Lo), c.Hi)
	case Leaky:
		y = max(y, 0) + c.Lo*min(y, 0)
	case Exp:
		y = math.Exp(y)
	case Sigmoid:
		y = 1 / (1 + math.Exp(-y))
	case Tanh:
		y = math.Tanh(y)
	case Erf:
		y = math.Erf(y)
	}
	if y = c.OutScale*y + c.OutShift; c.Gated {
		return x * y
	}
	return y
}

// Apply sets z to the curve of x.
func (c *Curve) Apply(m, n int, z, x Rows[float32]) {
	if !Vectorised(n) {
		eachElement(m, n, z, x, func(x float32, _, _ int) float32 { return float32(c.Of(float64(x))) })
		return
	}
	c.kernel().run(m, n, z, x, Rows[float32]{}, Rows[float32]{}, c)
}

func (c *Curve) kernel() elementwiseKernel {
	is := func(shape Shape, inScale, outScale, outShift float64) bool {
		return c.Shape == shape && math.Abs(c.InScale-inScale)+math.Abs(c.InShift)+math.Abs(c.OutScale-outScale)+math.Abs(c.OutShift-outShift) < 1e-6
	}
	switch approximate := c.Approximate && HasInt16(); {
	case !c.Gated:
		return active.curves[c.Shape][0]
	case approximate && is(Sigmoid, 1, 1, 0):
		return active.approximateSiLU
	case approximate && is(Erf, 1/math.Sqrt2, 0.5, 0.5):
		return active.approximateGELU
	}
	return active.curves[c.Shape][1]
}
