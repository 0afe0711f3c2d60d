package transfer

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/models"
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

// A Detector finds the normalisation of pixels that a model expects, by scoring a probe under each convention.
type Detector struct {
	options features.Options
	samples [2]func() *datasets.Source // Of the user's images, and of the built-in ones.
}

// A Detection is the normalisation that suits a model best.
type Detection struct {
	Candidates []*models.Model // The model under each convention, with ImageNet's first.
	Best       int
	Images     int  // How many were tried. It is 0 if the model failed under every convention.
	BuiltIn    bool // Whether they were built-in ones, because the user's couldn't tell.
}

// NewDetector returns a detector that tries a few of these images. Their features are cached like any others,
// so a second run repeats only the arithmetic.
func NewDetector(source *datasets.Source, extraction features.Options) *Detector {
	d := &Detector{options: features.Options{Cache: extraction.Cache}}
	d.samples[0] = sync.OnceValue(func() *datasets.Source { return trialSample(source) })
	d.samples[1] = sync.OnceValue(func() *datasets.Source { return trialSample(fashion.Images()) })
	if extraction.Progress != nil {
		d.options.Progress = func(_ string, done, total int) { extraction.Progress("Finding the normalisation", done, total) }
	}
	return d
}

// Detect judges by the first sample that can tell. Its only error is that of the context: a model that fails under
// every convention will say why on the real run.
func (d *Detector) Detect(ctx context.Context, m *models.Model) (Detection, error) {
	found := Detection{Candidates: m.Candidates()}
	for i, sample := range d.samples {
		losses := d.trialLosses(ctx, sample(), found.Candidates)
		lowest, builtIn := slices.Min(losses), i > 0
		if ctx.Err() != nil || math.IsInf(lowest, 1) {
			continue
		}
		if lowest < losses[0]-clearlyLower {
			found.Best = slices.Index(losses, lowest)
		} else if !builtIn && !tellsScalesApart(found.Candidates, losses) {
			continue
		}
		found.Images, found.BuiltIn = len(sample().Items), builtIn
		break
	}
	return found, ctx.Err()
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
func (d *Detector) trialLosses(ctx context.Context, sample *datasets.Source, candidates []*models.Model) []float64 {
	losses := slices.Repeat([]float64{math.Inf(1)}, len(candidates))
	if len(sample.Items) < trialMinImages {
		return losses
	}
	results, _ := features.Extract(ctx, sample, candidates, d.options) // The real run reports faults of the data.
	for i, result := range results {
		if result.Err != nil {
			continue
		}
		if result.Set.Taps != nil {
			result.Set = lastAlone(result.Set.Taps).MixSet(result.Set)
		}
		if loss, err := Loss(ctx, SamplesOf(result.Set), 0); err == nil {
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
