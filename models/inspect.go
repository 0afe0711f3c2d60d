package models

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/engine"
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

	Features string   `json:"features"` // the tensor that gives them
	Layers   []Tensor `json:"layers"`   // that one, and the others worth naming in Options.Layer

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
	g := index(s.graph)
	chosen, err := g.chooseLayer(o.Layer)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	found := &Inspection{
		Name: s.name, Producer: g.Producer, Opset: g.Opset, Parameters: parameters(g.Model),
		Inputs: tensors(g.Inputs), Outputs: tensors(g.Outputs), Operators: map[string]int{}, Features: chosen.tensor,
	}
	for _, n := range g.Nodes {
		found.Operators[strings.TrimPrefix(n.Domain+"."+n.Op, ".")]++
	}
	var dims []int
	if m, err := s.open(o); err != nil {
		found.Problem, found.Err = err.Error(), err
	} else {
		found.Model, dims = &m.Info, m.net.input.dims()
	}
	if whole, err := g.cutAt(layer{tensor: g.mainOutput().Name}); err == nil {
		found.Layers = index(whole).layers(chosen.tensor, dims)
	}
	return found, nil
}

func tensors(values []onnx.Value) (list []Tensor) {
	for _, v := range values {
		list = append(list, Tensor{Name: v.Name, Type: v.Type.String(), Shape: v.Dims})
	}
	return list
}

// layers thins the trunk to the ends of residual blocks and of stages, and the chosen tensor.
// Without the input's dims it knows no shapes, and so no stages.
func (g graph) layers(chosen string, dims []int) (list []Tensor) {
	var shapes map[string][]int
	if dims != nil {
		shapes, _ = engine.Shapes(g.Model, [][]int{dims}) // Those that it can work out will do.
	}
	trunk, listed := g.trunk(), map[string]bool{chosen: true, g.Outputs[0].Name: true}
	for i, n := range trunk[:max(len(trunk)-1, 0)] {
		shape, next := shapes[n.Outputs[0]], trunk[i+1]
		if strings.HasSuffix(n.Op, "Add") && len(g.data(n)) == 2 {
			listed[trunk[activated(trunk, i)].Outputs[0]] = true
		} else if !slices.Contains(reshapes, next.Op) && next.Op != "Concat" && !slices.Equal(shape, shapes[next.Outputs[0]]) {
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
