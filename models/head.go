package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// maxBranches bounds the search for heads. A model that joins more has no classifier.
const maxBranches = 64

// ending is the last node of a branch that does more than move, shift, pool or interpret numbers,
// with what happens between it and the output.
type ending struct {
	*onnx.Node
	decided bool // by a Softmax, a Sigmoid or the like
	pooled  bool
	shifted bool // by a constant, such as a bias
}

// endings walks back from an output, into every branch that isn't a residual connection.
func (g graph) endings(output string) (found []ending) {
	branches := 0
	var walk func(tensor string, e ending)
	walk = func(tensor string, e ending) {
		if e.Node = g.source[tensor]; e.Node == nil {
			found = append(found, ending{Node: &onnx.Node{}})
			return
		}
		data := g.data(e.Node)
		passes := len(data) == 1 && (is(e.Node, reshapes, selections, offsets, joins, decisions, pools) || e.pooled && is(e.Node, activations))
		if len(data) > 1 && is(e.Node, joins) {
			branches += len(data)
			passes = branches <= maxBranches && !g.isResidual(data)
		}
		if !passes {
			found = append(found, e)
			return
		}
		e.decided = e.decided || is(e.Node, decisions)
		e.pooled = e.pooled || is(e.Node, pools) || e.Op == "Gather" && !g.isVector(data[0])
		e.shifted = e.shifted || len(data) == 1 && (strings.HasSuffix(e.Op, "Add") || e.Op == "Sub")
		for _, input := range data {
			walk(input, e)
		}
	}
	walk(output, ending{})
	return found
}

// isResidual tells whether one of the tensors is computed from another.
func (g graph) isResidual(tensors []string) bool {
	last := slices.MaxFunc(tensors, func(a, b string) int { return g.position[a] - g.position[b] })
	before := g.ancestors(last)
	return slices.ContainsFunc(tensors, func(name string) bool {
		return g.source[name] == nil || g.source[name] != g.source[last] && before[g.source[name]]
	})
}

// read finds the features behind one output.
func (g graph) read(output string) reading {
	// The pooler of transformers is a dense layer and a tanh, and only a head that the graph lacks would have trained it.
	if last := g.back(output, reshapes); last.Op == "Tanh" && (len(g.Outputs) > 1 || output == "pooler_output") {
		if dense := g.back(last.Inputs[0], reshapes, offsets); g.weighted(dense) && is(dense, linears) {
			return certain(g.headInput(dense).tensor, rulePooler)
		}
	}
	own := certain(output, ruleOutput)
	if isEmbedding(output) {
		if len(g.Outputs) > 1 && g.isVector(output) {
			return certain(output, rulePooled)
		}
		return own
	}
	ends := g.endings(output)
	decided := slices.ContainsFunc(ends, func(e ending) bool { return e.decided })
	heads := lists.Filter(ends, func(e ending) bool { return g.weighted(e.Node) })
	var inputs []layer
	for _, head := range heads {
		if l := g.headInput(head.Node); !slices.ContainsFunc(inputs, func(other layer) bool { return g.same(l, other) }) {
			inputs = append(inputs, l)
		}
	}
	either := func(ambiguity string) reading { return reading{append(inputs, own.layers...), ambiguity} }

	if !g.isVector(output) {
		if decided || g.predictsByPosition(output, len(heads) > 0) {
			return either("its output looks like a prediction for each position, as of a detector or a segmenter")
		}
		return own
	}
	switch {
	case len(heads) < len(ends) && decided:
		return either("its output is a decision, and no single layer gives the scores")
	case len(heads) < len(ends):
		return own
	}
	switch classifies, sure := g.classifies(heads, output); {
	case !sure:
		return either(fmt.Sprintf("its last layer gives %d numbers, which could be class scores or an embedding", g.width(output)))
	case !classifies && len(heads) > 1: // A block whose shortcut has weights ends so.
		return own
	case !classifies:
		own.layers[0].alternative = g.nameOf(inputs[0].tensor, g.modules())
		return own
	case len(inputs) > 1:
		return reading{inputs, "it has several heads, which read different features"}
	}
	if first := g.hiddenLayerOf(heads[0].Node); first != nil {
		return reading{append(inputs, g.headInput(first)), "its classifier has a hidden layer of its own"}
	}
	return reading{layers: inputs}
}

// Designers give an embedding a round length, and a list of classes has whatever length it has.
func likelyClasses(width int) bool   { return width%16 != 0 || width == 0 }
func likelyEmbedding(width int) bool { return width%64 == 0 && width >= 128 }

// predictsByPosition tells whether a map or a sequence has too few channels, or too odd a number, to be features.
func (g graph) predictsByPosition(output string, endsInWeights bool) bool {
	width := g.width(output)
	return width == 0 || endsInWeights && (width%8 != 0 || width <= 32) || width <= 4 && slices.ContainsFunc(g.Nodes, g.weighted)
}

// classifies tells whether the last layers give class scores and not an embedding, and whether that is sure.
func (g graph) classifies(heads []ending, output string) (classifies, sure bool) {
	if slices.ContainsFunc(heads, func(e ending) bool { return e.decided }) {
		return true, true
	}
	head, width := heads[0], g.width(output)
	input := g.headInput(head.Node).tensor
	if g.isVector(input) && (!head.pooled || is(head.Node, linears)) {
		// Only a transformer's projection, as in CLIP, ends an embedding with a bare product.
		biased := head.shifted || head.Op != "MatMul" && len(head.Inputs) > 2
		if biased || namesClasses(output) || !g.has("Softmax", "Attention") || likelyClasses(width) {
			return true, true
		}
		return false, likelyEmbedding(width)
	}
	// A layer at every position and then a pool is how SqueezeNet classifies, and how a headless MobileNet ends.
	kernel := g.kernel(head.Node)
	switch {
	case len(heads) > 1 || kernel != nil && kernel[2]*kernel[3] > 1:
		return false, !namesClasses(output) || likelyEmbedding(width)
	case likelyClasses(width) || strings.Contains(g.moduleOf(head.Node), "classif"):
		return true, true
	}
	widens := width >= g.width(input)
	if namesClasses(output) {
		return false, widens && likelyEmbedding(width)
	}
	return false, widens || likelyEmbedding(width)
}

// headInput returns what a head reads, before any quantisation. A BatchNorm of its own is part of its linear map.
func (g graph) headInput(head *onnx.Node) layer {
	l := layer{tensor: g.data(head)[0], rule: ruleLinear}
	if is(head, convs) {
		l.rule = ruleConv
	}
	for tensor := l.tensor; g.source[tensor] != nil && strings.HasSuffix(g.source[tensor].Op, "uantizeLinear"); {
		n := g.source[tensor]
		if tensor = n.Inputs[0]; n.Op != "DequantizeLinear" {
			l.tensor = tensor
		}
	}
	if norm := g.back(l.tensor, reshapes); norm.Op == "BatchNormalization" && len(g.shapes[norm.Inputs[0]]) == 2 &&
		!g.weighted(g.back(norm.Inputs[0], reshapes, offsets)) {
		return layer{tensor: norm.Inputs[0], rule: ruleBatchNorm}
	}
	return l
}

// hiddenLayerOf returns the first layer of a classifier that is a perceptron with a LayerNorm, or nil. Other networks
// end their features with the same layers, so only the names tell: these lie inside the module named fc.
func (g graph) hiddenLayerOf(head *onnx.Node) *onnx.Node {
	classifier, _, nested := strings.Cut(dotted(g.moduleOf(head)), ".fc.fc")
	if !nested {
		return nil
	}
	for _, n := range g.Nodes {
		if n != head && g.weighted(n) && strings.HasPrefix(dotted(g.moduleOf(n)), classifier+".fc.") {
			return n
		}
	}
	return nil
}
