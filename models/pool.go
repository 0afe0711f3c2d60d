package models

import (
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// cutAt returns the network from a float32 image to the layer, in float32.
func (g graph) cutAt(l layer) (*onnx.Model, error) {
	whole, err := g.Cut(g.Outputs[0].Name) // a copy, to add to
	if err != nil {
		return nil, err
	}
	whole.Inputs, whole.Nodes, whole.Weights = g.Inputs, slices.Clone(g.Nodes), g.Weights
	tensor := l.tensor
	if l.scale != nil {
		tensor = whole.Add("DequantizeLinear", nil, tensor, l.scale[0], l.scale[1])
	}
	cut, err := whole.Cut(tensor)
	if err != nil {
		return nil, err
	}
	if len(cut.Inputs) != 1 || len(cut.Inputs[0].Dims) != 4 {
		return nil, fmt.Errorf("it takes %s, not one batch of images; a generator goes in --generator", describe(cut.Inputs))
	}
	return cut, nil
}

// withFloatEnds makes a network take and give float32, whatever it computes in.
func withFloatEnds(m *onnx.Model) {
	input := m.Inputs[0]
	if input.Type != onnx.Float32 {
		name := "rmtfeat/image"
		cast := &onnx.Node{Op: "Cast", Attrs: onnx.Attrs{"to": int(input.Type)}, Inputs: []string{name}, Outputs: []string{input.Name}}
		m.Inputs[0], m.Nodes = onnx.Value{Name: name, Type: onnx.Float32, Dims: input.Dims}, slices.Insert(m.Nodes, 0, cast)
	}
	finish(m, m.Add("Cast", onnx.Attrs{"to": int(onnx.Float32)}, m.Outputs[0].Name))
}

func finish(m *onnx.Model, tensor string) {
	m.Outputs = []onnx.Value{{Name: tensor, Type: onnx.Float32}}
}

// pool appends what turns the network's output, of the given shape, into one vector an image.
// Maps are averaged and tokens give their first. It returns the vector's length and the method in words.
func pool(m *onnx.Model, shape []int, in input) (dimension int, method string, err error) {
	x := m.Outputs[0].Name
	size := 1
	for _, d := range shape {
		size *= d
	}
	switch {
	case size == 0 || size%in.batch != 0:
	case len(shape) <= 2 || shape[0] == in.batch && isVector(shape[1:]):
		return size / in.batch, "", nil
	case len(shape) == 3 && (shape[0] == in.batch || shape[1] == in.batch):
		axis := 1
		if shape[0] != in.batch { // PyTorch's attention puts the tokens before the batch
			axis = 0
		}
		finish(m, m.Add("Gather", onnx.Attrs{"axis": axis}, x, m.Weight(onnx.Ints([]int{0}))))
		return shape[2], "first token", nil
	case len(shape) == 4 && shape[0] == in.batch:
		dimension = shape[1]
		if index(m).channelsLast(x, shape, in) {
			x, dimension = m.Add("Transpose", onnx.Attrs{"perm": []int{0, 3, 1, 2}}, x), shape[3]
		}
		finish(m, m.Add("GlobalAveragePool", nil, x))
		return dimension, "averaged over the map", nil
	}
	return 0, "", fmt.Errorf("its layer has the shape %v, which is no vector, map or tokens; choose another with --layer", shape)
}

// channelsLast tells a map's layout: by its shape where that is plain, else by the operator that laid it out.
func (g graph) channelsLast(tensor string, shape []int, in input) bool {
	if first, last := shape[2] == shape[3], shape[1] == shape[2]; first != last && in.width == in.height {
		return last
	}
	for n := g.source[tensor]; n != nil && len(g.data(n)) > 0; n = g.source[g.data(n)[0]] {
		switch perm := onnx.Attr[[]int](n, "perm", nil); {
		case slices.Contains(convs, n.Op):
			return false
		case n.Op == "MatMul":
			return true
		case n.Op == "Transpose" && len(perm) == 4:
			return perm[3] == 1
		}
	}
	return in.channelsLast
}
