package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// realFeatures compares the theory with each file as analyze does by default. Clustering is by the given kernel.
func realFeatures(kernelName string, paths []string) {
	header("features", "n", "p", "scale", "δ, %", "Ω, %", "top 4 spikes, %", "density", "Gaussian density", "kernel density",
		"observed", "predicted", "twin", "scale alone", "Gaussian twin", "‖K − K̃‖/‖K‖, %", "Gaussian?", "its checks")
	var distances [3][]float64
	var gaps [4][]float64
	for _, path := range paths {
		ctx, set := context.Background(), must(features.Read(path))
		x := must(rmt.Normalise(set.Values, set.Dimension, rmt.Centre))
		samples := rmt.Samples{X: x, Labels: set.Labels, Classes: set.Classes, Groups: set.Groups}
		h, kernel := must(rmt.NewHoldOut(ctx, samples, 0)), must(cluster.ParseKernel(kernelName, x.MeanDistance))
		gram, kernels := h.CompareGram(ctx), cluster.CompareKernels(ctx, h, kernel, nil, x.MeanDistance)
		held, taylor := must(kernels.HeldOut, kernels.HeldOutErr), must(kernels.Taylor, kernels.TaylorErr)

		worst := 0.0
		for _, spike := range must(gram.Spikes, gram.SpikesErr)[:4] {
			worst = max(worst, math.Abs(spike.Predicted/spike.Observed-1))
		}
		name := filepath.Base(filepath.Dir(path)) + ", " + strings.TrimSuffix(filepath.Base(path), ".npz")
		cells := []any{name, len(h.Labels), h.Dimension, fmt.Sprintf("%.2f", gram.Scale.Spread), *must(gram.DeltaError, gram.ResolventErr), *gram.OmegaError, worst}
		spectrum := must(taylor.Spectrum, taylor.SpectrumErr)
		for i, curve := range []*rmt.DensityCurve{must(gram.Density, gram.DensityErr), gram.Scale.GaussianDensity, must(spectrum.Density, spectrum.DensityErr)} {
			distances[i] = append(distances[i], curve.Distance)
			cells = append(cells, decimal(curve.Distance))
		}
		cells = append(cells, withSpread(held.Observed, held.ObservedSpread))
		for i, estimate := range []float64{*held.Predicted, *held.Twin, scaleAlone(h, kernel), *held.Gaussian} {
			gaps[i] = append(gaps[i], estimate-held.Observed)
			cells = append(cells, fmt.Sprintf("%+.1f", 100*(estimate-held.Observed)))
		}
		concentration := must(cluster.CheckGaussian(ctx, samples))
		var checks []string
		for _, check := range concentration.Checks {
			checks = append(checks, fmt.Sprintf("%.2f", check.Value))
		}
		row(append(cells, taylor.Error, concentration.Answer, strings.Join(checks, ", "))...)
	}

	header("density", "mean", "worst", "within 0.03")
	for i, name := range []string{"Gram matrix", "Gram matrix, Gaussian mixture", "kernel matrix"} {
		within := floats.Count(func(d float64) bool { return d <= rmt.CloseDistance }, distances[i])
		row(name, decimal(stat.Mean(distances[i], nil)), decimal(floats.Max(distances[i])), fmt.Sprintf("%d of %d", within, len(paths)))
	}
	header("clustering, points", "bias", "mean absolute", "worst")
	for i, name := range []string{"predicted", "twin", "twin with the scale alone", "Gaussian twin"} {
		row(name, stat.Mean(gaps[i], nil), floats.Norm(gaps[i], 1)/float64(len(paths)), floats.Norm(gaps[i], math.Inf(1)))
	}
}

// scaleAlone returns the accuracy of twins that keep no leading coordinates, from one draw a fold.
func scaleAlone(h *rmt.HoldOut, kernel cluster.Kernel) (mean float64) {
	for _, f := range h.Folds {
		mean += must(kernel.Accuracies(must(f.Mixture.Twins(1, 0, f.Seed)), h.Labels, h.Dimension, f.Seed))[0] / rmt.Folds
	}
	return mean
}

func withSpread(mean, spread float64) string {
	return fmt.Sprintf("%.1f ± %.1f", 100*mean, 100*spread)
}
