package transfer

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

func mistakesOf(t *testing.T, s Samples) (*Probe, *Mistakes) {
	t.Helper()
	for i := range s.Rows {
		s.Names = append(s.Names, strconv.Itoa(i))
	}
	p := probeOf(t, s, Options{KeepScores: true})
	m, err := FindMistakes(t.Context(), s, p)
	if err != nil {
		t.Fatal(err)
	}
	return p, m
}

func TestConfusionsAddUpToTheProbe(t *testing.T) {
	s := mixture(1, 20, 2, 1, 60, 15, 40, 30, 25, 50, 20) // The first class is too small to score.
	p, m := mistakesOf(t, s)
	var cost, confidence, right float64
	for _, pair := range confusedPairs(m.Confusion, len(s.Classes)) {
		cost += pair.Cost
	}
	near(t, "the cost of all pairs", cost, 1-p.Accuracy, 1e-12)
	for rank, row := range m.HardestFirst() {
		class := p.Classes[row.Class-1]
		if row.Count != class.Count || math.Abs(row.Accuracy()-class.Accuracy) > 1e-12 {
			t.Errorf("the row %+v differs from %+v", row, class)
		}
		at := slices.IndexFunc(m.Pairs, func(pair ConfusedPair) bool { return pair.Is(row.Class, row.TakenFor[0].Predicted) })
		if rank < hardestClasses && at < 0 {
			t.Errorf("hard class %d has no pair", row.Class)
		}
	}
	for _, pair := range m.Pairs {
		for side, examples := range pair.Examples {
			strange := func(o Outcome) bool { return o.Class != pair.Classes[side] || o.Predicted != pair.Classes[1-side] }
			if len(examples) != min(pair.Counts[side], examplesPerSide) || slices.ContainsFunc(examples, strange) {
				t.Errorf("side %d of %+v", side, pair)
			}
		}
	}
	for _, o := range m.Outcomes {
		if (o.Predicted < 0) != (o.Class == 0) {
			t.Errorf("%+v", o)
		}
		confidence += o.Confidence / float64(p.Samples)
		if o.Predicted == o.Class {
			right += 1 / float64(p.Samples)
		}
	}
	near(t, "the mean confidence", confidence, right, 0.06)
}

func TestPlantedLabelsLeadTheSuspects(t *testing.T) {
	s := mixture(2, 30, 6, even(4, 60)...)
	var planted []string
	for i := 0; i < len(s.Rows); i += 20 {
		s.Labels[i] = (s.Labels[i] + 1) % 4
		planted = append(planted, strconv.Itoa(i))
	}
	// Copies of a wrongly labelled image must not vouch for it.
	s.Groups = lists.Indices(len(s.Rows))
	for range voters {
		planted = append(planted, strconv.Itoa(len(s.Rows)))
		s.Rows, s.Labels, s.Groups = append(s.Rows, s.Rows[0]), append(s.Labels, s.Labels[0]), append(s.Groups, 0)
	}
	_, m := mistakesOf(t, s)
	for rank, suspect := range m.Suspects[:len(planted)] {
		if !slices.Contains(planted, suspect.Path) {
			t.Errorf("suspect %d is %+v, whose label is right", rank, suspect)
		}
	}
}

func TestReduceFindsWhereTheClassesLie(t *testing.T) {
	for _, p := range []int{40, 300} { // more samples than dimensions, and fewer
		// Six loud dimensions of noise hide the two that tell three classes apart.
		noise := mixture(4, 6, 0, 180)
		s := changed(mixture(3, p-6, 7, even(3, 60)...), func(i int, row []float32) []float32 {
			return append(slices.Clone(row), scaled(noise, 20, 5).Rows[i]...)
		})
		probe := probeOf(t, s, Options{})
		r, err := Reduce(t.Context(), s, probe, 0)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "the accuracy on four loud dimensions", r.Points[2].Accuracy, 1./3, 0.1)
		if last := r.Points[len(r.Points)-1]; r.Enough.Dimensions != 8 || last.Dimensions != p || last.Accuracy != probe.Accuracy {
			t.Errorf("of %d dimensions: %+v", p, r)
		}
	}
}

// BenchmarkMistakes sets what an analysis adds beside the probe that it starts from.
func BenchmarkMistakes(b *testing.B) {
	s, o := mixture(1, 1024, 3, even(10, 400)...), Options{KeepScores: true}
	p, err := CrossValidate(b.Context(), s, o)
	if err != nil {
		b.Fatal(err)
	}
	for name, run := range map[string]func() (any, error){
		"probe":    func() (any, error) { return CrossValidate(b.Context(), s, o) },
		"mistakes": func() (any, error) { return FindMistakes(b.Context(), s, p) },
		"reduce":   func() (any, error) { return Reduce(b.Context(), s, p, 0) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
