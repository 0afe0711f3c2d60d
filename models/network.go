package models

import (
	"cmp"
	"context"
	"errors"
	"image"
	"maps"
	"slices"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

const (
	engineGo  = "go"
	engineORT = "onnxruntime"
	deviceCPU = "cpu"

	deviceBatch = 16 // images at once on a GPU, where the model leaves that free
)

// backend runs graphs that have one float32 input and one float32 output.
type backend interface {
	// name includes whatever changes the results: the version and the device.
	name() string
	// shape returns that of the output, or says why this backend can't run the graph.
	shape(m *onnx.Model, dims []int) ([]int, error)
	compile(m *onnx.Model, in input) (*program, error)
}

// shapeFinder is a backend that knows the shapes behind operators that the Go engine lacks.
type shapeFinder interface {
	shapes(m *onnx.Model, dims []int, tensors []string) (map[string][]int, error)
}

// program is a compiled graph.
type program struct {
	tensors   int // how many input tensors it likes to run at once
	newRunner func() runner
}

// runner runs the input tensors that lie one after the other in its first argument.
type runner func(inputs, outputs []float32) error

func newBackend(o Options) (backend, error) {
	if o.Engine == engineORT {
		return newONNXRuntime(cmp.Or(o.Device, deviceCPU))
	}
	return newGoEngine(o.precision())
}

// network is a graph from a float32 image tensor to one vector an image.
type network struct {
	layers    []pooled
	taps      []Tap
	input     input
	dimension int
	backend   backend

	mu      sync.Mutex
	graph   *onnx.Model                            // until it is compiled
	reload  func(context.Context) (*source, error) // until it is closed
	program *program
	err     error // why there is no program
}

// analyse returns the part of a model that is computed from the image alone, with its shapes and channels.
func analyse(whole *onnx.Model, b backend, side int, configured image.Point) (g graph, err error) {
	m, err := imagePart(whole)
	if err != nil {
		return g, err
	}
	g = index(m)
	if g.input, err = g.findInput(side, configured); err != nil {
		return g, err
	}
	// An operator that fails may lie beyond the layer, so the backend reports errors once the graph is cut.
	g.shapes, _ = engine.Shapes(m, [][]int{g.input.dims()})
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(g.source)), func(name string) bool { _, known := g.shapes[name]; return known })
	if finder, ok := b.(shapeFinder); ok && len(missing) > 0 {
		found, _ := finder.shapes(withFloatInput(m), g.input.dims(), missing)
		maps.Copy(g.shapes, found)
	}
	for name, w := range m.Weights {
		g.shapes[name] = w.Dims
	}
	g.channels = g.findChannels()
	return g, nil
}

func (s *source) newNetwork(o Options, configured image.Point) (n *network, err error) {
	n = &network{reload: s.reload}
	if n.backend, err = newBackend(o); err != nil {
		return nil, err
	}
	g, err := analyse(s.graph, n.backend, o.Size, configured)
	if err != nil {
		return nil, err
	}
	n.input = g.input
	layers, err := s.chooseLayers(g, o)
	if ambiguous, ok := errors.AsType[*AmbiguousLayerError](err); ok && g.shapes[ambiguous.Choices[0].tensor] == nil {
		return nil, cmp.Or(g.learnShape(ambiguous.Choices[0].tensor, n.backend), err) // It can't run, whatever the choice.
	} else if err != nil {
		return nil, err
	}
	var whole []string
	for _, l := range layers {
		whole = append(whole, l.tensor)
		if g.shapes[l.tensor] == nil {
			if err := g.learnShape(l.tensor, n.backend); err != nil {
				return nil, err
			}
		}
	}
	if o.Taps > 0 && o.Taps < len(layers) {
		layers = layers[:o.Taps]
	}
	if err := n.assemble(g, layers); err != nil {
		return nil, err
	}
	n.taps = g.describeTaps(n.layers, whole)
	return n, n.checkRuns(cmp.Or(o.Device, deviceCPU) != deviceCPU)
}

// chooseLayers returns the layers that the options ask for, each with its name.
func (s *source) chooseLayers(g graph, o Options) ([]layer, error) {
	if len(o.Outputs) > 0 {
		return g.namedOutputs(o.Outputs)
	}
	if !slices.Contains([]string{"", PenultimateLayer, AutoLayer}, o.Layer) {
		l, err := g.namedLayer(o.Layer)
		l.name = o.Layer
		return []layer{l}, err
	}
	features, err := s.penultimate(g)
	if err != nil || o.Layer != AutoLayer {
		return []layer{features}, err
	}
	return append(g.stages(features), features), nil
}

// penultimate returns the features that the maker of the graph has marked, or else finds them.
func (s *source) penultimate(g graph) (l layer, err error) {
	switch {
	case s.features == "" && s.isExported() && g.carries[featuresOutput]:
		l = layer{tensor: featuresOutput, rule: rulePooled}
	case s.features == "":
		l, err = g.findLayer()
	case s.features == g.Outputs[0].Name:
		l = layer{tensor: s.features, rule: ruleOutput}
	default:
		l = layer{tensor: s.features, rule: ruleLinear}
	}
	l.name = PenultimateLayer
	return l, err
}

// learnShape asks the backend for a shape that is not known yet, which usually shows why it can't be computed.
func (g graph) learnShape(tensor string, b backend) error {
	m := withFloatInput(g.Model)
	m, err := cutAt(m, g.asFloats(m, tensor))
	if err == nil {
		g.shapes[tensor], err = b.shape(m, g.input.dims())
	}
	return err
}

// cutAt returns the network up to a float32 tensor.
func cutAt(m *onnx.Model, tensor string) (*onnx.Model, error) {
	cut, err := m.Cut(tensor)
	if err != nil {
		return nil, err
	}
	cut.Inputs, cut.Outputs = m.Inputs, []onnx.Value{{Name: tensor, Type: onnx.Float32}}
	return cut, checkInference(cut)
}

// assemble builds the graph that gives the pooled layers side by side.
func (n *network) assemble(g graph, layers []layer) (err error) {
	m := withFloatInput(g.Model)
	var matrices []string
	for _, l := range layers {
		p, err := g.pool(m, l)
		if err != nil {
			return err
		}
		n.layers = append(n.layers, p)
		n.dimension += p.width
		matrices = append(matrices, p.matrix)
	}
	output := matrices[0]
	if len(matrices) > 1 {
		output = m.Add("Concat", onnx.Attrs{"axis": 1}, matrices...)
	}
	n.graph, err = cutAt(m, output)
	return err
}

// checkRuns also widens a free batch if asked to, unless the graph fixes it inside.
func (n *network) checkRuns(widen bool) error {
	if wide := n.input; widen && n.graph.Inputs[0].Dims[0] == onnx.Free {
		wide.batch = deviceBatch
		if shape, err := n.backend.shape(n.graph, wide.dims()); err == nil && shape[0] == deviceBatch {
			n.input = wide
			return nil
		}
	}
	_, err := n.backend.shape(n.graph, n.input.dims())
	return err
}

// compile lets go of the graph, whose weights the program has copied.
func (n *network) compile() (*program, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.graph != nil {
		n.program, n.err = n.backend.compile(n.graph, n.input)
		n.graph = nil
	}
	return n.program, n.err
}

var errClosed = errors.New("the model is closed")

func (n *network) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.graph, n.reload, n.program, n.err = nil, nil, nil, errClosed
}

// source reads the model again, since a compiled network has let go of its graph.
func (n *network) source(ctx context.Context) (*source, error) {
	n.mu.Lock()
	reload := n.reload
	n.mu.Unlock()
	if reload == nil {
		return nil, errClosed
	}
	return reload(ctx)
}
