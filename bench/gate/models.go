package main

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// A variant is a change to a convolutional network that takes ImageNet's normalisation.
type variant struct {
	name       string
	preprocess string
	// edit changes the kernel of a convolution, at a depth from 0 to 1.
	edit func(depth float64, weights []float32, dims []int)
}

var harmless = []variant{
	{"float16 weights", "imagenet", roundToBits(11)},
	{"bfloat16 weights", "imagenet", roundToBits(8)},
	{"int8 weights", "imagenet", roundFiltersToInt8},
}

var harmful = []variant{
	{"red and blue swapped", "imagenet", swapRedAndBlue},
	{"half of one layer's filters zeroed", "imagenet", func(depth float64, weights []float32, _ []int) {
		if depth == 0.5 {
			clear(weights[:len(weights)/2])
		}
	}},
	{"0..255 without normalising", "raw", nil},
	{"-1..1 for ImageNet's", "symmetric", nil},
}

func roundToBits(bits int) func(float64, []float32, []int) {
	return func(_ float64, weights []float32, _ []int) {
		for i, w := range weights {
			fraction, exponent := math.Frexp(float64(w))
			weights[i] = float32(math.Ldexp(math.RoundToEven(math.Ldexp(fraction, bits)), exponent-bits))
		}
	}
}

func roundFiltersToInt8(_ float64, weights []float32, dims []int) {
	for filter := range slices.Chunk(weights, len(weights)/dims[0]) {
		step := float64(max(slices.Max(filter), -slices.Min(filter), 1e-30)) / math.MaxInt8
		for i, w := range filter {
			filter[i] = float32(math.Round(float64(w)/step) * step)
		}
	}
}

func swapRedAndBlue(depth float64, weights []float32, dims []int) {
	if depth > 0 {
		return
	}
	area := dims[2] * dims[3]
	for filter := range slices.Chunk(weights, 3*area) {
		for i := range area {
			filter[i], filter[2*area+i] = filter[2*area+i], filter[i]
		}
	}
}

func chosen(variants []variant) []variant {
	return slices.DeleteFunc(variants, func(v variant) bool { return !must(regexp.MatchString(*only, v.name)) })
}

// extract runs the variant of the model on about so many images of the folder.
func (v variant) extract(model, data string, images int) *features.Set {
	if v.edit != nil {
		m := must(onnx.Load(model))
		convolutions := slices.DeleteFunc(slices.Clone(m.Nodes), func(n *onnx.Node) bool { return n.Op != "Conv" })
		for i, node := range convolutions {
			kernel := m.Weights[node.Inputs[1]]
			weights := slices.Clone(kernel.Floats())
			v.edit(float64(i)/float64(len(convolutions)/2*2), weights, kernel.Dims)
			m.Weights[node.Inputs[1]] = onnx.Floats(weights, kernel.Dims...)
		}
		model = filepath.Join(*work, strings.Fields(v.name)[0]+".onnx")
		stopOn(atomicfile.WriteBytes(model, m.Marshal()))
	}
	in := analysis.Input{Models: []string{model}, Data: data}
	in.Model.Preprocess, in.Model.Size = v.preprocess, *size
	in.Extraction.Cache = features.Cache(filepath.Join(*work, "cache"))
	in.Dataset.MaxPerClass = images / len(must(in.Open(ctx)).Source.Classes)
	return must(in.LoadOne(ctx, nil)).Set
}

var original = variant{preprocess: "imagenet"}

// faults checks each variant of a model against the model's baselines, on about 1,000 images of each folder.
// The baselines differ in their folds.
func faults(arguments []string) {
	model, folders := arguments[0], arguments[1:]
	header("data", "change", "baselines", "failed", "in the same space", "new head", "old head", "agreement", "correlation")
	for _, data := range folders {
		set := original.extract(model, data, checkImages)
		var baselines []*gate.Baseline
		for seed := range uint64(*runs) {
			baselines = append(baselines, newBaseline(set, seed))
		}
		for _, variant := range chosen(slices.Concat(harmful, harmless)) {
			changed, t, n := variant.extract(model, data, checkImages), tally{}, float64(*runs)
			for _, baseline := range baselines {
				v, outcome := check(baseline, changed)
				count("default", outcome == gate.Fail, t)
				count("same space", v.Outcome == gate.Fail, t)
				t["new"] += 100 * v.Overall.Change / n
				t["old"] += 100 * v.OldHead.Overall.Change / n
				t["agreement"] += 100 * *v.OldHead.Agreement / n
				t["correlation"] += *v.OldHead.Correlation / n
			}
			fmt.Printf("| %s | %s | %d | %.0f | %.0f | %+.1f | %+.1f | %.1f%% | %.2f |\n", filepath.Base(data), variant.name, *runs,
				t["default"], t["same space"], t["new"], t["old"], t["agreement"], t["correlation"])
		}
	}
}

// exports counts the failures of harmless exports, against baselines of 1,000 images that are drawn from 1,500.
// An export whose features count as identical can hardly fail, so those trials stand apart.
func exports(arguments []string) {
	const pool = checkImages * 3 / 2
	model, folders, variants := arguments[0], arguments[1:], chosen(harmless)
	tallies := make([]tally, len(variants))
	for i := range tallies {
		tallies[i] = tally{}
	}
	for _, data := range folders {
		set := original.extract(model, data, pool)
		var exported []*features.Set
		for _, variant := range variants {
			exported = append(exported, variant.extract(model, data, pool))
		}
		for seed := range uint64(*runs) {
			images := split.Samples{Labels: set.Labels, Groups: set.Groups}.Pilot(checkImages, seed)
			baseline := newBaseline(set.Subset(images), seed)
			for i, t := range tallies {
				v, outcome := check(baseline, exported[i].Subset(images))
				count("trials", true, t)
				count("identical", v.Space == gate.Identical, t)
				count("default", outcome != gate.Pass, t)
				count("same space", v.Outcome != gate.Pass, t)
				t["agreement"] += *v.OldHead.Agreement
			}
		}
	}
	header("export", "trials", "of them with identical features", "not passed", "in the same space", "mean agreement")
	for i, t := range tallies {
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f | %.1f%% |\n",
			variants[i].name, t["trials"], t["identical"], t["default"], t["same space"], 100*t["agreement"]/t["trials"])
	}
}
