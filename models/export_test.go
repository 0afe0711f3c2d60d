package models

import (
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// exportTaps writes a model with its taps as the features.
func exportTaps(t *testing.T, m *Model) (g *Graph, file []byte) {
	t.Helper()
	g, err := m.Export(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	g.Output(featuresOutput, g.Add("Concat", map[string]any{"axis": 1}, g.Taps...), m.Info.Dimension)
	return g, must(g.Bytes())
}

// exactPictures returns noise that needs no resizing, so that rounding to bytes changes nothing.
func exactPictures(m *Model, count int) (images []image.Image) {
	for i := range count {
		img := imaging.Resize(picture(uint64(i)), m.Info.Width, m.Info.Height, imaging.NearestNeighbor)
		for j := 0; j < len(img.Pix) && m.net.input.channels == 3; j += 4 {
			img.Pix[j] /= 2
		}
		images = append(images, img)
	}
	return images
}

func TestExportsGiveTheSameFeaturesForAnyBatch(t *testing.T) {
	paths := []string{corpus.Fixture(t, "layers", "untrained.onnx"), corpus.Fixture(t, "layers", "class.onnx")}
	for _, name := range []string{"resnet-9", "convnext-default", "vit-default"} {
		paths = append(paths, corpus.Fixture(t, "models", "families", name+".onnx"))
	}
	paths = append(paths, corpus.Net(t, "mnist-8.onnx"), corpus.Net(t, "paddle_ppocr_cls.onnx"))
	for i, path := range paths {
		m := open(t, path, Options{Layer: AutoLayer, Fit: fitSquash, Preprocess: Conventions()[i%len(Conventions())]})
		images := exactPictures(m, 3)
		want := run(t, m, images...)
		g, file := exportTaps(t, m)
		if g.Batch != 0 {
			t.Errorf("%s keeps its batch of %d", path, g.Batch)
		}
		three := must(onnx.Parse(file))
		three.Inputs[0].Dims[0], three.Outputs[0].Dims[0] = 3, 3
		t.Run(filepath.Base(path), func(t *testing.T) {
			eachEngine(t, func(t *testing.T, engine string) {
				t.Helper()
				checkClose(t, "three at once", run(t, must(Parse("", three.Marshal(), Options{Engine: engine, Precision: precisionFull})), images...), want)
			})
		})
	}
}

func TestAQuantisedModelIsExportedInStandardOperators(t *testing.T) {
	needONNXRuntime(t)
	m := open(t, corpus.Net(t, "mobilenet_v2_quant.onnx"), Options{Engine: engineORT, Fit: fitSquash})
	_, file := exportTaps(t, m)
	if slices.ContainsFunc(must(onnx.Parse(file)).Nodes, func(n *onnx.Node) bool { return n.Domain != "" }) {
		t.Error("a vendor's operator is left")
	}
	images := exactPictures(m, 1)
	got, want := run(t, must(Parse("", file, Options{Engine: engineORT})), images...), run(t, m, images...)
	if cosine := dot(got, want) / math.Sqrt(dot(got, got)*dot(want, want)); !(cosine > 0.99) {
		t.Errorf("the cosine is %v", cosine)
	}
}

func TestABatchThatMixesImagesStaysFixed(t *testing.T) {
	n, x := newNet(onnx.Float32, 1, 3, 4, 4)
	m := n.open(t, Options{}, n.average(n.op("Mul", x, n.op("ReduceMean", x))))
	if g, _ := exportTaps(t, m); g.Batch != 1 {
		t.Errorf("the batch is %d", g.Batch)
	}
}

func TestAnExportSeesTheSamePixels(t *testing.T) {
	for _, fit := range []string{fitCrop, fitPad, fitSquash} {
		m := must(Parse("", colours(1, 3, 20, 24), Options{Fit: fit, Preprocess: "caffe"}))
		_, file := exportTaps(t, m)
		again, tall := must(Parse("", file, Options{})), imaging.Rotate90(picture(1))
		if !slices.Equal(again.View(tall).(*image.RGBA).Pix, m.View(tall).(*image.RGBA).Pix) || again.Info.Resize != m.Info.Resize {
			t.Errorf("%s: it resizes by %s, not %s", fit, again.Info.Resize, m.Info.Resize)
		}
		want := make([]float32, 3)
		for i, v := range m.View(tall).(*image.RGBA).Pix {
			if i%4 < 3 {
				want[2-i%4] += (float32(v) - []float32{123.68, 116.779, 103.939}[i%4]) / (20 * 24)
			}
		}
		checkClose(t, fit, run(t, again, tall), want)
		_, file = exportTaps(t, again)
		checkClose(t, fit+" twice", run(t, must(Parse("", file, Options{})), tall), want)
	}
}

func TestAHeadAndItsMetadataAreReadBack(t *testing.T) {
	n, x := newNet(onnx.Float32, 1, 3, 4, 4)
	g := must(n.open(t, Options{Preprocess: "unit"}, n.rename(n.average(x), featuresOutput)).Export(t.Context(), 0))
	g.Output("probabilities", g.Add("Softmax", nil, g.Add("MatMul", nil, g.Taps[0], g.Floats([]float32{1, 0, 0, 0, 0, 1}, 3, 2))), 2)
	g.Output(featuresOutput, g.Taps[0], 3)
	g.Output("sum", g.Reduce("ReduceSum", g.Taps[0], 1), 1)
	g.Metadata["classes"] = `["red","blue"]`
	file := must(g.Bytes())
	eachEngine(t, func(t *testing.T, engine string) {
		t.Helper()
		m := must(Parse("", file, Options{Engine: engine, Precision: precisionFull, Outputs: []string{"probabilities", "sum", featuresOutput}}))
		checkClose(t, "outputs", run(t, m, plain(255, 51, 0)), []float32{math.E / (1 + math.E), 1 / (1 + math.E), 1.2, 1, 0.2, 0})
		if m.Metadata["classes"] != g.Metadata["classes"] || m.Taps[2].Offset != 3 {
			t.Errorf("got %v and %v", m.Metadata, m.Taps)
		}
	})
	checkClose(t, "features", run(t, must(Parse("", file, Options{})), plain(255, 51, 0)), []float32{1, 0.2, 0})
	if _, err := Parse("", file, Options{Outputs: []string{"other"}}); !errors.Is(err, ErrNoOutput) {
		t.Errorf("got %v", err)
	}
}

func TestAChangedFileIsNotExported(t *testing.T) {
	path := filepath.Join(t.TempDir(), "net.onnx")
	write := func(side int) {
		if err := os.WriteFile(path, colours(1, 3, side, side), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(4)
	m := open(t, path, Options{})
	write(5)
	if _, err := m.Export(t.Context(), 0); err == nil {
		t.Error("another network was exported")
	}
}
