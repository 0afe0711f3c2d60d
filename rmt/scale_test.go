package rmt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
)

// withScales has two classes of different shapes, in which log τ has the given spread.
func withScales(p int, spread float64) *synthetic.Mixture {
	return synthetic.New(p, 1,
		synthetic.Class{Norm: 3.5, Scale: 1, Tilt: 0.8, ScaleSpread: spread},
		synthetic.Class{Norm: 3.5, Scale: 1.3, Correlation: 0.5, ScaleSpread: spread})
}

func TestPlainDeltaGivesEachSamplesDiagonal(t *testing.T) {
	const p, z = 150, 0.3
	law := synthetic.New(p, 1, synthetic.Class{Scale: 1, Correlation: 0.5})
	x, labels := law.Draw([]int{200}, 1, 0)
	scales := floats.LogSpan(make([]float64, len(labels)), 0.1, 5)
	linalg.ScaleRows(x, func(i int) float64 { return math.Sqrt(scales[i]) })
	delta, miss := must(Delta(law.Covariances(), labels, scales, z))[0], 0.0
	for i, entry := range must(linalg.NewCholesky(gramOf(x), z)).InverseDiagonal() {
		miss += math.Abs(z*entry*(1+scales[i]*delta)-1) / float64(len(labels))
	}
	near(t, "the mean error of zQ_ii", miss, 0, 0.07)
}

func TestScaleSpreadIsRecovered(t *testing.T) {
	for _, p := range []int{100, 800} {
		for _, spread := range []float64{0, 0.3, 0.8} {
			near(t, "the spread of log τ", estimated(withScales(p, spread), []int{60, 90}, 0).WithScales().ScaleSpread(), spread, 0.06)
		}
	}
}

func TestScalesCorrectTheGaussianMixture(t *testing.T) {
	const z, samples = 0.1, 3
	counts := []int{80, 120}
	for _, p := range []int{150, 700} { // More samples than dimensions, and fewer.
		law := withScales(p, 0.8)
		var deltaErrors, distances [2]float64 // Gaussian, and with scales
		for seed := range uint64(samples) {
			others, labels := law.Draw(counts, 3, seed)
			gaussian := must(Estimate(others, labels, counts))
			x, labels := law.Draw(counts, 1, samples+seed)
			observed := must(Observe(gramOf(x), p, labels))
			seen, _, err := observed.Resolvent(z)
			for i, m := range []*Mixture{gaussian, gaussian.WithScales()} {
				deltaErrors[i] += (must(m.Resolvents(t.Context(), z))[0].Delta[1]/must(seen, err).Delta[1] - 1) / samples
				distances[i] += must(m.Density()).Distance(observed.Values) / samples
			}
		}
		if math.Abs(deltaErrors[1]) > min(0.07, math.Abs(deltaErrors[0])) || distances[1] > min(0.06, 0.6*distances[0]) {
			t.Errorf("p = %d: δ is off by %.3f and the density by %.3f, without scales and with them", p, deltaErrors, distances)
		}
	}
}

// Where the bulk is felt, samples with a large scale raise a spike. Two values of τ make no eigenvalues of their own.
func TestScalesMoveTheSpike(t *testing.T) {
	const p, samples = 200, 16
	law, counts := synthetic.New(p, 1, slices.Repeat([]synthetic.Class{{Norm: 3, Scale: 1}}, 2)...), []int{100, 100}
	draw := func(times int, seed uint64) (*mat.Dense, []int) {
		x, labels := law.Draw(counts, times, seed)
		for i, a := range labels {
			row, mean := x.RawRowView(i), law.Means.RawRowView(a)
			floats.Sub(row, mean)
			floats.AddScaledTo(row, mean, math.Sqrt(0.1+1.8*float64(i%2)), row)
		}
		return x, labels
	}
	var seen, scaled, gaussian float64 // the spike's alignment
	for seed := range uint64(samples) {
		x, labels := draw(1, seed)
		seen += Alignment(mat.Col(nil, 0, must(Observe(gramOf(x), p, labels)).Vectors), labels) / samples
		x, labels = draw(3, samples+seed)
		m := must(Estimate(x, labels, counts))
		gaussian += must(m.Spectrum()).Spikes[0].Alignment / samples
		scaled += must(m.WithScales().Spectrum()).Spikes[0].Alignment / samples
	}
	near(t, "alignment", scaled, seen, min(0.025, math.Abs(gaussian-seen)/2))
}

func TestSubsampleDensityMatchesSimulation(t *testing.T) {
	counts := []int{120, 120}
	for _, p := range []int{40, 400} {
		// Where scales vary, so does one sample's spectrum: about as much as the law of 240 draws of τ.
		for spread, tolerance := range map[float64]float64{0: 0.02, 0.5: 0.06} {
			law := withScales(p, spread)
			x, _ := law.Draw(counts, 1, 0)
			others, _ := law.Draw(counts, 3, 1)
			d := must(SubsampleDensity(gaussianKernel(gramOf(others)), 240))
			near(t, "mass", d.Mass(), 1, 0.01)
			near(t, "distance", d.Distance(must(linalg.Eigenvalues(gaussianKernel(gramOf(x))))), 0, tolerance)
		}
	}
}

// Few samples, few dimensions, outliers and repeated rows all put poles near the real axis.
func TestDensityWithScalesAlwaysHasMass1(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(30) {
		p, counts := 1<<rng.IntN(8), []int{2 + rng.IntN(20), 2 + rng.IntN(4)}
		x, labels := withScales(p, 2*rng.Float64()).Draw(counts, 3, seed)
		for range rng.IntN(4) {
			x.SetRow(rng.IntN(len(labels)), x.RawRowView(0))
		}
		for _, density := range []func() (Density, error){
			must(Estimate(x, labels, counts)).WithScales().Density,
			func() (Density, error) { return SubsampleDensity(gaussianKernel(gramOf(x)), len(labels)/2) },
		} {
			if d, err := density(); err != nil || math.Abs(d.Mass()-1) > 0.01 {
				t.Errorf("seed %d, p = %d, counts %v: %v", seed, p, counts, err)
			}
		}
	}
}
