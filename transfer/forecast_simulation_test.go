package transfer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// randomMeans draws white noise in p dimensions around class means whose entries have the given deviation.
// The means are the same for every seed.
func randomMeans(seed uint64, p int, deviation float64, counts ...int) Samples {
	random, means := rand.New(rand.NewPCG(0, 1)), make([]float32, len(counts)*p)
	for i := range means {
		means[i] = float32(deviation * random.NormFloat64())
	}
	s := mixture(seed, p, 0, counts...)
	return changed(s, func(i int, row []float32) []float32 {
		for j := range row {
			row[j] += means[s.Labels[i]*p+j]
		}
		return row
	})
}

func timesEach(factor int, counts []int) (more []int) {
	for _, count := range counts {
		more = append(more, factor*count)
	}
	return more
}

// trainedOn returns the predictions for test of the probe of train.
func trainedOn(t *testing.T, train, test Samples) []int {
	t.Helper()
	c, err := Train(t.Context(), train, 0)
	if err != nil {
		t.Fatal(err)
	}
	return predict(t, c, test.Rows)
}

func accuracyOn(t *testing.T, train, test Samples) float64 {
	t.Helper()
	return test.BalancedMean(hits(test.Labels, trainedOn(t, train, test))).Mean
}

func TestForecastOfHardCases(t *testing.T) {
	for name, c := range map[string]struct {
		counts []int
		pilots uint64
	}{
		"250 classes of 4": {even(250, 4), 4},
		"a long tail":      {[]int{150, 60, 35, 25, 18, 14, 12, 10, 8, 7, 6, 5, 5, 4, 4, 3}, 8},
	} {
		t.Run(name, func(t *testing.T) {
			k := len(c.counts)
			truth := accuracyOn(t, randomMeans(100, 64, 0.45, timesEach(Horizon, c.counts)...), randomMeans(101, 64, 0.45, even(k, 4000/k)...))
			var mean, covered float64
			for seed := range c.pilots {
				p := probeOf(t, randomMeans(seed, 64, 0.45, c.counts...), Options{})
				last := p.Forecast[len(p.Forecast)-1]
				mean += last.Accuracy / float64(c.pilots)
				if last.Interval.holds(truth) {
					covered++
				}
			}
			near(t, "the mean forecast", mean, truth, 0.07) // So few pilots leave a standard error of 2 points.
			near(t, "the intervals that cover", covered, float64(c.pilots), 1)
		})
	}
}

func TestNoiseForecastsNoGain(t *testing.T) {
	for seed := range uint64(60) {
		counts := [][]int{even(2, 60), even(5, 24), {80, 20, 10, 5, 5}}[seed%3]
		p := probeOf(t, mixture(seed, 20, 0, counts...), Options{})
		if gain := p.GainAt(Horizon * p.Samples); gain != 0 || p.Pairs[0].Removable != 0 {
			t.Errorf("seed %d gains %v, and %+v", seed, gain, p.Pairs[0])
		}
	}
}

// Copies add nothing, and so 8 times the labels are 8 times the originals.
func TestFurtherLabelsComeInGroups(t *testing.T) {
	var plain, grouped float64
	for seed := range uint64(6) {
		s := mixture(seed, 60, 2.2, even(4, 30)...)
		copies := withGroups(s.Subset(slices.Repeat(lists.Indices(120), 4)), func(i int) int { return i % 120 })
		plain += probeOf(t, s, Options{}).GainAt(Horizon*120) / 6
		grouped += probeOf(t, copies, Options{}).GainAt(Horizon*480) / 6
	}
	near(t, "the gain with copies", grouped, plain, plain/4)
}

func TestMeasuredCurve(t *testing.T) {
	s, test := mixture(1, 40, 3, even(3, 100)...), mixture(2, 40, 3, even(3, 500)...)
	truth := func(n int) (mean float64) {
		for seed := range uint64(10) {
			mean += accuracyOn(t, mixture(10+seed, 40, 3, even(3, n/3)...), test) / 10
		}
		return mean
	}
	p := probeOf(t, s, Options{TargetAccuracy: truth(18)})
	var sizes []int
	for _, point := range p.Measured {
		sizes = append(sizes, point.N)
		near(t, "a measured point", point.Accuracy, truth(point.N), point.Interval[1]-point.Interval[0])
	}
	if !slices.Equal(sizes, []int{6, 9, 18, 37, 75, 150}) {
		t.Errorf("measured at %v", sizes)
	}
	if needed := p.LabelsNeeded; !needed.Reached || needed.AtMost || math.Abs(math.Log(float64(needed.N)/18)) > 0.4 {
		t.Errorf("the accuracy of 18 labels takes %+v", needed)
	}
}

// Classes 0 and 1 look the same, and 2 and 3 differ in a direction that takes labels to find.
func TestLabelsOrFeatures(t *testing.T) {
	draw := func(seed uint64, count int) Samples {
		s := mixture(seed, 200, 0, even(4, count)...)
		return changed(s, func(i int, row []float32) []float32 {
			row[0] += []float32{8, 8, 0, 0}[s.Labels[i]]
			row[1] += []float32{0, 0, 1.4, -1.4}[s.Labels[i]]
			return row
		})
	}
	test := draw(100, 500)
	var left float64
	for i, b := range trainedOn(t, draw(101, Horizon*50), test) {
		if a := test.Labels[i]; a+b == 5 {
			left += 0.5 / 500
		}
	}
	p := probeOf(t, draw(1, 50), Options{})
	same, apart := p.Pair("class 1", "class 0"), p.Pair("class 2", "class 3")
	if same != &p.Pairs[0] || same.Remedy != OtherLayers || same.Remaining < 0.4 {
		t.Errorf("equal classes: %+v", same)
	}
	near(t, "the error that is left", apart.Remaining, left, 0.02)
	if pairs := probeOf(t, mixture(1, 600, 2.8, 60, 60), Options{}).Pairs; len(pairs) != 1 || pairs[0].Remedy != MoreLabels {
		t.Errorf("few labels in many dimensions: %+v", pairs)
	}
}
