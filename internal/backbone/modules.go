package backbone

import (
	"cmp"
	"fmt"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// activation is the name of one in timm. The empty one is ReLU.
type activation string

const (
	relu      activation = ""
	relu6     activation = "relu6"
	silu      activation = "silu"
	hardSwish activation = "hard_swish"
	gelu      activation = "gelu"
	geluTanh  activation = "gelu_tanh"
	quickGelu activation = "quick_gelu"
)

// UnmarshalText takes the names of timm and of transformers.
func (a *activation) UnmarshalText(name []byte) error {
	known, ok := map[string]activation{
		"relu": relu, "relu6": relu6, "silu": silu, "swish": silu, "hard_swish": hardSwish, "hardswish": hardSwish,
		"gelu": gelu, "gelu_tanh": geluTanh, "gelu_pytorch_tanh": geluTanh, "gelu_new": geluTanh, "quick_gelu": quickGelu,
	}[string(name)]
	if !ok {
		return fmt.Errorf("unknown activation %q", name)
	}
	*a = known
	return nil
}

func (b *builder) activate(module string, a activation, x string) string {
	switch a {
	case relu:
		return b.op(module, "Relu", x)
	case relu6:
		return b.op(module, "Clip", x, b.scalar(0), b.scalar(6))
	case silu:
		return b.op(module, "Mul", x, b.op(module, "Sigmoid", x))
	case hardSwish:
		return b.op(module, "HardSwish", x)
	case geluTanh:
		return b.node(module, "Gelu", onnx.Attrs{"approximate": "tanh"}, x)
	case quickGelu:
		return b.op(module, "Mul", x, b.op(module, "Sigmoid", b.op(module, "Mul", x, b.scalar(1.702))))
	default:
		return b.op(module, "Gelu", x)
	}
}

func window(size, stride, pad int) onnx.Attrs {
	return onnx.Attrs{"kernel_shape": []int{size, size}, "strides": []int{stride, stride}, "pads": []int{pad, pad, pad, pad}}
}

// conv pads so that a stride of 1 keeps the size.
func (b *builder) conv(module, x string, stride, groups int) string {
	size := b.dims(module)[2]
	attrs := window(size, stride, size/2)
	attrs["group"] = groups
	if b.SamePadding && stride > 1 {
		delete(attrs, "pads")
		attrs["auto_pad"] = "SAME_UPPER"
	}
	return b.convNode(module, attrs, x)
}

func (b *builder) depthwise(module, x string, stride int) string {
	return b.conv(module, x, stride, b.dims(module)[0])
}

// patchConv is a convolution whose windows tile the input.
func (b *builder) patchConv(module, x string) string {
	d := b.dims(module)
	return b.convNode(module, onnx.Attrs{"kernel_shape": d[2:], "strides": d[2:]}, x)
}

func (b *builder) convNode(module string, attrs onnx.Attrs, x string) string {
	d := b.dims(module)
	if input := b.graph.Inputs[0]; x == input.Name {
		input.Dims[1] = d[1]
	}
	return b.node(module, "Conv", attrs, b.withBias(module, x, b.weight(module+".weight", d[:]...))...)
}

func (b *builder) batchNorm(module, x string) string {
	inputs := []string{x}
	for _, part := range []string{".weight", ".bias", ".running_mean", ".running_var"} {
		inputs = append(inputs, b.weight(module+part))
	}
	return b.node(module, "BatchNormalization", onnx.Attrs{"epsilon": float32(cmp.Or(b.Epsilon, 1e-5))}, inputs...)
}

func (b *builder) normActivate(module, x string) string {
	return b.activate(module, b.Activation, b.batchNorm(module, x))
}

// layerNorm normalises along the last axis.
func (b *builder) layerNorm(module, x string, epsilon float64) string {
	attrs := onnx.Attrs{"axis": -1, "epsilon": float32(epsilon)}
	return b.node(module, "LayerNormalization", attrs, b.withBias(module, x, b.weight(module+".weight"))...)
}

// matrix returns the weight of a linear layer, or of a convolution that covers its input, as outputs × inputs.
func (b *builder) matrix(module string) string {
	d := b.dims(module)
	return b.weight(module+".weight", d[0], d[1]*d[2]*d[3])
}

// dense is a linear layer on one vector an image.
func (b *builder) dense(module, x string) string {
	return b.node(module, "Gemm", onnx.Attrs{"transB": 1}, b.withBias(module, x, b.matrix(module))...)
}

// linear is a linear layer on the last axis. Engines fold the Transpose, and the weight needs no copy here.
func (b *builder) linear(module, x string) string {
	x = b.op(module, "MatMul", x, b.transpose(module, b.matrix(module), 1, 0))
	if inputs := b.withBias(module, x); len(inputs) > 1 {
		return b.op(module, "Add", inputs...)
	}
	return x
}

// layerScale multiplies the last axis by a module's gamma, if it has one.
func (b *builder) layerScale(module, x string) string {
	if b.unused[module+".gamma"] == nil {
		return x
	}
	return b.op(module, "Mul", x, b.weight(module+".gamma"))
}

func (b *builder) transpose(module, x string, perm ...int) string {
	return b.node(module, "Transpose", onnx.Attrs{"perm": perm}, x)
}

// reshape keeps each dimension that is given as 0.
func (b *builder) reshape(module, x string, dims ...int) string {
	return b.op(module, "Reshape", x, b.graph.List(dims...))
}

func (b *builder) globalPool(module, x string) string {
	return b.op(module, "Flatten", b.op(module, "GlobalAveragePool", x))
}

// squeezeExcite scales each channel by a gate, which two 1×1 convolutions compute from the channels' means.
func (b *builder) squeezeExcite(module, reduce, expand string, a activation, x string) string {
	if !b.has(module + reduce) {
		return x
	}
	gate := b.activate(module, a, b.conv(module+reduce, b.op(module, "GlobalAveragePool", x), 1, 1))
	gate = b.conv(module+expand, gate, 1, 1)
	if b.HardGates {
		return b.op(module, "Mul", x, b.node(module, "HardSigmoid", onnx.Attrs{"alpha": float32(1. / 6)}, gate))
	}
	return b.op(module, "Mul", x, b.op(module, "Sigmoid", gate))
}
