package transfer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// poolOf returns Gaussian classes that differ by so much in their first dimensions. The classes take turns, and the
// first rows alone keep their label.
func poolOf(n, labelled, classes, dimension int, distance float64) (set *features.Set, truth []int) {
	source := rand.New(rand.NewPCG(3, 4))
	set = &features.Set{Dimension: dimension, Classes: []string{"a", "b", "c", "d"}[:classes], Groups: lists.Indices(n)}
	for i := range n {
		for j := range dimension {
			x := source.NormFloat64()
			if j == i%classes {
				x += distance
			}
			set.Values = append(set.Values, float32(x))
		}
		truth = append(truth, i%classes)
	}
	set.Labels = slices.Concat(truth[:labelled], slices.Repeat([]int{datasets.NoLabel}, n-labelled))
	return set, truth
}

func shareRight(t *testing.T, c *Classifier, set *features.Set, truth []int) float64 {
	t.Helper()
	predicted, err := c.Predict(SamplesOf(set).Rows)
	if err != nil {
		t.Fatal(err)
	}
	return Samples{Labels: truth, Classes: set.Classes}.BalancedMean(hits(truth, predicted)).Mean
}

func fitPool(t *testing.T, set *features.Set, o Options) (*Pipeline, PoolUse) {
	t.Helper()
	p, use, err := FitPool(t.Context(), set, o)
	if err != nil {
		t.Fatal(err)
	}
	return p, use
}

func TestSoftLabelsThatAreHardGiveTheProbe(t *testing.T) {
	for _, dimension := range []int{5, 60} {
		set, _ := poolOf(40, 40, 3, dimension, 1)
		s := SamplesOf(set)
		const penalty = 0.7
		d := newDesign(s, true)
		want, err := newTrainer(s, d.mean).fit(t.Context(), lists.Indices(40), penalty*d.meanSquare())
		if err != nil {
			t.Fatal(err)
		}
		classes, shares := oneHot(s.Labels)
		got, err := fitSoftLabels(t.Context(), s.Rows, shares, classes, penalty)
		if err != nil || !mat.EqualApprox(got.Weights, want.Weights, 1e-9) {
			t.Errorf("in %d dimensions the weights differ (error %v)", dimension, err)
		}
	}
}

func TestFitPoolGainsFromUnlabelledRows(t *testing.T) {
	set, truth := poolOf(600, 9, 3, 60, 3)
	plain, _ := fitPool(t, set.Labelled(), Options{})
	pooled, use := fitPool(t, set, Options{})
	before, after := shareRight(t, plain.Head, set, truth), shareRight(t, pooled.Head, set, truth)
	if use != (PoolUse{591, PoolUsed}) || after < before+0.05 {
		t.Errorf("%+v: accuracy went from %.3f to %.3f", use, before, after)
	}
}

func TestFitPoolLeavesUnlabelledRowsThatHarm(t *testing.T) {
	// The classes differ in a direction so faint that only a small penalty finds it.
	set, truth := poolOf(300, 100, 2, 12, 6)
	for i := range set.Len() {
		set.Row(i)[0] /= 40
		set.Row(i)[1] /= 40
	}
	if p, use := fitPool(t, set, Options{}); use.Outcome != PoolHarmful || shareRight(t, p.Head, set, truth) < 0.95 {
		t.Errorf("%+v, with accuracy %.3f", use, shareRight(t, p.Head, set, truth))
	}
}

func TestFitPoolLearnsAClassFromOneLabel(t *testing.T) {
	for _, n := range []int{20, 300} {
		set, truth := poolOf(n, 15, 3, 10, 8)
		for i := 5; i < 15; i += 3 {
			set.Labels[i] = datasets.NoLabel
		}
		p, use := fitPool(t, set, Options{})
		if right := shareRight(t, p.Head, set, truth); right < 0.9 || len(p.Classes) != 3 || len(p.Probe.Unscored) != 1 || (use.Outcome == PoolUsed) != (n == 300) {
			t.Errorf("of %d rows: accuracy %.3f on %v, unscored %v, %+v", n, right, p.Classes, p.Probe.Unscored, use)
		}
	}
}

func TestPoolScoresWithoutTheHeldOutLabel(t *testing.T) {
	set, _ := poolOf(260, 120, 2, 280, 0)
	test := make([]bool, set.Len())
	for i := range 60 {
		test[i] = true
	}
	p, use := fitPool(t, set, Options{Test: test})
	if use.Outcome != PoolUsed || math.Abs(p.Probe.Accuracy-0.5) > 0.15 || math.Abs(p.Probe.Split.Accuracy-0.5) > 0.2 {
		t.Errorf("%+v: noise scores %.3f, and %.3f on the split", use, p.Probe.Accuracy, p.Probe.Split.Accuracy)
	}
}

func TestPoolAccuracyCountsTheRandomPicksAlone(t *testing.T) {
	const chosen, random = datasets.Chosen, datasets.Random
	s := Samples{Classes: []string{"a", "b", "c"}, Labels: []int{0, 1, 0, 0, 0, 1, 2, -1}, Picked: []string{chosen, chosen, "", random, random, random, random, random}}
	predicted := []int{1, 0, 1, 0, 0, 1, -1, -1}
	if got := s.PoolAccuracy(predicted); got.Chosen != 2 || got.Random != 4 || *got.Accuracy != 0.75 || got.Interval[0] > 0.35 {
		t.Errorf("got %+v", got)
	}
	if got := s.Subset([]int{0, 1}).PoolAccuracy(predicted); got.Accuracy != nil {
		t.Errorf("without random picks, got %+v", got)
	}
	if got := s.Subset([]int{2, 3}).PoolAccuracy(predicted); got != nil {
		t.Errorf("without chosen samples, got %+v", got)
	}
}
