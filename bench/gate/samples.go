package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// samples makes baselines from files of features. It counts the failures on a fresh sample of the same features,
// and on the baseline's own images after adding as much noise as costs a new head 4 points.
func samples(paths []string) {
	header("features", "trials", "alarms: fresh sample", "in the same space", "inconclusive", "4-point drops caught", "by the new head alone", "their mean size")
	row := func(name string, t tally) {
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f | %.0f | %.0f | %.1f |\n",
			name, t["trials"], t["fresh"], t["same space"], t["inconclusive"], t["caught"], t["new head"], 100*t["drop"]/t["trials"])
	}
	all := tally{}
	for _, path := range paths {
		set, one := must(features.Read(path)), tally{}
		level := costlyNoise(set)
		for seed := range uint64(*runs) {
			first, second := deal(set, seed)
			images := set.Subset(first)
			baseline := newBaseline(images, seed)
			count("trials", true, one, all)

			v, outcome := check(baseline, set.Subset(second))
			count("fresh", outcome == gate.Fail, one, all)
			count("same space", v.Outcome == gate.Fail, one, all)
			count("inconclusive", outcome == gate.Inconclusive, one, all)

			v, outcome = check(baseline, withNoise(images, level, seed))
			count("caught", outcome == gate.Fail, one, all)
			count("new head", v.Tests[0].Outcome == gate.Fail || v.Tests[1].Outcome == gate.Fail, one, all)
			one["drop"] -= v.Overall.Change
			all["drop"] -= v.Overall.Change
		}
		row(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), one)
	}
	row("all", all)
}

// costlyNoise finds the level of noise that costs a probe 4 points on other images than it was trained on.
func costlyNoise(set *features.Set) float64 {
	const draws = 2
	accuracy := func(level float64) (mean float64) {
		for seed := uint64(1 << 32); seed < 1<<32+draws; seed++ {
			noisy := transfer.SamplesOf(withNoise(set, level, seed))
			train, test := deal(set, seed)
			tested := noisy.Subset(test)
			predicted := must(must(transfer.Train(ctx, noisy.Subset(train), 0)).Predict(tested.Rows))
			hits := make([]float64, len(test))
			for i, label := range tested.Labels {
				if predicted[i] == label {
					hits[i] = 1
				}
			}
			mean += tested.BalancedMean(hits).Mean / draws
		}
		return mean
	}
	clean, level := accuracy(0), 1.0
	for range 4 {
		level *= math.Pow(0.04/max(clean-accuracy(level), 0.004), 0.6) // The cost grows about as level^1.7.
	}
	return level
}

// withNoise adds white noise whose deviation is level times the features' own.
func withNoise(set *features.Set, level float64, seed uint64) *features.Set {
	var variance float64
	column := make([]float64, set.Len())
	for j := range set.Dimension {
		for i := range column {
			column[i] = float64(set.Row(i)[j])
		}
		variance += stat.Variance(column, nil) / float64(set.Dimension)
	}
	noisy, random := *set, rand.New(rand.NewPCG(seed, 2))
	noisy.Values = slices.Clone(set.Values)
	for i := range noisy.Values {
		noisy.Values[i] += float32(level * math.Sqrt(variance) * random.NormFloat64())
	}
	return &noisy
}
