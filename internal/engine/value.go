package engine

import (
	"math"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// value is a tensor of the graph: an input, a weight, or the result of a primitive on other values.
type value struct {
	dims     []int
	kind     onnx.DataType
	does     any // a view or a primitive; nil for an input or a weight
	inputs   []*value
	constant bool
	weight   *onnx.Tensor
	folded   *contents
	uses     int
}

// A view picks or rearranges elements without touching them. It fails only on a layout that isn't row-major.
type view interface {
	of(l layout) (layout, bool)
}

// A primitive computes a row-major result from row-major inputs, as plainly as possible.
type primitive interface {
	plain(out []float64, in [][]float64)
}

// contents is the elements of a constant. Integers are kept wide, so that they stay exact.
type contents struct {
	layout
	floats []float32
	wide   []float64
}

func (v *value) rank() int  { return len(v.dims) }
func (v *value) count() int { return product(v.dims) }

// fold returns a constant's contents, computing them the first time.
func (v *value) fold() *contents {
	if !v.constant {
		refuse("a shape, an axis or a limit that depends on the image")
	}
	if v.folded != nil {
		return v.folded
	}
	c := &contents{layout: rowMajor(v.dims)}
	switch does := v.does.(type) {
	case view:
		source := *v.inputs[0].fold()
		if _, ok := does.of(source.layout); !ok {
			source = source.compact()
		}
		source.layout, _ = does.of(source.layout)
		c = &source
	case primitive:
		in := make([][]float64, len(v.inputs))
		for i, input := range v.inputs {
			in[i] = input.numbers()
		}
		if c.wide = make([]float64, v.count()); len(c.wide) > 0 {
			does.plain(c.wide, in)
		}
		if v.kind.IsFloat() {
			c.floats, c.wide = gather[float32](c.layout, c.wide), nil
		}
	default:
		if v.kind.IsFloat() {
			c.floats = v.weight.Floats()
		} else {
			c.wide = gather[float64](c.layout, v.weight.Ints())
		}
	}
	v.folded = c
	return c
}

func gather[To simd.Float, From simd.Float | int](l layout, data []From) []To {
	out := make([]To, product(l.dims))
	l.each(func(i, place int) { out[i] = To(data[place]) })
	return out
}

func (c *contents) compact() contents {
	if c.wide != nil {
		return contents{layout: rowMajor(c.dims), wide: gather[float64](c.layout, c.wide)}
	}
	return contents{layout: rowMajor(c.dims), floats: gather[float32](c.layout, c.floats)}
}

func (c *contents) numbers() []float64 {
	if c.wide != nil {
		return gather[float64](c.layout, c.wide)
	}
	return gather[float64](c.layout, c.floats)
}

func (c *contents) compactFloats() []float32 {
	switch count := product(c.dims); {
	case c.wide != nil:
		return gather[float32](c.layout, c.wide)
	case count > 0 && c.contiguous():
		return c.floats[c.offset:][:count]
	}
	return gather[float32](c.layout, c.floats)
}

// numbers, floats and ints return a constant's elements in row-major order. An absent input has none.
func (v *value) numbers() []float64 {
	if v == nil {
		return nil
	}
	return v.fold().numbers()
}

func (v *value) floats() []float32 { return v.fold().compactFloats() }

func (v *value) ints() []int {
	var ints []int
	for _, x := range v.numbers() {
		ints = append(ints, int(min(max(x, math.MinInt64/4), math.MaxInt64/4))) // "to the end" is written as the largest int64
	}
	return ints
}

func weight(t *onnx.Tensor) *value {
	if t.Type.Size() == 0 {
		refuse("tensors of %v", t.Type)
	}
	return &value{dims: t.Dims, kind: t.Type, constant: true, weight: t}
}

func scalar(x float64) *value { return weight(onnx.Floats([]float32{float32(x)})) }
