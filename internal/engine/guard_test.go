package engine

import (
	"math"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// withOutliers returns a chain of layers. Before each of those named, one channel is a million times the
// others, and the layer all but ignores it: rounding by the norm leaves nothing of the rest.
func withOutliers(layers int, harmed ...int) *randomNetwork {
	const channels = 64
	g := newRandomNetwork(1, 1, 3, 8, 8)
	x := g.Add("Conv", nil, "x", g.weights(3, channels, 3, 1, 1))
	for i := range layers {
		weights, gain := g.noise(channels*channels, math.Sqrt(2./channels)), slices.Repeat([]float32{1}, channels)
		if slices.Contains(harmed, i) {
			gain[0] = 1e6
			for j := 0; j < len(weights); j += channels {
				weights[j] /= gain[0]
			}
		}
		x = g.Add("Mul", nil, g.Add("LeakyRelu", onnx.Attrs{"alpha": float32(0.2)}, x), g.Weight(onnx.Floats(gain, channels, 1, 1)))
		x = g.Add("Conv", nil, x, g.Weight(onnx.Floats(weights, channels, channels, 1, 1)))
	}
	g.Output(x)
	return g
}

func TestOnlyTheLayersThatInt16HarmsStayInFloat32(t *testing.T) {
	const layers = 7
	for _, harmed := range [][]int{{}, {3}, {0, 5}, {0, 1, 2, 3, 4, 5, 6}} {
		for _, bytes := range []bool{false, true} {
			g := withOutliers(layers, harmed...)
			sample := [][]float32{g.noise(product(g.input), 1)}
			simd.EachSet(func(name string) {
				exact, _ := Compile(g.Model, [][]int{g.input}, Options{})
				guarded, err := Compile(g.Model, [][]int{g.input}, Options{Int16: true, Bytes: bytes})
				if err != nil {
					t.Fatal(err)
				}
				if want := (layers - len(harmed)) * int(truth(simd.HasInt16())); guarded.int16Layers != want {
					t.Errorf("%s, with %v harmed: %d layers are in int16, want %d", name, harmed, guarded.int16Layers, want)
				}
				if outputs := runEach(sample, guarded, exact); !(relativeError(outputs[0], outputs[1]) < 5e-3) {
					t.Errorf("%s, with %v harmed: off by %g", name, harmed, relativeError(outputs[0], outputs[1]))
				}
			})
		}
	}
}

func TestAModelThatGivesZerosOnTheFixedInputStaysInFloat32(t *testing.T) {
	g := withOutliers(2)
	g.Outputs[0].Name = g.Add("Relu", nil, g.Add("Sub", nil, g.Outputs[0].Name, g.number(1e9)))
	if program, err := Compile(g.Model, [][]int{g.input}, Options{Int16: true}); err != nil || program.int16Layers != 0 {
		t.Errorf("got %+v, %v", program, err)
	}
}

func TestALargeOutputDoesNotHideTheHarmToASmallOne(t *testing.T) {
	g := withOutliers(3, 1)
	small, large := g.Outputs[0].Name, g.Add("Mul", nil, "x", g.number(1e6))
	g.Outputs[0].Name = g.Add("Flatten", nil, g.Add("Concat", onnx.Attrs{"axis": 1}, large, small))
	if program, err := Compile(g.Model, [][]int{g.input}, Options{Int16: true}); err != nil || program.int16Layers != 2*int(truth(simd.HasInt16())) {
		t.Errorf("got %+v, %v", program, err)
	}
}
