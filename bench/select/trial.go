package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// multiples are the budgets of the random picks, as multiples of select's.
var multiples = []float64{1, 1.5, 2, 2.5, 3, 4, 6}

// rounds are the shares of the budget that are labelled at a time.
var rounds = []float64{0.4, 0.2, 0.2, 0.2}

// A result holds balanced accuracies on the test set, in percent.
type result struct {
	random              []float64 // by multiple, with the plain probe
	herding, oneRound   float64   // with the plain probe
	herdingFit, oneFit  float64   // with the unlabelled images
	inRounds, roundsFit float64
	estimates           [2]estimate // after one round, and after all
}

// An estimate is what fit says of the pool, beside the share of the pool's unlabelled images that it gets right.
type estimate struct {
	truth, allPicks, randomPicks, confidence float64
	interval                                 transfer.Interval
}

type trial struct {
	pool   *features.Set // with all its labels
	test   transfer.Samples
	budget int
	seed   uint64
}

func newTrial(set *features.Set, longTailed bool, seed uint64) *trial {
	all, source := transfer.SamplesOf(set), rand.New(rand.NewPCG(seed, 1))
	room := slices.Repeat([]float64{math.Inf(1)}, len(set.Classes)) // by class
	if longTailed {
		for rank, class := range source.Perm(len(room)) {
			room[class] = float64(set.Counts()[class]) * 2 / 3 * math.Pow(20, -float64(rank)/float64(len(room)-1))
		}
	}
	var pool, test []int
	budget := *perClass * len(set.Classes)
	groups := all.ByGroup()
	for _, g := range source.Perm(len(groups)) {
		if class := set.Labels[groups[g][0]]; 3*len(test) < set.Len() {
			test = append(test, groups[g]...)
		} else if len(pool) < max(*poolSize, int(slices.Max(multiples))*budget) && room[class] > 0 {
			pool = append(pool, groups[g]...)
			room[class] -= float64(len(groups[g]))
		}
	}
	return &trial{set.Subset(pool), all.Subset(test), budget, seed}
}

func (t *trial) run() (r result) {
	const draws = 4
	r.random = make([]float64, len(multiples))
	for draw := range draws {
		order := rand.New(rand.NewPCG(t.seed, uint64(2+draw))).Perm(t.pool.Len())
		for m, multiple := range multiples {
			r.random[m] += t.plain(t.reveal(t.hidden(), order[:min(len(order), int(multiple*float64(t.budget)))])) / draws
		}
	}
	herded := t.reveal(t.hidden(), maxHerding(transfer.SamplesOf(t.pool).Rows, t.budget))
	r.herding = t.plain(herded)
	r.herdingFit = t.score(must(must(transfer.NewPool(ctx, transfer.SamplesOf(herded), t.seed)).Train(ctx)))
	once, often := t.ask(t.hidden(), t.budget), t.hidden()
	for _, share := range rounds {
		often = t.ask(often, int(math.Round(share*float64(t.budget))))
	}
	r.oneRound, r.inRounds = t.plain(once), t.plain(often)
	r.oneFit, r.estimates[0] = t.fit(once)
	r.roundsFit, r.estimates[1] = t.fit(often)
	return r
}

// hidden returns the pool without any label.
func (t *trial) hidden() *features.Set {
	set := *t.pool
	set.Labels, set.Picked = slices.Repeat([]int{datasets.NoLabel}, set.Len()), make([]string, set.Len())
	return &set
}

func (t *trial) reveal(set *features.Set, rows []int) *features.Set {
	for _, row := range rows {
		set.Labels[row] = t.pool.Labels[row]
	}
	return set
}

// ask labels the images that select picks.
func (t *trial) ask(set *features.Set, budget int) *features.Set {
	for _, image := range must(analysis.Select(ctx, analysis.Input{Sets: []*features.Set{set}, Seed: t.seed}, budget)).Images {
		set.Labels[image.Row], set.Picked[image.Row] = t.pool.Labels[image.Row], image.Picked
	}
	return set
}

// plain scores the probe that uses the labelled images alone.
func (t *trial) plain(set *features.Set) float64 {
	labelled := set.Labelled()
	if slices.Contains(labelled.Counts(), 1) { // Only this keeps a class of one image.
		pipeline, _, err := transfer.FitPool(ctx, labelled, transfer.Options{Seed: t.seed})
		return t.score(must(pipeline, err).Head)
	}
	return t.score(must(transfer.Train(ctx, transfer.SamplesOf(labelled), t.seed)))
}

func (t *trial) score(c *transfer.Classifier) float64 {
	hits := make([]float64, len(t.test.Rows))
	for i, class := range must(c.Predict(t.test.Rows)) {
		if class == t.test.Labels[i] {
			hits[i] = 1
		}
	}
	return 100 * t.test.BalancedMean(hits).Mean
}

func (t *trial) fit(set *features.Set) (float64, estimate) {
	p, _, err := transfer.FitPool(ctx, set, transfer.Options{Seed: t.seed})
	pool := must(p, err).Probe.Pool
	e := estimate{randomPicks: 100 * *pool.Accuracy, interval: pool.Interval}
	for _, row := range set.LabelledRows() {
		if p.Probe.Predicted[row] == set.Labels[row] {
			e.allPicks += 100 / float64(t.budget)
		}
	}
	rest := transfer.SamplesOf(t.pool).Subset(set.UnlabelledRows())
	for i, wide := range must(p.Head.Scores(rest.Rows)) {
		probabilities := transfer.Softmax(collect.Float32s(wide), p.Temperature)
		best := floats.MaxIdx(probabilities)
		e.confidence += 100 * probabilities[best] / float64(len(rest.Rows))
		if p.Head.Classes[best] == rest.Labels[i] {
			e.truth += 100 / float64(len(rest.Rows))
		}
	}
	return t.score(p.Head), e
}
