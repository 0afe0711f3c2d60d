package gan

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// Families of operators.
var (
	reshapes   = lists.Set("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Identity", "Dropout", "DepthToSpace", "SpaceToDepth")
	readsShape = lists.Set("Shape", "Size")
	joins      = lists.Set("Add", "Sub", "Sum", "Max", "Min", "Concat")
	broadcasts = lists.Set("Add", "Sub", "Sum", "Max", "Min", "Mul", "Div", "Expand", "PRelu")
	separable  = lists.Set("Resize", "Upsample", "AveragePool", "GlobalAveragePool", "Pad")
	normalises = lists.Set("InstanceNormalization", "LayerNormalization", "GroupNormalization", "LpNormalization", "RMSNormalization")
)

// slopes holds the largest derivatives of the elementwise functions that have no parameters, rounded up.
var slopes = map[string]float64{
	"Relu": 1, "Tanh": 1, "Clip": 1, "Abs": 1, "Neg": 1, "Sin": 1, "Cos": 1, "Softplus": 1, "Softsign": 1,
	"Sigmoid": 0.25, "Erf": 1.1284, "Gelu": 1.13, "HardSwish": 1.5, "Mish": 1.089,
}

// constant returns the Lipschitz constant of a node, with respect to the inputs that depend on the noise.
func (o *operands) constant() (value float64, method string, err error) {
	node := o.node
	if joins[node.Op] {
		return 1, "joins its inputs", nil
	}
	moving := slices.IndexFunc(node.Inputs, o.varies)
	bilinear := node.Op == "Mul" || node.Op == "MatMul" || node.Op == "Gemm" && moving < 2
	switch {
	case bilinear && slices.ContainsFunc(node.Inputs[moving+1:], o.varies):
		return 0, "", unbounded("multiplies two values that both depend on the noise")
	case node.Op == "Div" && o.varies(node.Inputs[1]) || normalises[node.Op]:
		return 0, "", unbounded("divides by a value that depends on the noise, and can be near zero")
	case !bilinear && slices.ContainsFunc(node.Inputs[1:], o.varies):
		return 0, "", unbounded("takes its parameters from the noise")
	case reshapes[node.Op] || node.Op == "Split" || node.Op == "Slice" || node.Op == "Expand" ||
		node.Op == "Pad" && onnx.Attr(node, "mode", "constant") == "constant":
		return 1, "copies values", nil
	case separable[node.Op]:
		value, err = o.separableNorm()
		return value, "spectral norm", err
	case slopes[node.Op] > 0:
		return slopes[node.Op], "largest slope", nil
	}
	return o.parametricConstant(moving)
}

// parametricConstant is for the operators whose constant follows from their weights, attributes or shapes.
func (o *operands) parametricConstant(moving int) (value float64, method string, err error) {
	node, in := o.node, o.dims(moving)
	growth := float64(lists.Product(o.shapes[node.Outputs[0]])) / float64(lists.Product(in))
	attr := func(name string, fallback float32) float64 { return math.Abs(float64(onnx.Attr(node, name, fallback))) }
	switch node.Op {
	case "Conv", "ConvTranspose":
		return o.convolutionNorm()
	case "MatMul", "Gemm":
		value, err = o.productNorm(moving)
		return value * attr("alpha", 1), "spectral norm", err
	case "Mul":
		return largest(o.tensor(1-moving).Floats(), math.Abs), "largest factor", nil
	case "Div":
		return largest(o.tensor(1).Floats(), func(x float64) float64 { return 1 / math.Abs(x) }), "largest factor", nil
	case "BatchNormalization":
		variances := o.tensor(4).Floats()
		for i, scale := range o.tensor(1).Floats() {
			value = max(value, math.Abs(float64(scale))/math.Sqrt(float64(variances[i])+attr("epsilon", 1e-5)))
		}
		return value, "largest factor", nil
	case "LeakyRelu":
		return max(1, attr("alpha", 0.01)), "largest slope", nil
	case "Elu":
		return max(1, attr("alpha", 1)), "largest slope", nil
	case "Selu":
		return attr("gamma", 1.0507010) * max(1, attr("alpha", 1.6732632)), "largest slope", nil
	case "HardSigmoid":
		return attr("alpha", 0.2), "largest slope", nil
	case "PRelu":
		return max(1, largest(o.tensor(1).Floats(), math.Abs)), "largest slope", nil
	case "Tile", "ReduceMean":
		return math.Sqrt(growth), "spectral norm", nil
	case "ReduceSum":
		return 1 / math.Sqrt(growth), "spectral norm", nil
	case "Gather":
		axis := (onnx.Attr(node, "axis", 0) + len(in)) % len(in)
		return math.Sqrt(float64(mostRepeats(o.tensor(1).Ints(), in[axis]))), "spectral norm", nil
	case "MaxPool", "GlobalMaxPool":
		return math.Sqrt(float64(o.windowsPerValue())), "overlap of the windows", nil
	case "Cast":
		if onnx.DataType(onnx.Attr(node, "to", 0)).IsFloat() {
			return 1, "copies values", nil
		}
		fallthrough
	case "Round", "Floor", "Ceil", "Sign":
		return 0, "", unbounded("rounds, which is not continuous: export the generator without that step")
	}
	return 0, "", unbounded("has no known constant")
}

func largest(values []float32, f func(float64) float64) float64 {
	var top float64
	for _, v := range values {
		top = max(top, f(float64(v)))
	}
	return top
}

// spatial returns a window attribute on an axis, which is 1 where the node leaves it out.
func (o *operands) spatial(name string, axis int) int {
	if values := onnx.Attr(o.node, name, []int(nil)); axis >= 0 && axis < len(values) {
		return values[axis]
	}
	return 1
}

// windowsPerValue bounds the number of pooling windows that one value falls in.
func (o *operands) windowsPerValue() int {
	windows := 1
	for axis, size := range onnx.Attr(o.node, "kernel_shape", []int(nil)) {
		windows *= min(size, (size-1)*o.spatial("dilations", axis)/o.spatial("strides", axis)+1)
	}
	return windows
}

// productNorm is for a matrix product whose other factor is fixed. That may be a stack of matrices.
func (o *operands) productNorm(moving int) (float64, error) {
	weights := o.tensor(1 - moving)
	dims := append([]int{1}, weights.Dims...) // A vector is a matrix of one row.
	rows, cols := dims[len(dims)-2], dims[len(dims)-1]
	var norm spectralNorm
	for values := range slices.Chunk(weights.Floats(), max(rows*cols, 1)) {
		if err := norm.cover(mat.NewDense(rows, cols, lists.Convert[float64](values))); err != nil {
			return 0, err
		}
	}
	stack := func(dims []int) int { return lists.Product(dims[:max(len(dims)-2, 0)]) }
	repeats := float64(stack(o.shapes[o.node.Outputs[0]])) / float64(stack(o.dims(moving)))
	if len(o.dims(moving)) == 1 {
		repeats = float64(stack(weights.Dims))
	}
	return norm.value() * math.Sqrt(max(repeats, 1)), nil
}

func mostRepeats(indices []int, size int) int {
	counts := make([]int, size)
	for _, i := range indices {
		counts[(i%size+size)%size]++
	}
	return slices.Max(counts)
}
