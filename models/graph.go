package models

import (
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// The roles of operators. They include quantised and fused forms, so that one set of rules serves both engines.
var (
	// reshapes change the form of a tensor and not what it says.
	reshapes    = strings.Fields("Identity Dropout Cast Reshape Flatten Squeeze Unsqueeze Transpose QuantizeLinear DequantizeLinear DynamicQuantizeLinear")
	selections  = strings.Fields("Slice Split Gather Resize Upsample Pad")
	offsets     = strings.Fields("Add Sub Mul Div QLinearAdd")
	joins       = strings.Fields("Add Sum Mean Concat QLinearAdd QLinearConcat")
	decisions   = strings.Fields("Softmax LogSoftmax Sigmoid QLinearSoftmax QLinearSigmoid ArgMax TopK")
	linears     = strings.Fields("Gemm MatMul FusedGemm FusedMatMul QGemm QLinearMatMul MatMulInteger MatMulIntegerToFloat MatMulNBits DynamicQuantizeMatMul")
	convs       = strings.Fields("Conv ConvTranspose FusedConv QLinearConv ConvInteger")
	pools       = strings.Fields("GlobalAveragePool AveragePool ReduceMean QLinearGlobalAveragePool GlobalMaxPool ReduceMax")
	activations = strings.Fields("Relu Clip LeakyRelu PRelu Elu HardSwish Swish Mish Gelu")
)

// is tells whether a node has one of the roles. An If takes the role of its branches, as PyTorch writes one for squeeze.
func is(n *onnx.Node, roles ...[]string) bool {
	has := func(op string) bool {
		return slices.ContainsFunc(roles, func(role []string) bool { return slices.Contains(role, op) })
	}
	if n.Op == "If" {
		return !slices.ContainsFunc(n.NestedOps, func(op string) bool { return op != "Constant" && !has(op) })
	}
	return has(n.Op)
}

// graph is a model with what is known about its tensors.
type graph struct {
	*onnx.Model
	source   map[string]*onnx.Node
	position map[string]int  // of a tensor's source among the nodes, from 1
	carries  map[string]bool // tensors that depend on an input's values, and not only on its shape or range

	input    input
	shapes   map[string][]int // at the input's size; a tensor that can't be computed has none
	channels map[string]int   // the axis that holds a tensor's channels, where it is known
}

func index(m *onnx.Model) graph {
	g := graph{Model: m, source: map[string]*onnx.Node{}, position: map[string]int{}, carries: map[string]bool{}}
	for _, input := range m.Inputs {
		g.carries[input.Name] = true
	}
	for i, n := range m.Nodes {
		carries := n.Op != "Shape" && n.Op != "Size" && len(g.data(n)) > 0
		for j, output := range n.Outputs {
			if output != "" {
				g.source[output], g.position[output] = n, i+1
				g.carries[output] = carries && (j == 0 || n.Op != "DynamicQuantizeLinear")
			}
		}
	}
	return g
}

// upTo returns the part of the graph that computes a tensor.
func (g graph) upTo(tensor string) graph {
	needed := g.ancestors(tensor)
	g.Model = g.Clone()
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *onnx.Node) bool { return !needed[n] })
	return g
}

// data returns the inputs of a node that carry the image.
func (g graph) data(n *onnx.Node) []string {
	return slices.DeleteFunc(n.Reads(), func(name string) bool { return !g.carries[name] })
}

// back follows a tensor up through the given roles, as long as each node has one input that carries
// the image, and returns the first other node. At the graph's input that is a node without an operator.
func (g graph) back(tensor string, through ...[]string) *onnx.Node {
	for {
		n := g.source[tensor]
		if n == nil {
			return &onnx.Node{}
		}
		data := g.data(n)
		if len(data) != 1 || !is(n, through...) {
			return n
		}
		tensor = data[0]
	}
}

// ancestors returns the nodes through which the image reaches a tensor.
func (g graph) ancestors(tensor string) map[*onnx.Node]bool {
	found := map[*onnx.Node]bool{}
	for pending := []string{tensor}; len(pending) > 0; pending = pending[1:] {
		if n := g.source[pending[0]]; n != nil && !found[n] {
			found[n] = true
			pending = append(pending, g.data(n)...)
		}
	}
	return found
}

// weighted tells whether a node is a convolution or a linear layer, and not a product of two activations.
func (g graph) weighted(n *onnx.Node) bool { return is(n, convs, linears) && len(g.data(n)) == 1 }

// weightBehind returns the name of the weight that a constant is made from, or "".
func (g graph) weightBehind(constant string) string {
	for n := g.source[constant]; n != nil && !g.carries[constant] && len(n.Inputs) > 0; n = g.source[constant] {
		constant = n.Inputs[0]
	}
	if g.Weights[constant] == nil {
		return ""
	}
	return constant
}

// kernel returns the shape of a convolution's weights, which may be stored in another type, or nil.
func (g graph) kernel(conv *onnx.Node) []int {
	for _, name := range conv.Inputs {
		if w := g.Weights[g.weightBehind(name)]; w != nil && len(w.Dims) == 4 {
			return w.Dims
		}
	}
	return nil
}

// multiplications returns how many a node makes for one batch. Only convolutions and matrix products count.
func (g graph) multiplications(n *onnx.Node) float64 {
	if !is(n, convs, linears) || len(g.data(n)) == 0 {
		return 0
	}
	outputs := float64(lists.Product(g.shapes[n.Outputs[0]]))
	if k := g.kernel(n); is(n, convs) && k != nil {
		return outputs * float64(lists.Product(k[1:]))
	}
	if left := g.shapes[n.Inputs[0]]; len(left) > 0 {
		return outputs * float64(left[len(left)-1])
	}
	return 0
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

// checkInference refuses a graph that uses batch statistics or drops activations at random.
func checkInference(m *onnx.Model) error {
	g := index(m)
	for _, n := range m.Nodes {
		training := n.Op == "BatchNormalization" && (onnx.Attr(n, "training_mode", 0) == 1 || len(n.Outputs) > 1)
		if n.Op == "Dropout" && len(n.Inputs) > 2 && m.Weights[n.Inputs[2]] != nil {
			training = slices.Contains(m.Weights[n.Inputs[2]].Ints(), 1)
		}
		if training && len(g.data(n)) > 0 { // NFNets standardise their weights with such a BatchNorm.
			return ErrTrainingMode
		}
	}
	return nil
}

func parameters(m *onnx.Model) (count int64) {
	for _, w := range m.Weights {
		count += int64(len(w.Data) / max(1, w.Type.Size()))
	}
	return count
}
