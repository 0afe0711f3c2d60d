package gate

import (
	"context"
	"math"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// A Baseline records how the probe and the old heads did on each image. It holds neither the images nor their names.
type Baseline struct {
	Kind           string  `json:"kind"`
	Format         int     `json:"format"`
	Model          *Model  `json:"model,omitempty"`
	Seed           uint64  `json:"seed"`
	Dimension      int     `json:"dimension"`
	Images         int     `json:"images"`
	Groups         int     `json:"groups,omitempty"` // that the images form; 0 if unknown
	Accuracy       float64 `json:"accuracy"`
	EffectiveRank  float64 `json:"effective_rank"`
	ProjectionStep float64 `json:"unit"` // what each random projection is rounded to

	Classes map[string][]record `json:"classes"` // each in the order of its IDs

	// Format 1 has none of these.
	Repeated []string    `json:"repeated,omitempty"` // the IDs of images that share a vector with one of another group
	Moments  *moments    `json:"moments,omitempty"`
	Mixture  []pinnedTap `json:"mixture,omitempty"` // if the layer is one
	Heads    *heads      `json:"heads,omitempty"`   // missing if they would be too large, or the images too few
}

// A record is one image of a [Baseline].
type record struct {
	id               string // 48 bits of a hash of its key
	hit              bool   // whether the probe, trained without it, named its class
	randomProjection int64  // its vector along a direction that the ID chooses, which shows later whether it has moved

	// Format 1 has none of these.
	group     int // from 1; 0 in format 1
	radius    int // its distance from the mean, in thousandths of the typical one
	head      int // which of the heads was trained without it
	predicted int // the class that this head gave it, in the order of the names
	softHit   int // in hundredths
}

// NewBaseline scores the features and records the outcome. The order of the rows doesn't matter if they have paths
// or digests. The verdict is [Updated], unless the features are under a floor: then it fails, and the baseline is nil.
func NewBaseline(ctx context.Context, set *features.Set, seed uint64, limits Limits) (*Baseline, *Verdict, error) {
	set, mixture, err := transfer.MixSet(ctx, set, seed)
	if err != nil {
		return nil, nil, err
	}
	s, err := snapshotOf(set)
	if err != nil {
		return nil, nil, err
	}
	b, v, err := newBaseline(ctx, s, seed, limits)
	if b != nil && b.Model != nil {
		b.Mixture = pinTaps(mixture)
	}
	return b, v, err
}

func newBaseline(ctx context.Context, s snapshot, seed uint64, limits Limits) (*Baseline, *Verdict, error) {
	all, wild := s.labelledImages()
	kept := all.scorable()
	if len(kept.Classes) < 2 {
		return nil, nil, transfer.ErrTooFew
	}
	if err := checkSize(len(kept.Rows), len(kept.Rows[0]), kept.Classes); err != nil {
		return nil, nil, err
	}
	probe, err := crossValidate(ctx, all, seed)
	if err != nil {
		return nil, nil, err
	}
	probeHits, dimension := hits(kept.Labels, probe.Predicted), len(kept.Rows[0])

	v := newVerdict(limits)
	v.Outcome, v.Space, v.Paired, v.Probe, v.BaselineModel = Updated, Identical, true, probe, s.model
	v.Updating, v.BaselineFormat = true, baselineFormat
	v.Data = DataChanges{Shared: len(kept.Rows), Wild: wild.Names}
	v.EffectiveRank = Pair{probe.EffectiveRank, probe.EffectiveRank}
	v.Dimension = Pair{float64(dimension), float64(dimension)}
	v.setSensitivity(outcomes{Samples: kept.Samples, before: probeHits, after: probeHits, inflation: 1})
	if v.testFloors(); v.First(Fail) != nil {
		v.Outcome = Fail
		return nil, v, nil
	}

	b := &Baseline{
		Kind: baselineKind, Format: baselineFormat, Model: s.model, Seed: seed,
		Dimension: dimension, Images: len(kept.Rows), Groups: len(kept.ByGroup()),
		Accuracy:      math.Round(kept.BalancedMean(probeHits).Mean*1e4) / 1e4,
		EffectiveRank: math.Round(probe.EffectiveRank*10) / 10,
		Repeated:      lists.Pick(kept.ids, repeatedVectors(kept.Samples)),
		Moments:       momentsOf(kept.Samples),
	}
	if err := b.recordImages(ctx, kept, probeHits); err != nil {
		return nil, nil, err
	}
	v.Headless = b.Heads == nil
	return b, v, nil
}

// recordImages trains the heads, and writes down what a later check needs of each image.
func (b *Baseline) recordImages(ctx context.Context, kept images, probeHits []float64) error {
	const stepsPerSpread = 256
	b.ProjectionStep = math.Ldexp(1, math.Ilogb(b.Moments.cappedSpread()/stepsPerSpread))
	projections, radii := randomProjections(kept, b.Moments.capping()), relativeRadii(kept.Rows, b.Moments.Mean)
	records := lists.Of(len(kept.Rows), func(i int) record {
		return record{
			id: kept.ids[i], hit: probeHits[i] == 1, group: kept.Groups[i] + 1,
			randomProjection: int64(math.Round(projections[i] / b.ProjectionStep)),
			radius:           int(math.Round(1000 * radii[i])),
		}
	})
	if err := b.trainHeads(ctx, kept.Samples, records); err != nil {
		return err
	}
	b.Classes = map[string][]record{}
	for a, members := range kept.ByClass() {
		b.Classes[kept.Classes[a]] = lists.Pick(records, members)
	}
	return nil
}

// crossValidate scores the probe on the scorable images, to which its predictions then refer, and lists the other classes.
func crossValidate(ctx context.Context, all images, seed uint64) (*transfer.Probe, error) {
	kept := all.scorable()
	if len(kept.Classes) < 2 {
		return nil, transfer.ErrTooFew
	}
	probe, err := transfer.CrossValidate(ctx, kept.Samples, transfer.Options{Seed: seed})
	if err != nil {
		return nil, err
	}
	for _, name := range lists.Without(all.presentClasses(), kept.Classes) {
		probe.Unscored = append(probe.Unscored, transfer.Unscored{Name: name})
	}
	return probe, nil
}

// presentClasses names the classes that have images.
func (m images) presentClasses() []string {
	members := m.ByClass()
	return lists.Pick(m.Classes, lists.Where(len(members), func(a int) bool { return len(members[a]) > 0 }))
}

// Replacing notes in the verdict on a new baseline what it takes the place of. old is nil if it can't be read.
func (v *Verdict) Replacing(old *Baseline) {
	v.Replaced = &Replaced{}
	if old != nil {
		v.Replaced = &Replaced{old.Format, old.Images, len(old.Classes), old.Accuracy, v.Probe.Accuracy - old.Accuracy, old.Model}
		v.ModelChanges = modelChanges(old.Model, v.BaselineModel)
	}
}
