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
	holdOut, err := rmt.NewHoldOut(ctx, samples, options.Seed)
	if r.Failures.Gram = err; err != nil {
		return
	}
	options.announce("Predicting the spectrum")
	r.Gram = holdOut.CompareGram(ctx)

	options.announce("Predicting the kernels")
	kernels := cluster.CompareKernels(ctx, holdOut, kernel, cluster.UsualKernels(), x.MeanDistance)
	r.Taylor, r.Failures.Taylor = kernels.Taylor, kernels.TaylorErr
	r.Kernels, r.Failures.Kernels = kernels.Table, kernels.TableErr
	if r.Failures.HeldOut = kernels.HeldOutErr; r.Clustering != nil {
		r.Clustering.HeldOut = kernels.HeldOut
	}
	r.Hermite, r.Failures.Hermite = cluster.CompareHermite(holdOut, kernel)

	options.announce("Checking concentration")
	r.Concentration, r.Failures.Concentration = cluster.CheckGaussian(ctx, samples)
}
