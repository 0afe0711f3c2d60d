package models

import (
	"regexp"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// layer is a tensor that gives features.
type layer struct {
	name   string // that Options.Layer takes
	tensor string
	rule   string
	mean   bool // whether tokens are averaged even if there is a class token
	// alternative names the layer that holds the features if this one gives class scores, which nothing rules out.
	alternative string
}

// The rules that choose a layer. Baselines store these words and compare them.
const (
	ruleLinear    = "the input of the last linear layer"
	ruleBatchNorm = "the input of the classifier's BatchNorm"
	ruleConv      = "the input of the convolution that classifies"
	rulePooler    = "the input of the pooler's dense layer"
	rulePooled    = "the model's pooled output"
	ruleOutput    = "the model's output"
	ruleDeepest   = "the model's deepest output"
	ruleStages    = "the first %d taps"
	ruleOutputs   = "the outputs that were asked for"
	ruleNamed     = "named by the user"
)

var (
	namesEmbedding = regexp.MustCompile(`(?i)(^|[^a-z])(embed|poole[rd]|feat)`).MatchString
	namesClasses   = regexp.MustCompile(`(?i)logit|prob|score|class`).MatchString
)

// reading is where an output's features are. With an ambiguity, each of its layers is plausible.
type reading struct {
	layers    []layer
	ambiguity string
}

func certain(tensor, rule string) reading {
	return reading{layers: []layer{{tensor: tensor, rule: rule}}}
}

// findLayer returns the penultimate features: what a classifier's head reads, or else the model's output.
func (g graph) findLayer() (layer, error) {
	readings := lists.Map(g.mainOutputs(), g.read)
	if len(readings) == 0 {
		return layer{}, &OptionError{"Layer", "none of its outputs is computed from the image alone, so a layer must be named"}
	}
	deepest := 0
	for i, r := range readings {
		if g.supersedes(r.layers[0], readings[deepest].layers[0]) {
			deepest = i
		}
	}
	found := readings[deepest]
	for _, r := range readings {
		if other := r.layers[0]; !g.same(other, found.layers[0]) && !g.supersedes(found.layers[0], other) {
			found = reading{append(found.layers, other), "its outputs come from separate branches"}
		}
	}
	if found.ambiguity != "" {
		return layer{}, g.ambiguous(found)
	}
	l := found.layers[0]
	if deepest > 0 && l.rule == ruleOutput {
		l.rule = ruleDeepest
	}
	return l, nil
}

// mainOutputs returns the output whose name says that it is the main one, or else all.
func (g graph) mainOutputs() (names []string) {
	names = lists.Filter(lists.Map(g.Outputs, func(v onnx.Value) string { return v.Name }), func(name string) bool { return g.carries[name] })
	if len(names) > 0 && isEmbedding(names[0]) && g.isVector(names[0]) && !slices.Contains(names, "image_embeds") {
		return names[:1]
	}
	for _, usual := range []string{"image_embeds", "pooler_output", "logits"} { // as transformers names them
		if slices.Contains(names, usual) {
			return []string{usual}
		}
	}
	return names
}

func isEmbedding(output string) bool { return namesEmbedding(output) && !namesClasses(output) }

// same tells whether two layers differ only in form.
func (g graph) same(a, b layer) bool {
	first := g.back(a.tensor, reshapes)
	return a.tensor == b.tensor || first == g.back(b.tensor, reshapes) && len(first.Outputs) == 1
}

// supersedes tells whether b is a side branch or an earlier stage of the network that ends in a.
func (g graph) supersedes(a, b layer) bool {
	fromHead := func(l layer) bool { return l.rule != ruleOutput && l.rule != rulePooled }
	if g.same(a, b) || fromHead(b) && !fromHead(a) {
		return false
	}
	inA, inB := g.ancestors(a.tensor), g.ancestors(b.tensor)
	ownLayers := func(own, other map[*onnx.Node]bool) (count int) {
		for n := range own {
			if !other[n] && g.weighted(n) {
				count++
			}
		}
		return count
	}
	// An auxiliary head has a few layers of its own, where the main network has whole stages.
	const sideBranchRatio = 4
	onlyB := ownLayers(inB, inA)
	return ownLayers(inA, inB) > sideBranchRatio*onlyB || onlyB == 0 && (inA[g.source[b.tensor]] || fromHead(a) && !fromHead(b))
}

func (g graph) ambiguous(r reading) error {
	err, modules := &AmbiguousLayerError{Reason: r.ambiguity}, g.modules()
	for _, l := range r.layers {
		name := g.nameOf(l.tensor, modules)
		if !slices.ContainsFunc(err.Choices, func(t Tensor) bool { return t.Name == name }) {
			err.Choices = append(err.Choices, Tensor{Name: name, Shape: g.shapes[l.tensor], tensor: l.tensor})
		}
	}
	return err
}
