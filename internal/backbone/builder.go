package backbone

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// builder adds PyTorch modules to a graph. It keeps its first error, so that an architecture reads as one.
type builder struct {
	*Config
	graph     *onnx.Model
	inputSize image.Point
	unused    map[string]*onnx.Tensor
	names     map[string]bool // of the nodes
	err       error
}

func (b *builder) fail(format string, args ...any) {
	b.err = cmp.Or(b.err, fmt.Errorf("this %s %s", b.name, fmt.Sprintf(format, args...)))
}

func (b *builder) has(module string) bool { return b.unused[module+".weight"] != nil }

// dims returns the shape of a module's weight, as four positive numbers.
func (b *builder) dims(module string) [4]int {
	dims := [4]int{1, 1, 1, 1}
	if b.has(module) {
		copy(dims[:], b.unused[module+".weight"].Dims)
	}
	return dims
}

// numbered returns the modules prefix.0, prefix.1, … for as long as they have one of the parts.
func (b *builder) numbered(prefix string, parts ...string) (modules []string) {
	for i := 0; ; i++ {
		module := prefix + "." + strconv.Itoa(i)
		if !slices.ContainsFunc(parts, func(part string) bool { return b.has(module + "." + part) }) {
			return modules
		}
		modules = append(modules, module)
	}
}

// checkDepths compares the blocks that the weights hold with the config, since transformers would skip any extra.
func (b *builder) checkDepths(found []int) {
	if b.depths != nil && !slices.Equal(found, b.depths) {
		b.fail("has weights for %v blocks, but its config.json says %v", found, b.depths)
	}
}

// values removes a weight from those unused, and returns its numbers.
func (b *builder) values(name string) []float32 {
	t := b.unused[name]
	if t == nil {
		b.fail("lacks the weight %s", name)
		return nil
	}
	delete(b.unused, name)
	return t.Floats()
}

// weight moves a weight into the graph, in its own shape or in the given one, and returns its name.
func (b *builder) weight(name string, dims ...int) string {
	if t := b.unused[name]; t != nil && dims == nil {
		dims = t.Dims
	}
	return b.constant(name, b.values(name), dims...)
}

// constant adds a named tensor. A first dimension of onnx.Free takes what the others leave.
func (b *builder) constant(name string, values []float32, dims ...int) string {
	if len(dims) > 0 && dims[0] == onnx.Free {
		rest, _ := onnx.Count(dims[1:])
		dims[0] = len(values) / max(rest, 1)
	}
	if count, err := onnx.Count(dims); err != nil || count != len(values) {
		b.fail("has the weight %s in an unexpected shape", name)
	}
	b.graph.Weights[name] = onnx.Floats(values, dims...)
	return name
}

// withBias appends a module's bias, which is optional, to a node's inputs.
func (b *builder) withBias(module string, inputs ...string) []string {
	if b.unused[module+".bias"] == nil {
		return inputs
	}
	return append(inputs, b.weight(module+".bias", onnx.Free))
}

func (b *builder) scalar(value float64) string {
	return b.graph.Weight(onnx.Floats([]float32{float32(value)}))
}

// node adds an operator, named after its module so that a layer can be asked for by that name.
func (b *builder) node(module, op string, attrs onnx.Attrs, inputs ...string) string {
	name := module + "/" + op
	for i := 1; b.names[name]; i++ {
		name = fmt.Sprintf("%s/%s_%d", module, op, i)
	}
	b.names[name] = true
	b.graph.Nodes = append(b.graph.Nodes, &onnx.Node{Name: name, Op: op, Attrs: attrs, Inputs: inputs, Outputs: []string{name}})
	return name
}

// op adds an operator that has no attributes.
func (b *builder) op(module, op string, inputs ...string) string {
	return b.node(module, op, nil, inputs...)
}
