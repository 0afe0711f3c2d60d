package models

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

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

// findInput reads the form of the image input, and fills what the model leaves free from --size,
// then from the size that its configuration gives.
func (g graph) findInput(side int, configured image.Point) (input, error) {
	declared := g.Inputs[0]
	d := slices.Clone(declared.Dims)
	for i := range d {
		d[i] = max(d[i], 0)
	}
	isChannels := func(n int) bool { return n == 1 || n == 3 }
	in := input{batch: max(d[0], 1), channels: d[1], height: d[2], width: d[3], bytes: declared.Type == onnx.Uint8}
	if isChannels(d[3]) && !isChannels(d[1]) {
		in.channelsLast, in.height, in.width, in.channels = true, d[1], d[2], d[3]
	}
	in.channels = cmp.Or(in.channels, g.firstConvChannels())
	if !isChannels(in.channels) || in.height == 1 || in.width == 1 || !in.bytes && !declared.Type.IsFloat() {
		return in, fmt.Errorf("it takes %s, not images of one or three channels in floats or uint8; a generator goes in --generator",
			describe(g.Inputs))
	}
	if side != 0 && in.height != 0 && in.width != 0 && (in.height != side || in.width != side) {
		return in, fmt.Errorf("its input is fixed at %d×%d, so it can't run at --size %d; leave that out, or export it at that size",
			in.width, in.height, side)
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
		if k := g.kernel(n); slices.Contains(convs, n.Op) && k != nil {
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
	var parts []string
	for _, t := range tensors(values) {
		parts = append(parts, fmt.Sprintf("%s (%s)", t.Name, t))
	}
	return cmp.Or(strings.Join(parts, ", "), "no input")
}

func formatShape(dims []int) string {
	return strings.NewReplacer(" ", "×", "-1", "?", "[", "", "]", "").Replace(fmt.Sprint(dims))
}
