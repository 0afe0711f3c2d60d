package analysis

import (
	"cmp"
	"context"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// chooseNormalisations replaces each model for which nothing says how to normalise by the best of its candidates.
// The layers of one network share the choice that its deepest layer makes.
func (in Input) chooseNormalisations(ctx context.Context, source *datasets.Source, opened []*models.Model) error {
	detector := transfer.NewDetector(source, in.Extraction)
	for _, m := range slices.SortedStableFunc(slices.Values(opened), func(a, b *models.Model) int {
		return cmp.Compare(b.Info.Parameters, a.Info.Parameters)
	}) {
		if m.Info.PreprocessFrom != models.ByDefault || !slices.Contains(opened, m) {
			continue
		}
		best := slices.IndexFunc(m.Candidates(), func(c *models.Model) bool { return c.Info.Preprocess == in.Assume })
		if best < 0 {
			detection, err := detector.Detect(ctx, m)
			if err != nil {
				return err
			}
			if best = detection.Best; in.Detected != nil && detection.Images > 0 {
				in.Detected(detection)
			}
		}
		for i, other := range opened {
			if other.Info.SHA256 == m.Info.SHA256 && other.Info.PreprocessFrom == models.ByDefault {
				opened[i] = other.Candidates()[best]
			}
		}
	}
	return nil
}
