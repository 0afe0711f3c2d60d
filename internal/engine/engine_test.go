package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func TestCheckNamesEveryMissingOperator(t *testing.T) {
	g := newRandomNetwork(0, 1, 3, 8, 8)
	relu := g.Add("Relu", nil, "x")
	g.Output(g.Add("LSTM", nil, g.Add("Conv", nil, relu)))
	g.Nodes[1].Domain = "com.example"
	if err := Check(g.Model); !errors.Is(err, errors.ErrUnsupported) || !strings.HasSuffix(err.Error(), "LSTM, com.example.Conv") {
		t.Errorf("got %v", err)
	}
	if shapes, err := Shapes(g.Model, [][]int{g.input}); err == nil || !slices.Equal(shapes[relu], g.input) {
		t.Errorf("got %v, %v", shapes, err)
	}
}

func TestCompileExplainsWhatIsWrong(t *testing.T) {
	for want, build := range map[string]func(g *randomNetwork) string{
		"don't fit an input":      func(g *randomNetwork) string { return g.Add("Conv", nil, "x", g.weights(1, 4, 5, 1, 1)) },
		"smaller than its window": func(g *randomNetwork) string { return g.Add("Conv", nil, "x", g.weights(1, 4, 3, 9, 9)) },
		"don't fit together":      func(g *randomNetwork) string { return g.Add("Conv", nil, "x") },
		"depends on the image":    func(g *randomNetwork) string { return g.Add("Reshape", nil, "x", "x") },
		"limit of 1073741824":     func(g *randomNetwork) string { return g.Add("Expand", nil, "x", g.ints(1<<40, 3, 8, 8)) },
		"over the limit of 4096": func(g *randomNetwork) string {
			large := g.Add("Expand", nil, "x", g.ints(1<<22, 3, 8, 8))
			return g.Add("Add", nil, g.Add("Relu", nil, large), g.Add("Tanh", nil, large))
		},
	} {
		g := newRandomNetwork(0, 1, 3, 8, 8)
		g.Output(build(g))
		if _, err := Compile(g.Model, [][]int{g.input}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// brokenPrimitive stands for a bug in the engine.
type brokenPrimitive struct{}

func (brokenPrimitive) plain(out []float64, in [][]float64) { out[0] = in[1][0] }

func TestABugKeepsItsStackAndSparesTheModel(t *testing.T) {
	operators["Broken"] = func(n *node) *value { return n.derive(brokenPrimitive{}, n.in[0].dims, n.in[0]) }
	defer delete(operators, "Broken")
	g := newRandomNetwork(0, 1, 3, 8, 8)
	g.Output(g.Add("Add", nil, "x", g.Add("Broken", nil, g.weights(1, 8))))
	_, err := Compile(g.Model, [][]int{g.input}, Options{})
	if err == nil || !strings.Contains(err.Error(), "no fault of the model") || !strings.Contains(err.Error(), "brokenPrimitive.plain") {
		t.Errorf("got %v", err)
	}
}

func TestDenseBlocksAreFusedAndNeverCopied(t *testing.T) {
	g := newRandomNetwork(0, 1, 16, 8, 8)
	parts := []string{g.Add("Conv", nil, "x", g.weights(16, 16, 16, 1, 1))}
	for c := 16; c <= 48; c += 16 {
		x := g.Add("Concat", onnx.Attrs{"axis": 1}, parts...)
		x = g.Add("BatchNormalization", nil, x, g.weights(1, c), g.weights(1, c), g.weights(1, c), g.Add("Exp", nil, g.weights(1, c)))
		parts = append(parts, g.Add("Relu", nil, g.Add("Conv", nil, g.Add("Relu", nil, x), g.weights(c, 16, c, 1, 1), g.weights(1, 16))))
	}
	g.checkAgainstPlain(t, g.Add("Concat", onnx.Attrs{"axis": 1}, parts...), 2)
	program, _ := Compile(g.Model, [][]int{g.input}, Options{})
	if len(program.steps) != 6 {
		t.Errorf("got %d steps, want one for each convolution, the input and the output", len(program.steps))
	}
}

// FuzzCompile checks that whatever compiles also runs.
func FuzzCompile(f *testing.F) {
	for seed := range 40 {
		g := newRandomNetwork(seed, 1, 2, 4, 4)
		g.Output(g.addRandomLayer(g.addRandomLayer("x")))
		if data := g.Marshal(); len(data) < 2000 {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := onnx.Parse(data)
		if err != nil || len(m.Inputs) != 1 {
			return
		}
		dims := [][]int{{1, 2, 4, 4}}
		shapes, _ := Shapes(m, dims)
		for _, shape := range shapes {
			if product(shape) > 1<<12 {
				return
			}
		}
		program, err := Compile(m, dims, Options{})
		if err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatal(err)
		}
		if err == nil && program.scratchSize < 1<<20 {
			program.NewStream().Run([][]float32{make([]float32, 32)}, make([]float32, program.OutputSize()))
			if want, ok := shapes[m.Outputs[0].Name]; ok && !slices.Equal(program.OutputDims(), want) {
				t.Errorf("got the shape %v, want %v", program.OutputDims(), want)
			}
		}
	})
}
