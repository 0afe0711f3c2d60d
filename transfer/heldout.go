package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// The number of folds. Each is one more fit, and the more samples there are the less a fold's are missed.
const (
	minFolds, maxFolds = 10, 50
	foldBudget         = 50_000 // folds times samples
)

// A Head is the probe of one fold.
type Head struct {
	*Classifier
	HeldOut []int // the samples of the fold, which it was not trained on
}

// tuned is a ridge problem with the penalty that suits it.
type tuned struct {
	*ridge
	Wildness
	penalty float64
	fit     fit // at that penalty, on the folds that chose it

	// The pilots of every size share these, as dealing them takes longer than training a small probe.
	pilotPenalties map[int]float64  // by the size of the pilot that chose it
	pilotFolds     map[int][][]int  // by their number
	pilotOrders    map[uint64][]int // by their seed
}

func newTuned(ctx context.Context, s Samples, seed uint64) (*tuned, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s, wildness := s.ClipWild()
	r, err := newRidge(ctx, s.Scorable())
	if err != nil {
		return nil, err
	}
	t := &tuned{
		ridge: r, Wildness: wildness,
		pilotPenalties: map[int]float64{}, pilotFolds: map[int][][]int{}, pilotOrders: map[uint64][]int{},
	}
	t.penalty, t.fit, err = r.tune(ctx, r.newBatch(seed))
	return t, err
}

// folds deals the folds that a probe is scored on.
func (s Samples) folds(seed uint64) [][]int { return s.splitter().Folds(s.foldCount(), seed) }

func (s Samples) foldCount() int {
	_, n := present(s.counts())
	return min(s.splitter().MaxFolds(), maxFolds, max(minFolds, foldBudget/n))
}

// eachHead trains a probe for each fold, on the samples outside it, and passes it to use.
func (d *design) eachHead(ctx context.Context, folds [][]int, penalty float64, use func(Head) error) error {
	foldOf := slices.Repeat([]int{-1}, len(d.Labels))
	for f, fold := range folds {
		for _, i := range fold {
			foldOf[i] = f
		}
	}
	trainer := newTrainer(d.Subset(d.labelled), d.mean)
	for f, fold := range folds {
		outside := slices.DeleteFunc(lists.Indices(len(d.labelled)), func(place int) bool { return foldOf[d.labelled[place]] == f })
		c, err := trainer.fit(ctx, outside, penalty)
		if err == nil {
			err = use(Head{c, fold})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scoreFolds fills in what p holds for each sample, and its loss.
func (t *tuned) scoreFolds(ctx context.Context, p *Probe, folds [][]int, o Options) error {
	n := len(t.Labels)
	p.Predicted, p.Losses = slices.Repeat([]int{-1}, n), make([]float64, n)
	if o.KeepScores {
		p.Scores = make([][]float32, n)
	}
	raw, odds := newOutcomes(n), t.leverageOdds()
	p.now = newOutcomes(n)
	score := func(h Head, rows [][]float32) error {
		if o.KeepHeads {
			p.Heads = append(p.Heads, h)
		}
		byClass := slices.Repeat([]float64{math.Inf(-1)}, len(t.Classes))
		evenHanded := t.evenHanded(h, odds)
		return h.score(lists.Pick(rows, h.HeldOut), func(row int, scores []float64) {
			i := h.HeldOut[row]
			for column, a := range h.Classes {
				byClass[a] = scores[column]
			}
			p.Predicted[i] = floats.MaxIdx(byClass)
			raw.add(i, t.Labels[i], h.Classes, scores)
			p.now.add(i, t.Labels[i], h.Classes, evenHanded(scores))
			if o.KeepScores {
				p.Scores[i] = lists.Convert[float32](byClass)
			}
		})
	}
	err := o.chooser.eachChoice(t, folds, func(d *design, penalty float64, folds [][]int) error {
		return d.eachHead(ctx, folds, penalty, func(h Head) error { return score(h, d.Rows) })
	})
	if err != nil {
		return err
	}
	f := raw.fit(t.Samples)
	p.Loss = 1 - f.explained()
	var scale float64
	if f.cross > 0 {
		scale = f.cross / f.square
	}
	for _, i := range t.labelled {
		p.Losses[i] = max(0, 1-scale*(2*raw.own[i]-scale*raw.squares[i])/f.total)
	}
	return nil
}
