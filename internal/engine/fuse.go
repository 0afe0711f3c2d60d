package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// affine is x·scale + shift, limited to [lo, hi], with a scale and a shift for each position on one axis.
type affine struct {
	axis         int
	scale, shift []float32
	lo, hi       float32
}

func identity(axis, size int) affine {
	limits := simd.AsIs[float32]()
	return affine{axis, slices.Repeat([]float32{1}, size), make([]float32, size), limits.Lo, limits.Hi}
}

func (a affine) unlimited() bool {
	return math.IsInf(float64(a.lo), -1) && math.IsInf(float64(a.hi), 1)
}

// then returns b after a, which must be unlimited.
func (a affine) then(b affine) affine {
	both := affine{a.axis, slices.Clone(b.scale), slices.Clone(b.shift), b.lo, b.hi}
	for i, scale := range b.scale {
		both.scale[i] *= a.scale[i]
		both.shift[i] += a.shift[i] * scale
	}
	return both
}

// schedule returns the values that output needs at run time, each after its inputs, and counts their uses.
func schedule(output *value) (order []*value) {
	seen := map[*value]bool{}
	var visit func(v *value)
	visit = func(v *value) {
		if !seen[v] {
			seen[v], v.uses = true, 0
			if !v.constant && v.does != nil {
				for _, input := range v.inputs {
					visit(input)
				}
				order = append(order, v)
			}
		}
		v.uses++
	}
	visit(output)
	return order
}

// fuse rewrites values to take over the work of their inputs, and returns the schedule that is left.
func (g *graph) fuse(output *value) []*value {
	for _, rule := range []func(*value){scalarsToCurve, joinCurves, toAttention, toAffine, toLayer, g.extendLayer} {
		for _, v := range schedule(output) {
			rule(v)
		}
	}
	return schedule(output)
}

// only returns what computes v, if that is a T and nothing else reads v.
func only[T any](v *value) (does T, ok bool) {
	does, ok = v.does.(T)
	return does, ok && v.uses == 1 && !v.constant
}

// asAffine reads arithmetic with a constant that varies along one axis at most, which is -1 for none.
func asAffine(v *value) (a affine, x *value, ok bool) {
	op, ok := v.does.(arithmetic)
	side := slices.IndexFunc(v.inputs, func(input *value) bool { return input.constant })
	if !ok || side < 0 || side == 0 && simd.Arithmetic(op) == simd.Div || v.count() == 0 {
		return a, nil, false
	}
	c, axis := *v.inputs[side].fold(), -1
	for i, d := range c.dims {
		if d > 1 && c.strides[i] != 0 {
			if axis >= 0 {
				return a, nil, false
			}
			axis = i
		} else {
			c.layout = c.slice(i, 0, 1, 1)
		}
	}
	a = identity(axis, product(c.dims))
	for i, number := range c.numbers() {
		switch op := simd.Arithmetic(op); {
		case op == simd.Mul || op == simd.Div:
			a.scale[i] = float32(op.Of(1, number))
		case op == simd.Sub && side == 0:
			a.scale[i], a.shift[i] = -1, float32(number)
		default:
			a.shift[i] = float32(op.Of(0, number))
		}
		if math.IsInf(float64(a.scale[i]), 0) || math.IsInf(number, 0) {
			return a, nil, false
		}
	}
	return a, v.inputs[1-side], true
}

func scalarsToCurve(v *value) {
	if a, x, ok := asAffine(v); ok && a.axis < 0 {
		c := simd.NewCurve(simd.Clamp)
		c.InScale, c.InShift = float64(a.scale[0]), float64(a.shift[0])
		v.does, v.inputs = curve{c}, []*value{x}
	}
}

// limited tells whether c is a line within limits, and line whether it is a line.
func (c curve) limited() bool {
	return c.Shape == simd.Clamp && !c.Gated && c.OutScale == 1 && c.OutShift == 0
}

func (c curve) line() bool { return c.limited() && math.IsInf(c.Lo, -1) && math.IsInf(c.Hi, 1) }

// joinCurves gathers the pieces into which exporters break GELU, SiLU and hard swish.
func joinCurves(v *value) {
	for side := range 2 {
		if v.does == arithmetic(simd.Mul) {
			gate(v, v.inputs[side], v.inputs[1-side])
		}
	}
	outer, ok := v.does.(curve)
	if !ok {
		return
	}
	switch inner, ok := only[curve](v.inputs[0]); {
	case !ok:
	case inner.line() && !outer.Gated:
		outer.InScale, outer.InShift = outer.InScale*inner.InScale, outer.InScale*inner.InShift+outer.InShift
		v.does, v.inputs = outer, v.inputs[0].inputs
	case outer.line() && (!inner.Gated || outer.InShift == 0):
		inner.OutScale, inner.OutShift = outer.InScale*inner.OutScale, outer.InScale*inner.OutShift+outer.InShift
		v.does, v.inputs = inner, v.inputs[0].inputs
	}
}

// gate turns the product of a multiple of x and a curve of x into a gated curve.
func gate(v, x, factor *value) {
	c, ok := only[curve](factor)
	if !ok || c.Gated {
		return
	}
	if multiple, ok := only[curve](x); ok && multiple.line() && multiple.InShift == 0 {
		c.OutScale, c.OutShift, x = c.OutScale*multiple.InScale, c.OutShift*multiple.InScale, x.inputs[0]
	}
	if c.Gated = true; factor.inputs[0] == x {
		v.does, v.inputs = c, []*value{x}
	}
}

// onAxis reads v as an affine map of its input along an axis.
func onAxis(v *value, axis int) (affine, bool) {
	if c, ok := v.does.(curve); ok && c.limited() {
		size := v.dims[axis]
		scale, shift := slices.Repeat([]float32{float32(c.InScale)}, size), slices.Repeat([]float32{float32(c.InShift)}, size)
		return affine{axis, scale, shift, float32(c.Lo), float32(c.Hi)}, true
	}
	a, ok := v.does.(affine)
	return a, ok && a.axis == axis
}

func toAffine(v *value) {
	if a, x, ok := asAffine(v); ok {
		v.does, v.inputs = a, []*value{x}
	}
	if inner, ok := only[affine](v.inputs[0]); ok && inner.unlimited() {
		if outer, ok := onAxis(v, inner.axis); ok {
			v.does, v.inputs = inner.then(outer), v.inputs[0].inputs
		}
	}
}
