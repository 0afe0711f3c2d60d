package models

import (
	"image"
	"image/color"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func picture(seed uint64) image.Image {
	img, r := image.NewGray(image.Rect(0, 0, 40, 30)), rand.New(rand.NewPCG(seed, 0))
	for i := range img.Pix {
		img.Pix[i] = byte(r.Uint32())
	}
	return img
}

func plain(r, g, b uint8) image.Image { return imaging.New(12, 8, color.NRGBA{r, g, b, 255}) }

// net builds small graphs with weights of one.
type net struct{ *onnx.Model }

func newNet(kind onnx.DataType, dims ...int) (n net, x string) {
	n = net{onnx.New(13)}
	if x = n.Input("image", kind, dims...); kind != onnx.Float32 {
		x = n.Add("Cast", onnx.Attrs{"to": int(onnx.Float32)}, x)
	}
	return n, x
}

func (n net) ones(dims ...int) string {
	size := 1
	for _, d := range dims {
		size *= d
	}
	return n.Weight(onnx.Floats(slices.Repeat([]float32{1}, size), dims...))
}

func (n net) op(op string, inputs ...string) string { return n.Add(op, nil, inputs...) }
func (n net) conv(x string, from, to int) string    { return n.op("Conv", x, n.ones(to, from, 1, 1)) }
func (n net) average(x string) string               { return n.op("Flatten", n.op("GlobalAveragePool", x)) }
func (n net) linear(x string, from int) string      { return n.op("Gemm", x, n.ones(from, 5), n.ones(5)) }

func (n net) reshape(x string, dims ...int) string {
	return n.op("Reshape", x, n.Weight(onnx.Ints(dims, len(dims))))
}

func (n net) transpose(x string, perm ...int) string {
	return n.Add("Transpose", onnx.Attrs{"perm": perm}, x)
}

func (n net) rename(x, name string) string {
	n.Source(x).Outputs[0] = name
	return name
}

func (n net) file(outputs ...string) []byte {
	for _, output := range outputs {
		n.Output(output)
	}
	return n.Marshal()
}

func (n net) open(t *testing.T, o Options, outputs ...string) *Model {
	t.Helper()
	m, err := Parse("test", n.file(outputs...), o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// colours is a classifier whose features are the mean of each channel.
func colours(dims ...int) []byte {
	n, x := newNet(onnx.Float32, dims...)
	return n.file(n.linear(n.average(x), 3))
}

func TestFindsTheFeatures(t *testing.T) {
	// Each case continues a map of 32 channels and 4×4 pixels.
	for name, c := range map[string]struct {
		outputs   func(n net, x string) []string
		rule      string
		dimension int
	}{
		"classifier": {func(n net, x string) []string { return []string{n.linear(n.average(x), 32)} }, ruleLinear, 32},
		"softmax and label": {func(n net, x string) []string {
			return []string{n.op("ArgMax", n.op("Softmax", n.op("Add", n.ones(5), n.op("MatMul", n.average(x), n.ones(32, 5)))))}
		}, ruleLinear, 32},
		"two heads averaged": {func(n net, x string) []string {
			x = n.average(x)
			return []string{n.op("Div", n.op("Add", n.linear(x, 32), n.linear(x, 32)), n.ones())}
		}, ruleLinear, 32},
		"convolution, then pool": {func(n net, x string) []string { return []string{n.average(n.op("Relu", n.conv(x, 32, 1000)))} },
			ruleConv + ", averaged over the map", 32},
		"pool, then convolution": {func(n net, x string) []string { return []string{n.conv(n.op("GlobalAveragePool", x), 32, 64)} }, ruleConv, 32},
		"headless vector":        {func(n net, x string) []string { return []string{n.average(n.op("Relu", n.conv(x, 32, 64)))} }, ruleOutput, 64},
		"headless perceptron":    {func(n net, x string) []string { return []string{n.op("Relu", n.linear(n.average(x), 32))} }, ruleOutput, 5},
		"named embedding":        {func(n net, x string) []string { return []string{n.rename(n.linear(n.average(x), 32), "embedding")} }, ruleOutput, 5},
		"map":                    {func(n net, x string) []string { return []string{n.conv(x, 32, 40)} }, ruleOutput + ", averaged over the map", 40},
		"map with channels last": {func(n net, x string) []string { return []string{n.transpose(x, 0, 2, 3, 1)} },
			ruleOutput + ", averaged over the map", 32},
		"tokens": {func(n net, x string) []string { return []string{n.transpose(n.reshape(x, 1, 32, 16), 0, 2, 1)} },
			ruleOutput + ", averaged over the tokens", 32},
		"tokens and pooled": {func(n net, x string) []string {
			return []string{n.reshape(x, 1, 32, 16), n.rename(n.linear(n.average(x), 32), "pooler_output")}
		}, rulePooled, 5},
	} {
		t.Run(name, func(t *testing.T) {
			n, x := newNet(onnx.Float32, 1, 3, 4, 4)
			m := n.open(t, Options{}, c.outputs(n, n.op("Relu", n.conv(x, 3, 32)))...)
			if got := len(run(t, m, picture(1))); m.Info.LayerRule != c.rule || got != c.dimension {
				t.Errorf("got %d numbers from %s", got, m.Info.LayerRule)
			}
		})
	}
}

func TestFormsOfInput(t *testing.T) {
	const free = onnx.Free
	images := []image.Image{plain(10, 20, 30), plain(200, 100, 0), plain(1, 2, 3)}
	want := []float32{10, 20, 30, 200, 100, 0, 1, 2, 3}
	eachEngine(t, func(t *testing.T, engine string) {
		t.Helper()
		o := Options{Engine: engine, Preprocess: "raw"}
		for name, dims := range map[string][]int{"free": {free, free, free, free}, "batch 1": {1, 3, 8, 6}, "batch 8": {8, 3, 4, 4}} {
			checkClose(t, name, run(t, must(Parse(name, colours(dims...), o)), images...), want)
		}
		for _, kind := range []onnx.DataType{onnx.Uint8, onnx.Float16, onnx.Float64} {
			n, x := newNet(kind, free, 3, 4, 4)
			checkClose(t, kind.String(), run(t, n.open(t, o, n.average(x)), images...), want)
		}
		n, x := newNet(onnx.Float32, 2, 3, 4, 4)
		checkClose(t, "batch in a Reshape", run(t, n.open(t, o, n.reshape(n.op("GlobalAveragePool", x), 2, -1)), images...), want)
		n, x = newNet(onnx.Float32, free, 3, 3, 3)
		checkClose(t, "a cube", run(t, n.open(t, o, n.transpose(x, 0, 2, 3, 1)), images...), want)
		n, x = newNet(onnx.Float32, free, 5, 7, 3)
		checkClose(t, "NHWC", run(t, n.open(t, o, n.average(n.transpose(x, 0, 3, 1, 2))), images...), want)
		n, x = newNet(onnx.Float32, free, 1, 4, 4)
		checkClose(t, "grey", run(t, n.open(t, o, n.average(x)), images...), []float32{18, 119, 2})
		o.Preprocess = "caffe"
		checkClose(t, "BGR", run(t, must(Parse("", colours(1, 3, 4, 4), o)), images[0]), []float32{30 - 103.939, 20 - 116.779, 10 - 123.68})
	})
}

func TestFit(t *testing.T) {
	wide := imaging.Paste(imaging.New(400, 100, color.White), imaging.New(100, 100, color.Black), image.Pt(150, 0))
	for fit, want := range map[string]float32{fitCrop: 0, fitSquash: 0.75, fitPad: 0.75 / 4} {
		got := run(t, must(Parse("", colours(1, 3, 80, 80), Options{Preprocess: "unit", Fit: fit})), wide)[0]
		if got < want-0.002 || got > want+0.002 {
			t.Errorf("%s: the mean is %v, want %v", fit, got, want)
		}
	}
}

func TestTheKeyChangesWithWhateverChangesTheVectors(t *testing.T) {
	file, keys := colours(1, 3, onnx.Free, onnx.Free), map[string]Options{}
	for _, o := range []Options{{}, {Size: 32}, {Fit: fitPad}, {Fit: fitSquash}, {Preprocess: "unit"}, {Layer: "rmtfeat/Gemm_2"}} {
		key := must(Parse("a", file, o)).Key()
		if other, seen := keys[key]; seen || key != must(Parse("another name", file, o)).Key() {
			t.Errorf("%+v has an unstable key, or that of %+v", o, other)
		}
		keys[key] = o
	}
	if must(Parse("", file, Options{})).Candidates()[2].Key() != must(Parse("", file, Options{Preprocess: "unit"})).Key() {
		t.Error("a detected normalisation and the same one by name don't share their features")
	}
}

func TestRefusals(t *testing.T) {
	n, x := newNet(onnx.Float32, 1, 3, 4, 4)
	unsupported := n.file(n.linear(n.average(n.op("Det", n.op("Hardmax", x))), 3))
	for _, c := range []struct {
		file []byte
		o    Options
		want string
	}{
		{unsupported, Options{}, "Det, Hardmax"},

		{colours(1, 100, 1, 1), Options{}, "not a batch of images"},
		{colours(1, 3, 4, 4), Options{Size: 8}, "fixed at 4×4"},
		{colours(1, 3, 4, 4), Options{Layer: "nothing"}, "no layer named"},
		{colours(1, 3, 4, 4), Options{Preprocess: "other"}, "imagenet, symmetric"},
		{colours(1, 3, 4, 4), Options{Device: "cuda"}, "engine onnxruntime"},
		{colours(1, 3, 30_000, 30_000), Options{}, "limit"},
	} {
		if _, err := Parse("", c.file, c.o); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
