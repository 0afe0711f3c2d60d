package analysis

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// pixelNet gives the pixels of a 14×14 grey picture that are over a threshold, at its layer "kept".
// With a threshold of 3 it sees nothing unless its input runs to 255.
func pixelNet(threshold float32) *fstest.MapFile {
	m := onnx.New(17)
	x := m.Add("Flatten", nil, m.Input("image", onnx.Float32, 1, 1, 14, 14))
	m.Add("Relu", nil, m.Add("Sub", nil, x, m.Weight(onnx.Floats([]float32{threshold}))))
	m.Nodes[2].Outputs[0] = "kept"
	m.Output(m.Add("Sqrt", nil, "kept"))
	return &fstest.MapFile{Data: m.Marshal()}
}

func enterFolderOf(t *testing.T, files fstest.MapFS) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
}

func withoutLabels(source *datasets.Source) *datasets.Source {
	flat := &datasets.Source{Items: slices.Clone(source.Items)}
	for i := range flat.Items {
		flat.Items[i].Label = datasets.NoLabel
	}
	return flat
}

func TestWhereTheNormalisationComesFrom(t *testing.T) {
	enterFolderOf(t, fstest.MapFS{
		"bytes.onnx": pixelNet(3), "any.onnx": pixelNet(-3), "dim.onnx": pixelNet(2.2),
		"told.onnx": pixelNet(3), "told.config.json": {Data: []byte(`{"mean": 0, "std": 1}`)},
	})
	labelled := fashion.Images().Sample(120)
	mislabelled := &datasets.Source{Classes: labelled.Classes, Items: slices.Clone(labelled.Items)}
	for i := range mislabelled.Items {
		mislabelled.Items[i].Label = i % len(labelled.Classes)
	}
	for _, c := range []struct {
		in         Input
		source     *datasets.Source
		want, note string
	}{
		{Input{Models: []string{"bytes.onnx"}}, labelled, "detected raw", "100 built in: false"},
		{Input{Models: []string{"bytes.onnx"}}, withoutLabels(labelled), "detected raw", "100 built in: true"},
		{Input{Models: []string{"bytes.onnx"}}, labelled.Sample(12), "detected raw", "100 built in: true"},
		{Input{Models: []string{"dim.onnx"}}, mislabelled, "detected raw", "100 built in: true"},
		{Input{Models: []string{"any.onnx"}}, labelled, "detected imagenet", "100 built in"},
		{Input{Models: []string{"bytes.onnx"}, Assume: "caffe"}, labelled, "detected caffe", ""},
		{Input{Models: []string{"told.onnx"}, Assume: "caffe"}, labelled, "file unit", ""},
		{Input{Models: []string{"told.onnx"}, Model: models.Options{Preprocess: "raw"}}, labelled, "flag raw", ""},
	} {
		note := ""
		c.in.Detected = func(d transfer.Detection) { note += fmt.Sprint(d.Images, " built in: ", d.BuiltIn) }
		opened, err := c.in.OpenModels(t.Context(), c.source)
		if err != nil {
			t.Fatal(err)
		}
		info := opened.Models[0].Info
		if got := fmt.Sprint(info.PreprocessFrom, " ", info.Preprocess); got != c.want || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%s: got %s with the note %q, want %s and %q", info.Name, got, note, c.want, c.note)
		}
	}
}

func TestDetectionDecodesNothingTwiceEvenAfterARename(t *testing.T) {
	enterFolderOf(t, fstest.MapFS{"net.onnx": pixelNet(3)})
	in := Input{Models: []string{"net.onnx"}, Extraction: features.Options{Cache: "cache"}}
	source := fashion.Images().Sample(300)
	if _, err := in.OpenModels(t.Context(), source); err != nil {
		t.Fatal(err)
	}
	for i, item := range source.Items {
		source.Items[i].Path = "renamed-" + filepath.Base(item.Path) + ".bak"
		source.Items[i].Read = func() (datasets.Content, error) {
			content, err := item.Read()
			content.Decode = func() (image.Image, error) {
				t.Error("decoded", item.Path)
				return item.Image()
			}
			return content, err
		}
	}
	if _, err := in.OpenModels(t.Context(), source); err != nil {
		t.Fatal(err)
	}
}

func TestDetectsThatSqueezeNetComesFromCaffe(t *testing.T) {
	in := Input{Models: []string{corpus.Net(t, "squeezenet_fp16.onnx")}, Data: corpus.Data(t, "flowers-fullsize")}
	opened, err := in.Open(t.Context())
	if err != nil || opened.Models[0].Info.Preprocess != "caffe" {
		t.Fatalf("got %+v, %v", opened.Models[0].Info, err)
	}
}

func TestFoldersLayersAndBrokenModels(t *testing.T) {
	enterFolderOf(t, fstest.MapFS{
		"zoo/a.onnx": pixelNet(0), "zoo/._a.onnx": {}, "zoo/broken.onnx": {}, "zoo/blind.onnx": pixelNet(300),
		"zoo/v1/model.onnx": pixelNet(1), "zoo/v2/model.onnx": pixelNet(2),
	})
	for _, c := range []struct {
		in           Input
		sets, failed string
	}{
		{Input{Models: []string{"zoo"}}, "[a.onnx v1/model.onnx v2/model.onnx]", "[broken.onnx blind.onnx]"},
		{Input{Models: []string{"zoo/a.onnx"}, Layers: []string{"kept", "absent"}}, "[a.onnx:kept]", "[a.onnx:absent]"},
	} {
		c.in.Model.Preprocess = "raw"
		opened, err := c.in.OpenModels(t.Context(), fashion.Images().Sample(20))
		if err != nil {
			t.Fatal(err)
		}
		results, err := features.Extract(t.Context(), opened.Source, opened.Models, features.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var sets, failed []string
		for _, failure := range opened.Failed {
			failed = append(failed, failure.Name)
		}
		for i, result := range results {
			if result.Err == nil {
				sets = append(sets, result.Set.Name)
			} else {
				failed = append(failed, opened.Models[i].Info.Name)
			}
		}
		if fmt.Sprint(sets) != c.sets || fmt.Sprint(failed) != c.failed {
			t.Errorf("got %v and the failures %v, want %s and %s", sets, failed, c.sets, c.failed)
		}
	}
}
