package models

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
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

func (n net) block(x string, from, to int) string { return n.op("Relu", n.conv(x, from, to)) }

func (n net) concat(axis int, parts ...string) string {
	return n.Add("Concat", onnx.Attrs{"axis": axis}, parts...)
}

// sequence turns a map of 4×4 pixels into tokens.
func (n net) sequence(x string, width int) string {
	return n.transpose(n.reshape(x, 1, width, 16), 0, 2, 1)
}

// project is a transformer's last step without a bias.
func (n net) project(x string, to int) string {
	return n.op("MatMul", n.average(n.op("Softmax", x)), n.ones(32, to))
}

func TestReadingsOfAGraph(t *testing.T) {
	// Each case continues a map of 32 channels and 4×4 pixels. More than one width means that it must stop and offer those.
	for name, c := range map[string]struct {
		outputs func(n net, x string) []string
		widths  []int
	}{
		"pyramid": {func(n net, x string) []string {
			middle := n.block(x, 32, 48)
			return []string{x, n.block(middle, 48, 64), middle}
		}, []int{64}},
		"auxiliary head first": {func(n net, x string) []string {
			return []string{n.linear(n.average(x), 32), n.linear(n.average(n.block(x, 32, 48)), 48)}
		}, []int{48}},
		"two heads on the same features": {func(n net, x string) []string {
			x = n.average(x)
			return []string{n.linear(x, 32), n.linear(x, 32)}
		}, []int{32}},
		"two towers": {func(n net, x string) []string {
			return []string{n.linear(n.average(n.block(x, 32, 40)), 40), n.linear(n.average(n.block(x, 32, 48)), 48)}
		}, []int{40, 48}},
		"two heads summed": {func(n net, x string) []string {
			return []string{n.op("Add", n.linear(n.average(x), 32), n.linear(n.average(n.block(x, 32, 48)), 48))}
		}, []int{32, 48}},
		"a residual sum of linear layers": {func(n net, x string) []string {
			x = n.linear(n.average(x), 32)
			return []string{n.op("Add", x, n.linear(n.op("Relu", x), 5))}
		}, []int{5}},
		"detector": {func(n net, x string) []string {
			return []string{n.reshape(n.concat(1, n.conv(x, 32, 4), n.op("Sigmoid", n.conv(x, 32, 60))), 1, 64, 16)}
		}, []int{32, 64}},
		"segmenter": {func(n net, x string) []string { return []string{n.conv(x, 32, 21)} }, []int{32, 21}},
		"pooler": {func(n net, x string) []string {
			return []string{n.sequence(x, 32), n.rename(n.op("Tanh", n.linear(n.average(x), 32)), "pooler_output")}
		}, []int{32}},
		"logits without a bias":     {func(n net, x string) []string { return []string{n.project(x, 1000)} }, []int{32}},
		"projection without a bias": {func(n net, x string) []string { return []string{n.project(x, 512)} }, []int{512}},
		"either of those":           {func(n net, x string) []string { return []string{n.project(x, 80)} }, []int{32, 80}},
		"narrowing to an embedding": {func(n net, x string) []string {
			return []string{n.average(n.block(n.block(x, 32, 640), 640, 256))}
		}, []int{256}},
		"narrowing to classes or not": {func(n net, x string) []string { return []string{n.average(n.block(x, 32, 16))} }, []int{32, 16}},
		"narrowing to logits of a round width": {func(n net, x string) []string {
			return []string{n.rename(n.average(n.block(n.block(x, 32, 640), 640, 256)), "logits")}
		}, []int{640, 256}},
		"a backbone's output named logits": {func(n net, x string) []string {
			return []string{n.rename(n.average(n.block(x, 32, 1280)), "logits")}
		}, []int{1280}},
	} {
		t.Run(name, func(t *testing.T) {
			n, x := newNet(onnx.Float32, 1, 3, 4, 4)
			file := n.file(c.outputs(n, n.block(x, 3, 32))...)
			eachEngine(t, func(t *testing.T, engine string) {
				t.Helper()
				var widths []int
				m, err := Parse(name, file, Options{Engine: engine})
				if ambiguous := new(AmbiguousLayerError); errors.As(err, &ambiguous) {
					for _, choice := range ambiguous.Choices {
						widths = append(widths, must(Parse(name, file, Options{Engine: engine, Layer: choice.Name})).Info.Dimension)
					}
				} else {
					widths = []int{len(run(t, must(m, err), picture(1)))}
				}
				if !slices.Equal(widths, c.widths) {
					t.Errorf("got the widths %v (%v), want %v", widths, err, c.widths)
				}
			})
		})
	}
}

func TestAnEmbeddingThatCouldBeClassScoresIsAnnounced(t *testing.T) {
	n, x := newNet(onnx.Float32, 1, 3, 4, 4)
	file := n.file(n.project(n.block(x, 3, 32), 256))
	var warnings []string
	o := Options{Warn: func(message string) { warnings = append(warnings, message) }}
	must(Parse("net", file, o))
	if len(warnings) != 1 {
		t.Fatalf("got the warnings %q", warnings)
	}
	quoted := strings.Split(warnings[0], `"`)
	for layer, want := range map[string]int{quoted[1]: 32, quoted[3]: 256} {
		o.Layer = layer
		if got := must(Parse("net", file, o)).Info.Dimension; got != want || len(warnings) != 1 {
			t.Errorf("%s gives %d numbers, and the warnings %q", layer, got, warnings)
		}
	}
}

func TestOtherInputsAreLeftOut(t *testing.T) {
	n := net{onnx.New(13)}
	text, x := n.Input("text", onnx.Float32, 1, 3), n.average(n.Input("image", onnx.Float32, 1, 3, 4, 4))
	both := n.op("Mul", x, text)
	if _, err := Parse("", n.file(both), Options{}); !errors.As(err, new(*OptionError)) {
		t.Errorf("got %v", err)
	}
	checkClose(t, "the image's output", run(t, n.open(t, Options{Preprocess: "raw"}, x), plain(1, 2, 3)), []float32{1, 2, 3})
}

func TestPoolingFollowsTheLayout(t *testing.T) {
	// Each case rearranges two pictures of 4×4 pixels, whose features are then their mean colours.
	for name, arrange := range map[string]func(n net, x string) string{
		"channels before tokens": func(n net, x string) string { return n.reshape(x, 2, 3, 16) },
		"tokens before images":   func(n net, x string) string { return n.transpose(n.reshape(x, 2, 3, 16), 2, 0, 1) },
		"windows":                func(n net, x string) string { return n.reshape(n.transpose(x, 0, 2, 3, 1), 8, 4, 3) },
		"registers": func(n net, x string) string {
			return n.concat(1, n.ones(2, 4, 3), n.transpose(n.reshape(x, 2, 3, 16), 0, 2, 1))
		},
	} {
		n, x := newNet(onnx.Float32, 2, 3, 4, 4)
		m := n.open(t, Options{Preprocess: "raw"}, arrange(n, x))
		checkClose(t, name, run(t, m, plain(10, 20, 30), plain(200, 100, 0)), []float32{10, 20, 30, 200, 100, 0})
	}
}

func TestRealExportsGivePyTorchsFeatures(t *testing.T) {
	img := must(imaging.Open(corpus.Fixture(t, "layers", "image.png")))
	eachEngine(t, func(t *testing.T, engine string) {
		t.Helper()
		o := Options{Engine: engine, Preprocess: "unit", Size: 32, Precision: precisionFull}
		for name, tolerance := range map[string]float64{
			"class": 1e-4, "registers": 1e-4, "register": 1e-4, "untrained": 1e-4, "if": 1e-4, "unsorted": 1e-3, "int8": 0.02,
		} {
			m, err := Open(t.Context(), corpus.Fixture(t, "layers", name+".onnx"), o)
			if engine == engineGo && (name == "if" || name == "int8") && errors.Is(err, errors.ErrUnsupported) {
				continue
			}
			got, want := run(t, must(m, err), img), readFloats(corpus.Fixture(t, "layers", name+".features"))
			if len(got) != len(want) || !(math.Sqrt(max(0, dot(got, got)-2*dot(got, want)+dot(want, want))/dot(want, want)) < tolerance) {
				t.Errorf("%s: %s gives %v, want %v", name, m.Info.LayerRule, got, want)
			}
		}
		if _, err := Open(t.Context(), corpus.Fixture(t, "layers", "training.onnx"), o); !errors.Is(err, ErrTrainingMode) || errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("in training mode: got %v", err)
		}
		o.Layer = "layers.0"
		checkClose(t, o.Layer, run(t, open(t, corpus.Fixture(t, "layers", "untrained.onnx"), o), img), readFloats(corpus.Fixture(t, "layers", "untrained.layers.0")))
	})
}
