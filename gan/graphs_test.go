package gan

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// graph builds small generators with seeded weights.
type graph struct {
	*onnx.Model
	rng *rand.Rand
}

func newGraph(seed uint64) graph { return graph{onnx.New(13), rand.New(rand.NewPCG(seed, 0))} }

func (g graph) noise(dims ...int) string { return g.Input("z", onnx.Float32, dims...) }

func (g graph) random(dims ...int) string {
	values := make([]float32, lists.Product(dims))
	for i := range values {
		values[i] = float32(g.rng.NormFloat64())
	}
	return g.Weight(onnx.Floats(values, dims...))
}

func (g graph) number(value float32) string { return g.Weight(onnx.Floats([]float32{value})) }

func (g graph) ints(values ...int) string { return g.Weight(onnx.Ints(values, len(values))) }

func (g graph) op(name string, inputs ...string) string { return g.Add(name, nil, inputs...) }

// project maps rows of some width to samples of these dimensions.
func (g graph) project(x string, width int, dims ...int) string {
	return g.op("Reshape", g.op("MatMul", x, g.random(width, lists.Product(dims))), g.ints(append([]int{-1}, dims...)...))
}

func (g graph) parse(output string, options Options) (*Generator, error) {
	g.Outputs = nil
	g.Output(output)
	return Parse("g.onnx", g.Marshal(), options)
}

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatal(args ...any)
}

func must[T any](value T, err error) func(failer) T {
	return func(t failer) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
