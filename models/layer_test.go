package models

import (
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
)

func TestAModuleIsTheSameLayerFromEitherExporter(t *testing.T) {
	for family, modules := range map[string][]string{"resnet": {"layer2", "layer2.0"}, "densenet": {"denseblock2"}, "convnext": {"features.3"}} {
		for _, module := range modules {
			features := func(exporter string) []float32 {
				return run(t, open(t, corpus.Fixture(t, "models", "families", family+"-"+exporter+".onnx"), Options{Layer: module}), picture(1))
			}
			checkClose(t, family+" "+module, features("default"), features("17"))
		}
	}
}

func TestEveryLayerThatInspectListsRuns(t *testing.T) {
	for _, name := range []string{"resnet-default", "convnext-17", "vit-17", "clip-default"} {
		path := corpus.Fixture(t, "models", "families", name+".onnx")
		found := must(Inspect(t.Context(), path, Options{}))
		if len(found.Layers) < 5 || !slices.ContainsFunc(found.Layers, func(l Tensor) bool { return l.Name == found.Model.Layer }) {
			t.Errorf("%s: got the layers %v", name, found.Layers)
		}
		for _, l := range found.Layers {
			if got := len(run(t, open(t, path, Options{Layer: l.Name}), picture(1))); !slices.Contains(l.Shape[1:], got) {
				t.Errorf("%s: %s of shape %v gives %d numbers", name, l.Name, l.Shape, got)
			}
		}
	}
}
