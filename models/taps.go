package models

import (
	"maps"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// Values of Options.Layer that work for every model.
const (
	AutoLayer        = "auto"        // every stage and the penultimate features, one after the other in one vector
	PenultimateLayer = "penultimate" // the same as naming no layer
)

// maxStages is the number of taps before the penultimate features, where a network is deep enough.
const maxStages = 6

// Tap is one part of a model's vectors.
type Tap struct {
	Name   string  `json:"name"` // Options.Layer gives this tap alone under this name.
	Offset int     `json:"offset"`
	Width  int     `json:"width"`
	Share  float64 `json:"share"` // of the multiplications up to the last layer, from 0 to 1, that this tap needs
}

// stages returns the taps before the features, under names that give the same numbers.
func (g graph) stages(features layer) (layers []layer) {
	modules := g.modules()
	for _, tensor := range g.findStages(features) {
		l := layer{name: g.nameOf(tensor, modules), tensor: tensor, rule: ruleNamed, mean: true}
		if g.hasClassToken(tensor) {
			l.name += meanSuffix
		}
		layers = append(layers, l)
	}
	return layers
}

// findStages returns up to maxStages tensors before the features: the last block at each resolution, and further
// blocks spread over the long stretches between those.
func (g graph) findStages(features layer) []string {
	g = g.upTo(features.tensor)
	work, depth := map[string]float64{}, map[string]int{} // up to each tensor, in the order of the nodes
	total, layers := 0.0, 0
	for _, n := range g.Nodes {
		if total += g.multiplications(n); g.weighted(n) {
			layers++
		}
		work[n.Outputs[0]], depth[n.Outputs[0]] = total, layers
	}
	blocks, steps := g.blockEnds()
	// After the last weights a mean only repeats the features, unless those are a class token.
	isUseless := func(tensor string) bool {
		return depth[tensor] == 0 || depth[tensor] == layers && !g.hasClassToken(tensor)
	}
	stages := slices.DeleteFunc(g.stageEnds(blocks, steps, depth), isUseless)
	stages = stages[max(0, len(stages)-maxStages):]

	// Networks without blocks, or with parallel branches throughout, fall back on single layers and on blocks in a branch.
	activatedSteps := slices.DeleteFunc(steps, func(tensor string) bool { return !g.isActivated(tensor) })
	for _, candidates := range [][]string{g.preferModules(blocks), blocks, g.residualSums(), activatedSteps} {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(tensor string) bool {
			return isUseless(tensor) || slices.ContainsFunc(stages, func(stage string) bool { return depth[stage] == depth[tensor] })
		})
		candidates = slices.CompactFunc(candidates, func(a, b string) bool { return depth[a] == depth[b] })
		stages = append(stages, spread(stages, candidates, work, total, maxStages-len(stages))...)
		slices.SortFunc(stages, func(a, b string) int { return g.position[a] - g.position[b] })
	}
	return stages
}

// blockEnds returns the maps and sequences on the trunk at which branches join, and all those that a node computes.
func (g graph) blockEnds() (blocks, steps []string) {
	trunk, nesting := g.trunk(), g.blockNesting()
	for i, n := range trunk {
		if g.positions(n.Outputs[0]) < 2 || is(n, reshapes, selections) || is(n, joins) && n.Op == "Concat" && len(g.data(n)) < 2 {
			continue
		}
		if !is(n, pools) && n.Op != "MaxPool" {
			steps = append(steps, n.Outputs[0])
		}
		if !is(n, joins) || len(g.data(n)) < 2 {
			continue
		}
		end := activated(trunk, i)
		for j := end; j < len(trunk) && (j == end || is(trunk[j], reshapes)) && nesting[trunk[end].Outputs[0]] == 0; j++ {
			if tensor := trunk[j].Outputs[0]; nesting[tensor] > 0 && g.positions(tensor) == g.positions(n.Outputs[0]) {
				end = j
			}
		}
		blocks = append(blocks, trunk[end].Outputs[0])
	}
	return blocks, steps
}

// stageEnds returns the last block before each fall in resolution, or the last step where there is no block,
// and the last step of all if it is a whole layer.
func (g graph) stageEnds(blocks, steps []string, depth map[string]int) (ends []string) {
	nesting := g.blockNesting()
	for i, step := range steps {
		last := i+1 == len(steps)
		if !last && g.positions(steps[i+1]) >= g.positions(step) {
			continue
		}
		atResolution := func(tensor string) bool {
			return g.positions(tensor) == g.positions(step) && depth[tensor] <= depth[step]
		}
		end := step
		for _, block := range blocks {
			if atResolution(block) {
				end = block
			}
		}
		for _, later := range steps[:i+1] { // A stage may go on after its last join, as in DLA.
			outer := nesting[later] > 0 && (nesting[end] == 0 || nesting[later] <= nesting[end])
			if outer && atResolution(later) && depth[later] > depth[end] {
				end = later
			}
		}
		if ends = append(ends, end); last && g.isActivated(step) {
			ends = append(ends, step)
		}
	}
	return slices.CompactFunc(ends, func(a, b string) bool { return depth[a] == depth[b] })
}

// preferModules keeps the blocks that end a numbered module, since a transformer's block joins twice.
func (g graph) preferModules(blocks []string) []string {
	nesting := g.blockNesting()
	return lists.Filter(blocks, func(tensor string) bool { return nesting[tensor] > 0 })
}

// residualSums returns the sums of two maps or sequences, on the trunk or not.
func (g graph) residualSums() (sums []string) {
	for _, n := range g.Nodes {
		data, sum := g.data(n), n.Outputs[0]
		if n.Op == "Add" && len(data) == 2 && slices.Equal(g.shapes[data[0]], g.shapes[data[1]]) && g.positions(sum) > 1 {
			sums = append(sums, sum)
		}
	}
	return sums
}

// isActivated tells whether a tensor comes from an activation, which may be written as a product with a gate.
func (g graph) isActivated(tensor string) bool {
	n := g.source[tensor]
	return is(n, activations) || n.Op == "Mul" && len(g.data(n)) == 2
}

func (g graph) hasClassToken(tensor string) bool {
	return len(g.shapes[tensor]) == 3 && g.tokensOf(tensor, g.positions(tensor)).class >= 0
}

// spread picks so many candidates between the taken tensors. Each goes to the gap with the most work for each tap,
// weighted by depth since late layers are the likelier to help, and they lie evenly within a gap.
func spread(taken, candidates []string, work map[string]float64, total float64, count int) (picked []string) {
	type gap struct {
		start, end float64
		inside     []string
		taps       int
	}
	var gaps []gap
	start := 0.0
	for i := range len(taken) + 1 {
		end := total
		if i < len(taken) {
			end = work[taken[i]]
		}
		inside := lists.Filter(candidates, func(tensor string) bool { return start < work[tensor] && work[tensor] <= end })
		gaps = append(gaps, gap{start: start, end: end, inside: inside})
		start = end
	}
	need := func(g gap) float64 { return (g.end - g.start) * g.end / float64(g.taps+1) }
	for range count {
		best := -1
		for i, g := range gaps {
			if g.taps < len(g.inside) && (best < 0 || need(g) > need(gaps[best])) {
				best = i
			}
		}
		if best >= 0 {
			gaps[best].taps++
		}
	}
	for _, g := range gaps {
		for i := 1; i <= g.taps; i++ {
			picked = append(picked, g.inside[i*(len(g.inside)+1)/(g.taps+1)-1])
		}
	}
	return picked
}

// describeTaps finds what each layer costs, as a share of the work up to the given tensors.
func (g graph) describeTaps(layers []pooled, whole []string) (taps []Tap) {
	work := func(tensors ...string) (sum float64) {
		needed := map[*onnx.Node]bool{}
		for _, tensor := range tensors {
			maps.Copy(needed, g.ancestors(tensor))
		}
		for _, n := range g.Nodes {
			if needed[n] {
				sum += g.multiplications(n)
			}
		}
		return max(sum, 1)
	}
	offset, total := 0, work(whole...)
	for _, l := range layers {
		taps = append(taps, Tap{Name: l.name, Offset: offset, Width: l.width, Share: min(work(l.tensor)/total, 1)})
		offset += l.width
	}
	return taps
}
