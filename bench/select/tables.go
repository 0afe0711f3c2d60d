package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/collect"
)

func printTables(names []string, results map[string][]result) {
	var all []result
	for _, name := range names {
		all = append(all, results[name]...)
	}
	names, results["all"] = append(names, "all"), all
	fmt.Println("| pool | trials | random | random, 2.5× | select in rounds | and fit | labels saved | one round and fit | labels saved |\n|---|---|---|---|---|---|---|---|---|")
	for _, name := range names {
		mean := func(of func(result) float64) float64 { return collect.Mean(results[name], of) }
		curve := make([]float64, len(multiples))
		for m := range curve {
			curve[m] = mean(func(r result) float64 { return r.random[m] })
		}
		inRounds, once := mean(func(r result) float64 { return r.roundsFit }), mean(func(r result) float64 { return r.oneFit })
		fmt.Printf("| %s | %d | %.1f | %.1f | %.1f | %.1f | %s | %.1f | %s |\n", name, len(results[name]), curve[0], curve[slices.Index(multiples, 2.5)],
			mean(func(r result) float64 { return r.inRounds }), inRounds, multipleFor(curve, inRounds), once, multipleFor(curve, once))
	}
	fmt.Printf("\nRounds and fit, less random at 2.5×: %s.\n", withError(all, func(r result) float64 { return r.roundsFit - r.random[slices.Index(multiples, 2.5)] }))
	fmt.Println("\n| pool | MaxHerding | one round, less that | MaxHerding and fit | one round and fit, less that |\n|---|---|---|---|---|")
	for _, name := range names {
		rs := results[name]
		fmt.Printf("| %s | %.1f | %s | %.1f | %s |\n", name,
			collect.Mean(rs, func(r result) float64 { return r.herding }), withError(rs, func(r result) float64 { return r.oneRound - r.herding }),
			collect.Mean(rs, func(r result) float64 { return r.herdingFit }), withError(rs, func(r result) float64 { return r.oneFit - r.herdingFit }))
	}
	fmt.Println("\n| after | bias on all picks | bias on random picks | coverage | interval's width | bias of the mean confidence |\n|---|---|---|---|---|---|")
	for i, after := range []string{"one round", "four rounds"} {
		covered := 0
		for _, r := range all {
			if e := r.estimates[i]; e.interval[0] <= e.truth/100 && e.truth/100 <= e.interval[1] {
				covered++
			}
		}
		bias := func(of func(estimate) float64) string {
			return withError(all, func(r result) float64 { return of(r.estimates[i]) - r.estimates[i].truth })
		}
		fmt.Printf("| %s | %s | %s | %d of %d | %.0f | %s |\n", after, bias(func(e estimate) float64 { return e.allPicks }),
			bias(func(e estimate) float64 { return e.randomPicks }), covered, len(all),
			collect.Mean(all, func(r result) float64 { return 100 * (r.estimates[i].interval[1] - r.estimates[i].interval[0]) }),
			bias(func(e estimate) float64 { return e.confidence }))
	}
}

// withError writes a mean and its standard error.
func withError(results []result, of func(result) float64) string {
	mean, deviation := collect.MeanStdDev(results, of)
	return fmt.Sprintf("%+.1f ± %.1f", mean, deviation/math.Sqrt(float64(len(results))))
}

// multipleFor returns the multiple of the budget at which random picks first reach an accuracy, linear in its logarithm.
func multipleFor(curve []float64, accuracy float64) string {
	m := slices.IndexFunc(curve, func(reached float64) bool { return reached >= accuracy })
	switch m {
	case -1:
		return fmt.Sprintf("over %g×", slices.Max(multiples))
	case 0:
		return "under 1×"
	}
	share := (accuracy - curve[m-1]) / (curve[m] - curve[m-1])
	return fmt.Sprintf("%.1f×", multiples[m-1]*math.Pow(multiples[m]/multiples[m-1], share))
}
