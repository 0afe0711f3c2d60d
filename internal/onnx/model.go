// Package onnx reads, edits and writes ONNX models.
package onnx

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
)

// Limits on what Load and Parse accept. Nested graphs are kept as bytes, so nesting needs no limit.
const (
	MaxNodes     = 1 << 17 // nodes and weights of a graph
	MaxRank      = 12
	MaxElements  = 1 << 30 // of one tensor
	MaxFileBytes = 16 << 30
)

// Free stands for a dimension that the model leaves open.
const Free = -1

// Model is a graph whose nodes are in an order in which they can run.
type Model struct {
	Opset    int
	Producer string
	Metadata map[string]string
	Inputs   []Value // without the weights that old exporters list as inputs
	Outputs  []Value
	Nodes    []*Node
	Weights  map[string]*Tensor // initializers and the values of Constant nodes

	// BatchName, if set, is written as the name of every free dimension of the inputs and outputs.
	BatchName string

	irVersion int
	foreign   []byte   // encoded fields that only other engines need: vendor opsets and functions
	files     [][]byte // the model's file, then those of its external weights
}

// Value describes an input or an output. Dims is nil when even the rank is unknown.
type Value struct {
	Name string
	Type DataType
	Dims []int
}

// New returns an empty model, to be filled with Input, Weight, Add and Output.
func New(opset int) *Model {
	return &Model{Opset: opset, Producer: "rmtfeat", Metadata: map[string]string{}, Weights: map[string]*Tensor{}}
}

// Input declares an input and returns its name.
func (m *Model) Input(name string, t DataType, dims ...int) string {
	m.Inputs = append(m.Inputs, Value{name, t, dims})
	return name
}

// Output declares a float32 output.
func (m *Model) Output(name string, dims ...int) {
	m.Outputs = append(m.Outputs, Value{name, Float32, dims})
}

// Weight adds a constant and returns its name.
func (m *Model) Weight(t *Tensor) string {
	name := "rmtfeat/weight_" + strconv.Itoa(len(m.Weights))
	for m.Weights[name] != nil {
		name += "_"
	}
	m.Weights[name] = t
	return name
}

// Add appends a node with one output and returns that output's name.
func (m *Model) Add(op string, attrs Attrs, inputs ...string) string {
	name := "rmtfeat/" + op + "_" + strconv.Itoa(len(m.Nodes))
	for slices.ContainsFunc(m.Nodes, func(n *Node) bool { return n.Name == name || slices.Contains(n.Outputs, name) }) {
		name += "_"
	}
	m.Nodes = append(m.Nodes, &Node{Name: name, Op: op, Inputs: inputs, Outputs: []string{name}, Attrs: attrs})
	return name
}

// Source returns the node that computes a tensor, or nil for an input, a weight or an unknown name.
func (m *Model) Source(tensor string) *Node {
	for _, n := range slices.Backward(m.Nodes) {
		if slices.Contains(n.Outputs, tensor) {
			return n
		}
	}
	return nil
}

// Cut returns a model whose outputs are the named tensors, without the nodes, weights and inputs
// that they don't need. The two models share nodes and tensors, but not the lists of them.
func (m *Model) Cut(outputs ...string) (*Model, error) {
	cut := *m
	cut.Inputs, cut.Outputs, cut.Nodes, cut.Weights = nil, nil, nil, map[string]*Tensor{}
	needed := map[string]bool{}
	for _, output := range outputs {
		if !m.Defines(output) {
			return nil, fmt.Errorf("the model computes no tensor named %q", output)
		}
		value := Value{Name: output}
		if i := slices.IndexFunc(m.Outputs, func(v Value) bool { return v.Name == output }); i >= 0 {
			value = m.Outputs[i]
		}
		cut.Outputs = append(cut.Outputs, value)
		needed[output] = true
	}
	isNeeded := func(name string) bool { return name != "" && needed[name] }
	for _, n := range slices.Backward(m.Nodes) {
		if !slices.ContainsFunc(n.Outputs, isNeeded) {
			continue
		}
		cut.Nodes = append(cut.Nodes, n)
		for _, name := range n.Reads() {
			needed[name] = true
		}
	}
	slices.Reverse(cut.Nodes)
	for name, t := range m.Weights {
		if isNeeded(name) {
			cut.Weights[name] = t
		}
	}
	for _, v := range m.Inputs {
		if isNeeded(v.Name) {
			cut.Inputs = append(cut.Inputs, v)
		}
	}
	return &cut, nil
}

// Digest returns the SHA-256 of the model's file followed by its external weights, in hex.
// For a model made with New it is that of Marshal's bytes.
func (m *Model) Digest() string {
	if m.files == nil {
		return Digest(m.Marshal())
	}
	return Digest(m.files...)
}

// Digest returns the SHA-256 of some files, one after the other, in hex.
func Digest(files ...[]byte) string {
	hash := sha256.New()
	for _, file := range files {
		hash.Write(file)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
