package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
)

// mixture draws white noise in p dimensions, with class a moved by d along axis a.
func mixture(seed uint64, p int, d float64, counts ...int) Samples {
	random := rand.New(rand.NewPCG(seed, 7))
	var s Samples
	for a, count := range counts {
		s.Classes = append(s.Classes, fmt.Sprintf("class %d", a))
		for range count {
			row := make([]float32, p)
			for j := range row {
				row[j] = float32(random.NormFloat64())
			}
			row[a%p] += float32(d)
			s.Rows, s.Labels = append(s.Rows, row), append(s.Labels, a)
		}
	}
	return s
}

func even(classes, count int) []int { return slices.Repeat([]int{count}, classes) }

// changed returns a copy of s whose rows have been through change.
func changed(s Samples, change func(i int, row []float32) []float32) Samples {
	s.Rows = slices.Clone(s.Rows)
	for i, row := range s.Rows {
		s.Rows[i] = change(i, slices.Clone(row))
	}
	return s
}

func scaled(s Samples, factor, offset float32) Samples {
	return changed(s, func(_ int, row []float32) []float32 {
		for j := range row {
			row[j] = row[j]*factor + offset
		}
		return row
	})
}

func probeOf(t *testing.T, s Samples, o Options) *Probe {
	t.Helper()
	p, err := CrossValidate(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func predict(t *testing.T, c *Classifier, rows [][]float32) []int {
	t.Helper()
	predicted, err := c.Predict(rows)
	if err != nil {
		t.Fatal(err)
	}
	return predicted
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func (i Interval) holds(x float64) bool { return i[0] <= x && x <= i[1] }

func TestAgainstScikitLearn(t *testing.T) {
	for _, name := range []string{"small-folds", "large-folds", "wide", "iris"} {
		t.Run(name, func(t *testing.T) {
			var want struct {
				Samples
				Loss, Penalty, Accuracy, LogME, HScore, RankMe float64
				Predicted, Fitted                              []int
			}
			data, err := os.ReadFile(corpus.Fixture(t, "transfer", name+".json"))
			if err = errors.Join(err, json.Unmarshal(data, &want)); err != nil {
				t.Fatal(err)
			}
			s := want.Samples
			s.Classes = make([]string, slices.Max(s.Labels)+1)
			p := probeOf(t, s, Options{})
			near(t, "the loss", p.Loss, want.Loss, 1e-6)
			near(t, "the penalty", p.Penalty/want.Penalty, 1, 1e-9)
			near(t, "the accuracy", p.Accuracy, want.Accuracy, 1e-12)
			if !slices.Equal(p.Predicted, want.Predicted) {
				t.Error("the held-out predictions differ")
			}

			between := changed(s, func(i int, row []float32) []float32 {
				for j, x := range s.Rows[len(s.Rows)-1-i] {
					row[j] = (row[j] + x) / 2
				}
				return row
			})
			if c, err := Train(t.Context(), s, 0); err != nil || !slices.Equal(predict(t, c, between.Rows), want.Fitted) {
				t.Error("the trained probe's predictions differ", err)
			}

			m, err := Measure(t.Context(), s)
			if err != nil {
				t.Fatal(err)
			}
			near(t, "LogME", *m.LogME, want.LogME, 1e-5)
			near(t, "the H-score", *m.HScore, want.HScore, 1e-5)
			near(t, "RankMe", m.RankMe, want.RankMe, 1e-3)
			if name == "iris" { // The figures of flairNLP/transformer-ranker's tests.
				near(t, "LogME", *m.LogME, -0.160060, 1e-5)
				near(t, "the H-score", *m.HScore, 1.177842, 1e-5)
			}
		})
	}
}

func TestNoiseScoresChance(t *testing.T) {
	for _, counts := range [][]int{even(4, 30), {60, 35, 20, 9}, {200, 4}} {
		for _, p := range []int{10, 100} {
			const draws = 20
			var mean, covered float64
			for seed := range uint64(draws) {
				probe := probeOf(t, mixture(seed, p, 0, counts...), Options{})
				mean += probe.Accuracy / draws
				if probe.Interval.holds(probe.Chance) {
					covered++
				}
			}
			near(t, fmt.Sprint("the mean accuracy of ", counts, " in ", p), mean, 1/float64(len(counts)), 0.05)
			near(t, fmt.Sprint("the intervals that hold chance, for ", counts, p), covered, draws, 4)
		}
	}
}

func TestScaleCoresAndDeadDimensionsDontMatter(t *testing.T) {
	s := mixture(1, 30, 2, 80, 50, 20)
	want := probeOf(t, s, Options{})
	for _, other := range []Samples{
		scaled(s, 1e-6, 0), scaled(s, 1e6, 3e7),
		changed(s, func(_ int, row []float32) []float32 { return slices.Concat(row, row, make([]float32, 200)) }),
	} {
		if got := probeOf(t, other, Options{}); !slices.Equal(got.Predicted, want.Predicted) {
			t.Errorf("accuracy %v, want %v", got.Accuracy, want.Accuracy)
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	if !reflect.DeepEqual(probeOf(t, s, Options{}), want) {
		t.Error("the result depends on the cores")
	}
}

func TestGroupsShareAFoldAndCountOnce(t *testing.T) {
	single := mixture(2, 150, 0, even(3, 25)...)
	single.Groups = single.Order(0)
	copies := single.Subset(slices.Repeat(single.Groups, 4))
	once, grouped := probeOf(t, single, Options{}), probeOf(t, copies, Options{})
	near(t, "the accuracy of copies of noise", grouped.Accuracy, 1.0/3, 0.15)
	near(t, "the width of its interval", grouped.Interval[1]-grouped.Interval[0], once.Interval[1]-once.Interval[0], 0.03)
	if m, _ := Measure(t.Context(), copies); *m.KNN > 0.55 {
		t.Errorf("neighbours vote within their group: %v", *m.KNN)
	}
	copies.Groups = nil
	near(t, "the accuracy without groups", probeOf(t, copies, Options{}).Accuracy, 1, 0.05)
}

func TestSmallClasses(t *testing.T) {
	p := probeOf(t, mixture(3, 8, 9, 400, 1, 0, 2), Options{})
	if p.Accuracy != 1 || p.Interval[0] > 0.8 || len(p.Classes) != 2 || len(p.Unscored) != 1 || p.Unscored[0].Name != "class 1" || p.Predicted[400] != -1 {
		t.Errorf("got %+v", p.Score)
	}
}

func TestManyClassesInSeveralBatches(t *testing.T) {
	// The class means have errors of squared length 100/90, beside their own 9.
	s := mixture(4, 100, 3, even(100, 90)...)
	near(t, "the accuracy", probeOf(t, s, Options{}).Accuracy, accuracyAt(3/math.Sqrt(1+100.0/90/9), 100), 0.02)
}

func TestGivenSplit(t *testing.T) {
	s := mixture(5, 6, 9, 40, 40, 5)
	test := make([]bool, len(s.Rows))
	for i := range test {
		test[i] = i%4 == 0 || s.Labels[i] == 2
	}
	s.Rows[0] = s.Rows[41] // One of ten test images of a class looks like the other class.
	split := probeOf(t, s, Options{Test: test}).Split
	if split.Accuracy != 0.95 || split.Samples != 20 || len(split.Unscored) != 1 {
		t.Errorf("got %+v", split)
	}
	if p := probeOf(t, s, Options{Test: make([]bool, len(test))}); p.Split != nil || p.Missing[0].Part != NoSplit {
		t.Errorf("an empty split gives %+v", p)
	}
}

func TestRefusals(t *testing.T) {
	s := mixture(6, 4, 1, 10, 10)
	for want, bad := range map[error]Samples{ErrTooFew: mixture(6, 4, 1, 10, 1), ErrConstant: scaled(s, 0, 0.1)} {
		if _, err := CrossValidate(t.Context(), bad, Options{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	ragged := changed(s, func(i int, row []float32) []float32 { return row[i%2:] })
	for _, bad := range []Samples{{}, ragged, scaled(s, float32(math.NaN()), 0), {Rows: s.Rows, Labels: s.Labels}} {
		if _, err := CrossValidate(t.Context(), bad, Options{}); err == nil {
			t.Error("bad samples were scored")
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := CrossValidate(ctx, s, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnyShapeGivesFiniteNumbers(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := mixture(rapid.Uint64().Draw(r, "seed"), rapid.IntRange(1, 40).Draw(r, "p"),
			rapid.SampledFrom([]float64{0, 2, 1e9}).Draw(r, "d"), rapid.SliceOfN(rapid.IntRange(0, 70), 2, 5).Draw(r, "counts")...)
		groups := rapid.IntRange(1, 300).Draw(r, "groups")
		for i := range s.Rows {
			s.Groups = append(s.Groups, i%groups)
		}
		p, err := CrossValidate(t.Context(), s, Options{TargetN: rapid.IntRange(0, 400).Draw(r, "target"), TargetAccuracy: 0.9})
		if errors.Is(err, ErrTooFew) || errors.Is(err, ErrConstant) {
			return
		}
		m, measureErr := Measure(t.Context(), s)
		if _, jsonErr := json.Marshal([]any{p, m}); errors.Join(err, measureErr, jsonErr) != nil {
			r.Fatal(err, measureErr, jsonErr)
		}
		for _, point := range append(p.Forecast, Point{0, p.Accuracy, p.Interval}) {
			if !point.Interval.holds(point.Accuracy) || point.Interval[0] < 0 || point.Interval[1] > 1+1e-12 {
				r.Fatalf("%+v", point)
			}
		}
	})
}

func TestExponentOfAPowerLaw(t *testing.T) {
	s := changed(mixture(8, 40, 0, 3000), func(_ int, row []float32) []float32 {
		for j := range row {
			row[j] *= float32(math.Pow(float64(j+1), -0.75))
		}
		return row
	})
	m, err := Measure(t.Context(), Samples{Rows: s.Rows})
	if err != nil || m.LogME != nil {
		t.Fatal(m, err)
	}
	near(t, "the exponent", *m.Exponent, 1.5, 0.05)
}

func BenchmarkCrossValidate(b *testing.B) {
	for _, size := range [][3]int{{400, 2048, 10}, {5000, 2048, 10}, {100_000, 2048, 1000}} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := mixture(1, size[1], 4, even(size[2], size[0]/size[2])...)
			for b.Loop() {
				if _, err := CrossValidate(b.Context(), s, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
