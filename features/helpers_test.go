package features

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/models"
)

// backbone is one convolution, whose weights are multiplied by gain.
func backbone(t *testing.T, name string, gain float32, options models.Options) *models.Model {
	t.Helper()
	random, weights := rand.New(rand.NewPCG(1, 1)), make([]float32, 8*3*3*3)
	for i := range weights {
		weights[i] = gain * float32(random.NormFloat64())
	}
	m := onnx.New(17)
	x := m.Add("Conv", nil, m.Input("image", onnx.Float32, 1, 3, 16, 16), m.Weight(onnx.Floats(weights, 8, 3, 3, 3)))
	m.Output(m.Add("Flatten", nil, m.Add("GlobalAveragePool", nil, x)), 1, 8)
	model, err := models.Parse(name, m.Marshal(), options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// picture is a smooth scene that the seed decides.
func picture(seed uint64) image.Image {
	random, coarse := rand.New(rand.NewPCG(seed, 2)), image.NewNRGBA(image.Rect(0, 0, 6, 6))
	for i := range coarse.Pix {
		if coarse.Pix[i] = 255; i%4 != 3 {
			coarse.Pix[i] = uint8(random.Uint32())
		}
	}
	return imaging.Resize(coarse, 64, 48, imaging.Linear)
}

func asJPEG(img image.Image, quality int) *fstest.MapFile {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, img, &jpeg.Options{Quality: quality})
	return &fstest.MapFile{Data: file.Bytes()}
}

// photos are cat/00.jpg to cat/14.jpg and dog/15.jpg to dog/29.jpg.
func photos() fstest.MapFS {
	files := fstest.MapFS{}
	for i := range 30 {
		files[fmt.Sprintf("%s/%02d.jpg", []string{"cat", "dog"}[i/15], i)] = asJPEG(picture(uint64(i)), 90)
	}
	return files
}

// messyPhotos have every trait that needs all the images at once, spread far apart in the order.
func messyPhotos() fstest.MapFS {
	files := fstest.MapFS{}
	for name, file := range photos() {
		files[[]string{"train/", "test/"}[name[5]%2]+name] = file
	}
	files["train/cat/copy.jpg"] = files["test/cat/01.jpg"]
	files["train/zebra/disputed.jpg"] = files["train/cat/02.jpg"]
	files["train/dog/small.jpg"] = asJPEG(imaging.Resize(picture(3), 32, 24, imaging.Linear), 60)
	files["train/dog/broken.jpg"] = &fstest.MapFile{Data: files["train/cat/04.jpg"].Data[:700]}
	return files
}

func sourceOf(t *testing.T, files fstest.MapFS, options datasets.Options) *datasets.Source {
	t.Helper()
	source, err := datasets.OpenFS(files, options)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func extractOne(t *testing.T, source *datasets.Source, model *models.Model, options Options) *Set {
	t.Helper()
	results, err := Extract(t.Context(), source, []*models.Model{model}, options)
	if err != nil || results[0].Err != nil {
		t.Fatal(err, results)
	}
	return results[0].Set
}

// wantSame compares all but how the sets were come by.
func wantSame(t *testing.T, got, want *Set) {
	t.Helper()
	a, b := *got, *want
	a.Computed, a.ImagesPerSecond = b.Computed, b.ImagesPerSecond
	if len(a.Notes)+len(b.Notes) == 0 {
		a.Notes = b.Notes
	}
	if len(a.Skipped)+len(b.Skipped) == 0 {
		a.Skipped = b.Skipped
	}
	if !reflect.DeepEqual(a, b) {
		t.Errorf("the sets differ:\n%+v\n%+v", a, b)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// noteOf returns the set's first note of a kind, or one with a count of 0.
func noteOf(set *Set, kind datasets.NoteKind) datasets.Note {
	for _, note := range set.Notes {
		if note.Kind == kind {
			return note
		}
	}
	return datasets.Note{Counts: []int{0}}
}
