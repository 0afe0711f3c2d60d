package analysis

import (
	"context"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// compareTheory fills in the parts that set predictions beside held-out samples.
func (r *Analysis) compareTheory(ctx context.Context, set *features.Set, x *rmt.Normalised, kernel cluster.Kernel, options AnalyzeOptions) {
	options.announce("Estimating moments")
	samples := rmt.Samples{X: x, Labels: set.Labels, Classes: set.Classes, Groups: set.Groups}
	holdOut, err := rmt.NewHoldOut(ctx, samples, rmt.HoldOutOptions{Seed: options.Seed, Gaussian: true})
	if r.Failures.Gram = err; err != nil {
		return
	}
	options.announce("Predicting the spectrum")
	r.Gram = holdOut.CompareGram(ctx)

	options.announce("Predicting the kernels")
	kernels := cluster.CompareKernels(ctx, holdOut, kernel, x.MeanDistance)
	r.Taylor, r.Failures.Taylor = kernels.Taylor, kernels.TaylorErr
	r.Kernels, r.Failures.Kernels = kernels.Table, kernels.TableErr
	if r.Failures.HeldOut = kernels.HeldOutErr; r.Clustering != nil {
		r.Clustering.HeldOut = kernels.HeldOut
	}
	r.Hermite, r.Failures.Hermite = cluster.CompareHermite(holdOut, kernel)

	options.announce("Checking concentration")
	var clusters []int
	for i := 0; len(set.Classes) < 2 && i < len(r.Assignments); i++ {
		clusters = append(clusters, r.Assignments[i].Cluster)
	}
	if r.Concentration, r.Failures.Concentration = holdOut.Concentration(ctx, x.MeanDistance/2, r.Gram.DeltaError); r.Concentration != nil {
		r.Failures.Concentration = cluster.CheckGaussian(ctx, r.Concentration, x, holdOut, clusters, kernels.HeldOut)
	}
}
