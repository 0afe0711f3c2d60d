package models

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// graph is a model with the indices that finding a layer needs.
type graph struct {
	*onnx.Model
	source  map[string]*onnx.Node
	carries map[string]bool // tensors that depend on an input's values, and not only on its shape
}

func index(m *onnx.Model) graph {
	g := graph{m, map[string]*onnx.Node{}, map[string]bool{}}
	for _, input := range m.Inputs {
		g.carries[input.Name] = true
	}
	for _, n := range m.Nodes {
		carries := n.Op != "Shape" && len(g.data(n)) > 0
		for _, output := range n.Outputs {
			if output != "" {
				g.source[output], g.carries[output] = n, carries
			}
		}
	}
	return g
}

// data returns the inputs of a node that carry the image.
func (g graph) data(n *onnx.Node) []string {
	return slices.DeleteFunc(slices.Clone(n.Inputs), func(name string) bool { return !g.carries[name] })
}

// back follows a tensor up through the given operators, as long as each has one input that carries
// the image, and returns the first other node. At the graph's input that is a node without an operator.
func (g graph) back(tensor string, through ...[]string) *onnx.Node {
	ops := slices.Concat(through...)
	for {
		n := g.source[tensor]
		if n == nil {
			return &onnx.Node{}
		}
		data := g.data(n)
		if len(data) != 1 || !slices.Contains(ops, n.Op) {
			return n
		}
		tensor = data[0]
	}
}

// kernel returns the shape of a convolution's weights, which may be stored in another type, or nil.
func (g graph) kernel(conv *onnx.Node) []int {
	for _, name := range conv.Inputs {
		if n := g.source[name]; n != nil && !g.carries[name] && len(n.Inputs) > 0 {
			name = n.Inputs[0]
		}
		if w := g.Weights[name]; w != nil && len(w.Dims) == 4 {
			return w.Dims
		}
	}
	return nil
}

// trunk returns, in order, the nodes whose output is all that the rest of the network knows of the image.
func (g graph) trunk() []*onnx.Node {
	lastUse := map[string]int{}
	for i, n := range g.Nodes {
		for _, name := range g.data(n) {
			if n.Op != "Shape" {
				lastUse[name] = i
			}
		}
	}
	var trunk []*onnx.Node
	busyUntil := 0 // the last node that reads any earlier tensor
	for _, input := range g.Inputs {
		busyUntil = max(busyUntil, lastUse[input.Name])
	}
	for i, n := range g.Nodes {
		for j, output := range slices.Backward(n.Outputs) {
			if j == 0 && g.carries[output] && busyUntil <= i {
				trunk = append(trunk, n)
			}
			busyUntil = max(busyUntil, lastUse[output])
		}
	}
	return trunk
}

func (g graph) has(ops ...string) bool {
	return slices.ContainsFunc(g.Nodes, func(n *onnx.Node) bool { return slices.Contains(ops, n.Op) })
}

func parameters(m *onnx.Model) (count int64) {
	for _, w := range m.Weights {
		count += int64(len(w.Data) / max(1, w.Type.Size()))
	}
	return count
}
