package gan

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// jacobianNorm returns the largest singular value of the Jacobian at z, from differences along each axis and gonum's SVD.
func jacobianNorm(t failer, n *network, z []float32, class int, step float32) float64 {
	points := [][]float32{z}
	for axis := range z {
		points = append(points, slices.Clone(z))
		points[axis+1][axis] += step
	}
	outputs := must(n.run(points, class))(t)
	var svd mat.SVD
	svd.Factorize(linalg.Centred(outputs[1:], outputs[0]), mat.SVDNone)
	return svd.Values(nil)[0] / float64(step)
}

// singularValue returns the norm of an affine generator.
func singularValue(t failer, g *Generator) float64 {
	return jacobianNorm(t, g.networks[0], make([]float32, g.Info.Latent), 0, 1)
}

func TestLowerBoundIsAboveTheJacobianAtFortyRandomPoints(t *testing.T) {
	g := must(Open([]string{corpus.Net(t, "mnist_cgan.onnx")}, Options{}))(t)
	n, rng := g.networks[0], rand.New(rand.NewPCG(7, 7))
	lower := must(g.steepest(t.Context(), 0))(t)
	for point := range 40 {
		if norm := jacobianNorm(t, n, n.drawNoise(rng), point%n.classes, 1e-3); norm > lower {
			t.Errorf("the Jacobian's norm is %v at point %d, over the bound %v", norm, point, lower)
		}
	}
}

// drawConvolution adds a convolution or its transpose with any geometry, to a map of 4 channels.
func drawConvolution(t *rapid.T, g graph, x string) string {
	pair := func(name string, low, high int) []int {
		return rapid.SliceOfN(rapid.IntRange(low, high), 2, 2).Draw(t, name)
	}
	group, kernel := rapid.SampledFrom([]int{1, 2, 4}).Draw(t, "group"), pair("kernel", 1, 3)
	attrs := onnx.Attrs{
		"group": group, "strides": pair("strides", 1, 3), "dilations": pair("dilations", 1, 2),
		"pads": slices.Concat(pair("before", 0, 1), pair("after", 0, 1)),
	}
	op := rapid.SampledFrom([]string{"Conv", "ConvTranspose"}).Draw(t, "op")
	return g.Add(op, attrs, x, g.random(4, 4/group, kernel[0], kernel[1]), g.random(4))
}

// linearLayers each take a map of 4×6×5.
var linearLayers = map[string]func(g graph, x string) string{
	"MatMul":      func(g graph, x string) string { return g.op("MatMul", g.op("Flatten", x), g.random(120, 50)) },
	"left MatMul": func(g graph, x string) string { return g.op("MatMul", g.random(7, 6), x) },
	"Gemm": func(g graph, x string) string {
		return g.Add("Gemm", onnx.Attrs{"transB": 1, "alpha": float32(-2)}, g.op("Flatten", x), g.random(200, 120), g.random(200))
	},
	"BatchNormalization": func(g graph, x string) string {
		return g.op("BatchNormalization", x, g.random(4), g.random(4), g.random(4), g.op("Exp", g.random(4)))
	},
	"overlapping pool": func(g graph, x string) string {
		return g.Add("AveragePool", onnx.Attrs{"kernel_shape": []int{2, 2}, "pads": []int{1, 1, 1, 1}}, x)
	},
	"nearest": func(g graph, x string) string { return g.op("Resize", x, "", "", g.ints(1, 4, 15, 10)) },
	"cubic": func(g graph, x string) string {
		return g.Add("Resize", onnx.Attrs{"mode": "cubic"}, x, "", "", g.ints(1, 4, 12, 10))
	},
	"reflection": func(g graph, x string) string {
		return g.Add("Pad", onnx.Attrs{"mode": "reflect"}, x, g.ints(0, 0, 3, 1, 0, 0, 3, 2))
	},
	"Tile":       func(g graph, x string) string { return g.op("Tile", x, g.ints(1, 1, 2, 3)) },
	"Gather":     func(g graph, x string) string { return g.Add("Gather", onnx.Attrs{"axis": 1}, x, g.ints(3, 0, -1)) },
	"ReduceMean": func(g graph, x string) string { return g.Add("ReduceMean", onnx.Attrs{"axes": []int{2}}, x) },
	"broadcast": func(g graph, x string) string {
		return g.op("Add", g.op("Unsqueeze", x, g.ints(1)), g.random(3, 1, 1, 1))
	},
	"Concat": func(g graph, x string) string { return g.Add("Concat", onnx.Attrs{"axis": 1}, x, x) },
	"Div":    func(g graph, x string) string { return g.op("Div", x, g.random(4, 1, 1)) },
}

func checkTight(t failer, g *Generator) {
	t.Helper()
	want, got := singularValue(t, g), must(g.Lipschitz(context.Background(), 0))(t)
	if got.Upper == nil || got.Lower > want || got.Lower < 0.99*want || *got.Upper < want || *got.Upper > 1.01*want {
		t.Fatal("the singular value is", want, "and the bounds are", got.Lower, got.Upper, got.Layers)
	}
}

func TestOneLinearLayerIsBracketedWithinOnePercent(t *testing.T) {
	for name, layer := range linearLayers {
		t.Run(name, func(t *testing.T) {
			g := newGraph(1)
			checkTight(t, must(g.parse(layer(g, g.noise(1, 4, 6, 5)), Options{}))(t))
		})
	}
}

func TestConvolutionNorms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGraph(rapid.Uint64().Draw(t, "seed"))
		output := drawConvolution(t, g, g.noise(1, 4, 6, 5))
		generator := must(g.parse(output, Options{}))(t)
		want := singularValue(t, generator)
		upper := func() float64 { return must(certify(t.Context(), generator.networks[0]))(t).bounds[output] }
		if exact := upper(); exact < want || exact > 1.001*want {
			t.Fatalf("the matrix gives %v, want %v", exact, want)
		}
		generator.networks[0].model.Nodes[0].Attrs["auto_pad"] = "unknown"
		if fourier := upper(); fourier < want {
			t.Fatalf("the Fourier bound is %v, under %v", fourier, want)
		}
	})
}

// The filter (1, 1, −1) peaks at √5 between the frequencies that are sampled, when they are not a multiple of four.
func TestFourierBoundOfALongSignal(t *testing.T) {
	for _, filter := range [][]float32{{1, 1, -1}, {1, 0.3, -0.8, 0.2}, {1, 2, 1}} {
		g := newGraph(0)
		output := g.op("Conv", g.noise(1, 1, 1, 5000), g.Weight(onnx.Floats(filter, 1, 1, 1, len(filter))))
		var peak float64
		for w := 0.0; w < math.Pi; w += 1e-4 {
			var re, im float64
			for k, tap := range filter {
				re, im = re+float64(tap)*math.Cos(w*float64(k)), im+float64(tap)*math.Sin(w*float64(k))
			}
			peak = max(peak, math.Hypot(re, im))
		}
		c := must(certify(t.Context(), must(g.parse(output, Options{}))(t).networks[0]))(t)
		if got := c.bounds[output]; got < peak || got > 1.01*peak || c.layers[0].Method != "Fourier bound" {
			t.Errorf("filter %v: got %v, want just over %v", filter, got, peak)
		}
	}
}

func TestNoPairBeatsTheUpperBound(t *testing.T) {
	activations := []string{"Relu", "Tanh", "Sigmoid", "LeakyRelu", "Elu", "Softplus", "Erf", "HardSigmoid"}
	rapid.Check(t, func(t *rapid.T) {
		g := newGraph(rapid.Uint64().Draw(t, "seed"))
		x, label := g.noise(1, 4, 6, 5), g.Input("label", onnx.Int64, 1)
		for range rapid.IntRange(0, 3).Draw(t, "depth") {
			switch activation := rapid.SampledFrom(activations).Draw(t, "activation"); rapid.IntRange(0, 3).Draw(t, "block") {
			case 0:
				x = g.op(activation, x)
			case 1:
				x = g.op("Add", x, g.Add("Conv", onnx.Attrs{"pads": []int{1, 1, 1, 1}}, g.op(activation, x), g.random(4, 4, 3, 3)))
			case 2:
				x = g.Add("MaxPool", onnx.Attrs{"kernel_shape": []int{3, 3}, "pads": []int{1, 1, 1, 1}}, x)
			case 3:
				x = g.op("PRelu", x, g.random(4, 1, 1))
			}
		}
		x = g.op("Mul", x, g.op("Gather", g.random(3, 4, 1, 1), label))
		generator := must(g.parse(drawConvolution(t, g, x), Options{}))(t)
		n := generator.networks[0]
		upper := must(certify(t.Context(), n))(t).bounds[n.model.Outputs[0].Name]
		for class := range 3 {
			z := [][]float32{n.drawNoise(g.rng), n.drawNoise(g.rng)}
			y := must(n.run(z, class))(t)
			apart := mat.Norm(linalg.Centred(y[1:], y[0]), 2) / mat.Norm(linalg.Centred(z[1:], z[0]), 2)
			if steepest := must(n.steepestAt(z[0], class, g.rng))(t).value; max(apart, steepest) > upper || math.IsInf(upper, 0) {
				t.Fatalf("ratios %v and %v against the bound %v", apart, steepest, upper)
			}
		}
	})
}

func TestNoBoundNamesTheNode(t *testing.T) {
	for op, layer := range map[string]func(g graph, x string) string{
		"InstanceNormalization": func(g graph, x string) string { return g.op("InstanceNormalization", x, g.random(4), g.random(4)) },
		"Mul":                   func(g graph, x string) string { return g.op("Mul", x, g.op("Relu", x)) },
		"MatMul":                func(g graph, x string) string { return g.op("MatMul", x, x) },
		"Div":                   func(g graph, x string) string { return g.op("Div", g.random(1), x) },
		"Exp":                   func(g graph, x string) string { return g.op("Exp", x) },
		"Cast":                  func(g graph, x string) string { return g.Add("Cast", onnx.Attrs{"to": int(onnx.Int32)}, x) },
	} {
		g := newGraph(2)
		node := layer(g, g.noise(1, 4, 4, 4))
		output := g.op("Tanh", g.Add("Cast", onnx.Attrs{"to": int(onnx.Float32)}, node))
		got := must(must(g.parse(output, Options{}))(t).Lipschitz(t.Context(), 0))(t)
		if got.Upper != nil || !strings.Contains(got.NoBound, fmt.Sprintf("%q (%s)", node, op)) || got.Lower <= 0 {
			t.Errorf("%s: got %+v", op, got)
		}
	}
}

func TestSpreadOfAGaussian(t *testing.T) {
	g := newGraph(3)
	scales := slices.Repeat([]float32{0.5}, 64)
	scales[7] = 3
	got := must(must(g.parse(g.op("Mul", g.noise(1, 64), g.Weight(onnx.Floats(scales, 64))), Options{}))(t).Lipschitz(t.Context(), 0))(t)
	if radius := math.Sqrt(9 + 63*0.25); math.Abs(got.Spread.Direction-3) > 0.5 || math.Abs(got.Spread.Radius-radius) > 0.4 {
		t.Errorf("got %+v, want 3 along the direction and a radius of %v", got.Spread, radius)
	}
}
