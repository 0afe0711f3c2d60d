package transfer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// Options are the choices of [CrossValidate]. The zero value is a good default.
type Options struct {
	Seed           uint64  // deals the folds
	TargetN        int     // a number of labelled images that the forecast should include
	TargetAccuracy float64 // an accuracy for which to forecast the labels needed
	Test           []bool  // by sample, a given test split, which is then scored too; the other samples train
}

// Probe is a cross-validated linear probe.
type Probe struct {
	Score
	Folds   int     `json:"folds"`
	Penalty float64 `json:"penalty"` // λ, over the mean squared norm of a centred sample
	Loss    float64 `json:"loss"`    // the share of the labels' variance that the held-out scores leave unexplained
	Split   *Score  `json:"split,omitempty"`
	// EffectiveRank is exp of the entropy of the centred features' singular values, as shares of their sum.
	EffectiveRank float64 `json:"effective_rank"`

	Forecast     []Point  `json:"forecast"`                // by n, and as far as can be forecast
	AtTarget     *Point   `json:"at_target,omitempty"`     // the point of Forecast for TargetN
	LabelsNeeded *Needed  `json:"labels_needed,omitempty"` // for TargetAccuracy
	Notes        []string `json:"notes,omitempty"`         // what is missing above, and why

	// Predicted is each sample's held-out class, or -1 if it wasn't scored.
	Predicted []int `json:"-"`

	scored Samples  // without Rows
	curve  *curve   // nil if the samples are too few
	fewer  *outlook // at a TargetN below the samples at hand
}

// CrossValidate scores the probe on small held-out folds, at the penalty that suits them best.
// It returns [ErrTooFew] or [ErrConstant] for samples that no probe can be scored on.
func CrossValidate(ctx context.Context, s Samples, o Options) (*Probe, error) {
	t, err := newTuned(ctx, s, o.Seed)
	if err != nil {
		return nil, err
	}
	p, err := t.probe(ctx, s)
	if err != nil {
		return nil, err
	}
	optional := func(what string, err error) error {
		if errors.Is(err, ErrTooFew) || errors.Is(err, ErrConstant) {
			p.Notes = append(p.Notes, what+" has no score: "+err.Error()+".")
			return nil
		}
		return err
	}
	if o.Test != nil {
		p.Split, err = scoreSplit(ctx, s, o.Test, o.Seed)
		if err := optional("The given split", err); err != nil {
			return nil, err
		}
	}
	if 0 < o.TargetN && o.TargetN < p.Samples {
		if err := optional("A probe on "+words.Plural(o.TargetN, "label", "labels"), p.measureFewer(ctx, t.Samples, o)); err != nil {
			return nil, err
		}
	}
	p.forecast(o)
	return p, nil
}

// Loss returns [Probe.Loss] alone: a smooth measure from 0 (perfect) to 1 (useless) that tells two versions
// of some features apart on far fewer samples than accuracy can.
func Loss(ctx context.Context, s Samples, seed uint64) (float64, error) {
	t, err := newTuned(ctx, s, seed)
	if err != nil {
		return 0, err
	}
	return 1 - t.fit.explained(), nil
}

// tuned is a ridge problem with its folds, and the penalty that suits the first batch of them.
type tuned struct {
	*ridge
	first   *batch
	rest    [][]int
	penalty float64
	fit     fit
}

func newTuned(ctx context.Context, s Samples, seed uint64) (*tuned, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	r, err := newRidge(s.scorable())
	if err != nil {
		return nil, err
	}
	t := &tuned{ridge: r}
	t.first, t.rest = r.nextBatch(r.folds(seed))
	t.penalty, t.fit, err = r.tune(ctx, t.first)
	return t, err
}

// probe scores every fold. all is the samples with their unscorable classes.
func (t *tuned) probe(ctx context.Context, all Samples) (*Probe, error) {
	p := &Probe{
		Folds:         len(t.first.folds) + len(t.rest),
		Penalty:       t.penalty * float64(t.n) / floats.Sum(t.values),
		Loss:          1 - t.fit.explained(),
		EffectiveRank: effectiveRank(t.values),
		Predicted:     slices.Repeat([]int{-1}, len(t.Labels)),
		scored:        Samples{Labels: t.Labels, Classes: t.Classes, Groups: t.Groups},
	}
	soft := make([]float64, len(t.Labels))
	for b, rest := t.first, t.rest; ; b, rest = t.nextBatch(rest) {
		scores, err := t.heldOut(ctx, b, t.penalty)
		if err != nil {
			return nil, err
		}
		parallel.For(len(b.samples), func(row int) {
			i := b.samples[row]
			p.Predicted[i], soft[i] = floats.MaxIdx(scores.RawRowView(row)), t.softHit(scores.RawRowView(row), t.Labels[i])
		})
		if len(rest) == 0 {
			break
		}
	}
	p.Score = newScore(p.scored, all, p.Predicted, tooSmall)
	curve := newCurve(t, p.Folds, soft)
	p.Interval = curve.widened(t.balancedMean(hits(t.Labels, p.Predicted))).wilson()
	if t.n >= max(minPilot, minPerClass*t.k) {
		p.curve = curve
	}
	return p, nil
}

// measureFewer finds the accuracy at fewer labels than are at hand, which needs no forecast: it trains on
// that many, and scores them by cross-validation and the others directly.
func (p *Probe) measureFewer(ctx context.Context, s Samples, o Options) error {
	if k, _ := present(s.counts()); o.TargetN < 2*k {
		return ErrTooFew
	}
	pilot := s.Order(o.Seed)[:o.TargetN]
	t, err := newTuned(ctx, s.Subset(pilot), o.Seed)
	if err != nil {
		return err
	}
	own, err := t.probe(ctx, t.Samples)
	if err != nil {
		return err
	}
	predicted := t.classifier().Predict(s.Rows)
	for j, i := range pilot {
		predicted[i] = own.Predicted[j]
	}
	p.fewer = &outlook{influence: hits(s.Labels, predicted)}
	accuracy := s.balancedMean(p.fewer.influence)
	// Another pilot of this size would train another probe.
	p.fewer.doubt = 0.4 * math.Sqrt(accuracy.variance*float64(p.Samples)/float64(o.TargetN))
	accuracy.variance += p.fewer.doubt * p.fewer.doubt
	p.fewer.Point = Point{o.TargetN, accuracy.mean, accuracy.wilson()}
	p.AtTarget = &p.fewer.Point
	return nil
}
