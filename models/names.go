package models

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// meanSuffix, after the name of a layer that has a class token, asks for the mean of the patches.
const meanSuffix = ".mean"

// namedLayer finds a tensor, a node, or the end of a PyTorch module such as layer3 or blocks.5.
func (g graph) namedLayer(name string) (layer, error) {
	modules := g.modules()
	if tensor := g.lookUp(name, modules); tensor != "" {
		return layer{tensor: tensor, rule: ruleNamed}, nil
	}
	if tensor := g.lookUp(strings.TrimSuffix(name, meanSuffix), modules); tensor != "" {
		return layer{tensor: tensor, rule: ruleNamed, mean: true}, nil
	}
	return layer{}, fmt.Errorf("%w %q", ErrNoLayer, name)
}

// namedOutputs finds outputs of the model.
func (g graph) namedOutputs(names []string) (layers []layer, err error) {
	for _, name := range names {
		if !slices.ContainsFunc(g.Outputs, func(v onnx.Value) bool { return v.Name == name }) {
			return nil, fmt.Errorf("%w %q", ErrNoOutput, name)
		}
		layers = append(layers, layer{name: name, tensor: name, rule: ruleOutputs})
	}
	return layers, nil
}

// lookUp returns the tensor that a name stands for, or "". A module may be named by the end of its path.
func (g graph) lookUp(name string, modules map[string]string) string {
	if g.source[name] != nil && g.carries[name] {
		return name
	}
	for _, n := range g.Nodes {
		if n.Name == name && len(n.Outputs) > 0 && g.carries[n.Outputs[0]] {
			return n.Outputs[0]
		}
	}
	wanted := dotted(modulePath(name))
	if tensor := modules[strings.Trim(wanted, ".")]; tensor != "" {
		return tensor
	}
	last := ""
	for module, tensor := range modules {
		if strings.HasSuffix(dotted(module), wanted) && g.position[tensor] > g.position[last] {
			last = tensor
		}
	}
	return last
}

func dotted(module string) string { return "." + module + "." }

// modulePath turns a node's scopes, as in /layer1/layer1.0/conv1, into a module's path, layer1.0.conv1.
func modulePath(scopes string) string {
	var kept []string
	parts := strings.Split(strings.Trim(scopes, "/."), "/")
	for i, part := range parts {
		if i+1 == len(parts) || !strings.HasPrefix(parts[i+1], part+".") {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ".")
}

// moduleOf returns the path of the module that a node belongs to, or "". PyTorch's older exporter puts it
// in the node's name, and the newer one beside it.
func (graph) moduleOf(n *onnx.Node) string {
	scopes, _ := path.Split(n.Name)
	if scopes == "rmtfeat/" {
		return ""
	}
	return cmp.Or(n.Module, modulePath(scopes))
}

// modules returns the output of each module. One that is known only from the names of its weights ends where
// its branches join, with any activation.
func (g graph) modules() map[string]string {
	byNode, byWeight, used := map[string]string{}, map[string]string{}, map[string]bool{}
	record := func(ends map[string]string, module, tensor string) {
		for ; module != ""; module = module[:max(strings.LastIndex(module, "."), 0)] {
			ends[module] = tensor
		}
	}
	trunk, next := g.trunk(), 0
	for _, n := range g.Nodes {
		if len(n.Outputs) == 0 || !g.carries[n.Outputs[0]] {
			continue
		}
		record(byNode, g.moduleOf(n), n.Outputs[0])
		for _, name := range n.Inputs {
			// Exporters merge equal weights, so a weight's name holds only for its first use.
			if w := g.Weights[name]; w != nil && len(w.Dims) > 0 && w.Type.IsFloat() && !used[name] && next < len(trunk) {
				record(byWeight, modulePath(name[:max(strings.LastIndexAny(name, "./"), 0)]), trunk[activated(trunk, next)].Outputs[0])
				used[name] = true
			}
		}
		if next < len(trunk) && trunk[next] == n {
			next++
		}
	}
	for module, tensor := range byWeight {
		byNode[module] = cmp.Or(byNode[module], tensor)
	}
	return byNode
}

// activated returns i, or the place of the activation that follows trunk[i].
func activated(trunk []*onnx.Node, i int) int {
	if i+1 < len(trunk) && is(trunk[i+1], activations) {
		return i + 1
	}
	return i
}

// nameOf returns the outermost module that ends in a tensor, a numbered one if there is any, and else the tensor's name.
func (g graph) nameOf(tensor string, modules map[string]string) string {
	var names []string
	for module, end := range modules {
		if end == tensor && !strings.ContainsAny(module, ":/") && module != "rmtfeat" {
			names = append(names, module)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	names = slices.DeleteFunc(names, func(name string) bool { return g.lookUp(name, modules) != tensor })
	if i := slices.IndexFunc(names, isNumbered); i >= 0 {
		return names[i]
	}
	return append(names, tensor)[0]
}

var (
	endsInNumber = regexp.MustCompile(`(^|\.)[a-zA-Z_]*\d+$`).MatchString
	namesLayer   = regexp.MustCompile(`(^|\.)(conv|bn|norm|act|relu|fc)_?\d+$`).MatchString
)

// isNumbered tells whether a module is one of a series of blocks or stages.
func isNumbered(module string) bool { return endsInNumber(module) && !namesLayer(module) }

// blockNesting returns, for the output of each module such as layer3 or blocks.5, the length of the shortest such path.
func (g graph) blockNesting() map[string]int {
	nesting := map[string]int{}
	for module, tensor := range g.modules() {
		if length := strings.Count(module, ".") + 1; isNumbered(module) {
			nesting[tensor] = min(length, cmp.Or(nesting[tensor], length))
		}
	}
	return nesting
}
