package gan

import (
	"image"
	"image/color"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// conditional adds a label input to some noise, and ends in an 8×8 grey image.
func conditional(g graph, noise string, latent int, label string, classes int) string {
	z, y := g.Input(noise, onnx.Float32, onnx.Free, latent), g.Input(label, onnx.Float32, onnx.Free, classes)
	return g.op("Tanh", g.project(g.Add("Concat", onnx.Attrs{"axis": 1}, z, y), latent+classes, 1, 8, 8))
}

func plain(g graph, dims ...int) string { return g.project(g.noise(onnx.Free, 20), 20, dims...) }

func TestConventions(t *testing.T) {
	grey, colour := Shape{8, 8, 1}, Shape{6, 4, 3}
	embedded := func(g graph, label string) string {
		row := g.op("Reshape", g.op("Gather", g.random(7, 20), label), g.ints(-1, 20))
		return g.op("Tanh", g.project(g.op("Add", g.Input("a", onnx.Float32, 1, 20), row), 20, 1, 8, 8))
	}
	asNumber := func(g graph) string {
		label := g.Add("Cast", onnx.Attrs{"to": int(onnx.Float32)}, g.Input("n", onnx.Int64, onnx.Free, 1))
		return g.op("Tanh", g.project(g.op("Add", g.noise(onnx.Free, 20), label), 20, 1, 8, 8))
	}
	type want struct {
		label   string
		classes int
		Output
	}
	symmetric := Output{grey, "nchw", "-1..1"}
	for _, c := range []struct {
		name    string
		build   func(g graph) string
		options Options
		want    want
		fails   string
	}{
		{name: "1×1 latent", build: func(g graph) string {
			return g.op("Tanh", g.op("ConvTranspose", g.noise(onnx.Free, 20, 1, 1), g.random(20, 3, 4, 6)))
		}, want: want{Unconditional, 0, Output{colour, "nchw", "-1..1"}}},
		{name: "channels last", build: func(g graph) string { return g.op("Sigmoid", plain(g, 4, 6, 3)) },
			want: want{Unconditional, 0, Output{colour, "nhwc", "0..1"}}},
		{name: "flat image", build: func(g graph) string { return g.op("Tanh", plain(g, 144)) },
			want: want{Unconditional, 0, Output{Shape{12, 12, 1}, "nchw", "-1..1"}}},
		{name: "rescaled tanh", build: func(g graph) string {
			return g.op("Mul", g.number(127.5), g.op("Add", g.op("Tanh", plain(g, 8, 8)), g.number(1)))
		}, want: want{Unconditional, 0, Output{grey, "nchw", "0..255"}}},
		{name: "bright tanh", build: func(g graph) string { return g.op("Tanh", g.op("Relu", plain(g, 1, 8, 8))) },
			want: want{Unconditional, 0, symmetric}},
		{name: "range by its values", build: func(g graph) string { return g.op("Abs", g.op("Tanh", plain(g, 1, 8, 8))) },
			want: want{Unconditional, 0, Output{grey, "nchw", "0..1"}}},
		{name: "unclear range", build: func(g graph) string { return plain(g, 1, 8, 8) }, fails: ErrUnclearRange.Error()},
		{name: "given range", build: func(g graph) string { return plain(g, 1, 8, 8) }, options: Options{Range: "-1..1"},
			want: want{Unconditional, 0, symmetric}},
		{name: "unclear layout", build: func(g graph) string { return g.op("Tanh", plain(g, 192)) }, fails: ErrUnclearLayout.Error()},
		{name: "given layout", build: func(g graph) string { return g.op("Tanh", plain(g, 192)) }, options: Options{Layout: "nhwc"},
			want: want{Unconditional, 0, Output{Shape{8, 8, 3}, "nhwc", "-1..1"}}},
		{name: "one-hot by name", build: func(g graph) string { return conditional(g, "input", 10, "class_vector", 128) },
			want: want{OneHotLabel, 128, symmetric}},
		{name: "one-hot by size", build: func(g graph) string { return conditional(g, "a", 100, "b", 10) },
			want: want{OneHotLabel, 10, symmetric}},
		{name: "unclear label", build: func(g graph) string { return conditional(g, "a", 20, "b", 30) }, fails: ErrUnclearLabel.Error()},
		{name: "latent or hundred classes", build: func(g graph) string { return conditional(g, "a", 64, "b", 100) }, fails: ErrUnclearLabel.Error()},
		{name: "given label", build: func(g graph) string { return conditional(g, "a", 20, "b", 30) }, options: Options{LabelInput: "a"},
			want: want{OneHotLabel, 20, symmetric}},
		{name: "integer label", build: func(g graph) string { return embedded(g, g.Input("b", onnx.Int64, 1)) },
			want: want{IntegerLabel, 7, symmetric}},
		{name: "integer label as a float", build: func(g graph) string {
			return embedded(g, g.Add("Cast", onnx.Attrs{"to": int(onnx.Int32)}, g.Input("b", onnx.Float32, 1, 1)))
		}, want: want{IntegerLabel, 7, symmetric}},
		{name: "too many classes", build: func(g graph) string { return embedded(g, g.Input("b", onnx.Int64, 1)) },
			options: Options{Classes: 8}, fails: "has only 7"},
		{name: "unclear classes", build: asNumber, fails: ErrUnclearClasses.Error()},
		{name: "given classes", build: asNumber, options: Options{Classes: 4}, want: want{IntegerLabel, 4, symmetric}},
		{name: "classifier", build: func(g graph) string { return g.project(g.op("Flatten", g.noise(1, 3, 4, 4)), 48, 10) }, fails: "classifier"},
		{name: "flat classifier", build: func(g graph) string { return plain(g, 100) }, fails: ErrNotAnImage.Error()},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGraph(0)
			generator, err := g.parse(c.build(g), c.options)
			var source *datasets.Source
			if err == nil {
				source, err = generator.Images(1, 0)
			}
			if c.fails != "" {
				wantError(t, err, c.fails)
				return
			}
			img := must(must(source, err)(t).Items[len(source.Items)-1].Image())(t)
			got := want{generator.Info.Label, len(generator.Info.Classes), generator.Info.Output}
			if got != c.want || img.Bounds() != image.Rect(0, 0, got.Width, got.Height) {
				t.Errorf("got %+v and an image of %v, want %+v", got, img.Bounds(), c.want)
			}
		})
	}
}

func TestEveryConventionGivesTheSamePicture(t *testing.T) {
	shape := Shape{2, 1, 3}
	for output, values := range map[Output][]float32{
		{shape, "nchw", "-1..1"}:  {1, -1, -1, 0.2, -3, 1},
		{shape, "nhwc", "0..1"}:   {1, 0, 0, 0, 0.6, 1.5},
		{shape, "nhwc", "0..255"}: {255, 0, 0, 0, 153, 255},
	} {
		img := output.picture(values)
		if img.At(0, 0) != (color.RGBA{255, 0, 0, 255}) || img.At(1, 0) != (color.RGBA{0, 153, 255, 255}) {
			t.Errorf("%+v: got %v", output, img)
		}
	}
}

func pixels(t *testing.T, item datasets.Item) []byte {
	t.Helper()
	return must(item.Image())(t).(*image.Gray).Pix
}

func TestSamplesDependOnSeedClassAndNumberAlone(t *testing.T) {
	open := func(batch, perClass int, seed uint64) []datasets.Item {
		g := newGraph(0)
		output := conditional(g, "z", 8, "y", 2)
		g.Inputs[0].Dims[0], g.Inputs[1].Dims[0] = batch, batch
		return must(must(g.parse(output, Options{}))(t).Images(perClass, seed))(t).Items
	}
	few, many, fixed, reseeded := open(onnx.Free, 5, 1), open(onnx.Free, 9, 1), open(4, 5, 1), open(onnx.Free, 5, 2)
	digest := func(item datasets.Item) datasets.Digest { return must(item.Read())(t).Digest }
	for i, item := range few {
		same := many[i/5*9+i%5]
		if !slices.Equal(pixels(t, item), pixels(t, same)) || digest(item) != digest(same) || !slices.Equal(pixels(t, item), pixels(t, fixed[i])) {
			t.Errorf("%s changes with the count or the batch", item.Path)
		}
		for _, other := range []datasets.Item{reseeded[i], few[(i+1)%10], few[(i+5)%10]} {
			if slices.Equal(pixels(t, item), pixels(t, other)) || digest(item) == digest(other) {
				t.Errorf("%s repeats as %s", item.Path, other.Path)
			}
		}
	}
}

func TestFilePerClass(t *testing.T) {
	dir := t.TempDir()
	var uppers []float64
	for seed, name := range []string{"cat.onnx", "dog.onnx"} {
		g := newGraph(uint64(seed))
		alone := must(g.parse(g.op("Tanh", plain(g, 1, 8, 8)), Options{}))(t)
		uppers = append(uppers, *must(alone.Lipschitz(t.Context(), 0))(t).Upper)
		must(0, os.WriteFile(filepath.Join(dir, name), g.Marshal(), 0o666))(t)
	}
	both := must(Open([]string{dir}, Options{}))(t)
	if upper := *must(both.Lipschitz(t.Context(), 0))(t).Upper; !slices.Equal(both.Info.Classes, []string{"cat", "dog"}) || upper != slices.Max(uppers) {
		t.Errorf("got %+v with the bound %v, want the larger of %v", both.Info, upper, uppers)
	}
	_, err := Open([]string{dir, filepath.Join(dir, "cat.onnx")}, Options{})
	wantError(t, err, "two generators are named cat.onnx")
}

func TestSaveRoundTripsAndStaysInItsFolder(t *testing.T) {
	g := newGraph(0)
	g.Metadata[ClassesKey] = `["../up", "..", "猫"]`
	source := must(must(g.parse(conditional(g, "z", 8, "y", 3), Options{}))(t).Images(2, 0))(t)
	parent := t.TempDir()
	save := func() error {
		return Save(t.Context(), source, filepath.Join(parent, "out"), nil)
	}
	must(0, save())(t)
	read := must(datasets.Open(filepath.Join(parent, "out"), datasets.Options{}))(t)
	got, want := map[string][]byte{}, map[string][]byte{}
	for i := range source.Items {
		got[read.Items[i].Path], want[source.Items[i].Path] = pixels(t, read.Items[i]), pixels(t, source.Items[i])
	}
	if !reflect.DeepEqual(got, want) || len(read.Classes) != 3 || read.Skipped[0].Path != SheetName || len(must(os.ReadDir(parent))(t)) != 1 {
		t.Errorf("read back %v", read.Classes)
	}
	wantError(t, save(), "not an empty folder")
}

func TestNaNIsAnError(t *testing.T) {
	g := newGraph(0)
	source := must(must(g.parse(g.op("Sqrt", plain(g, 1, 8, 8)), Options{Range: "0..1"}))(t).Images(1, 0))(t)
	_, err := source.Items[0].Image()
	wantError(t, err, "NaN")
}
