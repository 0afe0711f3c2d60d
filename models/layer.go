package models

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// layer is the tensor that gives the features.
type layer struct {
	tensor string
	rule   string
	scale  []string // the scale and zero point of a quantised tensor
}

// The rules that choose a layer. Baselines store them.
const (
	ruleLinear = "the input of the last linear layer"
	ruleConv   = "the input of the convolution that classifies"
	rulePooled = "the model's pooled output"
	ruleOutput = "the model's output"
	ruleNamed  = "named by --layer"
)

var (
	// reshapes change the form of a tensor and not what it says.
	reshapes    = strings.Fields("Identity Dropout Cast Reshape Flatten Squeeze Unsqueeze Transpose QuantizeLinear DequantizeLinear")
	offsets     = strings.Fields("Add Sub Mul Div QLinearAdd")
	decisions   = strings.Fields("Softmax LogSoftmax Sigmoid QLinearSoftmax ArgMax TopK")
	linears     = strings.Fields("Gemm MatMul FusedGemm FusedMatMul QGemm QLinearMatMul MatMulInteger MatMulNBits DynamicQuantizeMatMul")
	convs       = strings.Fields("Conv FusedConv QLinearConv ConvInteger")
	pools       = strings.Fields("GlobalAveragePool AveragePool ReduceMean QLinearGlobalAveragePool")
	activations = strings.Fields("Relu Clip LeakyRelu HardSwish Gelu")

	namesEmbedding = regexp.MustCompile(`(?i)(^|[^a-z])(embed|poole[rd]|feat)`).MatchString
	namesClasses   = regexp.MustCompile(`(?i)logit|prob|score|class`).MatchString
)

// mainOutput prefers the outputs by which Hugging Face's models offer one vector for an image.
func (g graph) mainOutput() onnx.Value {
	for _, name := range []string{"image_embeds", "pooler_output"} {
		if i := slices.IndexFunc(g.Outputs, func(v onnx.Value) bool { return v.Name == name }); i >= 0 {
			return g.Outputs[i]
		}
	}
	return g.Outputs[0]
}

// findLayer returns what a classifier's head reads, or else the model's output.
// It reads the graph's structure alone, so that it works for operators that only ONNX Runtime knows.
func (g graph) findLayer() layer {
	output := g.mainOutput()
	if namesEmbedding(output.Name) && !namesClasses(output.Name) {
		if len(g.Outputs) > 1 {
			return layer{tensor: output.Name, rule: rulePooled}
		}
		return layer{tensor: output.Name, rule: ruleOutput}
	}
	head, rule := g.head(output)
	if head == nil {
		return layer{tensor: output.Name, rule: ruleOutput}
	}
	found := layer{tensor: g.data(head)[0], rule: rule}
	if from := g.source[found.tensor]; from != nil && strings.HasSuffix(from.Op, "QuantizeLinear") && len(g.data(from)) == 1 {
		found.tensor = g.data(from)[0]
	} else if strings.HasPrefix(head.Op, "Q") && len(head.Inputs) > 2 {
		found.scale = head.Inputs[1:3]
	}
	return found
}

// head returns the node that turns features into class scores, or nil if the model has none.
func (g graph) head(output onnx.Value) (*onnx.Node, string) {
	if len(output.Dims) > 2 && !isVector(output.Dims[1:]) {
		return nil, ""
	}
	decides := namesClasses(output.Name) || slices.Contains(decisions, g.back(output.Name, reshapes, offsets).Op)
	n := g.scorer(output.Name)
	switch {
	case len(g.data(n)) != 1:
		return nil, ""
	case slices.Contains(linears, n.Op):
		biased := n.Op != "MatMul" && len(n.Inputs) > 2 || g.back(output.Name, reshapes) != n
		if !decides && !biased && g.has("Softmax", "Attention") { // as CLIP projects its embedding
			return nil, ""
		}
		return n, ruleLinear
	case slices.Contains(convs, n.Op) && (decides || slices.Contains(pools, g.back(g.data(n)[0], reshapes).Op)):
		return n, ruleConv
	case slices.Contains(pools, n.Op):
		// A headless MobileNet ends as SqueezeNet's classifier does, but it widens, and to a round number.
		conv := g.back(g.data(n)[0], reshapes, offsets, activations)
		if k := g.kernel(conv); slices.Contains(convs, conv.Op) && len(g.data(conv)) == 1 && k != nil &&
			(decides || k[2]*k[3] == 1 && (k[0] < k[1] || k[0]%16 != 0)) {
			return conv, ruleConv
		}
	}
	return nil, ""
}

// scorer returns the last node before an output that does more than adjust or interpret scores.
func (g graph) scorer(output string) *onnx.Node {
	n := g.back(output, reshapes, offsets, decisions)
	data := g.data(n)
	if len(data) != 2 {
		return n
	}
	first, second := g.back(data[0], reshapes, offsets), g.back(data[1], reshapes, offsets)
	rescaled := n.Op == "Mul" && strings.HasSuffix(first.Op, "Integer")                      // dynamic quantisation
	averaged := n.Op == "Add" && slices.Contains(linears, first.Op) && first.Op == second.Op // DeiT's two heads
	if rescaled || averaged {
		return first
	}
	return n
}

func isVector(dims []int) bool {
	return len(slices.DeleteFunc(slices.Clone(dims), func(d int) bool { return d == 1 })) <= 1
}

// namedLayer finds a tensor, a node, or the end of a PyTorch module such as layer3 or blocks.5.
func (g graph) namedLayer(name string) (layer, error) {
	named := func(tensor string) (layer, error) { return layer{tensor: tensor, rule: ruleNamed}, nil }
	if g.source[name] != nil && g.carries[name] {
		return named(name)
	}
	for _, n := range g.Nodes {
		if n.Name == name && len(n.Outputs) > 0 && g.carries[n.Outputs[0]] {
			return named(n.Outputs[0])
		}
	}
	for _, inside := range []func(path, module string) bool{strings.HasPrefix, strings.Contains} {
		if end := g.moduleEnd(func(path string) bool { return inside(dotted(path), dotted(name)) }); end != nil {
			return named(end.Outputs[0])
		}
	}
	return layer{}, fmt.Errorf("it has no layer named %q; `rmtfeat inspect` lists its layers", name)
}

func dotted(path string) string {
	return "." + strings.Trim(strings.ReplaceAll(path, "/", "."), ".") + "."
}

// moduleEnd returns the last node of a module. PyTorch's older exporter names nodes after their modules.
// The newer one names only the weights, so there a module ends where its branches join, with any activation.
func (g graph) moduleEnd(inModule func(path string) bool) *onnx.Node {
	byName, byWeight := -1, -1
	for i, n := range g.Nodes {
		if len(n.Outputs) == 0 || !g.carries[n.Outputs[0]] {
			continue
		}
		if inModule(n.Name) {
			byName = i
		}
		if slices.ContainsFunc(n.Inputs, func(name string) bool { return g.Weights[name] != nil && inModule(name) }) {
			byWeight = i
		}
	}
	if byName >= 0 {
		return g.Nodes[byName]
	}
	if byWeight < 0 {
		return nil
	}
	trunk := g.trunk()
	for _, n := range g.Nodes[byWeight:] {
		if i := slices.Index(trunk, n); i >= 0 {
			return trunk[activated(trunk, i)]
		}
	}
	return nil
}

// activated returns i, or the place of the activation that follows trunk[i].
func activated(trunk []*onnx.Node, i int) int {
	if i+1 < len(trunk) && slices.Contains(activations, trunk[i+1].Op) {
		return i + 1
	}
	return i
}

func (g graph) chooseLayer(name string) (layer, error) {
	if name == "" {
		return g.findLayer(), nil
	}
	return g.namedLayer(name)
}
