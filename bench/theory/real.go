package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
)

// realFeatures analyses each file with the defaults, and prints the spectrum's table and the clustering's.
func realFeatures(paths []string) {
	results, names := make([]*analysis.Analysis, len(paths)), make([]string, len(paths))
	header("features", "held out", "δ, %", "Ω, %", "density, KS", "top 4 spikes, %", "top spike", "alignment", "Gaussian?")
	for i, path := range paths {
		names[i] = filepath.Base(filepath.Dir(path)) + ", " + strings.TrimSuffix(filepath.Base(path), ".npz")
		results[i] = analyze(must(features.Read(path)), 0)
		gram, worst := results[i].Gram, 0.0
		for _, spike := range gram.Spikes[:4] {
			worst = max(worst, math.Abs(spike.Predicted/spike.Observed-1))
		}
		row(names[i], len(gram.Eigenvalues), *gram.DeltaError, *gram.OmegaError, decimal(gram.Density.Distance), worst,
			fmt.Sprintf("%.1f / %.1f", gram.Spikes[0].Predicted, gram.Spikes[0].Observed),
			fmt.Sprintf("%.2f / %.2f", gram.AlignmentPredicted, gram.AlignmentObserved), results[i].Concentration.Answer)
	}

	header("features", "observed", "predicted", "twin", "‖K − K̃‖/‖K‖, %", "leads with", "all images")
	var predictedGap, twinGap float64
	for i, result := range results {
		held := result.Clustering.HeldOut
		row(names[i], withSpread(held.Observed, held.ObservedSpread), withSpread(*held.Predicted, *held.PredictedSpread),
			withSpread(*held.Gaussian, *held.GaussianSpread), result.Taylor.Error, held.Lead, *result.Clustering.Accuracy)
		predictedGap += math.Abs(*held.Predicted-held.Observed) / float64(len(results))
		twinGap += math.Abs(*held.Gaussian-held.Observed) / float64(len(results))
	}
	row("mean absolute gap", "", predictedGap, twinGap, "", "", "")
}

func withSpread(mean, spread float64) string {
	return fmt.Sprintf("%.1f ± %.1f", 100*mean, 100*spread)
}
