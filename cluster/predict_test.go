package cluster

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/synthetic"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPredictionAndTwinMatchSimulation(t *testing.T) {
	const p, samples = 160, 8
	for name, classes := range map[string][]synthetic.Class{
		"means":                slices.Repeat([]synthetic.Class{{Norm: 2.8, Scale: 1}}, 4),
		"sizes of covariances": {{Scale: 0.72}, {Scale: 1.28}},
		"scales":               slices.Repeat([]synthetic.Class{{Norm: 3.4, Scale: 1, ScaleSpread: 0.2}}, 3),
		"noise":                slices.Repeat([]synthetic.Class{{Scale: 1}}, 3),
	} {
		law, k := synthetic.New(p, 1, classes...), len(classes)
		counts, kernel := slices.Repeat([]int{240 / k}, k), orPanic(ParseKernel("gaussian", 2))
		predict := func(m *rmt.Mixture, draws int, seed uint64) float64 {
			return stat.Mean(orPanic(Predict(orPanic(orPanic(kernel.Taylor(m)).Spectrum()), k, draws, seed)), nil)
		}
		simulated, accuracies := 0.0, map[string]float64{}
		gaussian := classes[0].ScaleSpread == 0
		if gaussian {
			accuracies["known"] = predict(orPanic(rmt.NewMixture(law.Means, law.Covariances(), counts)), 30, 0)
		}
		for seed := range uint64(samples) {
			x, labels := law.Draw(counts, 1, seed)
			observe := func(x *mat.Dense) float64 {
				return Score(labels, orPanic(orPanic(Embed(t.Context(), x, kernel, k-1, seed)).Cluster(k, seed)).Labels).Accuracy
			}
			others, otherLabels := law.Draw(counts, 3, samples+seed)
			simulated += observe(x) / samples
			mixture := orPanic(rmt.Estimate(others, otherLabels, counts))
			if gaussian {
				accuracies["estimated"] += predict(mixture, 2, seed) / samples
				accuracies["Gaussian twin"] += observe(orPanic(rmt.Twin(others, otherLabels, counts, seed))) / samples
			}
			mixture = mixture.WithScales()
			accuracies["with scales"] += predict(mixture, 2, seed) / samples
			accuracies["twin"] += observe(orPanic(mixture.Twins(1, k+rmt.ExtraSpikes, seed))[0]) / samples
		}
		for from, accuracy := range accuracies {
			if math.Abs(accuracy-simulated) > 0.03 {
				t.Errorf("%s: %s gives %.3f, and simulation %.3f", name, from, accuracy, simulated)
			}
		}
	}
}

// Changing a held-out part must leave what is predicted for it alone.
func TestPredictionsNeverSeeTheirSample(t *testing.T) {
	x, labels := synthetic.New(24, 1, slices.Repeat([]synthetic.Class{{Norm: 2, Scale: 1}}, 2)...).Draw([]int{40, 40}, 1, 0)
	try := func() (*rmt.Fold, *trial) {
		h := orPanic(rmt.NewHoldOut(t.Context(), rmt.Samples{X: x, Labels: labels, Classes: []string{"a", "b"}}, 0))
		return h.Folds[2], orPanic(tryKernel(h, h.Folds[2], orPanic(ParseKernel("", 2)), true))
	}
	before, want := try()
	for _, row := range before.Rows {
		x.Set(row, 0, float64(row))
	}
	after, got := try()
	if mat.Equal(before.Gram, after.Gram) || !mat.Equal(before.Others(100), after.Others(100)) ||
		!slices.Equal(got.predicted, want.predicted) || !slices.Equal(got.gaussian, want.gaussian) || !slices.Equal(got.twins, want.twins) ||
		!slices.Equal(got.spectrum.Predicted.Spikes, want.spectrum.Predicted.Spikes) {
		t.Errorf("predicted %v and then %v", want.predicted, got.predicted)
	}
}
