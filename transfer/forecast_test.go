package transfer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestTwoClassesHaveAClosedForm(t *testing.T) {
	near(t, "the accuracy", accuracyAt(1.3, 2), distuv.UnitNormal.CDF(1.3/math.Sqrt2), 1e-9)
	near(t, "chance", accuracyAt(0, 1000), 0.001, 1e-5)
	near(t, "the inverse", separation(accuracyAt(2.5, 50), 50), 2.5, 1e-8)
}

func TestForecastMeetsSimulation(t *testing.T) {
	const pilots = 12
	test := mixture(100, 150, 2.4, even(5, 1000)...)
	measured := func(s Samples) float64 {
		c, err := Train(t.Context(), s, 0)
		if err != nil {
			t.Fatal(err)
		}
		return test.BalancedMean(hits(test.Labels, predict(t, c, test.Rows))).Mean
	}
	later := measured(mixture(101, 150, 2.4, even(5, 8*50)...))
	var gain, forecastGain, covered float64
	for seed := range uint64(pilots) {
		s := mixture(seed, 150, 2.4, even(5, 50)...)
		curve := probeOf(t, s, Options{}).Forecast
		last := curve[len(curve)-1]
		gain, forecastGain = gain+(later-measured(s))/pilots, forecastGain+(last.Accuracy-curve[0].Accuracy)/pilots
		if last.Interval.holds(later) {
			covered++
		}
	}
	near(t, "the forecast gain", forecastGain, gain, gain/3)
	near(t, "the intervals that cover", covered, pilots, 2)
}

func TestTargets(t *testing.T) {
	s := mixture(1, 150, 2.4, even(5, 50)...)
	for _, n := range []int{40, 250, 777, 2000} {
		p := probeOf(t, s, Options{TargetN: n})
		if p.AtTarget.N != n || !slices.Contains(p.Forecast, *p.AtTarget) || (n < 250) != (p.AtTarget.Accuracy < p.Accuracy-0.05) {
			t.Errorf("at %d: %+v in %+v", n, p.AtTarget, p.Forecast)
		}
	}
	p := probeOf(t, s, Options{TargetN: 2001, TargetAccuracy: 0.99})
	if p.AtTarget != nil || p.Forecast[len(p.Forecast)-1].N != 2000 || p.Missing[0] != (Missing{BeyondHorizon, 2001}) || p.LabelsNeeded.N != 0 {
		t.Errorf("beyond the horizon: %+v", p)
	}
	near(t, "the labels needed", float64(p.needed(p.Forecast[4].Accuracy-1e-9).N), float64(p.Forecast[4].N), 0)
	if bound := p.LabelsNeeded.Bound; *bound != p.Forecast[len(p.Forecast)-1] {
		t.Errorf("the bound is %+v", bound)
	}
	if needed := p.needed(0.2); !needed.Reached || !needed.AtMost || needed.N != 10 {
		t.Errorf("chance takes %+v", needed)
	}
	if p := probeOf(t, mixture(1, 5, 2, 20, 20), Options{TargetN: 80}); len(p.Forecast) > 0 || p.Missing[0].Part != NoForecast {
		t.Errorf("a tiny pilot gives %+v", p)
	}
}

// weakened moves the classes closer.
func weakened(s Samples, by float32) Samples {
	return changed(s, func(i int, row []float32) []float32 {
		row[s.Labels[i]] -= by
		return row
	})
}

func TestPairsSeparateWhatIntervalsCannot(t *testing.T) {
	s := mixture(2, 10, 2, even(4, 150)...)
	a, b := probeOf(t, s, Options{}), probeOf(t, weakened(s, 0.15), Options{})
	if d := a.compare(b, 0); d.Tied || d.Difference <= 0 || b.Interval[1] < a.Interval[0] {
		t.Errorf("%+v, from %v and %v", d, a.Interval, b.Interval)
	}
	if d := a.compare(probeOf(t, mixture(3, 10, 2, even(4, 150)...), Options{}), 0); !d.Tied || d.ToSettle <= 600 {
		t.Errorf("equally good features: %+v", d)
	}
}

func TestRace(t *testing.T) {
	best := mixture(4, 12, 2.8, even(4, 800)...)
	candidates := []Samples{weakened(best, 1.5), {}, best, scaled(best, 2, 0)}
	order := best.Order(0)
	run := func(r Race) (summary string) {
		r.Images, r.Classes = len(order), 4
		standings, err := r.Run(t.Context(), func(running []int, size int) (samples []Samples, errs []error) {
			for _, c := range running {
				samples, errs = append(samples, candidates[c].Subset(order[:size])), append(errs, map[int]error{1: errors.ErrUnsupported}[c])
			}
			return samples, errs
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range standings {
			if s.Err == nil {
				summary += fmt.Sprint(s.Candidate, " on ", s.Probe.Samples, " ", s.Dropped, ", ")
			}
		}
		return summary
	}
	for want, r := range map[string]Race{
		"2 on 840 false, 3 on 840 false, 0 on 420 true, ": {Candidates: 4},
		"2 on 840 false, 0 on 420 true, ":                 {Candidates: 3},
		"2 on 3200 false, 0 on 420 true, ":                {Candidates: 3, Finish: true},
		"2 on 3200 false, 0 on 3200 false, ":              {Candidates: 3, Exhaustive: true},
	} {
		if got := run(r); got != want {
			t.Errorf("%+v: got %s want %s", r, got, want)
		}
	}
}
