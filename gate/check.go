package gate

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Check compares today's features with a baseline. A check that fails is a verdict, and not an error.
func Check(ctx context.Context, b *Baseline, today *features.Set, limits Limits) (*Verdict, error) {
	today, err := b.mix(ctx, today, limits)
	if err != nil {
		return nil, err
	}
	s, err := snapshotOf(today)
	if err != nil {
		return nil, err
	}
	return checkSnapshot(ctx, b, s, limits)
}

// ConstantVerdict is the verdict on features that are the same for every image, of which no set can be made.
func ConstantVerdict(b *Baseline, limits Limits) *Verdict {
	v := b.newVerdict(limits)
	v.Outcome, v.Space = Fail, Different
	v.add(DistinctVectorsTest, Fail, Constant)
	return v
}

func newVerdict(limits Limits) *Verdict {
	return &Verdict{Tests: []Test{}, Classes: []Change{}, Limits: limits, Detectable: 1}
}

func (b *Baseline) newVerdict(limits Limits) *Verdict {
	v := newVerdict(limits)
	v.BaselineModel, v.BaselineFormat, v.Headless = b.Model, b.Format, b.Heads == nil
	v.EffectiveRank.Baseline, v.Dimension.Baseline = b.EffectiveRank, float64(b.Dimension)
	return v
}

// check is a verdict in the making.
type check struct {
	*Verdict
	*match
	baseline  *Baseline
	moments   *moments // of today's compared images
	sameModel bool     // The two records of the model agree.

	// scoreOldHead sets these.
	oldHeadByClass []Change // in the order of the compared classes
	sameNetwork    bool     // The features are recognisably those of the baseline's network.
	rotated        bool     // They are the baseline's but for a rotation, a shift and a scale.
	losesRescaled  bool     // The old head loses, and does so on the rescaled features too.
}

func checkSnapshot(ctx context.Context, b *Baseline, s snapshot, limits Limits) (*Verdict, error) {
	today, wild := s.labelledImages()
	if len(today.Rows) == 0 {
		return nil, ErrNoLabels
	}
	c := &check{Verdict: b.newVerdict(limits), match: newMatch(b, today, wild), baseline: b}
	c.Paired, c.Data, c.ModelChanges = c.paired, c.data, modelChanges(b.Model, s.model)
	c.Data.ByRow = s.keys == nil && c.Data.Shared > 0
	c.Dimension.Today = float64(len(today.Rows[0]))
	c.sameModel = b.Model != nil && s.model != nil && len(c.ModelChanges) == 0

	probe, err := c.scoreProbes(ctx)
	switch {
	case errors.Is(err, transfer.ErrConstant):
		return ConstantVerdict(b, limits), nil
	case errors.Is(err, transfer.ErrTooFew):
		c.Space = compareSpace(b, c.shared, momentsOf(today.withoutEmptyClasses().Samples), c.sameModel)
		c.testUnscorable()
	case err != nil:
		return nil, err
	default:
		if err := c.compare(ctx, probe); err != nil {
			return nil, err
		}
		c.testNormalisation(s.model)
	}
	if limits.SameSpace {
		c.testSameSpace()
	}
	c.testFloors()
	c.conclude()
	return c.Verdict, nil
}

// scoreProbes sets the probe on all of today's images, and returns that on the compared ones. Mostly they are one.
func (c *check) scoreProbes(ctx context.Context) (compared *transfer.Probe, err error) {
	c.Probe, err = crossValidate(ctx, c.all, c.baseline.Seed)
	if err != nil && !errors.Is(err, transfer.ErrTooFew) {
		return nil, err
	}
	all, m := c.all.scorable(), c.compared
	if compared = c.Probe; !slices.Equal(all.ids, m.ids) || !slices.Equal(all.Labels, m.Labels) || !slices.Equal(all.Groups, m.Groups) {
		compared, err = crossValidate(ctx, m.images, c.baseline.Seed)
	}
	if c.Probe == nil {
		c.Probe = compared
	}
	if c.Probe != nil {
		c.EffectiveRank.Today = c.Probe.EffectiveRank
	}
	return compared, err
}

// testUnscorable is the only test of accuracy when no probe can be compared with the baseline's.
func (c *check) testUnscorable() {
	switch {
	case c.unchanged() && c.Paired && !c.Data.Any():
		c.add(AccuracyTest, Pass, SameFeatures)
	case c.joined && len(c.shared.presentClasses()) >= 2:
		c.add(AccuracyTest, Inconclusive, Regrouped)
	default:
		c.add(AccuracyTest, Inconclusive, NoCommonClasses)
	}
}

// compare runs the tests that set today's figures against the baseline's.
func (c *check) compare(ctx context.Context, probe *transfer.Probe) error {
	c.moments = momentsOf(c.compared.Samples)
	c.Space = compareSpace(c.baseline, c.shared, c.moments, c.sameModel)
	if c.scoreOldHead(); c.Paired && c.OldHead.Loses() {
		c.Space = Different
	}
	if err := c.testAccuracy(ctx, probe); err != nil {
		return err
	}
	c.testOldHead()
	c.testSensitivity()
	c.testRank(probe)
	c.testDistinctVectors()
	return nil
}

// unchanged says whether the model is known to give the features that it gave.
func (c *check) unchanged() bool { return c.Space == Identical || c.Space == Unknown && c.sameModel }

// sameFeatures says whether the compared images have the vectors that they had. Any difference then comes from
// images that were removed, or from a release that scores otherwise.
func (c *check) sameFeatures() bool { return c.Space == Identical && c.Paired }

func (c *check) classesGone() bool { return len(c.compared.Classes) < len(c.baseline.Classes) }

func (c *check) newHeadGains() bool { return c.Overall.Interval[0] > 0 }

// testSensitivity refuses to pass changed features on images that could hide a drop.
func (c *check) testSensitivity() {
	switch {
	case c.unchanged():
		c.add(SensitivityTest, Pass, "")
	case c.loosened && !c.ownGroups, c.joined && c.Space != Close:
		// Groups that were missed, then or now, make that accuracy too high.
		c.add(SensitivityTest, Inconclusive, Regrouped)
	case c.Detectable > MaxDetectableDrop:
		c.add(SensitivityTest, Inconclusive, TooFewImages)
	case c.classesGone():
		c.add(SensitivityTest, Inconclusive, ClassesGone)
	case len(c.compared.Rows)*transfer.Horizon < c.baseline.Images:
		c.add(SensitivityTest, Inconclusive, TooFewLeft)
	default:
		c.add(SensitivityTest, Pass, "")
	}
}

// testRank fails if the effective rank has halved, beyond what fewer dimensions or images explain.
func (c *check) testRank(p *transfer.Probe) {
	room := min(float64(p.Samples), c.Dimension.Today) / min(float64(c.baseline.Images), c.Dimension.Baseline)
	c.EffectiveRank.Today = p.EffectiveRank
	halved := p.EffectiveRank < c.EffectiveRank.Baseline/2*min(1, max(room, 0.25))
	c.add(RankTest, failIf(halved && !c.sameFeatures()), "")
}

// testDistinctVectors fails if a fifth of a class, or a fiftieth of all images, newly share their vectors with
// unrelated images. Accuracy alone misses that, since a class whose images all get one vector is easy to name.
func (c *check) testDistinctVectors() {
	if c.baseline.Format == 1 || !c.Paired {
		return
	}
	m, known := c.compared, lists.Set(c.baseline.Repeated...)
	counts := make([]int, len(m.Classes))
	for _, i := range repeatedVectors(m.Samples) {
		if !known[m.ids[i]] {
			counts[m.Labels[i]]++
			c.Collapsed++
		}
	}
	const fewest = 3
	failed := c.Collapsed >= max(fewest, len(m.Rows)/50)
	for a, members := range m.ByClass() {
		failed = failed || counts[a] >= max(fewest, len(members)/5)
	}
	c.add(DistinctVectorsTest, failIf(failed && !c.sameFeatures()), "")
}

// testNormalisation fails if another normalisation comes with a failure, or feeds the same weights other numbers to no
// gain. A probe that is trained anew makes up for a mild mistake, but a network has one right normalisation.
func (c *check) testNormalisation(is *Model) {
	switch was := c.baseline.Model; {
	case was == nil || is == nil:
	case was.Preprocess == is.Preprocess || c.sameFeatures():
		c.add(NormalisationTest, Pass, "")
	case c.First(Fail) != nil:
		c.add(NormalisationTest, Fail, ExplainsDrop)
	case was.SHA256 == is.SHA256 && c.Space == Different && !c.newHeadGains():
		c.add(NormalisationTest, Fail, NoGain)
	default:
		c.add(NormalisationTest, Pass, "")
	}
}

func (v *Verdict) testFloors() {
	accuracy, worst, rank := math.NaN(), math.NaN(), math.NaN()
	if p := v.Probe; p != nil {
		accuracy, rank = p.Accuracy, p.EffectiveRank
		worst = slices.Min(lists.Map(p.Classes, func(c transfer.ClassScore) float64 { return c.Accuracy }))
	}
	// Format 1 can't restore groups that were forgotten, without which the accuracy is too high.
	inflated := v.BaselineFormat == 1 && v.Data.Groups != nil && v.Data.Groups.Today > v.Data.Groups.Baseline
	test := func(name TestName, value, floor float64) {
		switch {
		case floor <= 0:
		case value < floor:
			v.add(name, Fail, "")
		case v.Probe == nil:
			v.add(name, Inconclusive, NoCommonClasses)
		case inflated && name != MinRankTest:
			v.add(name, Inconclusive, Regrouped)
		default:
			v.add(name, Pass, "")
		}
	}
	test(MinAccuracyTest, accuracy, v.Limits.MinAccuracy)
	test(MinClassAccuracyTest, worst, v.Limits.MinClassAccuracy)
	test(MinRankTest, rank, v.Limits.MinRank)
}

func (c *check) conclude() {
	switch {
	case c.First(Fail) != nil:
		c.Outcome, c.Cause = Fail, c.likelyCause()
	case c.First(Inconclusive) != nil:
		c.Outcome = Inconclusive
	default:
		c.Outcome = Pass
	}
}

func (c *check) likelyCause() Cause {
	switch {
	case c.unchanged() && c.Data.Any():
		return Images
	case c.unchanged():
		return ""
	case len(c.ModelChanges) > 0 && (c.Paired || c.ModelChanges[0].Part != ModelFile):
		return c.ModelChanges[0].Part
	case !c.Paired:
		return ImagesOrModel
	}
	return ""
}
