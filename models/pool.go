package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// The ways to make one vector of a layer. Baselines store these words.
const (
	poolMap    = "averaged over the map"
	poolTokens = "averaged over the tokens"
	poolFirst  = "first token"
	poolClass  = "class token"
)

// pooled is a layer as a float32 matrix with a row for each image.
type pooled struct {
	layer
	matrix string
	width  int
	method string // empty for a layer that is a vector
}

// pool appends to m what makes one vector an image of a layer: its class token if it has one, else its mean.
func (g graph) pool(m *onnx.Model, l layer) (pooled, error) {
	shape, batch := g.shapes[l.tensor], g.input.batch
	p, x := pooled{layer: l, width: g.width(l.tensor)}, g.asFloats(m, l.tensor)
	channels, known := g.channels[l.tensor]
	if !known && !g.isVector(l.tensor) { // Only a layer that the caller named gets here.
		channels = usualChannels(shape)
		p.width = shape[channels]
	}
	// PyTorch's attention puts the tokens before the batch. Windows are folded into the batch, after the image.
	images := 0
	if len(shape) == 3 && shape[0] != batch && shape[1] == batch {
		images = 1
	}
	switch {
	case lists.Product(shape) == 0 || lists.Product(shape)%batch != 0,
		batch > 1 && !g.isVector(l.tensor) && (len(shape) == 2 || images == channels || shape[images]%batch != 0):
		return p, &OptionError{"Layer", fmt.Sprintf("its layer %q has the shape %s, which is no vector, map or tokens", l.tensor, formatShape(shape))}
	case g.isVector(l.tensor):
	case len(shape) == 4 && channels == 1 && shape[0] == batch:
		x, p.method = m.Add("GlobalAveragePool", nil, x), poolMap
	default:
		count := lists.Product(shape) / batch / p.width
		x = m.Add("Reshape", nil, moveAxes(m, x, len(shape), images, channels), m.List(-1, count, p.width))
		if len(shape) > 3 {
			x, p.method = m.Reduce("ReduceMean", x, 1), poolMap
		} else {
			x, p.method = poolSequence(m, x, count, g.tokensOf(l.tensor, count), l.mean)
		}
	}
	p.matrix = m.Add("Reshape", nil, x, m.List(-1, p.width))
	return p, nil
}

// usualChannels returns the axis that holds the channels in most tensors of a shape.
func usualChannels(shape []int) int {
	if len(shape) == 4 && (shape[1] != shape[2] || shape[2] == shape[3]) {
		return 1
	}
	return len(shape) - 1
}

// moveAxes transposes a tensor so that one axis comes first and another last.
func moveAxes(m *onnx.Model, x string, rank, first, last int) string {
	var perm []int
	if first != last {
		perm = append(perm, first)
	}
	perm = append(perm, lists.Without(lists.Indices(rank), []int{first, last})...)
	if perm = append(perm, last); slices.IsSorted(perm) {
		return x
	}
	return m.Add("Transpose", onnx.Attrs{"perm": perm}, x)
}

func poolSequence(m *onnx.Model, x string, count int, t tokens, mean bool) (tensor, method string) {
	switch {
	case t.class == 0 && !mean:
		return m.Slice(x, 1, 0, 1), poolFirst
	case t.class > 0 && !mean:
		return m.Slice(x, 1, t.class, t.class+1), poolClass
	case t.end-t.start < count:
		x = m.Slice(x, 1, t.start, t.end)
	}
	return m.Reduce("ReduceMean", x, 1), poolTokens
}

// asFloats converts a tensor to float32. A quantised one has its scale and zero point where a node reads it.
func (g graph) asFloats(m *onnx.Model, tensor string) string {
	for _, n := range g.Nodes {
		quantised := strings.HasPrefix(n.Op, "QLinear") && n.Op != "QLinearConcat" || n.Op == "QGemm" || n.Op == "DequantizeLinear"
		if i := slices.Index(n.Inputs, tensor); quantised && i >= 0 {
			tensor = m.Add("DequantizeLinear", nil, n.Inputs[i:min(i+3, len(n.Inputs))]...)
			break
		}
	}
	return m.Add("Cast", onnx.Attrs{"to": int(onnx.Float32)}, tensor)
}
