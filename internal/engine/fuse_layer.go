package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// layer is a convolution or a matrix product with constant weights, and what has been fused with it:
// activation(limits(after(product(before(standardise(x)))) + addend)). Its inputs are x and perhaps the addend.
type layer struct {
	convolution // a matrix product is one with a 1×1 window
	weights     *contents
	packed      *packedWeights
	standardise *rowScaling
	before      *affine
	after       affine // on the axis of the channels; its limits apply after the addend
	activation  *simd.Curve
}

func toLayer(v *value) {
	if len(v.inputs) != 2 || !v.inputs[1].constant || !v.inputs[1].kind.IsFloat() || v.count() == 0 || v.inputs[0].count() == 0 {
		return
	}
	x, w := v.inputs[0], v.inputs[1]
	switch does := v.does.(type) {
	case matrixProduct:
		if w.rank() == 2 {
			weights, rows := *w.fold(), v.count()/does.n
			weights.layout, _ = weights.transpose([]int{1, 0}).reshape([]int{does.n, does.k, 1, 1})
			c := convolution{window: pointwise(rows), groups: 1, inChannels: does.k, outChannels: does.n}
			l := layer{convolution: c, weights: &weights, packed: &packedWeights{}, after: identity(v.rank()-1, does.n)}
			x = l.absorbNormalisation(x)
			v.does, v.inputs = l, []*value{x}
		}
	case convolution:
		if does.transposed && does.groups > 1 {
			return
		}
		l := layer{convolution: does, weights: w.fold(), packed: &packedWeights{}, after: identity(1, v.dims[1])}
		x = l.absorbNormalisation(l.absorbPadding(x))
		v.does, v.inputs = l, []*value{x}
	}
}

// absorbPadding takes over the padding that leads to x, and returns what the layer then reads.
func (l *layer) absorbPadding(x *value) *value {
	for !l.transposed {
		r, ok := only[*resampling](x)
		if !ok || r.zeros == nil || r.axis < 2 {
			break
		}
		s := []*sweep{&l.y, &l.x}[r.axis-2]
		s.in, s.before, s.after, x = r.size, s.before+r.zeros[0], s.after+r.zeros[1], x.inputs[0]
	}
	return x
}

// absorbNormalisation takes over the scaling of each pixel's channels that leads to x, and returns what the layer then reads.
func (l *layer) absorbNormalisation(x *value) *value {
	a, ok := only[affine](x)
	if !ok || a.axis != l.after.axis || !l.pointwise() || l.transposed || l.depthwise() {
		return x
	}
	if r, ok := only[rowScaling](x.inputs[0]); ok && !r.softmax && a.axis == x.rank()-1 && r.size == len(a.scale) && simd.Vectorised(r.size) {
		l.standardise, l.before = &r, &a
		return x.inputs[0].inputs[0]
	}
	if _, belongsEarlier := only[layer](x.inputs[0]); belongsEarlier || a.unlimited() {
		return x
	}
	l.before = &a
	return x.inputs[0]
}

// extendLayer lets a layer that v reads do v's work too, even if a transposition lies between them.
func (g *graph) extendLayer(v *value) {
	for i, input := range v.inputs {
		order, transposed := only[transposition](input)
		if !transposed {
			if joinLayer(v, i) {
				return
			}
			continue
		}
		inner, inverse := *v, make([]int, len(order))
		for axis, from := range order {
			inverse[from] = axis
		}
		inner.dims, inner.inputs = input.inputs[0].dims, slices.Clone(v.inputs)
		if a, ok := v.does.(affine); ok {
			a.axis = order[a.axis]
			inner.does = a
		} else if v.does == arithmetic(simd.Add) {
			inner.inputs[1-i] = g.transpose(v.inputs[1-i], inverse...)
		} else {
			continue
		}
		if inner.inputs[i], inner.uses = input.inputs[0], 1; joinLayer(&inner, i) {
			v.does, v.inputs = order, []*value{&inner}
			return
		}
	}
}

// joinLayer turns v into the layer that is its i-th input, with v's work added, if the layer can do that.
func joinLayer(v *value, i int) bool {
	l, ok := only[layer](v.inputs[i])
	if !ok || l.activation != nil || !l.after.unlimited() {
		return false
	}
	inputs := v.inputs[i].inputs
	hasAddend := len(inputs) > 1
	next, isAffine := onAxis(v, l.after.axis)
	c, isCurve := v.does.(curve)
	switch {
	case isAffine && (!hasAddend || isCurve && c.InScale == 1):
		l.after = l.after.then(next)
	case isCurve:
		l.activation = &c.Curve
	case v.does == arithmetic(simd.Add) && !hasAddend && !l.transposed && !l.depthwise() && !v.inputs[1-i].constant:
		inputs = []*value{inputs[0], v.inputs[1-i]}
	default:
		return false
	}
	v.does, v.inputs = l, inputs
	return true
}
