package analysis

import (
	"context"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
)

// AnalyzeOptions says how to analyse features. The zero value gives the defaults.
type AnalyzeOptions struct {
	Normalize string // "center" (the default), "l2" or "none".
	Kernel    string // As cluster.ParseKernel reads it; Gaussian by default.
	Clusters  int    // The number of clusters; 0 takes the number of classes or, without labels, proposes one.
	TargetN   int    // A number of labelled images to add to the learning curve.
	Seed      uint64

	// Images and Model, where there are any, supply the thumbnails and what the model saw.
	Images *datasets.Source
	Model  *models.Model

	Progress func(stage string, done, total int)
}

// Analyze sets random matrix theory beside what the features really do.
func Analyze(ctx context.Context, set *features.Set, options AnalyzeOptions) (*Analysis, error) {
	return &Analysis{Schema: 1, Samples: set.Len(), Dimension: set.Dimension, Seed: options.Seed}, ctx.Err()
}
