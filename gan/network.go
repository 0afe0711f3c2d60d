package gan

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// network is one file of a generator, ready to run.
type network struct {
	name, digest string
	model        *onnx.Model
	shapes       map[string][]int // of every tensor

	noise, label port
	labelKind    string
	classes      int   // 0 without a label
	outputDims   []int // of one sample
	output       Output

	program *engine.Program
	streams sync.Pool
}

func newNetwork(name string, whole *onnx.Model, options Options) (*network, error) {
	if len(whole.Outputs) == 0 {
		return nil, errors.New("the graph has no output")
	}
	output := max(slices.IndexFunc(whole.Outputs, func(v onnx.Value) bool { return isPicture(v.Dims) }), 0)
	model, err := whole.Cut(whole.Outputs[output].Name)
	if err != nil {
		return nil, err
	}
	n := &network{name: name, digest: whole.Digest(), model: model}
	if err := n.readInputs(options); err != nil {
		return nil, err
	}
	if err := engine.Check(model); err != nil {
		return nil, err
	}
	dims := lists.Map(n.ports(), func(p port) []int { return p.Dims })
	if n.shapes, err = engine.Shapes(model, dims); err != nil {
		return nil, err
	}
	n.outputDims = n.shapes[model.Outputs[0].Name]
	switch {
	case lists.Product(n.outputDims) == 0 || lists.Product(n.noise.Dims) == 0:
		return nil, errors.New("the graph's output is empty")
	case len(n.outputDims) > 1 && n.outputDims[0] == n.noise.batch:
		n.outputDims = n.outputDims[1:]
	case n.noise.batch > 1:
		return nil, fmt.Errorf("noise of shape %v gives an output of shape %v, and not one for each sample", n.noise.Dims, n.outputDims)
	}
	if n.program, err = engine.Compile(model, dims, engine.Options{}); err != nil {
		return nil, err
	}
	n.streams.New = func() any { return n.program.NewStream() }
	return n, nil
}

func (n *network) drawNoise(rng *rand.Rand) []float32 {
	return lists.Of(n.noise.size, func(int) float32 { return float32(rng.NormFloat64()) })
}

// ports lists the inputs in the graph's order.
func (n *network) ports() []port {
	ports := []port{n.noise, n.label}[:len(n.model.Inputs)]
	if n.model.Inputs[0].Name != n.noise.Name {
		slices.Reverse(ports)
	}
	return ports
}

// inputs returns the values of each input for some noise of one class. A fixed batch is filled up with zero noise.
func (n *network) inputs(noise [][]float32, class int) (values [][]float32, samples int) {
	samples = (len(noise) + n.noise.batch - 1) / n.noise.batch * n.noise.batch
	for _, p := range n.ports() {
		all := make([]float32, samples*p.size)
		for i := range samples {
			switch sample := all[i*p.size:]; {
			case p.Name == n.noise.Name && i < len(noise):
				copy(sample, noise[i])
			case p.Name == n.label.Name && n.labelKind == IntegerLabel:
				sample[0] = float32(class)
			case p.Name == n.label.Name:
				sample[class] = 1
			}
		}
		values = append(values, all)
	}
	return values, samples
}

// run returns the outputs for some noise vectors of one class. It spreads them over the cores if they are many.
func (n *network) run(noise [][]float32, class int) ([][]float32, error) {
	size, group := lists.Product(n.outputDims), n.noise.batch*n.program.Batch()
	outputs := make([][]float32, len(noise))
	errs := make([]error, (len(noise)+group-1)/group)
	parallel.For(len(errs), func(i int) {
		rows := noise[i*group : min((i+1)*group, len(noise))]
		inputs, samples := n.inputs(rows, class)
		values := make([]float32, samples*size)
		stream := n.streams.Get().(*engine.Stream)
		defer n.streams.Put(stream)
		stream.Run(inputs, values)
		if slices.ContainsFunc(values[:len(rows)*size], func(v float32) bool { return v*0 != 0 /* NaN or Inf */ }) {
			errs[i] = errNotFinite
		}
		for j := range rows {
			outputs[i*group+j] = values[j*size:][:size]
		}
	})
	return outputs, cmp.Or(errs...)
}
