package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/rmt"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// AnalyzeOptions says how to analyse features. The zero value gives the defaults.
type AnalyzeOptions struct {
	Normalize string // "center" (the default), "l2" or "none".
	Kernel    string // As cluster.ParseKernel reads it; Gaussian by default.
	Clusters  int    // The number of clusters; 0 takes the number of classes or, without labels, proposes one.
	TargetN   int    // A number of labelled images to add to the learning curve.
	Seed      uint64
	// Generated leaves out the searches for photos of one object and for wrong labels, which such images can't have.
	Generated bool

	// Images and Model, where there are any, supply the thumbnails and what the model saw.
	Images *datasets.Source
	Model  *models.Model

	Progress func(stage string, done, total int)
}

// Validate reports a mistake in the options, so that a caller can find it before extracting any features.
func (o AnalyzeOptions) Validate() error {
	switch {
	case o.Clusters < 0:
		return fmt.Errorf("can't make %d clusters: ask for 1 or more", o.Clusters)
	case o.TargetN < 0:
		return fmt.Errorf("can't forecast for %d labelled images: ask for 1 or more", o.TargetN)
	}
	_, err := cluster.ParseKernel(o.Kernel, 1)
	return cmp.Or(rmt.Normalisation(o.Normalize).Validate(), err)
}

// CheckAnalyzeLimits refuses more classes than a probe takes, and features that can't be analysed in a
// container's memory. It needs only the sizes, so a caller can ask before extracting anything.
func CheckAnalyzeLimits(samples, dimension, classes int) error {
	needed := 4 * int64(samples) * int64(dimension)
	// Past its limit on the order, the probe is only left out.
	if classes > transfer.MaxClasses || classes > 1 && min(samples, dimension) <= transfer.MaxOrder {
		if err := transfer.CheckLimits(samples, dimension, classes); err != nil {
			return err
		}
		needed += 4 * int64(samples) * int64(classes) // The held-out scores.
	}
	return memory.Check(needed, fmt.Sprintf("analysing %d rows of %d features", samples, dimension))
}

// Analyze sets random matrix theory beside what the features really do. The same features and seed
// give the same result on any number of cores. Package reports puts the result into words.
func Analyze(ctx context.Context, set *features.Set, options AnalyzeOptions) (*Analysis, error) {
	set = set.Labelled()
	if err := cmp.Or(options.Validate(), CheckAnalyzeLimits(set.Len(), set.Dimension, len(set.Classes))); err != nil {
		return nil, err
	}
	if options.Clusters > set.Len() {
		return nil, fmt.Errorf("can't make %d clusters of %d images: ask for fewer", options.Clusters, set.Len())
	}
	unmixed := set
	set, _, err := transfer.MixSet(ctx, unmixed, options.Seed)
	if err != nil {
		return nil, err
	}
	r := newAnalysis(set, options)
	clipped, wildness := clipWild(set)
	r.Wildness = wildness
	x, err := rmt.Normalise(clipped.Values, set.Dimension, rmt.Normalisation(r.Normalize))
	if err != nil {
		return nil, err
	}
	kernel, err := cluster.ParseKernel(options.Kernel, x.MeanDistance)
	if err != nil {
		return nil, err
	}

	options.announce("Clustering")
	r.Clustering, r.Assignments, r.Failures.Clustering = clusterAll(ctx, set, x, kernel, options)
	// The probe fills the cores that the theory leaves idle. It starts after clustering, which takes the most memory.
	parallel.For(2, func(i int) {
		if i == 0 {
			r.compareTheory(ctx, set, x, kernel, options)
			return
		}
		r.addProbe(ctx, unmixed, set, options)
		if !options.Generated {
			r.ClosePairs, r.Failures.ClosePairs = closePairs(ctx, clipped, r.Probe, options.Seed)
		}
	})
	options.announce("Making thumbnails")
	if err := cmp.Or(r.addPictures(ctx, set, options.Images, options.Model), ctx.Err()); err != nil {
		return nil, err
	}
	return r, nil
}

func (o AnalyzeOptions) announce(stage string) {
	if o.Progress != nil {
		o.Progress(stage, 0, 0)
	}
}

// newAnalysis describes the input.
func newAnalysis(set *features.Set, options AnalyzeOptions) *Analysis {
	r := &Analysis{
		Schema: 1, Samples: set.Len(), Dimension: set.Dimension, Seed: options.Seed,
		Normalize: cmp.Or(options.Normalize, "center"), Classes: []ClassCount{},
		Skipped: append([]datasets.Skip{}, set.Skipped...), Notes: []string{}, InputNotes: set.Notes,
	}
	for class, count := range set.Counts() {
		r.Classes = append(r.Classes, ClassCount{set.Classes[class], count})
	}
	if model := set.Model; model != (models.Info{}) {
		r.Model = &model
	}
	return r
}

// clipWild returns the set, or a copy of it with its wild rows pulled in as the probe does.
func clipWild(set *features.Set) (*features.Set, transfer.Wildness) {
	samples, wildness := transfer.SamplesOf(set).ClipWild()
	if len(wildness.Wild) == 0 || wildness.WildKept {
		return set, wildness
	}
	clipped := *set
	clipped.Values = slices.Concat(samples.Rows...)
	return &clipped, wildness
}
