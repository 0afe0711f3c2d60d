package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// unequal returns three classes whose covariances don't commute.
func unequal(p int, norm float64) *synthetic.Mixture {
	return synthetic.New(p, 1,
		synthetic.Class{Norm: 2 * norm, Scale: 1, Tilt: 0.8},
		synthetic.Class{Norm: norm, Scale: 1.5, Correlation: 0.5, Tilt: -0.5},
		synthetic.Class{Norm: norm, Scale: 0.7, Correlation: -0.6})
}

func gramOf(x *mat.Dense) *mat.SymDense { return linalg.Gram(1/float64(x.RawMatrix().Cols), x) }

// moments compares predictions from 1,500 samples with the fixed point on the true moments and with fresh
// samples of 500, over ten seeds.
func moments() {
	const seeds = 10
	counts, zs, ctx := []int{75, 150, 275}, []float64{0.1, 0.3, 1, 3, 10}, context.Background()
	header("p", "δ, worst seed, %", "observed δ, %", "spikes / edge", "spikes, %", "alignments", "informative on noise")
	for _, p := range []int{300, 450, 600} {
		law, noise := unequal(p, 4.2), synthetic.New(p, 1, slices.Repeat([]synthetic.Class{{Scale: 1}}, 3)...)
		truth := must(must(rmt.NewMixture(law.Means, law.Covariances(), counts)).Resolvents(ctx, zs...))
		var worst, edge float64
		var values, alignments [2][2]float64 // by spike: predicted, observed
		seen, informative := mat.NewDense(len(zs), len(counts), nil), 0
		for seed := range uint64(seeds) {
			mixture := estimate(law, counts, 2*seed)
			x, labels := law.Draw(counts, 1, 2*seed+1)
			observed := must(rmt.Observe(gramOf(x), p, labels))
			for i, r := range must(mixture.Resolvents(ctx, zs...)) {
				worst = max(worst, worstRatio(r.Delta, truth[i].Delta))
				r, _, err := observed.Resolvent(zs[i])
				floats.AddScaled(seen.RawRowView(i), 1.0/seeds, must(r, err).Delta)
			}
			spectrum := must(mixture.Spectrum())
			edge += spectrum.Edge
			for j, spike := range spectrum.Spikes[:2] {
				floats.Add(values[j][:], []float64{spike.Value, observed.Values[j]})
				floats.AddScaled(alignments[j][:], 1.0/seeds, []float64{spike.Alignment, rmt.Alignment(mat.Col(nil, j, observed.Vectors), labels)})
			}
			if slices.ContainsFunc(must(estimate(noise, counts, seed).Spectrum()).Spikes, func(s rmt.Spike) bool { return s.Informative }) {
				informative++
			}
		}
		seenError := 0.0
		for i := range zs {
			seenError = max(seenError, worstRatio(seen.RawRowView(i), truth[i].Delta))
		}
		row(p, worst, seenError, fmt.Sprintf("%.1f, %.1f", values[0][0]/edge, values[1][0]/edge),
			worstRatio([]float64{values[0][0], values[1][0]}, []float64{values[0][1], values[1][1]}),
			decimal(max(math.Abs(alignments[0][0]-alignments[0][1]), math.Abs(alignments[1][0]-alignments[1][1]))),
			fmt.Sprintf("%d of %d", informative, seeds))
	}
}

// estimate draws three times the counts, and estimates the mixture and its scales from them.
func estimate(law *synthetic.Mixture, counts []int, seed uint64) *rmt.Mixture {
	x, labels := law.Draw(counts, 3, seed)
	return must(rmt.Estimate(x, labels, counts)).WithScales()
}

func worstRatio(got, want []float64) (worst float64) {
	for i := range got {
		worst = max(worst, math.Abs(got[i]/want[i]-1))
	}
	return worst
}

type scenario struct {
	name    string
	p       int
	counts  []int
	classes []synthetic.Class
}

func equal(name string, k, p, n int, class synthetic.Class) scenario {
	return scenario{name, p, slices.Repeat([]int{n / k}, k), slices.Repeat([]synthetic.Class{class}, k)}
}

var scenarios = []scenario{
	equal("means", 2, 512, 500, synthetic.Class{Norm: 1.7, Scale: 1}),
	equal("means", 2, 1024, 500, synthetic.Class{Norm: 2.6, Scale: 1}),
	equal("means", 3, 512, 600, synthetic.Class{Norm: 2.3, Scale: 1}),
	equal("means", 5, 512, 600, synthetic.Class{Norm: 3.2, Scale: 1}),
	equal("means", 10, 512, 600, synthetic.Class{Norm: 3.8, Scale: 1}),
	equal("means", 10, 768, 600, synthetic.Class{Norm: 4.8, Scale: 1}),
	equal("means, correlated", 4, 512, 600, synthetic.Class{Norm: 3.4, Scale: 1, Correlation: 0.5, Tilt: 0.5}),
	{"means and covariances", 512, []int{100, 200, 300}, []synthetic.Class{
		{Norm: 3.5, Scale: 1, Tilt: 0.8}, {Norm: 2.5, Scale: 1.1, Correlation: 0.3}, {Norm: 2.5, Scale: 0.9, Correlation: -0.4},
	}},
	{"size of covariance", 512, []int{250, 250}, []synthetic.Class{{Scale: 0.85}, {Scale: 1.15}}},
	{"size of covariance", 512, []int{250, 250}, []synthetic.Class{{Scale: 0.82}, {Scale: 1.18}}},
	{"size of covariance", 1024, []int{200, 300}, []synthetic.Class{{Scale: 0.86}, {Scale: 1.14}}},
	{"size of covariance", 512, []int{200, 200, 200}, []synthetic.Class{{Scale: 0.7}, {Scale: 1}, {Scale: 1.3}}},
	equal("below the transition", 2, 512, 500, synthetic.Class{Norm: 0.8, Scale: 1}),
	equal("noise", 2, 512, 500, synthetic.Class{Scale: 1}),
	equal("noise", 10, 512, 600, synthetic.Class{Scale: 1}),
}

// accuracy compares the predicted accuracy of Gaussian-kernel clustering with its mean over 20 samples.
// Those are clustered as held-out samples are, without the refinement of [cluster.Spectral], which isn't predicted.
func accuracy() {
	const samples, estimates = 20, 2
	header("classes differ in", "k", "p", "n", "simulated", "from true moments", "from 3n samples")
	var gaps [2][]float64
	for _, s := range scenarios {
		law, k := synthetic.New(s.p, 1, s.classes...), len(s.counts)
		var simulated, estimated []float64
		x, labels := law.Draw(s.counts, 1, 0)
		kernel := must(cluster.ParseKernel("gaussian", cluster.MeanDistance(x)))
		for seed := range uint64(samples) {
			x, _ = law.Draw(s.counts, 1, seed)
			simulated = append(simulated, must(kernel.Accuracies([]*mat.Dense{x}, labels, s.p, seed))...)
		}
		predict := func(m *rmt.Mixture) float64 {
			return stat.Mean(must(cluster.Predict(must(must(kernel.Taylor(m)).Spectrum()), k, 10, 0)), nil)
		}
		mean, known := stat.Mean(simulated, nil), predict(must(rmt.NewMixture(law.Means, law.Covariances(), s.counts)))
		for seed := range uint64(estimates) {
			estimated = append(estimated, predict(estimate(law, s.counts, samples+seed)))
		}
		row(s.name, k, s.p, len(labels), withSpread(stat.MeanStdDev(simulated, nil)), known, fmt.Sprintf("%.1f, %.1f", 100*estimated[0], 100*estimated[1]))
		if mean >= 0.6 && mean <= 0.99 {
			gaps[0], gaps[1] = append(gaps[0], math.Abs(known-mean)), append(gaps[1], math.Abs(estimated[0]-mean), math.Abs(estimated[1]-mean))
		}
	}
	row(fmt.Sprintf("mean absolute gap, the %d from 60 to 99%%", len(gaps[0])), "", "", "", "", stat.Mean(gaps[0], nil), stat.Mean(gaps[1], nil))
}
