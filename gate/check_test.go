package gate

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/transfer"
	"pgregory.net/rapid"
)

func named(s transfer.Samples, prefix string) Snapshot {
	snapshot := Snapshot{Samples: s}
	for i := range s.Rows {
		snapshot.Keys = append(snapshot.Keys, fmt.Sprint(prefix, i))
	}
	return snapshot
}

func (s Snapshot) with(samples transfer.Samples) Snapshot { return Snapshot{samples, s.Keys, s.Model} }

func (s Snapshot) keep(wanted func(i int) bool) Snapshot {
	var kept []int
	for i := range s.Rows {
		if wanted(i) {
			kept = append(kept, i)
		}
	}
	return Snapshot{s.Subset(kept), pick(s.Keys, kept), s.Model}
}

func (s Snapshot) plus(t Snapshot) Snapshot {
	return Snapshot{transfer.Samples{Rows: slices.Concat(s.Rows, t.Rows), Labels: slices.Concat(s.Labels, t.Labels), Classes: t.Classes}, slices.Concat(s.Keys, t.Keys), nil}
}

func noisy(s transfer.Samples, level float64) transfer.Samples {
	random := rand.New(rand.NewPCG(9, 9))
	return changed(s, func(_ int, row []float32) []float32 {
		for j := range row {
			row[j] += float32(level * random.NormFloat64())
		}
		return row
	})
}

func baselineOf(t *testing.T, s Snapshot) *Baseline {
	t.Helper()
	b, _, err := NewBaseline(t.Context(), s, 0)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestVerdicts(t *testing.T) {
	draw := func(seed uint64, d float64, classes, count int) Snapshot {
		return named(mixture(seed, 60, d, even(classes, count)...), fmt.Sprint(seed, "/"))
	}
	s := draw(1, 3, 8, 125)
	s.Model = &Model{SHA256: "5e", Preprocess: "imagenet"}
	b := baselineOf(t, s)
	rows := func(change func(i int, row []float32) []float32) Snapshot { return s.with(changed(s.Samples, change)) }
	rotated := rows(func(_ int, row []float32) []float32 { return append(row[7:], row[:7]...) })
	relabelled, renamed, renormalised := rotated, s, rotated
	renormalised.Model = &Model{SHA256: "5e", Preprocess: "unit"}
	relabelled.Labels = slices.Concat(s.Labels[200:], s.Labels[:200])
	renamed.Classes = strings.Fields("h g f e d c b a")

	for _, c := range []struct {
		name    string
		today   Snapshot
		limits  func(*Limits)
		outcome Outcome
		space   Space
		says    string
	}{
		{"the same", s, nil, Pass, Identical, "unchanged"},
		{"rounded", s.with(noisy(s.Samples, 0.03)), func(l *Limits) { l.SameSpace = true }, Pass, Close, "should still work"},
		{"rotated", rotated, nil, Pass, Different, "won't work"},
		{"rotated, in the same space", rotated, func(l *Limits) { l.SameSpace = true }, Fail, Different, "won't work"},
		{"renormalised", renormalised, nil, Fail, Different, "gained no accuracy"},
		{"wider", rows(func(_ int, row []float32) []float32 { return append(row, make([]float32, 200)...) }), nil, Pass, Different, "260 dimensions"},
		{"worse", s.with(noisy(s.Samples, 0.5)), nil, Fail, Different, "Accuracy fell"},
		{"worse, within the tolerance", s.with(noisy(s.Samples, 0.5)), func(l *Limits) { l.Tolerance, l.ClassTolerance = 0.085, 0.3 }, Pass, Different, ""},
		{"one class worse", rows(func(i int, row []float32) []float32 {
			if s.Labels[i] == 3 {
				row[3] -= 1.5
			}
			return row
		}), func(l *Limits) { l.Tolerance = 0.08 }, Fail, "", `Class "class 3" fell`},
		{"collapsed", rows(func(_ int, row []float32) []float32 { return append(row[:8], make([]float32, 52)...) }), nil, Fail, Different, "collapsed"},
		{"under a floor", s, func(l *Limits) { l.MinAccuracy = 0.99 }, Fail, Identical, "floor of 99.0%"},
		{"under a class floor", s, func(l *Limits) { l.MinClassAccuracy = 0.9 }, Fail, Identical, "worst class"},
		{"junk added", s.plus(draw(2, 0, 9, 60)), nil, Pass, Identical, "540 added"},
		{"junk added, rotated", rotated.plus(draw(2, 0, 9, 60)), nil, Pass, Different, "New classes: class 8"},
		{"junk added, worse", s.with(noisy(s.Samples, 0.5)).plus(draw(2, 0, 9, 60)), nil, Fail, Different, "Accuracy fell"},
		{"relabelled", relabelled, nil, Pass, Different, "1,000 relabelled"},
		{"renamed", renamed, nil, Pass, Identical, "Classes that are gone"},
		{"fewer", rotated.keep(func(i int) bool { return i%3 == 0 }), nil, Pass, Different, "fewer images accounts for"},
		{"a class thinned", rotated.keep(func(i int) bool { return i > 115 }), nil, "", Different, "116 removed"},
		{"a class gone", s.keep(func(i int) bool { return i >= 125 }), nil, Pass, Identical, "gone: class 0"},
		{"a class gone, rotated", rotated.keep(func(i int) bool { return i >= 125 }), nil, Inconclusive, Different, "easier task"},
		{"too few", rotated.keep(func(i int) bool { return i%7 == 0 }), nil, Inconclusive, Different, "can't detect"},
		{"fresh", draw(3, 3, 8, 150), nil, Pass, Unknown, "two samples"},
		{"fresh and worse", draw(3, 2.4, 8, 125), nil, Fail, Unknown, "the images or the model"},
		{"other classes", named(renamed.Samples, "new"), nil, Inconclusive, Unknown, "in common"},
	} {
		t.Run(c.name, func(t *testing.T) {
			limits := DefaultLimits()
			if c.limits != nil {
				c.limits(&limits)
			}
			v, _, err := Check(t.Context(), b, c.today, limits)
			if err != nil {
				t.Fatal(err)
			}
			text := fmt.Sprint(v.Summary, v.Tests, v.Notes)
			if c.outcome != "" && v.Outcome != c.outcome || c.outcome == "" && v.Outcome == Fail || c.space != "" && v.Space != c.space || !strings.Contains(text, c.says) {
				t.Errorf("%s, %s: %s", v.Outcome, v.Space, text)
			}
		})
	}
}

func TestABaselinePassesItsOwnFeatures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Classes that are empty or too small to score lie anywhere among the others.
		counts := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 9}), 0, 4).Draw(t, "counts")
		counts = rapid.Permutation(append(counts, 20, 30)).Draw(t, "order")
		s := named(mixture(rapid.Uint64().Draw(t, "seed"), 8, 3, counts...), "image ")
		size := rapid.IntRange(1, 3).Draw(t, "group size")
		for i := range s.Rows {
			s.Groups = append(s.Groups, i/size)
		}
		b, _, err := NewBaseline(t.Context(), s, 0)
		if err != nil {
			t.Fatal(err)
		}
		v, _, err := Check(t.Context(), b, s, DefaultLimits())
		if err != nil || v.Outcome != Pass || v.Overall.Lost+v.Overall.Gained > 0 {
			t.Fatalf("%+v, %v", v, err)
		}
	})
}

func TestOtherGroupsAreNotCompared(t *testing.T) {
	loose := named(mixture(1, 20, 3, even(4, 250)...), "")
	grouped := loose
	for i := range loose.Rows {
		grouped.Groups = append(grouped.Groups, i/2)
	}
	for _, c := range []struct {
		was, is Snapshot
		outcome Outcome
	}{
		{grouped, loose, Inconclusive},
		{loose, grouped, Inconclusive},
		{grouped, grouped.keep(func(i int) bool { return i%2 == 0 }), Pass},
		{grouped, grouped.keep(func(i int) bool { return i%8 < 6 }), Pass},
	} {
		v, _, err := Check(t.Context(), baselineOf(t, c.was), c.is, DefaultLimits())
		if err != nil || v.Outcome != c.outcome || c.outcome == Inconclusive && !strings.Contains(v.Summary, "--groups") {
			t.Errorf("%+v, %v", v, err)
		}
	}
}

func TestAdviceNamesARareClass(t *testing.T) {
	b, p, err := NewBaseline(t.Context(), named(mixture(1, 8, 2, 300, 4, 300), ""), 0)
	if err != nil {
		t.Fatal(err)
	}
	if notes := fmt.Sprint(Announce(b, p, DefaultLimits()).Notes); !strings.Contains(notes, `"class 1" has only 4`) {
		t.Error(notes)
	}
}

func TestMcNemar(t *testing.T) {
	o := outcomes{Samples: mixture(0, 1, 0, 50, 50), before: make([]float64, 100), after: make([]float64, 100), inflation: 1}
	for i := range 12 {
		o.before[8*i] = 1
	}
	o.after[1], o.after[2], o.after[99] = 1, 1, 1
	// Of 2¹⁵ ways for 15 pairs to fall, 455 lose 12 and 121 lose more.
	near(t, "the mid p-value", o.change().P, (455.0/2+121)/(1<<15), 1e-12)
	for i := range o.Labels {
		o.Groups = append(o.Groups, i/50)
	}
	if p := o.change().P; p < 0.1 {
		t.Errorf("two groups give p = %v", p)
	}
}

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

func TestBaselineIsStable(t *testing.T) {
	s := named(mixture(1, 20, 3, even(4, 100)...), "/home/private/")
	s.Classes[0], s.Classes[1] = "<script>\n猫", "\xff"
	want := written(t, baselineOf(t, s))
	order := s.Order(5)
	if got := written(t, baselineOf(t, Snapshot{s.Subset(order), pick(s.Keys, order), nil})); !bytes.Equal(got, want) {
		t.Error("the order of the rows changes the baseline")
	}
	differing := 0
	for line := range bytes.Lines(written(t, baselineOf(t, s.keep(func(i int) bool { return i > 0 })))) {
		if !bytes.Contains(want, line) {
			differing++
		}
	}
	if differing > 12 || len(want) > 25*400 || bytes.Contains(want, []byte("private")) {
		t.Errorf("one image changes %d lines of %d bytes", differing, len(want))
	}
}

// format1 is the snapshot that testdata/baseline-1.json was made from. That file must never be written again.
func format1() Snapshot {
	s := named(mixture(1, 6, 2, 8, 6, 5), "image ")
	s.Model = &Model{Name: "model.onnx", SHA256: strings.Repeat("5e", 32), Layer: "pool", Preprocess: "caffe", Pinned: Pinned{Preprocess: "caffe"}}
	return s
}

func TestFormat1Opens(t *testing.T) {
	b, err := ReadBaseline("testdata/baseline-1.json")
	if err != nil {
		t.Fatal(err)
	}
	v, _, err := Check(t.Context(), b, format1(), DefaultLimits())
	if err != nil || v.Outcome != Pass || v.Space != Identical || v.Overall.Lost+v.Overall.Gained > 0 || b.Model.Pinned.Preprocess != "caffe" {
		t.Errorf("%+v, %v", v, err)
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
		`{"format": 2, "classes": 3}`:                         "newer",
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

// FuzzBaseline asks that whatever the parser accepts can be checked against.
func FuzzBaseline(f *testing.F) {
	data, _ := os.ReadFile("testdata/baseline-1.json")
	f.Add(data)
	today := format1()
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := parseBaseline(data); err == nil {
			if v, _, err := Check(t.Context(), b, today, DefaultLimits()); err != nil || v.Summary == "" {
				t.Fatal(v, err)
			}
		}
	})
}
