package gan

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// separableNorm is for an operator that acts linearly on each axis in turn, A = A₁ ⊗ A₂ ⊗ …, so that ‖A‖ = Π‖Aᵢ‖.
// Rather than repeat the rules of every mode of resizing and padding, it reads each Aᵢ off the operator itself.
func (o *operands) separableNorm() (float64, error) {
	in, out := o.dims(0), o.shapes[o.node.Outputs[0]]
	if onnx.Attr(o.node, "coordinate_transformation_mode", "") == "tf_crop_and_resize" {
		return 0, unbounded("has no known constant")
	}
	apply := o.isolated()
	ones, err := apply(func(int) bool { return true })
	if err != nil {
		return 0, err
	}
	// With slabs of ones as inputs, the line of outputs through a point is a column of Aᵢ times the other axes' gains.
	point := slices.Index(ones, slices.Max(ones))
	gain := float64(ones[point])
	norm := gain
	for axis := range in {
		if in[axis] == out[axis] && (axis < 2 || in[axis] == 1) {
			continue // The batch and the channels pass through.
		}
		inStep, outStep := lists.Product(in[axis+1:]), lists.Product(out[axis+1:])
		start := point - point/outStep%out[axis]*outStep
		factor := mat.NewDense(in[axis], out[axis], nil)
		for i := range in[axis] {
			response, err := apply(func(at int) bool { return at/inStep%in[axis] == i })
			if err != nil {
				return 0, err
			}
			for j := range out[axis] {
				factor.Set(i, j, float64(response[start+j*outStep])/gain)
			}
		}
		var one spectralNorm
		if err := one.cover(factor); err != nil {
			return 0, err
		}
		norm *= one.value()
	}
	return norm, nil
}

// isolated returns a function that runs the node alone, on a first input of zeros and ones.
func (o *operands) isolated() func(isOne func(at int) bool) ([]float32, error) {
	alone := onnx.New(o.model.Opset)
	alone.Nodes = []*onnx.Node{o.node}
	name := alone.Input(o.node.Inputs[0], onnx.Float32, o.dims(0)...)
	alone.Output(o.node.Outputs[0])
	for i, other := range o.node.Inputs[1:] {
		if other != "" {
			alone.Weights[other] = o.tensor(i + 1)
		}
	}
	values := make([]float32, lists.Product(o.dims(0)))
	return func(isOne func(int) bool) ([]float32, error) {
		for at := range values {
			values[at] = 0
			if isOne(at) {
				values[at] = 1
			}
		}
		tensors, err := engine.Evaluate(alone, map[string]*onnx.Tensor{name: onnx.Floats(values, o.dims(0)...)})
		if err = cmp.Or(err, o.ctx.Err()); err != nil {
			return nil, err
		}
		return tensors[o.node.Outputs[0]].Floats(), nil
	}
}
