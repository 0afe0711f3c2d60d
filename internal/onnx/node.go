package onnx

import "slices"

// Node is one operator. An empty name among the inputs or outputs is an optional one left out.
type Node struct {
	Name    string
	Op      string
	Domain  string // empty for the standard operators
	Inputs  []string
	Outputs []string
	Attrs   Attrs

	Module    string   // the PyTorch module that it comes from, where the exporter records that
	Captures  []string // the outer tensors that its nested graphs read
	NestedOps []string // the operators of its nested graphs
}

// Attrs holds a node's attributes: each an int, float32, string, []int, []float32 or *Tensor.
type Attrs map[string]any

// opaque is an attribute of any other kind, such as a nested graph, as it was encoded.
type opaque []byte

// Attr returns a node's attribute, or fallback if it has none of that name and type.
func Attr[T any](n *Node, name string, fallback T) T {
	if value, ok := n.Attrs[name].(T); ok {
		return value
	}
	return fallback
}

// Label names the node in a message.
func (n *Node) Label() string {
	if n.Name == "" && len(n.Outputs) > 0 {
		return n.Outputs[0]
	}
	return n.Name
}

// Reads returns the tensors that the node needs: its inputs, and those that its nested graphs capture.
func (n *Node) Reads() []string { return slices.Concat(n.Inputs, n.Captures) }

// constant returns the value of a Constant node, or nil for any other node.
func (n *Node) constant() *Tensor {
	if n.Op != "Constant" || n.Domain != "" || len(n.Outputs) != 1 || len(n.Attrs) != 1 {
		return nil
	}
	for _, value := range n.Attrs {
		switch v := value.(type) {
		case *Tensor:
			return v
		case int:
			return Ints([]int{v})
		case []int:
			return Ints(v, len(v))
		case float32:
			return Floats([]float32{v})
		case []float32:
			return Floats(v, len(v))
		}
	}
	return nil
}
