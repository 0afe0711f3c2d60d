package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// verdicts counts the answers to "do these features behave like a Gaussian mixture?" on Gaussian data,
// and on data that were built to break it.
func verdicts() {
	const p, seeds = 128, 5
	lumps := func(count int) func(row []float64, class int, rng *rand.Rand) {
		return func(row []float64, class int, rng *rand.Rand) {
			if class == 0 {
				row[rng.IntN(count)] += 20
			}
		}
	}
	header("data", "images", "yes", "roughly", "no")
	for _, c := range []struct {
		name  string
		size  int
		spoil func(row []float64, class int, rng *rand.Rand)
	}{
		{"Gaussian", 10, nil},
		{"Gaussian", 50, nil},
		{"Student's t, 3 degrees of freedom", 50, func(row []float64, _ int, rng *rand.Rand) {
			floats.Scale(math.Sqrt(3/distuv.ChiSquared{K: 3, Src: rng}.Rand()), row)
		}},
		{"Student's t, 8 degrees of freedom", 50, func(row []float64, _ int, rng *rand.Rand) {
			floats.Scale(math.Sqrt(8/distuv.ChiSquared{K: 8, Src: rng}.Rand()), row)
		}},
		{"independent t entries, 3 degrees of freedom", 50, func(row []float64, _ int, rng *rand.Rand) {
			for j := range row {
				row[j] += distuv.StudentsT{Sigma: 1, Nu: 3, Src: rng}.Rand()
			}
		}},
		{"one class in 2 distant lumps", 50, lumps(2)},
		{"one class in 5 distant lumps", 50, lumps(5)},
	} {
		answers := map[rmt.Answer]int{}
		for seed := range uint64(seeds) {
			x, labels := unequal(p, 4).Draw([]int{c.size, 2 * c.size, 2 * c.size}, 4, seed)
			rng := rand.New(rand.NewPCG(seed, 2))
			for i, class := range labels {
				if c.spoil != nil {
					c.spoil(x.RawRowView(i), class, rng)
				}
			}
			samples := rmt.Samples{X: x, Labels: labels, Classes: []string{"a", "b", "c"}}
			answers[must(cluster.CheckGaussian(context.Background(), samples)).Answer]++
		}
		row(c.name, fmt.Sprint(20*c.size), answers[rmt.Yes], answers[rmt.Roughly], answers[rmt.No])
	}
}
