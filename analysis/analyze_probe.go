package analysis

import (
	"context"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// addProbe scores the features with their labels, and looks into the mistakes. The probe takes the set as it was
// given, so that it names its wild rows and allows for a choice of layers.
func (r *Analysis) addProbe(ctx context.Context, given, mixed *features.Set, options AnalyzeOptions) {
	if len(given.Classes) < 2 {
		r.Failures.Probe = cluster.ErrNoClasses
		return
	}
	r.Probe, r.Failures.Probe = transfer.CrossValidateSet(ctx, given, transfer.Options{
		Seed: options.Seed, TargetN: options.TargetN, Test: testSplit(given), KeepScores: !options.Generated, MeasureCurve: !options.Generated,
	})
	if r.Failures.Probe != nil || options.Generated {
		return
	}
	samples := transfer.SamplesOf(mixed)
	r.Mistakes, r.Failures.Mistakes = transfer.FindMistakes(ctx, samples, r.Probe)
	r.Probe.Scores = nil // With many classes they are as large as the features.
	r.Reduction, r.Failures.Reduction = transfer.Reduce(ctx, samples, r.Probe, options.Seed)
}
