package analysis

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

const (
	trialImages    = 100
	trialMinImages = 40
	trialClasses   = 10
	trialMinClass  = 4

	// clearlyLower is by how much a normalisation's probe loss must beat that of ImageNet's.
	// In trials a wrong one won by 0.03 at most, and a right one that mattered by 0.07 or more.
	clearlyLower = 0.05
)

// chooseNormalisations replaces each model for which nothing says how to normalise by the best of its candidates.
// The layers of one network share the choice that its deepest layer makes.
func (in Input) chooseNormalisations(ctx context.Context, source *datasets.Source, opened []*models.Model) error {
	samples := []func() *datasets.Source{
		sync.OnceValue(func() *datasets.Source { return trialSample(source) }),
		sync.OnceValue(func() *datasets.Source { return trialSample(demo.Images()) }),
	}
	for _, m := range slices.SortedStableFunc(slices.Values(opened), func(a, b *models.Model) int {
		return cmp.Compare(b.Info.Parameters, a.Info.Parameters)
	}) {
		if m.Info.PreprocessFrom != models.ByDefault || !slices.Contains(opened, m) {
			continue
		}
		best, err := in.bestCandidate(ctx, m, samples)
		if err != nil {
			return err
		}
		for i, other := range opened {
			if other.Info.SHA256 == m.Info.SHA256 && other.Info.PreprocessFrom == models.ByDefault {
				opened[i] = other.Candidates()[best]
			}
		}
	}
	return nil
}

// bestCandidate judges by the first sample that can tell: the user's images, or else the built-in ones.
// The trial's features are cached like any others, so a second run repeats only the arithmetic.
func (in Input) bestCandidate(ctx context.Context, m *models.Model, samples []func() *datasets.Source) (best int, err error) {
	candidates := m.Candidates()
	if assumed := slices.IndexFunc(candidates, func(c *models.Model) bool { return c.Info.Preprocess == in.Assume }); assumed >= 0 {
		return assumed, nil
	}
	for i, sample := range samples {
		losses := in.trialLosses(ctx, sample(), candidates)
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		lowest := slices.Min(losses)
		if math.IsInf(lowest, 1) {
			continue
		}
		if lowest < losses[0]-clearlyLower {
			best = slices.Index(losses, lowest)
		} else if i+1 < len(samples) && !tellsScalesApart(candidates, losses) {
			continue
		}
		if in.Notify != nil {
			in.Notify(fmt.Sprintf("%s: normalising as %s, after trying %d conventions on %d %s; --preprocess overrides it",
				m.Info.Name, candidates[best].Info.Preprocess, len(candidates), len(sample().Items),
				[]string{"of your images", "built-in images"}[i]))
		}
		break
	}
	return best, nil // A model that fails under every convention will say why on the real run.
}

// tellsScalesApart says whether inputs some sixty times larger than ImageNet's do clearly worse.
// A task on which they don't, such as one with noisy labels, is no evidence for keeping ImageNet's.
func tellsScalesApart(candidates []*models.Model, losses []float64) bool {
	for i, c := range candidates {
		if (c.Info.Preprocess == "raw" || c.Info.Preprocess == "caffe") && losses[i] < losses[0]+clearlyLower {
			return false
		}
	}
	return true
}

// trialLosses returns the probe's loss under each candidate, infinite where there is none.
func (in Input) trialLosses(ctx context.Context, sample *datasets.Source, candidates []*models.Model) []float64 {
	losses := slices.Repeat([]float64{math.Inf(1)}, len(candidates))
	if len(sample.Items) < trialMinImages {
		return losses
	}
	options := features.Options{Cache: in.Extraction.Cache}
	if progress := in.Extraction.Progress; progress != nil {
		options.Progress = func(_ string, done, total int) { progress("Finding the normalisation", done, total) }
	}
	results, _ := features.Extract(ctx, sample, candidates, options) // The real run reports faults of the data.
	for i, result := range results {
		if result.Err != nil {
			continue
		}
		set := result.Set
		rows := slices.Collect(slices.Chunk(set.Values, set.Dimension))
		if loss, err := transfer.Loss(ctx, transfer.Samples{Rows: rows, Labels: set.Labels, Classes: set.Classes, Groups: set.Groups}, 0); err == nil {
			losses[i] = loss
		}
	}
	return losses
}

// trialSample returns equally many images of the fullest classes. It takes those with the lowest digests,
// so that every shard takes the same, a renamed file changes nothing, and a new one seldom does.
func trialSample(source *datasets.Source) *datasets.Source {
	members := make([][]int, len(source.Classes))
	for i, item := range source.Items {
		if item.Label != datasets.NoLabel {
			members[item.Label] = append(members[item.Label], i)
		}
	}
	members = slices.DeleteFunc(members, func(class []int) bool { return len(class) < trialMinClass })
	fullness := func(class []int) int { return min(len(class), trialImages/trialClasses) }
	slices.SortStableFunc(members, func(a, b []int) int { return cmp.Compare(fullness(b), fullness(a)) })
	members = members[:min(len(members), trialClasses)]

	sample := &datasets.Source{Classes: source.Classes}
	for _, class := range members {
		quota := trialImages / len(members)
		sample.Items = append(sample.Items, lowestDigests(source.Subset(class).Sample(5*quota).Items, quota)...)
	}
	return sample
}

func lowestDigests(items []datasets.Item, n int) []datasets.Item {
	byDigest := map[datasets.Digest]datasets.Item{}
	for _, item := range items {
		if content, err := item.Read(); err == nil {
			byDigest[content.Digest] = item
		}
	}
	digests := slices.SortedFunc(maps.Keys(byDigest), func(a, b datasets.Digest) int { return bytes.Compare(a[:], b[:]) })
	var lowest []datasets.Item
	for _, digest := range digests[:min(n, len(digests))] {
		lowest = append(lowest, byDigest[digest])
	}
	return lowest
}
