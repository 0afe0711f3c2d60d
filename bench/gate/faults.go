package main

import (
	"fmt"
	"log"
	"path/filepath"
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// faults breaks a convolutional network that takes ImageNet's normalisation in ways that exports and
// pipelines do, and checks it against its baseline on about 1,000 images of each folder.
func faults(arguments []string) {
	if len(arguments) < 2 {
		log.Fatal("usage: transfer faults MODEL.onnx IMAGES...")
	}
	model := arguments[0]
	swapped := damaged(model, "swapped", 0, func(weights []float32, dims []int) {
		area := dims[2] * dims[3]
		for filter := range slices.Chunk(weights, 3*area) {
			for i := range area {
				filter[i], filter[2*area+i] = filter[2*area+i], filter[i]
			}
		}
	})
	halved := damaged(model, "halved", 0.5, func(weights []float32, _ []int) { clear(weights[:len(weights)/2]) })

	header("data", "fault", "outcome", "change in points", "p", "space")
	for _, data := range arguments[1:] {
		in := analysis.Input{Models: []string{model}, Data: data, Assume: "imagenet"}
		in.Extraction.Cache = features.Cache(filepath.Join(*work, "cache"))
		in.Dataset.MaxPerClass = checkImages / len(must(in.Open(ctx)).Source.Classes)
		baseline, _, err := analysis.NewBaseline(ctx, in, 0, gate.DefaultLimits())
		stopOn(err)
		for _, fault := range [][3]string{
			{"red and blue swapped", swapped, ""},
			{"0..255 without normalising", model, "raw"},
			{"-1..1 for ImageNet's", model, "symmetric"},
			{"half of one layer's filters zeroed", halved, ""},
		} {
			in.Models, in.Model.Preprocess = []string{fault[1]}, fault[2]
			result := must(analysis.Check(ctx, in, baseline, gate.DefaultLimits()))
			fmt.Printf("| %s | %s | %s | %+.1f | %.2g | %s |\n", filepath.Base(data), fault[0], result.Outcome, 100*result.Overall.Change, result.Overall.P, result.Space)
		}
	}
}

// damaged saves a copy of the model with a change to the convolution at a depth from 0 to 1.
func damaged(path, name string, depth float64, change func(weights []float32, dims []int)) string {
	m := must(onnx.Load(path))
	convolutions := slices.DeleteFunc(slices.Clone(m.Nodes), func(n *onnx.Node) bool { return n.Op != "Conv" })
	kernel := convolutions[int(depth*float64(len(convolutions)))].Inputs[1]
	weights, dims := slices.Clone(m.Weights[kernel].Floats()), m.Weights[kernel].Dims
	change(weights, dims)
	m.Weights[kernel] = onnx.Floats(weights, dims...)
	path = filepath.Join(*work, name+".onnx")
	stopOn(atomicfile.WriteBytes(path, m.Marshal()))
	return path
}
