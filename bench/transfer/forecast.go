package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// forecast compares each pilot's forecast for 8 times the labels with the accuracy that so many labels give.
// The measured gain is that accuracy less the mean accuracy of the pilots' own probes on the other images.
func forecast(sets []dataSet) {
	header("data", "pilots", "error", "bias", "coverage", "error of the gain", "of the gain on that pilot",
		"power law, 2 parameters: error, of the gain", "3 parameters")
	row := func(name string, t tally) {
		fmt.Printf("| %s | %d | %.2f | %+.2f | %.1f%% | %.2f | %.2f | %.2f, %.2f | %.2f, %.2f |\n", name, len(t["error"]),
			t.percent("error"), t.percent("bias"), t.percent("covered"), t.percent("gain"), t.percent("own gain"),
			t.percent("error 0"), t.percent("gain 0"), t.percent("error 1"), t.percent("gain 1"))
	}
	all := tally{}
	for _, d := range sets {
		data := tally{}
		for _, b := range d.backbones {
			one := tally{}
			if b.tryForecast(all, data, one); *verbose {
				row(b.key, one)
			}
		}
		row(d.name, data)
	}
	row("all", all)
}

// A pilotReference is what is measured of a pilot, apart from the forecast.
type pilotReference struct {
	Own   float64       // its probe's accuracy on the other images
	Power [2][2]float64 // each power law's accuracy at the pilot's size and at the target
}

func (b backbone) tryForecast(tallies ...tally) {
	n, target := *pilotSize, transfer.Horizon**pilotSize
	truth := remember(fmt.Sprint(b.key, "-at-", target), func() float64 { return b.accuracyAt(target) })
	references := remember(fmt.Sprint(b.key, "-pilots-", n, "-", *runs), func() (references []pilotReference) {
		for seed := range uint64(*runs) {
			order := b.Order(seed)
			references = append(references, pilotReference{b.heldOut(order[:n], order[n:]), powerLaws(b.pilot(seed), target)})
		}
		return references
	})
	var start float64
	for _, r := range references {
		start += r.Own / float64(*runs)
	}
	for seed, r := range references {
		probe := must(transfer.CrossValidate(ctx, b.pilot(uint64(seed)), transfer.Options{}))
		first, last := probe.Forecast[0], probe.Forecast[len(probe.Forecast)-1]
		add("bias", last.Accuracy-truth, tallies...)
		add("error", math.Abs(last.Accuracy-truth), tallies...)
		add("covered", indicator(last.Interval[0] <= truth && truth <= last.Interval[1]), tallies...)
		add("gain", math.Abs(last.Accuracy-first.Accuracy-(truth-start)), tallies...)
		add("own gain", math.Abs(last.Accuracy-first.Accuracy-(truth-r.Own)), tallies...)
		for i, law := range r.Power {
			add(fmt.Sprint("error ", i), math.Abs(law[1]-truth), tallies...)
			add(fmt.Sprint("gain ", i), math.Abs(law[1]-law[0]-(truth-start)), tallies...)
		}
	}
}

func (b backbone) pilot(seed uint64) transfer.Samples { return b.Subset(b.Order(seed)[:*pilotSize]) }

// accuracyAt trains on n images and tests on the others, in turns, until every image has been tested.
func (b backbone) accuracyAt(n int) float64 {
	order := b.Order(1 << 32)
	hits, tests := make([]float64, len(order)), make([]float64, len(order))
	for start := 0; start < min(len(order), 8*n); start += min(n, len(order)-n) {
		turn := slices.Concat(order[start:], order[:start])
		for j, class := range must(must(transfer.Train(ctx, b.Subset(turn[:n]), 0)).Predict(b.Subset(turn[n:]).Rows)) {
			hits[turn[n+j]] += indicator(class == b.Labels[turn[n+j]])
			tests[turn[n+j]]++
		}
	}
	return balanced(b.Labels, func(i int) float64 { return hits[i] / tests[i] })
}

func (b backbone) heldOut(train, test []int) float64 {
	tested := b.Subset(test)
	predicted := must(must(transfer.Train(ctx, b.Subset(train), 0)).Predict(tested.Rows))
	return balanced(tested.Labels, func(i int) float64 { return indicator(predicted[i] == tested.Labels[i]) })
}

func balanced(labels []int, hit func(i int) float64) (mean float64) {
	classes := tally{}
	for i, label := range labels {
		add(fmt.Sprint(label), hit(i), classes)
	}
	for name := range classes {
		mean += classes.percent(name) / 100 / float64(len(classes))
	}
	return mean
}

// powerLaws fits error = a·n^−b and error = c + a·n^−b to the learning curve within a pilot.
func powerLaws(pilot transfer.Samples, target int) (laws [2][2]float64) {
	const draws = 2
	n := len(pilot.Rows)
	sizes, errs := []float64{float64(n)}, []float64{1 - must(transfer.CrossValidate(ctx, pilot, transfer.Options{})).Accuracy}
	for _, m := range []int{n * 7 / 10, n / 2, n / 3, n / 4, n / 8} {
		if m >= 2*len(pilot.Classes) {
			err := 1.0
			for seed := range uint64(draws) {
				order := pilot.Order(seed)
				err -= backbone{Samples: pilot}.heldOut(order[:m], order[m:]) / draws
			}
			sizes, errs = append(sizes, float64(m)), append(errs, err)
		}
	}
	fit := func(floor float64) (law [2]float64, misfit float64) {
		var x, y []float64
		for i, size := range sizes {
			x, y = append(x, math.Log(size)), append(y, math.Log(max(errs[i]-floor, 1e-3)))
		}
		a, slope := stat.LinearRegression(x, y, nil, false)
		at := func(size float64) float64 { return floor + math.Exp(a)*math.Pow(size, slope) }
		for i, size := range sizes {
			misfit += math.Pow(at(size)-errs[i], 2)
		}
		return [2]float64{1 - at(float64(n)), 1 - at(float64(target))}, misfit
	}
	var least float64
	laws[0], least = fit(0)
	laws[1] = laws[0]
	for floor := 0.0; floor < slices.Min(errs); floor += 0.002 {
		if law, misfit := fit(floor); misfit < least {
			laws[1], least = law, misfit
		}
	}
	return laws
}
