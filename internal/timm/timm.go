// Package timm builds the ONNX graphs of timm's ResNets, VGGs and DenseNets from their weights.
//
// The names and shapes of the weights give the depth, the widths and the variant. A weight that
// finds no place in the graph is an error, so an unknown variant is never run as a known one.
package timm

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// The names leave out variants that differ without a trace in their weights, such as resnetblur50.
var families = []struct {
	names *regexp.Regexp
	build func(b *builder, image string) (features string)
	head  string
}{
	{regexp.MustCompile(`^(wide_|se)?resne(t|xt)\d+[cdst]?(_2|_\d+x\d+d)?$`), (*builder).resNet, "fc"},
	{regexp.MustCompile(`^vgg\d+(_bn)?$`), (*builder).vgg, "head.fc"},
	{regexp.MustCompile(`^densenet\d+$`), (*builder).denseNet, "classifier"},
}

// Supports tells whether Build knows an architecture, as config.json names it.
func Supports(architecture string) bool { return familyOf(architecture) >= 0 }

func familyOf(architecture string) int {
	for i, family := range families {
		if family.names.MatchString(architecture) {
			return i
		}
	}
	return -1
}

// Build returns the graph of an architecture with the weights of a safetensors file, whose memory it shares.
func Build(architecture string, safetensors []byte) (*onnx.Model, error) {
	if !Supports(architecture) {
		return nil, fmt.Errorf("%q is not one of timm's ResNets, VGGs or DenseNets", architecture)
	}
	weights, err := parseSafetensors(safetensors)
	if err != nil {
		return nil, err
	}
	family := families[familyOf(architecture)]
	b := &builder{Model: onnx.New(17), unused: weights}
	x := family.build(b, b.Input("image", onnx.Float32, onnx.Free, onnx.Free, onnx.Free, onnx.Free))
	if b.has(family.head) {
		x = b.linear(family.head, x)
	}
	b.Output(x, onnx.Free, onnx.Free)
	if len(b.unused) > 0 {
		b.fail("has the unexpected weight", slices.Min(slices.Collect(maps.Keys(b.unused))))
	}
	if b.err != nil {
		return nil, fmt.Errorf("this %s %w; export it with tools/export.py", architecture, b.err)
	}
	return b.Model, nil
}

// builder adds PyTorch modules to a graph. It keeps its first error, so that an architecture reads as one.
type builder struct {
	*onnx.Model
	unused map[string]*onnx.Tensor
	err    error
}

func (b *builder) fail(problem, weight string) {
	b.err = cmp.Or(b.err, fmt.Errorf("%s %s", problem, weight))
}

func (b *builder) has(module string) bool { return b.unused[module+".weight"] != nil }

// dims returns the shape of a module's weight, as four numbers.
func (b *builder) dims(module string) [4]int {
	dims := [4]int{1, 1, 1, 1}
	if b.has(module) {
		copy(dims[:], b.unused[module+".weight"].Dims)
	}
	return dims
}

// take moves a module's weights into the graph and returns their names. Its bias is optional.
func (b *builder) take(module string, parts ...string) (names []string) {
	for _, part := range parts {
		name := module + "." + part
		if t := b.unused[name]; t != nil {
			b.Weights[name] = onnx.Floats(t.Floats(), t.Dims...)
			names = append(names, name)
			delete(b.unused, name)
		} else if part != "bias" {
			b.fail("lacks the weight", name)
		}
	}
	return names
}

// node adds an operator, named after its module so that --layer finds it.
func (b *builder) node(module, op string, attrs onnx.Attrs, x string, more ...string) string {
	name := module + "/" + op
	b.Nodes = append(b.Nodes, &onnx.Node{Name: name, Op: op, Attrs: attrs, Inputs: append([]string{x}, more...), Outputs: []string{name}})
	return name
}

func window(size, stride, pad int) onnx.Attrs {
	return onnx.Attrs{"kernel_shape": []int{size, size}, "strides": []int{stride, stride}, "pads": []int{pad, pad, pad, pad}}
}

func (b *builder) conv(module, x string, stride, groups int) string {
	size := b.dims(module)[2]
	attrs := window(size, stride, size/2)
	attrs["group"] = groups
	return b.node(module, "Conv", attrs, x, b.take(module, "weight", "bias")...)
}

func (b *builder) norm(module, x string) string {
	return b.node(module, "BatchNormalization", nil, x, b.take(module, "weight", "bias", "running_mean", "running_var")...)
}

func (b *builder) relu(module, x string) string { return b.node(module, "Relu", nil, x) }

func (b *builder) normRelu(module, x string) string { return b.relu(module, b.norm(module, x)) }

// linear also takes a convolution that covers its whole input.
func (b *builder) linear(module, x string) string {
	if d, w := b.dims(module), b.unused[module+".weight"]; w != nil && len(w.Dims) == 4 {
		w.Dims = []int{d[0], d[1] * d[2] * d[3]}
	}
	return b.node(module, "Gemm", onnx.Attrs{"transB": 1}, x, b.take(module, "weight", "bias")...)
}

func (b *builder) globalPool(x string) string {
	return b.node("global_pool", "Flatten", nil, b.node("global_pool", "GlobalAveragePool", nil, x))
}
