package models

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/resample"
)

// These tests compare with what tools/fixtures_backbones.py got from timm and transformers.

func eachFixture(t *testing.T, kind string, test func(t *testing.T, folder string)) {
	t.Helper()
	root := corpus.Fixture(t, "backbones", kind)
	entries := must(os.ReadDir(root))
	if len(entries) == 0 {
		t.Fatal("no fixtures")
	}
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) { test(t, filepath.Join(root, entry.Name())) })
	}
}

// builtError returns the relative error of a built graph's features, on the tensor that the library had.
func builtError(t *testing.T, folder, engine string) float64 {
	t.Helper()
	img := must(imaging.Open(filepath.Join(folder, "input.png")))
	m := open(t, folder, Options{Engine: engine, Precision: "float32", Preprocess: "imagenet", Fit: fitSquash, Size: img.Bounds().Dx()})
	return relativeError(t, run(t, m, img), readFloats(filepath.Join(folder, "reference")))
}

func TestEveryVariantThatIsAcceptedMatchesItsLibrary(t *testing.T) {
	// The fixtures hold all of timm's ViTs and ConvNeXts. These have parts that the builders lack.
	refused := strings.Fields("_rms _xp_ _rpn_ 18x2 36x1 _radio_ _tipsv2 _intern _dlittle_ _dwee_ _dpwee_ _pwee_")
	eachEngine(t, func(t *testing.T, engine string) {
		t.Helper()
		eachFixture(t, "random", func(t *testing.T, folder string) {
			t.Helper()
			if engine == engineORT && strings.Contains(filepath.Base(folder), "_") {
				return // The fixtures without an architecture's name cover every operator, and in far less time.
			}
			if slices.ContainsFunc(refused, func(part string) bool { return strings.Contains(filepath.Base(folder), part) }) {
				if _, err := Open(t.Context(), folder, Options{}); !errors.As(err, new(*ExportError)) {
					t.Errorf("got %v", err)
				}
				return
			}
			// The limit is low enough to tell GELU from its approximation.
			if relative := builtError(t, folder, engine); !(relative < 2e-5) {
				t.Errorf("relative error %.1e", relative)
			}
		})
	})
}

func TestPretrainedModelsMatchTheirLibraries(t *testing.T) {
	eachFixture(t, "pretrained", func(t *testing.T, folder string) {
		t.Helper()
		relative := builtError(t, folder, engineGo)
		if t.Logf("relative error %.1e", relative); !(relative < 1e-4) {
			t.Fail()
		}
	})
}

func TestBuiltGraphsTakeAnyBatch(t *testing.T) {
	for _, fixture := range []string{"transformers-siglip", "transformers-dinov2-registers-classifier", "transformers-convnextv2", "timm-mobilenet-headless"} {
		s := must(load(t.Context(), corpus.Fixture(t, "backbones", "random", fixture), Options{Size: 64}))
		shapes, err := engine.Shapes(s.graph, [][]int{{5, 3, 64, 64}})
		if shape := shapes[s.features]; err != nil || len(shape) != 2 || shape[0] != 5 {
			t.Errorf("%s: got %v, %v", fixture, shape, err)
		}
	}
}

func TestLayersOfBuiltGraphsHaveTimmsNames(t *testing.T) {
	for _, c := range []struct {
		fixture, layer string
		dimension      int
	}{
		{"timm-convnext_tiny", "stages.2", 24}, {"transformers-convnextv2", "stages.1", 16}, {"transformers-resnet-basic", "layer3", 24},
		{"transformers-clip", "blocks.0", 24}, {"transformers-clip", "", 16}, {"timm-mobilenetv2_100", "blocks.6", 40},
	} {
		m := open(t, corpus.Fixture(t, "backbones", "random", c.fixture), Options{Layer: c.layer})
		if m.Info.Dimension != c.dimension {
			t.Errorf("%+v: got %d dimensions", c, m.Info.Dimension)
		}
	}
}

func TestPreprocessingMatchesTransformers(t *testing.T) {
	eachFixture(t, "processors", func(t *testing.T, folder string) {
		t.Helper()
		p := must(findConfig(configsBeside(filepath.Join(folder, "model.onnx"))))
		in := input{batch: 1, channels: 3, height: p.size.Y, width: p.size.X}
		img, got := must(imaging.Open(filepath.Join(folder, "input.png"))), make([]float32, in.imageSize())
		resample.New(p.format(in), filters[p.filter]).Draw(got, img, p.place(img.Bounds().Size(), in))
		want := readFloats(filepath.Join(folder, "reference"))
		if len(got) != len(want) {
			t.Fatalf("%v doesn't give %d values", p.size, len(want))
		}
		var levels float64
		for i := range got {
			levels += math.Abs(float64(got[i]-want[i])) * p.deviation[i/(in.width*in.height)] / float64(len(got))
		}
		if t.Logf("off by %.2f of 255 on average", levels); !(levels < 0.35) {
			t.Fail()
		}
	})
}
