package train

import (
	"bytes"
	"context"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	onnxgo "github.com/owulveryck/onnx-go"
	"github.com/owulveryck/onnx-go/backend/x/gorgonnx"
	"gorgonia.org/tensor"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/internal/engine"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

var garments = fashion.Images().Sample(300)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func trained(t *testing.T, source *datasets.Source, options Options) (*Result, *gan.Generator) {
	t.Helper()
	result, err := Train(t.Context(), source, options)
	check(t, err)
	generator, err := gan.Parse("g", result.ONNX, gan.Options{})
	check(t, err)
	return result, generator
}

// meanImages returns each class's mean, at 12×12.
func meanImages(t *testing.T, source *datasets.Source) [][144]float64 {
	t.Helper()
	means, resize := make([][144]float64, len(source.Classes)), gan.Shape{Width: 12, Height: 12, Channels: 1}.Resizer()
	for _, item := range source.Items {
		img, err := item.Image()
		check(t, err)
		for i, v := range resize(img) {
			means[item.Label][i] += float64(v) * float64(len(means)) / float64(len(source.Items))
		}
	}
	return means
}

func TestLearnsEachClassWithinItsBound(t *testing.T) {
	_, generator := trained(t, garments, Options{Size: 12, Steps: 150, Lipschitz: 15})
	samples, err := generator.Images(30, 0)
	check(t, err)
	wanted := meanImages(t, garments)
	for class, mean := range meanImages(t, samples) {
		distances := make([]float64, len(wanted))
		for other := range wanted {
			for i, v := range mean {
				distances[other] += (v - wanted[other][i]) * (v - wanted[other][i])
			}
		}
		if nearest := slices.Index(distances, slices.Min(distances)); nearest != class {
			t.Errorf("%s looks like %s", samples.Classes[class], garments.Classes[nearest])
		}
	}
	bounds, err := generator.Lipschitz(t.Context(), 0)
	check(t, err)
	if *bounds.Upper > 15 || *bounds.Upper < 14.9 || bounds.Lower > *bounds.Upper {
		t.Errorf("the bounds are %v and %v, want just under 15", bounds.Lower, *bounds.Upper)
	}
}

func TestResumedRunEqualsAnUnbrokenOne(t *testing.T) {
	options := Options{Size: 16, Steps: 12}
	whole, _ := trained(t, garments, options)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	options.Progress = func(stage string, done, _ int) {
		if stage == "Training" && done == 5 {
			cancel()
		}
	}
	if _, err := Train(ctx, garments, options); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancelled run", err)
	}
	if _, err := Train(t.Context(), garments.Sample(200), options); err == nil || !strings.Contains(err.Error(), "other images") {
		t.Errorf("other images gave %v", err)
	}
	if resumed, _ := trained(t, garments, options); resumed.ResumedAt != 5 || !bytes.Equal(resumed.ONNX, whole.ONNX) {
		t.Errorf("the run that resumed at step %d differs", resumed.ResumedAt)
	}
	check(t, os.Truncate(options.Checkpoint, 1000))
	if _, err := Train(t.Context(), garments, options); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a cut checkpoint gave %v", err)
	}
}

// flatColour is a source without labels, of red pictures.
func flatColour() *datasets.Source {
	img := &image.RGBA{Pix: bytes.Repeat([]byte{200, 30, 30, 255}, 9*12), Stride: 4 * 12, Rect: image.Rect(0, 0, 12, 9)}
	read := func() (datasets.Content, error) {
		return datasets.Content{Decode: func() (image.Image, error) { return img, nil }}, nil
	}
	return &datasets.Source{Items: []datasets.Item{{Path: "red", Label: datasets.NoLabel, Read: read}}}
}

func TestFilesRunAlikeInOnnxGo(t *testing.T) {
	unconditional, generator := trained(t, flatColour(), Options{Steps: 3})
	if want := (gan.Shape{Width: 9, Height: 9, Channels: 3}); generator.Info.Shape != want || generator.Info.Label != gan.Unconditional {
		t.Errorf("got %+v", generator.Info)
	}
	conditional, _ := trained(t, garments, Options{Size: 8, Steps: 3})
	for _, file := range [][]byte{unconditional.ONNX, conditional.ONNX, demo.Generator} {
		model, err := onnx.Parse(file)
		check(t, err)
		backend := gorgonnx.NewGraph()
		peer := onnxgo.NewModel(backend)
		check(t, peer.UnmarshalBinary(file))
		inputs := map[string]*onnx.Tensor{}
		for i, input := range model.Inputs {
			values := make([]float32, 2*input.Dims[1])
			fillNormal(values, 0.3, rand.New(rand.NewPCG(1, 2)))
			inputs[input.Name] = onnx.Floats(values, 2, input.Dims[1])
			check(t, peer.SetInput(i, tensor.New(tensor.WithShape(2, input.Dims[1]), tensor.WithBacking(slices.Clone(values)))))
		}
		check(t, backend.Run())
		outputs, err := peer.GetOutputTensors()
		check(t, err)
		ours, err := engine.Evaluate(model, inputs)
		check(t, err)
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }
		if !slices.EqualFunc(outputs[0].Data().([]float32), ours["image"].Floats(), near) {
			t.Errorf("the outputs of shape %v differ", outputs[0].Shape())
		}
	}
}

func TestUnlabelledImagesJoinNoClass(t *testing.T) {
	source := garments.Sample(30)
	source.Items[29].Label = datasets.NoLabel
	if result, _ := trained(t, source, Options{Size: MinSize, Steps: 1}); result.Images != 29 {
		t.Errorf("trained on %d images", result.Images)
	}
}
