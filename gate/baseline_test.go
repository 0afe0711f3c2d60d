package gate

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func written(t *testing.T, b *Baseline) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "baseline.json")
	if err := b.Write(path); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadBaseline(path); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	return data
}

func TestBaselineIsStableAndNamesNoImage(t *testing.T) {
	s := named(mixture(1, 20, 3, even(4, 100)...), "/home/private/").inGroupsOf(2)
	s.Classes[0], s.Classes[1] = "<script>\n猫", "\xff"
	want := written(t, baselineOf(t, s))
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(s.Rows))
	if got := written(t, baselineOf(t, snapshot{s.Subset(order), lists.Pick(s.keys, order), nil})); !bytes.Equal(got, want) {
		t.Error("the order of the rows changes the baseline")
	}
	if bytes.Contains(want, []byte("private")) {
		t.Error("the baseline holds a file's name")
	}
}

func TestBaselineIsSmall(t *testing.T) {
	// The heads grow with the dimension and the records with the images, so each is measured where that is quick.
	wide := written(t, baselineOf(t, named(mixture(1, 4096, 9, even(10, 5)...), "")))
	long := written(t, baselineOf(t, named(mixture(1, 10, 3, even(10, 100)...), "")))
	if size := len(wide) + len(long); size > 400_000 || !bytes.Contains(wide, []byte("weights")) {
		t.Errorf("1,000 images of 4,096 dimensions take %d bytes", size)
	}
}

func TestABaselineTooLargeToReadIsRefused(t *testing.T) {
	if err := CheckLimits(4_000_000, 8, 10); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
	if err := CheckLimits(100_000, 4096, 5000); err != nil {
		t.Error("the heads should give way:", err)
	}
	s := named(mixture(1, 4, 3, 5, 5), "")
	s.Classes[0] = strings.Repeat("<", maxBaselineBytes/6)
	if _, _, err := newBaseline(t.Context(), s, 0, Limits{}); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

// TestHeadsAreHeldOutProbes compares the rounded heads with probes that are trained here on the other folds.
func TestHeadsAreHeldOutProbes(t *testing.T) {
	s := named(mixture(1, 40, 1.5, 60, 90, 150), "").mapValues(func(j int, x float32) float32 { return x*float32(1+99*indicator(j == 1)) + 5 })
	b := baselineOf(t, s)
	all, wild := s.labelledImages()
	m := newMatch(b, all, wild).compared
	agree := 0.0
	for f := range b.Heads.Folds {
		held := lists.Where(len(m.Rows), func(i int) bool { return m.records[i].head == f })
		classifier, err := transfer.Train(t.Context(), m.where(func(i int) bool { return !slices.Contains(held, i) }).Samples, 0)
		if err != nil {
			t.Fatal(err)
		}
		predicted, _ := classifier.Predict(lists.Pick(m.Rows, held))
		for j, i := range held {
			agree += indicator(predicted[j] == m.records[i].predicted) / float64(len(m.Rows))
		}
	}
	near(t, "the agreement", agree, 1, 0.02)
}

// sample is the snapshot that the baselines in testdata were made from. Those files must never be written again.
func sample() snapshot {
	return named(mixture(1, 6, 2, 8, 6, 5), "image ").
		of(Model{Name: "model.onnx", SHA256: strings.Repeat("5e", 32), Layer: "pool", Preprocess: "caffe", Pinned: Pinned{Preprocess: "caffe"}})
}

func TestEveryFormatOpens(t *testing.T) {
	for i, path := range []string{"testdata/baseline-1.json", "testdata/baseline-2.json"} {
		b, err := ReadBaseline(path)
		if err != nil || b.Format != i+1 || b.Model.Pinned.Preprocess != "caffe" {
			t.Fatalf("%+v, %v", b, err)
		}
		if data, _ := os.ReadFile(path); !bytes.Equal(written(t, b), bytes.ReplaceAll(data, []byte("\r"), nil)) {
			t.Errorf("%s doesn't open whole", path)
		}
		v := trial{"the same", sample(), sameSpace, Pass, Identical, ""}.run(t, b)
		if b.Format > 1 && v.OldHead.Flips > 0 {
			t.Errorf("%+v", v.OldHead)
		}
		trial{"rounded", sample().rounded(), sameSpace, Pass, Identical, ""}.run(t, b)
		trial{"rotated", sample().turned(3), sameSpace, Fail, Different, "same space: fail"}.run(t, b)
	}
}

func TestDamagedBaselines(t *testing.T) {
	data, _ := os.ReadFile("testdata/baseline-1.json")
	good := string(data)
	if _, err := parseBaseline([]byte("\ufeff" + strings.ReplaceAll(good, "\n", "\r\n"))); err != nil {
		t.Error("as saved on Windows:", err)
	}
	path := filepath.Join(t.TempDir(), "baseline.json")
	for bad, want := range map[string]string{
		"": "damaged", "{}": "kind", "null": "kind", good[:len(good)/2]: "damaged", good + good: "damaged",
		`{"format": 3, "classes": 3}`:                         "newer",
		"version https://git-lfs.github.com/spec/v1":          "Git LFS",
		strings.Replace(good, "\n", "\n<<<<<<< HEAD\n", 1):    "merge conflict",
		strings.Replace(good, " 1 ", " 0 ", 1):                "add up",
		strings.Replace(good, " 1 ", " 2 ", 1):                "not an image's record",
		strings.Replace(good, "effective_rank", "rank", 1):    "lacks",
		strings.Replace(good, `0": [`, `0": [null, null,`, 1): "empty",
	} {
		if err := os.WriteFile(path, []byte(bad), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadBaseline(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", bad, err, want)
		}
	}
}

func TestDamagedHeads(t *testing.T) {
	data, _ := os.ReadFile("testdata/baseline-2.json")
	for _, edit := range [][2]string{
		{`"format": 2`, `"format": 1`}, {`"dimension": 6`, `"dimension": 7`}, {`"moments"`, `"lost"`},
		{`"weights": "`, `"weights": "AAAA`}, {`"bias": "`, `"bias": "!`}, {`"margin_scale"`, `"lost"`},
	} {
		if _, err := parseBaseline(bytes.Replace(data, []byte(edit[0]), []byte(edit[1]), 1)); err == nil {
			t.Errorf("%q was accepted", edit[1])
		}
	}
}

// FuzzBaseline asks that whatever the parser accepts can be checked against.
func FuzzBaseline(f *testing.F) {
	for _, path := range []string{"testdata/baseline-1.json", "testdata/baseline-2.json"} {
		data, _ := os.ReadFile(path)
		f.Add(data)
	}
	today := sample()
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := parseBaseline(data); err == nil {
			if v, err := checkSnapshot(t.Context(), b, today, DefaultLimits()); err != nil || v.Outcome == "" {
				t.Fatal(v, err)
			}
		}
	})
}
