package models

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// Limits on a model's input.
const (
	maxSide       = 4096
	maxInputFloat = 1 << 28
)

const defaultSide = 224

// input is the form of the tensor that a model takes.
type input struct {
	batch, channels, height, width int
	channelsLast                   bool
	bytes                          bool // whether it takes uint8
}

// imagePart returns the model without its other inputs, such as CLIP's text, and without all that depends on them.
func imagePart(whole *onnx.Model) (*onnx.Model, error) {
	images := slices.IndexFunc(whole.Inputs, func(v onnx.Value) bool { return len(v.Dims) == 4 })
	if images < 0 {
		return nil, fmt.Errorf("it takes %s, %w", describe(whole.Inputs), ErrNotImages)
	}
	needsMore := map[string]bool{}
	for i, v := range whole.Inputs {
		needsMore[v.Name] = i != images
	}
	m := whole.Clone()
	m.Inputs, m.Nodes = m.Inputs[images:images+1], nil
	for _, n := range whole.Nodes {
		if !slices.ContainsFunc(n.Reads(), func(name string) bool { return name != "" && needsMore[name] }) {
			if len(n.Outputs) > 0 {
				m.Nodes = append(m.Nodes, n)
			}
			continue
		}
		for _, output := range n.Outputs {
			needsMore[output] = true
		}
	}
	m.Outputs = slices.DeleteFunc(m.Outputs, func(v onnx.Value) bool { return needsMore[v.Name] })
	if len(m.Nodes) == 0 && len(whole.Inputs) > 1 {
		return nil, fmt.Errorf("it takes %s, %w alone", describe(whole.Inputs), ErrNotImages)
	}
	return m, nil
}

// withFloatInput returns a copy of a model that takes float32, whatever it computes in.
func withFloatInput(original *onnx.Model) *onnx.Model {
	m, declared := original.Clone(), original.Inputs[0]
	m.Inputs[0].Type = onnx.Float32
	needsType := func(n *onnx.Node) bool { return n.Op != "Cast" && slices.Contains(n.Reads(), declared.Name) }
	if declared.Type != onnx.Float32 && slices.ContainsFunc(m.Nodes, needsType) {
		m.Inputs[0].Name = "rmtfeat/float/" + declared.Name
		cast := &onnx.Node{Op: "Cast", Attrs: onnx.Attrs{"to": int(declared.Type)}, Inputs: []string{m.Inputs[0].Name}, Outputs: []string{declared.Name}}
		m.Nodes = slices.Insert(m.Nodes, 0, cast)
	}
	return m
}

// findInput reads the form of the image input, and fills what the model leaves free from the side that
// was asked for, then from the size that its configuration gives.
func (g graph) findInput(side int, configured image.Point) (input, error) {
	declared := g.Inputs[0]
	d := lists.Map(declared.Dims, func(size int) int { return max(size, 0) })
	isChannels := func(n int) bool { return n == 1 || n == 3 }
	in := input{batch: max(d[0], 1), channels: d[1], height: d[2], width: d[3], bytes: declared.Type == onnx.Uint8}
	if isChannels(d[3]) && !isChannels(d[1]) {
		in.channelsLast, in.height, in.width, in.channels = true, d[1], d[2], d[3]
	}
	in.channels = cmp.Or(in.channels, g.firstConvChannels())
	if !isChannels(in.channels) || in.height == 1 || in.width == 1 || !in.bytes && !declared.Type.IsFloat() {
		return in, fmt.Errorf("it takes %s, %w of one or three channels in floats or uint8", describe(g.Inputs), ErrNotImages)
	}
	if side != 0 && in.height != 0 && in.width != 0 && (in.height != side || in.width != side) {
		return in, &OptionError{"Size", fmt.Sprintf("its input is fixed at %d×%d, so it can't run at %d pixels; export it at that size", in.width, in.height, side)}
	}
	fallback := cmp.Or(in.height, in.width, defaultSide)
	in.height, in.width = cmp.Or(in.height, side, configured.Y, fallback), cmp.Or(in.width, side, configured.X, fallback)
	if max(in.height, in.width) > maxSide || in.batch > maxInputFloat/in.imageSize() {
		return in, fmt.Errorf("its input of %v is over the limit of %d pixels a side and %d values", in.dims(), maxSide, maxInputFloat)
	}
	return in, nil
}

func (g graph) firstConvChannels() int {
	for _, n := range g.Nodes {
		if k := g.kernel(n); is(n, convs) && k != nil {
			return k[1] * onnx.Attr(n, "group", 1)
		}
	}
	return 3
}

func (in input) dims() []int {
	if in.channelsLast {
		return []int{in.batch, in.height, in.width, in.channels}
	}
	return []int{in.batch, in.channels, in.height, in.width}
}

func (in input) imageSize() int { return in.channels * in.height * in.width }

// describe lists inputs or outputs with their types and shapes.
func describe(values []onnx.Value) string {
	parts := lists.Map(tensors(values), func(t Tensor) string { return fmt.Sprintf("%s (%s)", t.Name, t) })
	return cmp.Or(strings.Join(parts, ", "), "no input")
}

func formatShape(dims []int) string {
	return strings.NewReplacer(" ", "×", "-1", "?", "[", "", "]", "").Replace(fmt.Sprint(dims))
}
