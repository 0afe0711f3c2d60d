package models

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// Inspection describes a model's file, whether or not it can run.
type Inspection struct {
	Name       string         `json:"name"`
	Producer   string         `json:"producer,omitempty"`
	Opset      int            `json:"opset"`
	Parameters int64          `json:"parameters"`
	Inputs     []Tensor       `json:"inputs"`
	Outputs    []Tensor       `json:"outputs"`
	Operators  map[string]int `json:"operators"`

	Features string   `json:"features"`       // the tensor that gives them
	Layers   []Tensor `json:"layers"`         // that one, and the others worth naming in Options.Layer
	Taps     []Tap    `json:"taps,omitempty"` // what AutoLayer gives

	// Model is how Open would run it. When that fails, Problem says why.
	Model   *Info  `json:"model,omitempty"`
	Problem string `json:"problem,omitempty"`
	Err     error  `json:"-"` // the problem as an error
}

// Tensor is an input, an output or a layer.
type Tensor struct {
	Name  string `json:"name"`
	Type  string `json:"type,omitempty"`  // of an input's or an output's elements
	Shape []int  `json:"shape,omitempty"` // with -1 where it is free
	After string `json:"after,omitempty"` // the last module with weights before a layer, where its name doesn't tell

	tensor string // that a module's name stands for
}

// String gives the type and the shape, as in "float32 ?×3×224×224".
func (t Tensor) String() string { return strings.TrimSpace(t.Type + " " + formatShape(t.Shape)) }

// Inspect reads a model as Open does, and describes it.
func Inspect(ctx context.Context, name string, o Options) (*Inspection, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	s, err := load(ctx, name, o)
	if err != nil {
		return nil, err
	}
	whole := s.graph
	found := &Inspection{
		Name: s.name, Producer: whole.Producer, Opset: whole.Opset, Parameters: parameters(whole),
		Inputs: tensors(whole.Inputs), Outputs: tensors(whole.Outputs), Operators: map[string]int{},
	}
	for _, n := range whole.Nodes {
		found.Operators[strings.TrimPrefix(n.Domain+"."+n.Op, ".")]++
	}
	if m, err := s.open(o); errors.Is(err, ErrNoLayer) {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		found.Problem, found.Err = err.Error(), err
	} else {
		found.Model = &m.Info
	}
	found.addLayers(s, o)
	return found, nil
}

// addLayers lists as many layers and taps as can be found. The Problem says why some can't.
func (found *Inspection) addLayers(s *source, o Options) {
	config, _, _ := s.config(o)
	b, _ := newBackend(o)
	g, err := analyse(s.graph, b, o.Size, config.size)
	if err != nil {
		return
	}
	if layers, err := s.chooseLayers(g, o); err == nil {
		found.Features = layers[len(layers)-1].tensor
	}
	if found.Model != nil {
		o.Layer, o.Taps, o.Outputs = AutoLayer, 0, nil
		if net, err := s.newNetwork(o, config.size); err == nil {
			found.Taps = net.taps
		}
	}
	if outputs := g.mainOutputs(); len(outputs) > 0 {
		deepest := slices.MaxFunc(outputs, func(a, b string) int { return len(g.ancestors(a)) - len(g.ancestors(b)) })
		found.Layers = g.upTo(deepest).layers(found.Features, deepest)
	}
}

func tensors(values []onnx.Value) (list []Tensor) {
	for _, v := range values {
		list = append(list, Tensor{Name: v.Name, Type: v.Type.String(), Shape: v.Dims})
	}
	return list
}

// layers thins the trunk to the ends of residual blocks and of stages, and the chosen tensor.
func (g graph) layers(chosen, output string) (list []Tensor) {
	shapes, trunk, listed := g.shapes, g.trunk(), map[string]bool{chosen: true, output: true}
	for i, n := range trunk[:max(len(trunk)-1, 0)] {
		shape, next := shapes[n.Outputs[0]], trunk[i+1]
		if strings.HasSuffix(n.Op, "Add") && len(g.data(n)) == 2 {
			listed[trunk[activated(trunk, i)].Outputs[0]] = true
		} else if !is(next, reshapes) && next.Op != "Concat" && !slices.Equal(shape, shapes[next.Outputs[0]]) {
			listed[n.Outputs[0]] = true
		}
	}
	module := ""
	for _, n := range g.Nodes {
		for _, name := range n.Inputs {
			if g.Weights[name] != nil && strings.HasPrefix(path.Ext(name), ".weight") {
				module = strings.TrimSuffix(name, path.Ext(name))
			}
		}
		for _, name := range n.Outputs {
			if !listed[name] {
				continue
			}
			list = append(list, Tensor{Name: name, Shape: shapes[name]})
			if !strings.Contains(name, "/") {
				list[len(list)-1].After = module
			}
		}
	}
	return list
}
