package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

func draw(seed uint64, d float64, classes, count int) snapshot {
	return named(mixture(seed, 30, d, even(classes, count)...), fmt.Sprint(seed, "/"))
}

func TestVerdicts(t *testing.T) {
	s := draw(1, 3, 8, 125).of(Model{SHA256: "5e", Preprocess: "imagenet"})
	rotated, worse := s.shifted(), s.noisy(0.5)
	relabelled, renamed := rotated, s
	relabelled.Labels = slices.Concat(s.Labels[200:], s.Labels[:200])
	renamed.Classes = strings.Fields("h g f e d c b a")
	// The first class gets the vectors of other images, exactly or nearly.
	collapsed := s.mapRows(func(i int, row []float32) []float32 { return either(i < 125, s.Rows[125+7*i%875], row) })
	broken := collapsed.noisy(0.001)

	trials := []trial{
		{"the same", s, sameSpace, Pass, Identical, ""},
		{"rounded", s.rounded(), sameSpace, Pass, Identical, ""},
		{"decoded otherwise", s.noisy(0.04), sameSpace, Pass, Identical, ""},
		{"a little noise from other weights", s.noisy(0.04).of(Model{SHA256: "6f", Preprocess: "imagenet"}), sameSpace, Pass, Close, ""},
		{"rotated", rotated, nil, Pass, Different, ""},
		{"rotated, in the same space", rotated, sameSpace, Fail, Different, "same space: fail"},
		{"rotated in part", s.turned(1.2), nil, Pass, Different, ""},
		{"rescaled", s.mapValues(func(j int, x float32) float32 { return 3*x + float32(j%3) }), nil, Pass, Different, ""},
		{"wider", s.mapRows(func(_ int, row []float32) []float32 { return append(row, make([]float32, 50)...) }), nil, Pass, Different, ""},
		{"renormalised", rotated.of(Model{SHA256: "5e", Preprocess: "unit"}), nil, Fail, Different, "normalisation: fail: no gain"},
		{"another model and normalisation", rotated.of(Model{SHA256: "6f", Preprocess: "unit"}), nil, Pass, Different, ""},
		{"those, and worse", worse.of(Model{SHA256: "6f", Preprocess: "unit"}), nil, Fail, Different, "normalisation: fail: explains drop"},
		{"worse", worse, nil, Fail, Different, "accuracy: fail"},
		{"worse, within the tolerance", worse, func(l *Limits) { l.Tolerance, l.ClassTolerance = 0.085, 0.3 }, Pass, Different, ""},
		{"one class broken", broken, func(l *Limits) { l.Tolerance = 0.2 }, Fail, Different, "accuracy by class: fail"},
		{"that, and thinned", broken.keep(func(i int) bool { return i >= 40 }), func(l *Limits) { l.Tolerance = 0.2 }, Fail, Different, "accuracy by class: fail"},
		{"that, and rotated", broken.shifted().keep(func(i int) bool { return i >= 40 }), nil, Fail, Different, "accuracy by class: fail"},
		{"collapsed rows", collapsed.groupedByValue(), nil, Fail, Different, "accuracy by class: fail"},
		{"collapsed dimensions", s.mapValues(func(j int, x float32) float32 { return either(j < 8, x, 0) }), nil, Fail, Different, "effective rank: fail"},
		{"constant", s.mapValues(func(int, float32) float32 { return 1 }), nil, Fail, Different, "distinct vectors: fail: constant"},
		{"under a floor", s, func(l *Limits) { l.MinAccuracy = 0.99 }, Fail, Identical, "minimum accuracy: fail"},
		{"under a class floor", s, func(l *Limits) { l.MinClassAccuracy = 0.95 }, Fail, Identical, "minimum class accuracy: fail"},
		{"junk added", s.plus(draw(2, 0, 9, 30)), nil, Pass, Identical, ""},
		{"junk added, rotated", rotated.plus(draw(2, 0, 9, 30)), nil, Pass, Different, ""},
		{"junk added, worse", worse.plus(draw(2, 0, 9, 30)), nil, Fail, Different, "accuracy: fail"},
		{"relabelled", relabelled, nil, Pass, Different, ""},
		{"renamed", renamed, nil, Pass, Identical, ""},
		{"fewer", rotated.keep(func(i int) bool { return i%3 == 0 }), nil, Pass, Different, ""},
		{"a class thinned", s.keep(func(i int) bool { return i > 120 }), sameSpace, Pass, Identical, ""},
		{"a class gone", s.keep(func(i int) bool { return i >= 125 }), sameSpace, Pass, Identical, ""},
		{"a class gone, rotated", rotated.keep(func(i int) bool { return i >= 125 }), nil, Inconclusive, Different, "sensitivity: inconclusive: classes gone"},
		{"too few", rotated.keep(func(i int) bool { return i%9 == 0 }), nil, Inconclusive, Different, "sensitivity: inconclusive: too few images"},
		{"fresh", draw(3, 3, 8, 150), nil, Pass, Unknown, ""},
		{"fresh and worse", draw(3, 2.4, 8, 125), nil, Fail, Unknown, "accuracy: fail"},
		{"other classes", named(renamed.Samples, "new"), nil, Inconclusive, Unknown, "accuracy: inconclusive: no common classes"},
	}
	for _, b := range []*Baseline{format1Of(t, s), baselineOf(t, s)} {
		for _, trial := range trials {
			v := trial.run(t, b)
			if !slices.IsSortedFunc(v.Classes, func(a, b Change) int { return cmp.Compare(a.Change, b.Change) }) {
				t.Errorf("%s: the worst class isn't first", trial.name)
			}
		}
	}
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// groupedByValue joins equal rows, as reading a file of features does.
func (s snapshot) groupedByValue() snapshot {
	first := map[float32]int{}
	s.Groups = nil
	for i, row := range s.Rows {
		if _, seen := first[row[0]]; !seen {
			first[row[0]] = i
		}
		s.Groups = append(s.Groups, first[row[0]])
	}
	return s
}

func TestOldHead(t *testing.T) {
	s := draw(1, 3, 8, 125)
	b := baselineOf(t, s)
	// Two classes trade part of their signal, and the other dimensions get other noise. A new head does as well as ever.
	other := draw(2, 3, 8, 125)
	damage := func(s snapshot) snapshot {
		return s.turned(0.7).mapRows(func(i int, row []float32) []float32 { return append(row[:22], other.Rows[i][22:]...) })
	}
	better := s.mapRows(func(i int, row []float32) []float32 {
		row[8+s.Labels[i]] += 2
		return row
	})
	constantClass := s.mapRows(func(i int, row []float32) []float32 { return either(i < 125, s.Rows[0], row) })
	for _, trial := range []trial{
		{"damaged, with a new head", damage(s), func(l *Limits) { l.Retrain = true }, Pass, Different, "old head: pass: always retrain"},
		{"damaged, within the tolerance", damage(s), func(l *Limits) { *l = Limits{Tolerance: 0.08, ClassTolerance: 0.5, SameSpace: true} }, Pass, Different, ""},
		{"improved", damage(better), nil, Pass, Different, "old head: pass: new head gains"},
		{"improved, in the same space", damage(better), sameSpace, Fail, Different, "same space: fail: old head loses"},
		{"rotated in part", s.turned(0.7), nil, Pass, Different, "old head: pass: other space"},
		{"that, in the same space", s.turned(0.7), sameSpace, Fail, Different, "same space: fail: old head loses"},
		{"another network", named(other.shifted().Samples, "1/"), nil, Pass, Different, "old head: pass: other space"},
		{"fresh, in the same space", other, sameSpace, Pass, Unknown, ""},
		{"fresh and rotated", other.shifted(), nil, Pass, Unknown, "old head: pass: no shared images"},
		{"that, in the same space", other.shifted(), sameSpace, Fail, Unknown, "same space: fail"},
		{"a class of one vector", constantClass.groupedByValue(), nil, Fail, Different, "distinct vectors: fail"},
	} {
		trial.run(t, b)
	}

	v := trial{"damaged", damage(s), nil, Fail, Different, "old head: fail"}.run(t, b)
	h := v.OldHead
	if v.Overall.Failed || h.Flips != len(h.Flipped) || h.Flips < h.Overall.Lost+h.Overall.Gained || h.Flipped[0].Baseline != h.Flipped[0].Class {
		t.Errorf("%+v, %+v", v.Overall, h)
	}
	near(t, "the agreement", *h.Agreement, 1-float64(h.Flips)/1000, 1e-9)
	near(t, "the old head's accuracy in the baseline", h.Overall.Baseline, b.Accuracy, 0.02)
}

func TestOneBrokenClassAmongManyIsNoRotation(t *testing.T) {
	s := named(mixture(1, 60, 6, even(60, 20)...), "")
	broken := s.mapRows(func(i int, row []float32) []float32 { return either(i < 20, s.Rows[50*(i%20)+20], row) }).noisy(0.001)
	trial{"thinned too", broken.keep(func(i int) bool { return i >= 5 }), nil, Fail, Different, "old head: fail"}.run(t, baselineOf(t, s))
}

func TestLargeDimensionsHideNothing(t *testing.T) {
	for _, factor := range []float32{100, 1000} {
		s := draw(1, 3, 8, 60).mapValues(func(j int, x float32) float32 { return either(j >= 28, x*factor, x) })
		permuted := s.mapRows(func(_ int, row []float32) []float32 {
			slices.Reverse(row[:28])
			return row
		})
		for _, b := range []*Baseline{format1Of(t, s), baselineOf(t, s)} {
			trial{"the same", s, sameSpace, Pass, Identical, ""}.run(t, b)
			trial{"permuted", permuted, sameSpace, Fail, Different, "same space: fail"}.run(t, b)
		}
	}
}

func TestOneWildRow(t *testing.T) {
	s := draw(1, 3, 8, 60)
	wild := s.mapRows(func(i int, row []float32) []float32 {
		return lists.Map(row, func(x float32) float32 { return either(i == 5, 1000*x, x) })
	})
	for _, b := range []*Baseline{format1Of(t, s), baselineOf(t, s), baselineOf(t, wild)} {
		v := trial{"wild", wild, sameSpace, Pass, Identical, ""}.run(t, b)
		if !slices.Equal(v.Data.Wild, []string{"1/5"}) || v.Data.Any() || math.Abs(v.Overall.Change) > 0.02 {
			t.Errorf("%+v, %+v", v.Data, v.Overall)
		}
		trial{"tame", s, sameSpace, Pass, Identical, ""}.run(t, b)
		trial{"wild and worse", wild.noisy(0.8), nil, Fail, Different, "accuracy: fail"}.run(t, b)
	}
}

func TestOtherGroups(t *testing.T) {
	// Each image has four near copies, which flatter the accuracy unless they share a fold.
	copies := func(s snapshot) snapshot {
		return s.mapRows(func(i int, _ []float32) []float32 { return slices.Clone(s.Rows[i/4*4]) }).noisy(0.01).of(Model{SHA256: "5e"})
	}
	s, worse := copies(named(mixture(1, 60, 2, even(4, 240)...), "")), copies(named(mixture(2, 60, 1.2, even(4, 240)...), ""))
	grouped := s.inGroupsOf(4)
	for _, c := range []struct {
		was              snapshot
		format1, format2 Outcome
		trial
	}{
		{grouped, Inconclusive, Fail, trial{name: "groups forgotten, and worse", today: copies(named(mixture(2, 60, 1.65, even(4, 240)...), ""))}},
		{grouped, Pass, Pass, trial{name: "groups forgotten", today: s}},
		{grouped, Pass, Pass, trial{name: "some removed", today: grouped.keep(func(i int) bool { return i%8 < 6 })}},
		{s, Pass, Pass, trial{name: "copies found", today: grouped.rounded(), limits: sameSpace}},
		{s.inGroupsOf(2), Pass, Pass, trial{name: "more copies found", today: grouped.rounded(), limits: sameSpace}},
		{s.inGroupsOf(2), Pass, Pass, trial{name: "those, and a little noise", today: grouped.noisy(0.04)}},
		{s.inGroupsOf(2), Inconclusive, Inconclusive, trial{name: "those, and rotated", today: grouped.shifted()}},
		{s.inGroupsOf(2), Fail, Fail, trial{name: "those, and worse", today: worse.noisy(1).inGroupsOf(4)}},
	} {
		c.outcome = c.format1
		c.run(t, format1Of(t, c.was))
		c.outcome = c.format2
		c.run(t, baselineOf(t, c.was))
	}
}

func TestABaselinePassesItsOwnFeatures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Classes that are empty or too small to score lie anywhere among the others.
		counts := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 9}), 0, 4).Draw(t, "counts")
		counts = rapid.Permutation(append(counts, 12, 20)).Draw(t, "order")
		s := named(mixture(rapid.Uint64().Draw(t, "seed"), 8, 3, counts...), "image ").inGroupsOf(rapid.IntRange(1, 3).Draw(t, "group size"))
		b, _, err := newBaseline(t.Context(), s, 0, Limits{})
		if err != nil {
			t.Fatal(err)
		}
		v, err := checkSnapshot(t.Context(), b, s, Limits{SameSpace: true})
		if err != nil || v.Outcome != Pass || v.Data.Any() || v.Overall.Lost+v.Overall.Gained+v.OldHead.Flips > 0 {
			t.Fatalf("%+v, %v", v, err)
		}
		if v, err := checkSnapshot(t.Context(), b, s.rounded(), Limits{SameSpace: true}); err != nil || v.Outcome != Pass {
			t.Fatalf("rounded: %+v, %v", v, err)
		}
	})
}

func TestMcNemar(t *testing.T) {
	o := outcomes{Samples: mixture(0, 1, 0, 50, 50), before: make([]float64, 100), after: make([]float64, 100), inflation: 1}
	for i := range 12 {
		o.before[8*i] = 1
	}
	o.after[1], o.after[2], o.after[99] = 1, 1, 1
	// Of 2¹⁵ ways for 15 pairs to fall, 455 lose 12 and 121 lose more.
	near(t, "the mid p-value", o.change(0).P, (455.0/2+121)/(1<<15), 1e-12)
	for i := range o.Labels {
		o.Groups = append(o.Groups, i/50)
	}
	if p := o.change(0).P; p < 0.1 {
		t.Errorf("two groups give p = %v", p)
	}
}
