package models

import (
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// Names in an exported graph.
const (
	imageInput     = "image"
	featuresOutput = "features" // It gives the features when the file is opened as a model.
)

// Graph is an ONNX graph being written. Tensors are known by their names, and each method that adds one returns its name.
type Graph struct {
	// Taps holds a float32 tensor of N×Width for each of the model's taps.
	Taps []string
	// Batch is 0 if the graph takes any number of images N, and else the only number that it takes.
	Batch int
	// Metadata becomes the file's metadata_props. The key "resize" is taken.
	Metadata map[string]string

	model   *onnx.Model
	outputs []graphOutput
}

type graphOutput struct {
	name, tensor string
	dims         []int
}

// NewGraph starts a graph without a backbone. Its only tap is its input, float32 of N×width.
func NewGraph(input string, width int) *Graph {
	m := onnx.New(17)
	return &Graph{model: m, Taps: []string{m.Input(input, onnx.Float32, onnx.Free, width)}, Metadata: map[string]string{}}
}

// Export starts a graph from the model. Its input, "image", is uint8 of N×H×W×3 in RGB, resized and cropped as by View.
// The normalisation is inside, and the metadata says how to resize. The model's file is read again and must be unchanged.
// Only the first taps are kept, or all if that is 0; Bytes drops whatever the outputs don't need in any case.
func (m *Model) Export(ctx context.Context, taps int) (*Graph, error) {
	s, err := m.reread(ctx)
	if err != nil {
		return nil, err
	}
	o := m.options
	o.Device, o.Precision = deviceCPU, precisionFull
	if taps > 0 && taps < len(m.Taps) {
		o.Taps = taps
	}
	net, err := s.newNetwork(o, image.Pt(m.Info.Width, m.Info.Height))
	if err != nil {
		return nil, err
	}
	if foreign := net.graph.Standardise(); len(foreign) > 0 {
		return nil, fmt.Errorf("%s: %w: %s", m.Info.Name, ErrNotStandard, strings.Join(foreign, ", "))
	}
	g := &Graph{model: net.withFreeBatch(), Metadata: map[string]string{}}
	if g.model == nil {
		g.model, g.Batch = net.graph, net.input.batch
	}
	g.model.Metadata = map[string]string{resizeKey: m.describeResizing()}
	g.Taps = lists.Map(net.layers, func(l pooled) string { return l.matrix })
	return g, g.prependNormalisation(m.pixelNormalisation(), net.input)
}

// pixelNormalisation returns what the model does to the pixels that View gives.
func (m *Model) pixelNormalisation() normalisation {
	f := m.pre.format(m.net.input)
	n := normalisation{mean: f.Mean, deviation: f.Deviation, bgr: f.BGR}
	for c := range n.mean {
		n.mean[c] -= m.background[c]
	}
	return n
}

// prependNormalisation puts the way from RGB bytes to the network's input before the network.
func (g *Graph) prependNormalisation(n normalisation, in input) error {
	m := g.model
	if _, err := m.Vacate(imageInput); err != nil {
		return err
	}
	body, normalised := len(m.Nodes), m.Inputs[0].Name
	m.Inputs = nil
	x := m.Add("Cast", onnx.Attrs{"to": int(onnx.Float32)}, m.Input(imageInput, onnx.Uint8, g.batchDim(), in.height, in.width, 3))
	if in.channels == 1 { // the luma of ITU-R 601, as Pillow takes it
		x = m.Add("MatMul", nil, x, g.Floats([]float32{0.299, 0.587, 0.114}, 3, 1))
	} else if n.bgr {
		x = m.Add("Gather", onnx.Attrs{"axis": 3}, x, m.List(2, 1, 0))
	}
	dims := []int{in.channels}
	if !in.channelsLast {
		x, dims = m.Add("Transpose", onnx.Attrs{"perm": []int{0, 3, 1, 2}}, x), []int{in.channels, 1, 1}
	}
	perChannel := func(v [3]float64) string {
		return g.Floats(lists.Convert[float32](v[:in.channels]), dims...)
	}
	x = m.Add("Div", nil, m.Add("Sub", nil, x, perChannel(n.mean)), perChannel(n.deviation))
	m.Source(x).Outputs[0] = normalised
	m.Nodes = slices.Concat(m.Nodes[body:], m.Nodes[:body])
	return nil
}

func (g *Graph) batchDim() int {
	if g.Batch == 0 {
		return onnx.Free
	}
	return g.Batch
}

// Opset returns the version of the operators that Add takes. It is the backbone's, and may be as old as 7.
func (g *Graph) Opset() int { return g.model.Opset }

// Add appends an operator with one output. Each attribute is an int, float32, string, []int or []float32.
func (g *Graph) Add(op string, attributes map[string]any, inputs ...string) string {
	return g.model.Add(op, attributes, inputs...)
}

// Reduce appends a reduction such as ReduceSum or ReduceL2, at any opset. The axes stay, with a size of 1.
func (g *Graph) Reduce(op, x string, axes ...int) string { return g.model.Reduce(op, x, axes...) }

// Floats adds a constant in row-major order. Without dims it is a scalar.
func (g *Graph) Floats(values []float32, dims ...int) string {
	return g.model.Weight(onnx.Floats(slices.Clone(values), dims...))
}

// Ints adds a constant list of integers, such as a shape.
func (g *Graph) Ints(values ...int) string { return g.model.List(values...) }

// Output makes a float32 tensor an output. The dims are those after N.
func (g *Graph) Output(name, tensor string, dims ...int) {
	g.outputs = append(g.outputs, graphOutput{name, tensor, append([]int{g.batchDim()}, dims...)})
}

// Bytes returns the ONNX file, with its weights inside and without what the outputs don't need.
func (g *Graph) Bytes() ([]byte, error) {
	if len(g.outputs) == 0 {
		return nil, errors.New("the graph has no output")
	}
	m := g.model.Clone()
	m.Outputs = nil
	for _, output := range g.outputs {
		if output.name == m.Inputs[0].Name || !m.Defines(output.tensor) || slices.ContainsFunc(m.Outputs, func(v onnx.Value) bool { return v.Name == output.name }) {
			return nil, fmt.Errorf("the output %q has a name that is taken, or no tensor", output.name)
		}
		m.Add("Identity", nil, output.tensor)
		m.Output(output.name, output.dims...)
	}
	outputs := slices.Clone(m.Outputs)
	var names []string
	for _, output := range outputs {
		if _, err := m.Vacate(output.Name); err != nil {
			return nil, err
		}
		names = append(names, output.Name)
	}
	m.Outputs = outputs
	for i, n := range m.Nodes[len(m.Nodes)-len(outputs):] {
		n.Outputs[0] = names[i]
	}
	m, err := m.Cut(names...)
	if err != nil {
		return nil, err
	}
	m.Producer, m.BatchName = "rmtfeat", "N"
	m.Metadata = map[string]string{}
	maps.Copy(m.Metadata, g.Metadata)
	maps.Copy(m.Metadata, g.model.Metadata)
	file := m.Marshal()
	if len(file) > math.MaxInt32 {
		return nil, errors.New("the network is over the 2 GiB that one ONNX file can hold")
	}
	return file, nil
}
