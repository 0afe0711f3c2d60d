package gan

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/npz"
)

// reference returns an array of ONNX Runtime's run, a row a sample.
func reference(t *testing.T, generator, array string) [][]float32 {
	t.Helper()
	file := must(os.ReadFile(corpus.Fixture(t, "generators", generator+".npz")))(t)
	header := must(must(npz.Open(bytes.NewReader(file), int64(len(file))))(t).Array(array))(t)
	values := make([]float32, header.Len())
	must(0, npz.ReadNumbers(header, values))(t)
	return slices.Collect(slices.Chunk(values, len(values)/header.Shape[0]))
}

func TestExportsMatchONNXRuntime(t *testing.T) {
	for name, want := range map[string]string{
		"dcgan":        "turns 100 values of noise into a 64×64 colour image (NCHW, -1..1).",
		"dcgan.dynamo": "turns 100 values of noise into a 64×64 colour image (NCHW, -1..1).",
		"sngan":        "turns 128 values of noise and an integer label of 10 classes into a 32×32 colour image (NCHW, -1..1).",
		"shuffler":     "turns 64 values of noise and a one-hot label of 10 classes into a 16×16 colour image (NHWC, 0..255).",
		"mnist_cgan":   "turns 100 values of noise and an integer label of 10 classes into a 28×28 grey image (NHWC, -1..1).",
		"trained":      "turns 24 values of noise and a one-hot label of 10 classes into a 28×28 grey image (NCHW, -1..1).",
	} {
		t.Run(name, func(t *testing.T) {
			g := must(Open([]string{corpus.Fixture(t, "generators", name+".onnx")}, Options{}))(t)
			if got := g.Info.String(); got != name+".onnx "+want {
				t.Errorf("got %q", got)
			}
			n := g.networks[0]
			noise, outputs := reference(t, name, n.noise.Name), reference(t, name, "output")
			for i := range noise {
				class := 0
				switch n.labelKind {
				case IntegerLabel:
					class = int(reference(t, name, n.label.Name)[i][0])
				case OneHotLabel:
					class = slices.Index(reference(t, name, n.label.Name)[i], 1)
				}
				got := must(n.run(noise[i:i+1], class))(t)
				off := mat.Norm(linalg.Centred(got, outputs[i]), 2) / mat.Norm(linalg.Centred(outputs[i:i+1], []float32(nil)), 2)
				if t.Logf("relative error %.1e", off); off > 1e-4 {
					t.Fail()
				}
			}
		})
	}
}

func TestClassifiersAreRefused(t *testing.T) {
	for _, file := range []string{"mnist-8.onnx", "squeezenet_fp16.onnx", "mobilenet_v2_quant.onnx", "paddle_ppocr_cls.onnx"} {
		_, err := Open([]string{corpus.Net(t, file)}, Options{})
		wantError(t, err, "classifier")
	}
}

// A residual generator with conditional normalisation has branches, resizing and constants that depend on the label.
func TestResidualExportHasABound(t *testing.T) {
	n := must(Open([]string{corpus.Fixture(t, "generators", "sngan.onnx")}, Options{}))(t).networks[0]
	c, rng := must(certify(t.Context(), n))(t), rand.New(rand.NewPCG(0, 0))
	if slope := must(n.steepestAt(n.drawNoise(rng), 3, rng))(t).value; c.noBound != "" || slope <= 0 || slope > c.bounds[n.model.Outputs[0].Name] {
		t.Errorf("the slope is %v, and the bound %v %s", slope, c.bounds[n.model.Outputs[0].Name], c.noBound)
	}
}
