package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// PoolUse says what [FitPool] made of the unlabelled images.
type PoolUse struct {
	Images  int         `json:"images"` // that have no label and are no copy, up to [MaxUnlabelled]
	Outcome PoolOutcome `json:"outcome"`
}

// A PoolOutcome says whether the unlabelled images were used, or why not.
type PoolOutcome string

// The outcomes.
const (
	PoolUsed     PoolOutcome = "used"
	PoolTooSmall PoolOutcome = "too_few" // They are fewer than the labelled images, and would add little.
	PoolHarmful  PoolOutcome = "harmful" // They made the held-out predictions clearly worse.
)

// FitPool is [Fit] for a set of which only some rows have a label. It trains the head as a [Pool] does where that
// helps, and the accuracy in Pipeline.Probe is then that head's. A class with a single label is learnt, but not scored.
func FitPool(ctx context.Context, set *features.Set, o Options) (*Pipeline, PoolUse, error) {
	all := SamplesOf(set)
	if err := all.CheckClasses(); err != nil {
		return nil, PoolUse{}, err
	}
	labelled, scored, test := all.labelledIndices(), all.Scorable().labelledIndices(), o.Test
	o.Test = lists.Pick(test, scored)
	p, err := Fit(ctx, set.Subset(scored), o)
	if err != nil {
		return nil, PoolUse{}, err
	}
	p.about = aboutSet(set.Subset(labelled))
	p.Probe.spreadOver(all, scored)
	use := PoolUse{len(all.unlabelledSample(o.Seed)), PoolTooSmall}
	if use.Images >= len(labelled) {
		if use.Outcome, err = p.tryPool(ctx, set, test, o.Seed); err != nil {
			return nil, use, err
		}
	}
	if use.Outcome != PoolUsed && len(scored) < len(labelled) {
		s, _ := p.Mixture.Mix(all.Subset(labelled)).ClipWild()
		classes, shares := oneHot(s.Labels)
		if p.Head, err = fitSoftLabels(ctx, s.Rows, shares, classes, p.Probe.Penalty); err != nil {
			return nil, use, err
		}
	}
	p.Classes = lists.Pick(all.Classes, p.Head.Classes)
	return p, use, nil
}

// spreadOver turns a probe of the samples at these indices into one of all the samples.
func (p *Probe) spreadOver(all Samples, scored []int) {
	predicted, scores := slices.Repeat([]int{-1}, len(all.Labels)), make([][]float32, len(all.Labels))
	for row, i := range scored {
		predicted[i], scores[i] = p.Predicted[row], p.Scores[row]
	}
	p.Predicted, p.Scores, p.Losses = predicted, scores, nil
	p.Unscored, p.Pool = newScore(all.Scorable(), all, predicted).Unscored, all.PoolAccuracy(predicted)
}

// tryPool puts the student in the head's place, unless it does clearly worse on held-out labels. Few labels can seldom
// show a gain, and it is then that the gain is largest, so the burden of proof is on the plain head.
func (p *Pipeline) tryPool(ctx context.Context, set *features.Set, test []bool, seed uint64) (outcome PoolOutcome, err error) {
	s, mixture := SamplesOf(set), p.Mixture
	if set.Taps != nil {
		if mixture, err = FitMixture(mixture.Name, set.Taps, s.Rows); err != nil {
			return "", err
		}
		s = mixture.Mix(s)
	}
	pool, err := NewPool(ctx, s, seed)
	if err != nil {
		return "", err
	}
	predicted, scores, err := pool.HeldOut(ctx, seed)
	if err != nil {
		return "", err
	}
	scorable, differences := s.Scorable(), hits(s.Labels, predicted)
	floats.Sub(differences, hits(s.Labels, p.Probe.Predicted))
	if gain := scorable.BalancedMean(differences); gain.Mean+oneSided95*math.Sqrt(gain.Variance) < 0 {
		return PoolHarmful, nil
	}
	p.Mixture, p.Temperature = mixture, Temperature(scores, s.Labels)
	p.Probe.Score, p.Probe.Pool = newScore(scorable, s, predicted), s.PoolAccuracy(predicted)
	p.Probe.Predicted, p.Probe.Scores = predicted, scores
	if p.Head, err = pool.Train(ctx); err != nil {
		return "", err
	}
	if p.Probe.Split != nil {
		if p.Probe.Split, err = pool.scoreSplit(ctx, test); err != nil {
			return "", err
		}
	}
	if p.Probe.Pool != nil { // Chosen images are more typical than others, which would then look unfamiliar.
		s = Samples{Rows: pool.samples.Rows, Labels: make([]int, len(pool.given)), Classes: []string{""}, Groups: pool.samples.Groups}
	}
	p.Novelty, err = FitNovelty(ctx, s, seed)
	return PoolUsed, err
}

// PartlyLabelled says whether the samples are a pool that is being labelled, and so are for [FitPool].
func (s Samples) PartlyLabelled() bool {
	return slices.Contains(s.Labels, datasets.NoLabel) || s.Picked != nil
}
