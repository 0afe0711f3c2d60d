package analysis

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// garments writes n of the built-in images into class folders.
func garments(dir string, n int) error {
	source := fashion.Images().Sample(n)
	for i, item := range source.Items {
		var file bytes.Buffer
		img, err := item.Image()
		if err != nil {
			return err
		}
		path := filepath.Join(dir, "class"+strconv.Itoa(item.Label), strconv.Itoa(i)+".png")
		if err := png.Encode(&file, img); err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// blurNet is a model whose features are the means of square patches of a 28×28 grey image.
func blurNet(patch int) []byte {
	m := onnx.New(17)
	pooled := m.Add("AveragePool", onnx.Attrs{"kernel_shape": []int{patch, patch}, "strides": []int{patch, patch}}, m.Input("image", onnx.Float32, 1, 1, 28, 28))
	m.Output(m.Add("Flatten", nil, pooled), 1, 28*28/patch/patch)
	return m.Marshal()
}

func saveFile(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := atomicfile.WriteBytes(path, data); err != nil {
		t.Fatal(err)
	}
	return path
}

func rankOf(t *testing.T, in Input, options RankOptions) *Ranking {
	t.Helper()
	r, err := Rank(t.Context(), in, options)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRankDropsLosersAndSurvivesABrokenModel(t *testing.T) {
	dir := t.TempDir()
	in := Input{Models: []string{filepath.Join(dir, "models")}, Data: filepath.Join(dir, "images"), Assume: "unit"}
	saveFile(t, filepath.Join(in.Models[0], "coarse.onnx"), blurNet(14))
	saveFile(t, filepath.Join(in.Models[0], "fine.onnx"), blurNet(4))
	saveFile(t, filepath.Join(in.Models[0], "broken.onnx"), []byte("not a model"))
	if err := garments(in.Data, 1600); err != nil {
		t.Fatal(err)
	}
	r := rankOf(t, in, RankOptions{})
	best, loser := r.Ranking[0], r.Ranking[1]
	if best.Name != "fine.onnx" || !best.Recommended || !loser.Dropped || loser.TiedWithBest || loser.Samples != 250 || r.Samples != 1600 || len(best.Seen) != 1 {
		t.Errorf("%+v: %+v", r.Choice, loser)
	}
	if len(r.Failed) != 1 || r.Failed[0].Name != "broken.onnx" || best.ImagesPerSecond <= 0 || best.Milliseconds <= 0 {
		t.Error(r.Failed, best.ImagesPerSecond)
	}
	if r := rankOf(t, in, RankOptions{Exhaustive: true}); r.Ranking[1].Samples != 1600 || r.Expected.N != 1600 {
		t.Error(r.Expected, r.Ranking[1].Samples)
	}
}

func TestRankDecodesEachImageOnceWithoutACache(t *testing.T) {
	dir := t.TempDir()
	in := Input{Models: []string{saveFile(t, filepath.Join(dir, "a.onnx"), blurNet(4)), saveFile(t, filepath.Join(dir, "b.onnx"), blurNet(14))}, Assume: "unit"}
	source := fashion.Images().Sample(1000)
	var decodes atomic.Int64
	countDecodes(source, &decodes)
	opened, err := in.OpenModels(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	ranked, err := transfer.Ranker{Source: source}.Rank(t.Context(), []*transfer.Candidate{{Model: opened.Models[0]}, {Model: opened.Models[1]}})
	if err != nil {
		t.Fatal(err)
	}
	// One more image is decoded to time the models on.
	if most := ranked.Standings[0].Probe.Samples; most <= ranked.Standings[1].Probe.Samples || decodes.Load() != int64(most)+1 {
		t.Errorf("%d decodes of %d images", decodes.Load(), most)
	}
}

func TestEachSizeIsACandidateThatItsArgumentNames(t *testing.T) {
	dir, m := t.TempDir(), onnx.New(17)
	pooled := m.Add("AveragePool", onnx.Attrs{"kernel_shape": []int{4, 4}, "strides": []int{4, 4}}, m.Input("image", onnx.Float32, 1, 1, onnx.Free, onnx.Free))
	m.Output(m.Add("Flatten", nil, pooled), 1, onnx.Free)
	in := Input{Models: []string{saveFile(t, filepath.Join(dir, "free.onnx"), m.Marshal())}, Sizes: []int{8, 28}, Data: filepath.Join(dir, "images"), Assume: "unit"}
	if err := garments(in.Data, 200); err != nil {
		t.Fatal(err)
	}
	r := rankOf(t, in, RankOptions{})
	if len(r.Ranking) != 2 || r.Ranking[0].Name != "free.onnx:28px" {
		t.Fatalf("%+v", r.Ranking)
	}
	for _, c := range r.Ranking {
		again := rankOf(t, Input{Models: []string{c.Argument}, Data: in.Data, Assume: "unit"}, RankOptions{}).Ranking[0]
		if again.Loss != c.Loss || again.Argument != c.Argument {
			t.Errorf("%s has the loss %v, and %v when it is given back", c.Argument, c.Loss, again.Loss)
		}
	}
}

// scatteredSet returns features of 300 named images in three classes, whose means have this length.
func scatteredSet(norm float64) *features.Set {
	class := synthetic.Class{Norm: norm, Scale: 1}
	set := synthetic.Set(synthetic.New(20, 1, class, class, class).Draw([]int{100, 100, 100}, 1, 2))
	for i := range set.Len() {
		set.Paths = append(set.Paths, strconv.Itoa(i)+".png")
	}
	return set
}

func setFiles(t *testing.T, sets ...*features.Set) (in Input) {
	t.Helper()
	dir := t.TempDir()
	for i, set := range sets {
		in.Features = append(in.Features, filepath.Join(dir, string(rune('a'+i))+".npz"))
		if err := set.Write(in.Features[i]); err != nil {
			t.Fatal(err)
		}
	}
	return in
}

func TestRankMatchesFilesByImage(t *testing.T) {
	set := scatteredSet(2)
	shuffled := set.Subset(rand.New(rand.NewPCG(1, 1)).Perm(300)[:280])
	set.ImagesPerSecond, shuffled.ImagesPerSecond = 45, 10 // Stored speeds come from another run, and count for nothing.
	set.Model.Parameters, shuffled.Model.Parameters = 45, 10
	in := setFiles(t, set, shuffled, scatteredSet(1))
	in.Features = append(in.Features, saveFile(t, filepath.Join(t.TempDir(), "d.npz"), []byte("junk")))
	r := rankOf(t, in, RankOptions{TargetN: 2000})
	twin := r.Ranking[1]
	if r.Samples != 280 || twin.Behind.Difference != 0 || !twin.TiedWithBest || !twin.Recommended || r.Ranking[2].TiedWithBest || len(r.Pairs) != 3 || len(r.Failed) != 1 {
		t.Errorf("%+v", r)
	}
	if r.Choice.Reason != transfer.Smaller || r.Choice.Saving != 4.5 || r.Expected.N != 2000 || r.Unshared != 20 {
		t.Error(r.Choice, r.Expected, r.Unshared)
	}

	set.Paths, shuffled = nil, set.Subset(rand.New(rand.NewPCG(1, 1)).Perm(300))
	if _, err := Rank(t.Context(), setFiles(t, set, shuffled), RankOptions{}); err == nil || !strings.Contains(err.Error(), "labels disagree") {
		t.Errorf("shuffled rows without names: %v", err)
	}
}

func TestRankNamesNoWinnerWithoutEvidence(t *testing.T) {
	if r := rankOf(t, setFiles(t, scatteredSet(0), scatteredSet(0.01)), RankOptions{}); r.Choice.Reason != transfer.AtChance {
		t.Error(r.Choice)
	}
	a, b := scatteredSet(20), scatteredSet(1)
	a.Labels, a.Classes, b.Labels, b.Classes = nil, nil, nil, nil
	r := rankOf(t, setFiles(t, a, b), RankOptions{})
	if r.Choice.Reason != transfer.NoLabels || r.Ranking[0].Name != "a" || r.Ranking[0].RankMe >= r.Ranking[1].RankMe ||
		slices.ContainsFunc(r.Ranking, func(c Candidate) bool { return c.Probe != nil || c.Recommended || c.TiedWithBest }) {
		t.Errorf("%+v", r)
	}
}

func countDecodes(source *datasets.Source, decodes *atomic.Int64) {
	for i, item := range source.Items {
		source.Items[i].Read = func() (datasets.Content, error) {
			content, err := item.Read()
			decode := content.Decode
			content.Decode = func() (image.Image, error) {
				decodes.Add(1)
				return decode()
			}
			return content, err
		}
	}
}
