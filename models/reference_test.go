package models

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/hub/hubtest"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// These tests compare with what tools/fixtures_models.py got from ONNX Runtime, PyTorch, timm and Pillow.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readFloats(path string) []float32 {
	data := must(os.ReadFile(path))
	values := make([]float32, len(data)/4)
	must(binary.Decode(data, binary.LittleEndian, values))
	return values
}

// run returns the vectors of the images, one after the other.
func run(t *testing.T, m *Model, images ...image.Image) (values []float32) {
	t.Helper()
	stream, err := m.NewStream()
	if err != nil {
		t.Fatal(err)
	}
	for i, img := range images {
		if stream.Add(img) || i == len(images)-1 {
			values = append(values, slices.Concat(must(stream.Run())...)...)
		}
	}
	return values
}

// open computes in float32 unless told otherwise, as the references do.
func open(t *testing.T, name string, o Options) *Model {
	t.Helper()
	o.Precision = cmp.Or(o.Precision, precisionFull)
	m, err := Open(t.Context(), name, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func relativeError(t *testing.T, got, want []float32) float64 {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d values, want %d", len(got), len(want))
	}
	difference := make([]float32, len(got))
	for i := range got {
		difference[i] = got[i] - want[i]
	}
	return math.Sqrt(dot(difference, difference) / dot(want, want))
}

func checkClose(t *testing.T, what string, got, want []float32) {
	t.Helper()
	relative := relativeError(t, got, want)
	if t.Logf("%s: relative error %.1e", what, relative); !(relative < 1e-4) {
		t.Fail()
	}
}

// eachEngine is how both engines are held to one contract.
func eachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	t.Run(engineGo, func(t *testing.T) { test(t, engineGo) })
	t.Run(engineORT, func(t *testing.T) {
		needONNXRuntime(t)
		test(t, engineORT)
	})
}

func needONNXRuntime(t *testing.T) {
	t.Helper()
	t.Setenv("RMTFEAT_ONNXRUNTIME", corpus.Fixture(t, "models", "libonnxruntime"))
	if _, err := newONNXRuntime(deviceCPU); err != nil && strings.Contains(err.Error(), "CGO_ENABLED") {
		t.Skip(err)
	}
}

func TestFamiliesMatchONNXRuntimeAndPyTorch(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(corpus.Fixture(t, "models", "families"), "*.onnx")))
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	eachEngine(t, func(t *testing.T, engine string) {
		t.Helper()
		for _, path := range paths {
			stem := strings.TrimSuffix(path, ".onnx")
			if engine == engineORT && !strings.HasSuffix(stem, "default") {
				continue // Only our editing of the graph is at stake there.
			}
			t.Run(filepath.Base(stem), func(t *testing.T) {
				img, o := must(imaging.Open(stem+".png")), Options{Engine: engine, Preprocess: "unit", Fit: fitSquash}
				checkClose(t, "features", run(t, open(t, path, o), img), readFloats(stem+".features"))

				o.Layer = must(onnx.Load(path)).Outputs[0].Name
				output := run(t, open(t, path, o), img)
				checkClose(t, "output", output, readFloats(stem + ".output")[:len(output)]) // of tokens, the first
			})
		}
	})
}

func photos(t *testing.T) (images []image.Image) {
	t.Helper()
	folder := corpus.Fixture(t, "models", "photos")
	for i := range must(os.ReadDir(folder)) {
		images = append(images, must(imaging.Open(filepath.Join(folder, fmt.Sprint(i, ".jpg")))))
	}
	return images
}

func TestPreprocessingMatchesTorchvision(t *testing.T) {
	in := input{batch: 1, channels: 3, height: 224, width: 224}
	for _, filter := range []string{"bilinear", "bicubic"} {
		p, want := convention("imagenet", in), readFloats(corpus.Fixture(t, "models", "photos."+filter))
		p.filter = filter
		for i, photo := range photos(t)[:8] {
			seen, sum := p.view(photo, in).(*image.RGBA), 0.0
			for j, v := range want[i*in.imageSize():][:in.imageSize()] {
				sum += math.Abs(float64(seen.Pix[j%(224*224)*4+j/(224*224)]) - float64(v))
			}
			if mean := sum / float64(in.imageSize()); mean > 0.6 {
				t.Errorf("%s, photo %d: off by %.2f of 255 on average", filter, i, mean)
			}
		}
	}
}

func TestHubModelsMatchTimmFromJPEG(t *testing.T) {
	hub := corpus.Fixture(t, "models", "hub")
	hubtest.Serve(t, os.DirFS(hub), nil)
	images := photos(t)
	for _, repository := range must(os.ReadDir(filepath.Join(hub, "timm"))) {
		name := "timm/" + repository.Name()
		m := open(t, name, Options{Downloads: t.TempDir()})
		if m.Info.Revision != hubtest.Commit || m.Info.PreprocessFrom != FromFile {
			t.Errorf("got %+v", m.Info)
		}
		got, want, mean := run(t, m, images...), readFloats(filepath.Join(hub, name, "features")), 0.0
		for i := range images {
			a, b := got[i*m.Info.Dimension:][:m.Info.Dimension], want[i*len(want)/len(images):][:m.Info.Dimension]
			mean += dot(a, b) / math.Sqrt(dot(a, a)*dot(b, b)) / float64(len(images))
		}
		if t.Logf("%s: mean cosine %.5f", name, mean); !(mean >= 0.999) {
			t.Fail()
		}
		m.pre.kept = 1 // The picture is already of the right size, so both networks get the same tensor.
		checkClose(t, name, run(t, m, must(imaging.Open(filepath.Join(hub, name, "exact.png")))), readFloats(filepath.Join(hub, name, "exact")))
	}
}

func TestOtherPeoplesNetworks(t *testing.T) {
	for _, c := range []struct {
		file, engine, want string // the layer, its length and the input's size, or a part of the error
	}{
		{"squeezenet_fp16.onnx", engineGo, "fire9/concat_2 512 224×224"},
		{"paddle_ppocr_cls.onnx", engineGo, "reshape2_0.tmp_0 200 224×224"},
		{"mnist-8.onnx", engineGo, "Pooling160_Output_0_reshape0 256 28×28"},
		{"mnist-1.onnx", engineGo, "opset"},
		{"mnist_cgan.onnx", engineGo, "not a batch of images"},
		{"mobilenet_v2_quant.onnx", engineGo, "lacks the operators"},
		{"mobilenet_v2_quant.onnx", engineORT, "542 1280 224×224"},
		{"mnist-1.onnx", engineORT, "ONNX Runtime refuses it"},
	} {
		t.Run(c.file+" "+c.engine, func(t *testing.T) {
			if c.engine == engineORT {
				needONNXRuntime(t)
			}
			m, err := Open(t.Context(), corpus.Net(t, c.file), Options{Engine: c.engine})
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprintf("%s %d %d×%d", m.Info.Layer, len(run(t, m, picture(1))), m.Info.Width, m.Info.Height)
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOtherPeoplesNetworksMatchONNXRuntime(t *testing.T) {
	needONNXRuntime(t)
	for _, file := range []string{"paddle_ppocr_cls.onnx", "mnist-8.onnx"} {
		ours, theirs := open(t, corpus.Net(t, file), Options{}), open(t, corpus.Net(t, file), Options{Engine: engineORT})
		checkClose(t, file, run(t, ours, picture(1), picture(2)), run(t, theirs, picture(1), picture(2)))
	}
}

func TestAMissingDeviceIsAnError(t *testing.T) {
	needONNXRuntime(t)
	_, err := Open(t.Context(), corpus.Net(t, "mnist-8.onnx"), Options{Engine: engineORT, Device: "cuda"}) // The fixture's library has no CUDA.
	if err == nil || !strings.Contains(err.Error(), "device cuda") {
		t.Errorf("got %v", err)
	}
}
