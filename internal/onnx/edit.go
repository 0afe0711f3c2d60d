package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Clone returns a model that shares nodes and tensors with m, but not the lists of them.
func (m *Model) Clone() *Model {
	c := *m
	c.Inputs, c.Outputs, c.Nodes = slices.Clone(m.Inputs), slices.Clone(m.Outputs), slices.Clone(m.Nodes)
	c.Weights, c.Metadata = maps.Clone(m.Weights), maps.Clone(m.Metadata)
	return &c
}

// Defines tells whether a tensor is an input, a weight or the output of a node.
func (m *Model) Defines(tensor string) bool {
	return m.Weights[tensor] != nil || m.Source(tensor) != nil || slices.ContainsFunc(m.Inputs, func(v Value) bool { return v.Name == tensor })
}

// Vacate gives a tensor, if there is one, another name and returns it. Nodes that a clone shares are left alone.
func (m *Model) Vacate(name string) (string, error) {
	renamed := "rmtfeat/" + name
	for m.Defines(renamed) {
		renamed += "_"
	}
	rename := func(names []string) []string {
		return lists.Map(names, func(old string) string {
			if old == name {
				return renamed
			}
			return old
		})
	}
	for i, n := range m.Nodes {
		if slices.Contains(n.Captures, name) {
			return "", fmt.Errorf("its tensor %q can't be renamed, since a nested graph reads it", name)
		}
		changed := *n
		changed.Inputs, changed.Outputs = rename(n.Inputs), rename(n.Outputs)
		m.Nodes[i] = &changed
	}
	for _, values := range [][]Value{m.Inputs, m.Outputs} {
		for i := range values {
			if values[i].Name == name {
				values[i].Name = renamed
			}
		}
	}
	if w := m.Weights[name]; w != nil {
		m.Weights[renamed] = w
		delete(m.Weights, name)
	}
	return renamed, nil
}

// Standardise rewrites ONNX Runtime's quantised operators in standard ones, and removes the imports of other
// operator sets. It returns the operators that would still need them.
func (m *Model) Standardise() (foreign []string) {
	var ordered []*Node // The old nodes stay in m meanwhile, so that new ones don't take their names.
	for _, n := range m.Nodes {
		if n.Domain == "" {
			ordered = append(ordered, n)
			continue
		}
		added := len(m.Nodes)
		if !m.addDequantised(n) {
			foreign = append(foreign, n.Domain+"."+n.Op)
		}
		ordered = append(ordered, m.Nodes[added:]...)
	}
	m.Nodes, m.foreign = ordered, nil
	slices.Sort(foreign)
	return slices.Compact(foreign)
}

// addDequantised adds an operator such as QLinearAdd as its plain form between conversions. Its inputs are
// a tensor, a scale and a zero point for each operand, and then the scale and the zero point of the result.
func (m *Model) addDequantised(n *Node) bool {
	op, quantised := strings.CutPrefix(n.Op, "QLinear")
	if !quantised || !slices.Contains([]string{"Add", "Mul", "Sigmoid", "GlobalAveragePool"}, op) ||
		n.Domain != "com.microsoft" || len(n.Inputs)%3 != 2 || Attr(n, "channels_last", 0) != 0 {
		return false
	}
	var operands []string
	for inputs := range slices.Chunk(n.Inputs[:len(n.Inputs)-2], 3) {
		operands = append(operands, m.Add("DequantizeLinear", nil, inputs...))
	}
	result := m.Add("QuantizeLinear", nil, m.Add(op, nil, operands...), n.Inputs[len(n.Inputs)-2], n.Inputs[len(n.Inputs)-1])
	m.Source(result).Outputs = n.Outputs
	return true
}

// List adds a constant list of integers and returns its name.
func (m *Model) List(values ...int) string { return m.Weight(Ints(values, len(values))) }

// Reduce adds a reduction, such as ReduceMean, that keeps its axes with a size of 1. It works at any opset.
func (m *Model) Reduce(op, x string, axes ...int) string {
	if m.Opset >= 18 || op == "ReduceSum" && m.Opset >= 13 {
		return m.Add(op, nil, x, m.List(axes...))
	}
	return m.Add(op, Attrs{"axes": axes}, x)
}

// Slice adds the part of x from start up to end along an axis. It works at any opset.
func (m *Model) Slice(x string, axis, start, end int) string {
	if m.Opset >= 10 {
		return m.Add("Slice", nil, x, m.List(start), m.List(end), m.List(axis))
	}
	return m.Add("Slice", Attrs{"axes": []int{axis}, "starts": []int{start}, "ends": []int{end}}, x)
}
