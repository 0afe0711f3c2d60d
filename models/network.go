package models

import (
	"cmp"
	"errors"
	"image"
	"sync"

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
	compile(m *onnx.Model, dims []int) (*program, error)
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
	layer     layer
	input     input
	dimension int
	backend   backend

	mu      sync.Mutex
	graph   *onnx.Model // until it is compiled
	program *program
	collect sync.Once
	err     error // why there is no program
}

func newNetwork(whole graph, o Options, configured image.Point) (n *network, err error) {
	n = &network{}
	if n.layer, err = whole.chooseLayer(o.Layer); err != nil {
		return nil, err
	}
	if n.graph, err = whole.cutAt(n.layer); err != nil {
		return nil, err
	}
	if n.input, err = index(n.graph).findInput(o.Size, configured); err != nil {
		return nil, err
	}
	if n.backend, err = newBackend(o); err != nil {
		return nil, err
	}
	withFloatEnds(n.graph)
	shape, err := n.outputShape(cmp.Or(o.Device, deviceCPU) != deviceCPU)
	if err != nil {
		return nil, err
	}
	var method string
	if n.dimension, method, err = pool(n.graph, shape, n.input); method != "" {
		n.layer.rule += ", " + method
	}
	return n, err
}

// outputShape also widens a free batch if asked to, unless the graph fixes it inside.
func (n *network) outputShape(widen bool) ([]int, error) {
	if wide := n.input; widen && n.graph.Inputs[0].Dims[0] == onnx.Free {
		wide.batch = deviceBatch
		if shape, err := n.backend.shape(n.graph, wide.dims()); err == nil && len(shape) > 0 && shape[0] == deviceBatch {
			n.input = wide
			return shape, nil
		}
	}
	return n.backend.shape(n.graph, n.input.dims())
}

// compile lets go of the graph, whose weights the program has copied.
func (n *network) compile() (*program, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.graph != nil {
		n.program, n.err = n.backend.compile(n.graph, n.input.dims())
		n.graph = nil
	}
	return n.program, n.err
}

func (n *network) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.graph, n.program, n.err = nil, nil, errors.New("the model is closed")
}
