package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// A tally is named lists of numbers.
type tally map[string][]float64

// percent is 100 times a list's mean.
func (t tally) percent(name string) (mean float64) {
	for _, value := range t[name] {
		mean += 100 * value / float64(len(t[name]))
	}
	return mean
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// report prints a table of the forecasts, and one of the three most confused pairs of each pilot.
func report(tasks []task) {
	var rows []string
	tallies := map[string]tally{"All": {}}
	for _, t := range tasks {
		if tallies[t.row] == nil {
			rows = append(rows, t.row)
			tallies[t.row] = tally{}
		}
		own := t.try()
		own["task bias"] = []float64{math.Abs(own.percent("bias"))}
		for name, values := range own {
			for _, row := range []string{t.row, "All"} {
				tallies[row][name] = append(tallies[row][name], values...)
			}
		}
	}
	rows = append(rows, "All")
	header("data", "pilots", "accuracy", "with 8 times the labels", "bias", "largest bias of a task", "mean error", "coverage", "width", "mean error of a power law")
	for _, row := range rows {
		t := tallies[row]
		fmt.Printf("| %s | %d | %.1f%% | %.1f%% | %+.1f | %.1f | %.1f | %.0f%% | %.1f | %.1f |\n", row, len(t["bias"]), t.percent("now"), t.percent("later"),
			t.percent("bias"), slices.Max(t["task bias"]), t.percent("error"), t.percent("covered"), t.percent("width"), t.percent("power law"))
	}
	fmt.Println()
	header("data", "a pair's error: said, true", "removed: said, true", "remaining: said, true", "mean error of what is removed",
		"advised more labels", "share removed where so advised, and where not")
	for _, row := range rows {
		t := tallies[row]
		removed := func(advice string) string {
			if t.percent("before "+advice) == 0 {
				return "none"
			}
			return fmt.Sprintf("%.0f%%", 100-100*t.percent("after "+advice)/t.percent("before "+advice))
		}
		said, before, remaining, after := t.percent("pair"), t.percent("before"), t.percent("remaining"), t.percent("after")
		fmt.Printf("| %s | %.1f, %.1f | %.1f, %.1f | %.1f, %.1f | %.1f | %.0f%% | %s, %s |\n", row, said, before, said-remaining, before-after,
			remaining, after, t.percent("split error"), t.percent("labels"), removed("true"), removed("false"))
	}
}

func (t task) try() tally {
	now, later, own := t.truth(1), t.truth(transfer.Horizon), tally{}
	add := func(name string, value float64) { own[name] = append(own[name], value) }
	for seed := range uint64(*runs) {
		pilot := t.pilot(seed)
		probe := must(transfer.CrossValidate(ctx, pilot, transfer.Options{}))
		last, truth := probe.Forecast[len(probe.Forecast)-1], later.accuracy()
		add("now", now.accuracy())
		add("later", truth)
		add("bias", last.Accuracy-truth)
		add("error", math.Abs(last.Accuracy-truth))
		add("covered", indicator(last.Interval[0] <= truth && truth <= last.Interval[1]))
		add("width", last.Interval[1]-last.Interval[0])
		add("power law", math.Abs(powerLaw(probe.Evidence(), last.N)-truth))
		for _, pair := range probe.Pairs[:min(3, len(probe.Pairs))] {
			a, b := slices.Index(pilot.Classes, pair.Classes[0]), slices.Index(pilot.Classes, pair.Classes[1])
			before, after := (now[a][b]+now[b][a])/2, (later[a][b]+later[b][a])/2
			labels := pair.Remedy == transfer.MoreLabels
			add("pair", pair.Error)
			add("remaining", pair.Remaining)
			add("before", before)
			add("after", after)
			add("split error", math.Abs(pair.Removable-(before-after)))
			add("labels", indicator(labels))
			add(fmt.Sprint("before ", labels), before)
			add(fmt.Sprint("after ", labels), after)
		}
	}
	return own
}

// powerLaw extends error = a·n^−b through the two accuracies that the forecast is anchored on.
func powerLaw(e *transfer.Evidence, n int) float64 {
	if e.Fewer.Accuracy >= e.Now.Accuracy || e.Fewer.Samples == 0 {
		return e.Now.Accuracy
	}
	power := math.Log(float64(n)/e.Now.Samples) / math.Log(e.Now.Samples/e.Fewer.Samples)
	return 1 - (1-e.Now.Accuracy)*math.Pow((1-e.Now.Accuracy)/(1-e.Fewer.Accuracy), power)
}
