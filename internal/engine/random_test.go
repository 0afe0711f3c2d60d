package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// randomNetwork builds a random network of the pieces that the engine fuses, reorders or computes in place.
type randomNetwork struct {
	*onnx.Model
	*rand.Rand
	input  []int
	images []string // every tensor so far that is an image
}

func (g *randomNetwork) noise(n int, scale float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(scale * g.NormFloat64())
	}
	return values
}

func (g *randomNetwork) weights(fanIn int, dims ...int) string {
	return g.Weight(onnx.Floats(g.noise(product(dims), 1/math.Sqrt(float64(fanIn))), dims...))
}

func (g *randomNetwork) ints(values ...int) string { return g.Weight(onnx.Ints(values, len(values))) }
func (g *randomNetwork) number(x float32) string   { return g.Weight(onnx.Floats([]float32{x})) }
func (g *randomNetwork) oneOf(values ...int) int   { return values[g.IntN(len(values))] }

func (g *randomNetwork) dims(name string) []int {
	shapes, _ := Shapes(g.Model, [][]int{g.input})
	return shapes[name]
}

// like returns a tensor so far with the same dimensions from an axis on.
func (g *randomNetwork) like(x string, from int) string {
	shapes, _ := Shapes(g.Model, [][]int{g.input})
	all := slices.DeleteFunc(append(slices.Clone(g.images), x), func(y string) bool { return !slices.Equal(shapes[y][from:], shapes[x][from:]) })
	return all[g.IntN(len(all))]
}

func (g *randomNetwork) window(d []int) (attrs onnx.Attrs, kernel int) {
	kernel, stride := g.oneOf(1, 2, 3, 3, 3, 3, 5), g.oneOf(1, 1, 1, 2)
	pads := slices.Repeat([]int{kernel / 2}, 4)
	if min(d[2], d[3]) > kernel && g.IntN(4) == 0 {
		pads = []int{0, g.IntN(kernel), g.IntN(kernel), 0}
	}
	return onnx.Attrs{"kernel_shape": []int{kernel, kernel}, "strides": []int{stride, stride}, "pads": pads}, kernel
}

func (g *randomNetwork) conv(x string, d []int) string {
	attrs, k := g.window(d)
	out, groups := g.oneOf(d[1], d[1], 3, 16, 20, 40, 65), 1
	if g.IntN(4) == 0 {
		groups = g.oneOf(d[1], 2-d[1]%2)
		out = groups * g.oneOf(1, 1, 2)
	}
	if g.IntN(5) == 0 {
		x = g.Add("Pad", nil, x, g.ints(0, 0, 2, 2, 0, 0, k-1, k-1))
		attrs["dilations"] = []int{g.oneOf(1, 2), g.oneOf(1, 2)}
	}
	attrs["group"] = groups
	return g.Add("Conv", attrs, x, g.weights(d[1]/groups*k*k, out, d[1]/groups, k, k), g.weights(4, out))
}

func (g *randomNetwork) activation(x string) string {
	switch g.IntN(5) {
	case 0:
		return g.Add("Mul", nil, x, g.Add([]string{"Sigmoid", "HardSigmoid"}[g.IntN(2)], nil, x))
	case 1:
		erf := g.Add("Add", nil, g.Add("Erf", nil, g.Add("Div", nil, x, g.number(math.Sqrt2))), g.number(1))
		return g.Add("Mul", nil, g.Add("Mul", nil, x, g.number(0.5)), erf)
	case 2:
		return g.Add("Sub", nil, g.number(1), g.Add("Mul", nil, g.Add("Clip", nil, x, g.number(-1), g.number(2)), g.number(2)))
	}
	return g.Add([]string{"Relu", "Relu", "LeakyRelu", "Tanh", "HardSwish", "Elu"}[g.IntN(6)], nil, x)
}

func (g *randomNetwork) tokens(image string, d []int) string {
	c := d[1]
	x := g.Add("Transpose", onnx.Attrs{"perm": []int{0, 2, 1}}, g.Add("Reshape", nil, image, g.ints(0, c, -1)))
	y := g.Add("Add", nil, g.Add("MatMul", nil, x, g.weights(c, c, c)), g.weights(4, c))
	if g.IntN(3) == 0 { // as in ConvNeXt
		y = g.Add("MatMul", nil, g.Add("Transpose", onnx.Attrs{"perm": []int{0, 2, 3, 1}}, image), g.weights(c, c, c))
		return g.Add("Add", nil, g.Add("Mul", nil, g.Add("Transpose", onnx.Attrs{"perm": []int{0, 3, 1, 2}}, y), g.weights(1, c, 1, 1)), image)
	}
	if g.IntN(2) == 0 {
		scores := g.Add("Div", nil, g.Add("MatMul", nil, y, g.Add("Transpose", onnx.Attrs{"perm": []int{0, 2, 1}}, x)), g.number(float32(c)))
		y = g.Add("MatMul", nil, g.Add("Softmax", nil, scores), y)
	}
	y = g.Add("LayerNormalization", onnx.Attrs{"epsilon": float32(0.1)}, g.Add("Add", nil, x, y), g.weights(1, c), g.weights(4, c))
	return g.Add("Reshape", nil, g.Add("Transpose", onnx.Attrs{"perm": []int{0, 2, 1}}, y), g.ints(d...))
}

func (g *randomNetwork) addRandomLayer(x string) string {
	d := g.dims(x)
	c, small := d[1], d[2]*d[3] < 60
	switch kind := g.IntN(23); {
	case kind < 4:
		return g.activation(x)
	case kind < 6:
		return g.Add("BatchNormalization", nil, x, g.weights(1, c), g.weights(4, c), g.weights(4, c), g.Add("Exp", nil, g.weights(4, c)))
	case kind < 9:
		return g.Add([]string{"Add", "Add", "Sub"}[g.IntN(3)], nil, x, g.like(x, 1))
	case kind < 11 && c < 50:
		return g.Add("Concat", onnx.Attrs{"axis": 1}, g.like(x, 2), x)
	case kind == 11:
		attrs, _ := g.window(d)
		attrs["ceil_mode"], attrs["count_include_pad"] = g.IntN(2), g.IntN(2)
		return g.Add([]string{"MaxPool", "AveragePool"}[g.IntN(2)], attrs, x)
	case kind == 12:
		return g.Add("Mul", nil, x, g.Add("Sigmoid", nil, g.Add("GlobalAveragePool", nil, x)))
	case kind == 18:
		return g.Add("Div", nil, x, g.Add("Add", nil, g.Add("ReduceL2", nil, x, g.ints([][]int{{1}, {2, 3}}[g.IntN(2)]...)), g.number(1)))
	case kind == 13:
		return g.tokens(x, d)
	case kind == 14 && c > 2:
		return g.Add("Slice", nil, x, g.ints(1), g.ints(c), g.ints(1), g.ints(g.oneOf(1, 2)))
	case kind == 15 && small:
		out := g.oneOf(3, 18)
		attrs := onnx.Attrs{"strides": []int{2, 2}, "pads": []int{1, 1, 1, 1}}
		return g.Add("ConvTranspose", attrs, x, g.weights(4*c, c, out, 4, 4), g.weights(4, out))
	case kind == 16 && small:
		return g.Add("Resize", onnx.Attrs{"mode": []string{"nearest", "linear"}[g.IntN(2)]}, x, "", "", g.ints(d[0], c, 2*d[2], 2*d[3]))
	case kind == 17:
		return g.Add("Transpose", onnx.Attrs{"perm": []int{0, 1, 3, 2}}, x)
	}
	return g.conv(x, d)
}

// checkAgainstPlain compiles the network on each instruction set, and runs it on several samples at once and alone.
func (g *randomNetwork) checkAgainstPlain(t *testing.T, output string, samples int) {
	t.Helper()
	g.Output(output)
	size := product(g.input)
	inputs := g.noise(samples*size, 1)
	last := inputs[len(inputs)-size:]
	plain, err := Evaluate(g.Model, map[string]*onnx.Tensor{"x": onnx.Floats(last, g.input...)})
	if err != nil {
		t.Fatal(err)
	}
	want := plain[output].Floats()
	simd.EachSet(func(name string) {
		for options, tolerance := range map[Options]float64{{Int16: true}: 5e-3, {}: 2e-5} {
			program, err := Compile(g.Model, [][]int{g.input}, options)
			if err != nil {
				t.Fatal(err)
			}
			stream, together, alone := program.NewStream(), make([]float32, samples*len(want)), make([]float32, len(want))
			stream.Run([][]float32{inputs}, together)
			stream.Run([][]float32{last}, alone)
			// A small constant keeps an output of zeros from dividing by zero.
			if e := relativeError(append(alone, 0.03), append(slices.Clone(want), 0.03)); !(e <= tolerance) {
				t.Errorf("%s, %+v: off by %g", name, options, e)
			}
			if !slices.Equal(alone, together[len(together)-len(want):]) {
				t.Errorf("%s, %+v: the result depends on the batch", name, options)
			}
		}
	})
}

func newRandomNetwork(seed int, input ...int) *randomNetwork {
	g := &randomNetwork{Model: onnx.New(20), Rand: rand.New(rand.NewPCG(uint64(seed), 0)), input: input}
	g.images = []string{g.Input("x", onnx.Float32, input...)}
	return g
}

func TestRandomNetworksMatchThePlainOperators(t *testing.T) {
	networks := 96
	if testing.Short() {
		networks = 20
	}
	for seed := range networks {
		g := newRandomNetwork(seed, 1+seed%5/4, 1+seed*7%34, 1+seed%13, 2+seed%7)
		x := "x"
		for i := range 12 {
			if i == seed%24 { // a heavy layer, after which samples run together
				c := g.dims(x)[1]
				wide := g.Add("Conv", nil, g.Add("GlobalAveragePool", nil, x), g.weights(c, 512, c, 1, 1))
				wide = g.Add("Conv", nil, wide, g.weights(512, 512, 512, 1, 1))
				x = g.Add("Add", nil, x, g.Add("Conv", nil, wide, g.weights(512, c, 512, 1, 1)))
			} else {
				x = g.addRandomLayer(x)
			}
			g.images = append(g.images, x)
		}
		if g.checkAgainstPlain(t, x, g.oneOf(2, 3, batchSize+2)); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

// block adds a transformer's block, with attention spelled as exporters variously do.
func (g *randomNetwork) block(x string, tokens, heads, depth int) string {
	c := heads * depth
	norm := func(x string) string { return g.Add("LayerNormalization", nil, x, g.weights(1, c), g.weights(4, c)) }
	linear := func(x string, in, out int) string {
		return g.Add("Add", nil, g.Add("MatMul", nil, x, g.weights(in, in, out)), g.weights(4, out))
	}
	normal, scale := norm(x), float32(1/math.Sqrt(float64(depth)))
	split := func(order ...int) string {
		return g.Add("Transpose", onnx.Attrs{"perm": order}, g.Add("Reshape", nil, linear(normal, c, c), g.ints(0, tokens, heads, depth)))
	}
	q, k, v := split(0, 2, 1, 3), split(0, 2, 3, 1), split(0, 2, 1, 3)
	scores := g.Add("Mul", nil, g.Add("MatMul", nil, q, k), g.number(scale))
	if g.IntN(2) == 0 {
		scores = g.Add("MatMul", nil, g.Add("Mul", nil, q, g.number(-scale)), g.Add("Div", nil, k, g.number(2)))
	}
	mixed := g.Add("Transpose", onnx.Attrs{"perm": []int{0, 2, 1, 3}}, g.Add("MatMul", nil, g.Add("Softmax", nil, scores), v))
	x = g.Add("Add", nil, x, linear(g.Add("Reshape", nil, mixed, g.ints(0, tokens, c)), c, c))
	return g.Add("Add", nil, x, linear(g.Add("Gelu", nil, linear(norm(x), c, 2*c)), 2*c, c))
}

func TestTransformersMatchThePlainOperators(t *testing.T) {
	for seed, shape := range [][3]int{{50, 2, 32}, {33, 1, 35}, {17, 3, 6}, {5, 2, 32}, {70, 2, 33}, {1, 2, 32}} {
		tokens, heads, depth := shape[0], shape[1], shape[2]
		g := newRandomNetwork(seed, 1+seed%2, tokens, heads*depth)
		x := g.block(g.block("x", tokens, heads, depth), tokens, heads, depth)
		token := func(i int) string { return g.Add("Slice", nil, x, g.ints(i), g.ints(i+1), g.ints(1)) }
		switch seed % 3 {
		case 0:
			x = token(tokens / 2)
		case 1:
			x = g.Add("Sub", nil, token(0), token(tokens-1))
		}
		g.checkAgainstPlain(t, x, 2)
	}
}

func TestABlockFusesAndOnlyItsClassTokenGoesThroughTheEnd(t *testing.T) {
	g := newRandomNetwork(0, 1, 40, 64)
	g.Output(g.Add("Gather", onnx.Attrs{"axis": 1}, g.block("x", 40, 2, 32), g.Weight(onnx.Ints([]int{0}))))
	graph, _ := resolve(g.Model, [][]int{g.input}, nil)
	var rows []int
	attentions := 0
	for _, v := range graph.optimise().order {
		switch v.does.(type) {
		case layer:
			rows = append(rows, v.dims[1])
		case attention:
			attentions++
		}
	}
	if attentions != int(truth(simd.Vectorised(40))) || !slices.Equal(rows, []int{40, 40, 40, 1, 1, 1}) {
		t.Errorf("got %d attentions, and layers of %v rows", attentions, rows)
	}
}

func TestImagesOfManyBandsMatchThePlainOperators(t *testing.T) {
	for seed := range 8 {
		g := newRandomNetwork(seed, 1, 16+16*(seed%2), 45, 31)
		g.checkAgainstPlain(t, g.activation(g.conv("x", g.input)), 2)
	}
}
