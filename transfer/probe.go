package transfer

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// Options are the choices of [CrossValidate]. The zero value is a good default.
type Options struct {
	Seed           uint64  // deals the folds
	TargetN        int     // a number of labelled images that the forecast should include
	TargetAccuracy float64 // an accuracy for which to forecast the labels needed
	MeasureCurve   bool    // fill in [Probe.Measured], as a TargetAccuracy does too
	Test           []bool  // by sample, a given test split, which is then scored too; the other samples train
	KeepScores     bool    // fill in [Probe.Scores], which takes samples × classes numbers
	KeepHeads      bool    // fill in [Probe.Heads], which takes folds × dimensions × classes numbers

	chooser *chooser // of the features for each fold; nil if they are given
}

// Probe is a cross-validated linear probe.
type Probe struct {
	Score
	Wildness
	Folds   int     `json:"folds"`
	Penalty float64 `json:"penalty"` // λ, over the mean squared norm of a centred sample
	Loss    float64 `json:"loss"`    // the share of the labels' variance that the held-out scores leave unexplained
	Split   *Score  `json:"split,omitempty"`
	Layers  *Layers `json:"layers,omitempty"` // from [CrossValidateLayers]
	// Pool is set if some of the samples were chosen for labelling. Score then says nothing of the other images.
	Pool *PoolAccuracy `json:"pool,omitempty"`
	// EffectiveRank is exp of the entropy of the centred features' singular values, as shares of their sum.
	EffectiveRank float64 `json:"effective_rank"`

	Measured     []Point     `json:"measured,omitempty"`      // by n, below the samples at hand
	Pairs        []PairError `json:"pairs,omitempty"`         // the most confused first; nil without a forecast
	Forecast     []Point     `json:"forecast"`                // by n, and as far as can be forecast
	AtTarget     *Point      `json:"at_target,omitempty"`     // the point of Forecast for TargetN
	LabelsNeeded *Needed     `json:"labels_needed,omitempty"` // for TargetAccuracy
	Missing      []Missing   `json:"missing,omitempty"`       // what the samples were too few for
	Notes        []string    `json:"notes,omitempty"`         // Missing and Wildness in words, written by package reports

	// Predicted is each sample's held-out class, or -1 if it wasn't scored.
	Predicted []int `json:"-"`
	// Losses is each sample's ‖y − c·s‖²/‖y‖², for its centred one-hot label y, its held-out scores s and the one scale c
	// that suits all samples best. Their balanced mean is Loss. A sample that wasn't scored has 0.
	Losses []float64 `json:"-"`
	// Scores is each sample's held-out score for each of Samples.Classes, or nil if it wasn't scored.
	// A class that the fold's probe was not trained on scores −Inf.
	Scores [][]float32 `json:"-"`
	// Heads are the probes that gave those scores.
	Heads []Head `json:"-"`

	scored  Samples        // without Rows
	lambda  float64        // the penalty, in the units of the rows
	grouped bool           // many samples share a group with another
	now     *outcomes      // of the folds, without their bias against small classes
	curve   *curve         // nil if the samples are too few
	fewer   *pointEstimate // at a TargetN below the samples at hand
}

// Missing is a part of a [Probe] that could not be computed.
type Missing struct {
	Part Part `json:"part"`
	N    int  `json:"n,omitempty"` // the labels that were asked for
}

// A Part says what is [Missing].
type Part string

// The parts that can be missing.
const (
	NoSplit       Part = "split"          // The given split leaves nothing to train on or to score.
	NoFewer       Part = "fewer_labels"   // TargetN is too few to train on.
	NoForecast    Part = "forecast"       // The samples are under MinPilot or MinPerClass.
	BeyondHorizon Part = "beyond_horizon" // TargetN is over Horizon times the samples.
)

// CrossValidate scores the probe on held-out folds, refitted for each with balanced weights, at the penalty that suits
// the samples best. It returns [ErrTooFew], [ErrConstant] or a [*LimitError] for samples that it can't score.
func CrossValidate(ctx context.Context, s Samples, o Options) (*Probe, error) {
	return untilDone(ctx, func() (*Probe, error) { return crossValidate(ctx, s, o) })
}

func crossValidate(ctx context.Context, s Samples, o Options) (*Probe, error) {
	t, err := newTuned(ctx, s, o.Seed)
	if err != nil {
		return nil, err
	}
	folds := t.folds(o.Seed)
	p, err := t.probe(ctx, s, folds, o)
	if err != nil {
		return nil, err
	}
	optional := func(part Missing, err error) error {
		if errors.Is(err, ErrTooFew) || errors.Is(err, ErrConstant) {
			p.Missing = append(p.Missing, part)
			return nil
		}
		return err
	}
	if o.Test != nil {
		p.Split, err = scoreSplit(ctx, o.chooser.forSplit(s), o.Test, o.Seed)
		if err := optional(Missing{Part: NoSplit}, err); err != nil {
			return nil, err
		}
	}
	if 0 < o.TargetN && o.TargetN < p.Samples {
		p.fewer, err = t.measureAt(ctx, o.TargetN, o.Seed, p.now)
		if err := optional(Missing{NoFewer, o.TargetN}, err); err != nil {
			return nil, err
		}
	}
	if o.MeasureCurve || o.TargetAccuracy > 0 {
		if err := p.measureCurve(ctx, t, o.Seed); err != nil {
			return nil, err
		}
	}
	p.forecast(o)
	return p, nil
}

// Loss estimates [Probe.Loss] for the cost of choosing the penalty, without refitting any fold. It is a smooth measure
// from 0 (perfect) to 1 (useless) that tells two versions of some features apart on far fewer samples than accuracy can.
func Loss(ctx context.Context, s Samples, seed uint64) (float64, error) {
	return untilDone(ctx, func() (float64, error) {
		t, err := newTuned(ctx, s, seed)
		if err != nil {
			return 0, err
		}
		return 1 - t.fit.explained(), nil
	})
}

// probe scores every fold. all is the samples with their unscorable classes.
func (t *tuned) probe(ctx context.Context, all Samples, folds [][]int, o Options) (*Probe, error) {
	p := &Probe{
		Wildness:      t.Wildness,
		Folds:         len(folds),
		Penalty:       t.penalty * float64(t.n) / floats.Sum(t.values),
		EffectiveRank: linalg.EffectiveRank(t.values),
		scored:        Samples{Labels: t.Labels, Classes: t.Classes, Groups: t.Groups},
		lambda:        t.penalty,
		grouped:       10*len(t.ByGroup()) < 9*t.n,
	}
	if err := t.scoreFolds(ctx, p, folds, o); err != nil {
		return nil, err
	}
	curve := t.newCurve(p)
	p.Score, p.Pool = newScore(p.scored, all, p.Predicted), all.PoolAccuracy(p.Predicted)
	p.Interval = curve.widened(t.BalancedMean(hits(t.Labels, p.Predicted))).Interval()
	p.Interval[1] = curve.withEveryFold(p.Interval[1], t.n)
	if t.n < max(MinPilot, MinPerClass*t.k) {
		return p, nil
	}
	p.curve = curve
	return p, curve.anchor(ctx, t, o.Seed)
}
