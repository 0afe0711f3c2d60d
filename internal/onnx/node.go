package onnx

// Node is one operator. An empty name among the inputs or outputs is an optional one left out.
type Node struct {
	Name    string
	Op      string
	Domain  string // empty for the standard operators
	Inputs  []string
	Outputs []string
	Attrs   Attrs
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

func (n *Node) hasOpaque() bool {
	for _, value := range n.Attrs {
		if _, ok := value.(opaque); ok {
			return true
		}
	}
	return false
}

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
