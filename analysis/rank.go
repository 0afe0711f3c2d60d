package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// measuredImages is the most images that LogME and the other measures are taken on.
const measuredImages = 5000

// RankOptions says how to rank. The zero value gives the defaults.
type RankOptions struct {
	TargetN        int     // Rank by the accuracy at this many labelled images, and not at those at hand.
	TargetAccuracy float64 // A fraction, for which to forecast the labels needed.
	Exhaustive     bool    // Run every candidate on every image, and drop no clear loser early.
	Seed           uint64
}

// ranker is the state of one call of [Rank].
type ranker struct {
	RankOptions
	field  *field
	result *Ranking
}

// Rank compares models, layers or feature files on the same images, by the accuracy of a linear probe.
// A candidate that breaks is listed in the result, and is an error only if no other is left.
func Rank(ctx context.Context, in Input, options RankOptions) (*Ranking, error) {
	if options.TargetN < 0 || !(0 <= options.TargetAccuracy && options.TargetAccuracy <= 1) {
		return nil, errors.New("the target number of labels must be positive, and the target accuracy from 0 to 100%")
	}
	f, err := newField(ctx, in, options.Seed)
	if err != nil {
		return nil, err
	}
	defer f.close()
	r := &ranker{options, f, &Ranking{
		Schema: 1, TargetN: options.TargetN, TargetAccuracy: options.TargetAccuracy, Seed: options.Seed,
		Pairs: []CandidatePair{}, Failed: []Unranked{}, Classes: []ClassCount{}, Notes: []string{},
	}}
	if len(f.images.Classes) < 2 {
		r.withoutLabels(ctx)
	} else {
		err = r.byProbe(ctx)
	}
	if err = cmp.Or(ctx.Err(), f.err, err); err != nil {
		return nil, err
	}
	var errs []error
	for _, failure := range f.failed {
		r.result.Failed, errs = append(r.result.Failed, Unranked{failure.Name, failure.Err.Error()}), append(errs, failure.Err)
	}
	if len(r.result.Ranking) == 0 {
		return nil, errors.Join(errs...)
	}
	r.describeImages()
	r.result.recommend()
	return r.result, nil
}

func (r *ranker) byProbe(ctx context.Context) error {
	f := r.field
	// Stopping early saves inference. Features at hand are cheap to score unless they are very many.
	few := len(f.order) <= 2*measuredImages
	race := transfer.Race{
		Options:    transfer.Options{Seed: r.Seed, TargetN: r.TargetN, TargetAccuracy: r.TargetAccuracy},
		Candidates: len(f.entrants), Images: len(f.order), Classes: len(f.images.Classes),
		Exhaustive: r.Exhaustive || f.source == nil && few, Finish: f.source == nil,
	}
	standings, err := race.Run(ctx, func(candidates []int, size int) ([]transfer.Samples, []error) {
		return r.supply(ctx, candidates, size)
	})
	if err != nil || f.err != nil {
		return err
	}
	var ranked []transfer.Standing
	for _, s := range standings {
		if e := f.entrants[s.Candidate]; s.Err != nil {
			f.fail(e.name, s.Err)
		} else {
			c := r.candidate(e)
			c.Probe, c.Dropped, c.TiedWithBest = s.Probe, s.Dropped, true
			for i, better := range ranked {
				difference := better.Compare(s)
				r.result.Pairs = append(r.result.Pairs, CandidatePair{r.result.Ranking[i].Name, c.Name, difference})
				if i == 0 {
					c.Behind, c.TiedWithBest = &difference, difference.Tied
				}
			}
			ranked, r.result.Ranking = append(ranked, s), append(r.result.Ranking, c)
		}
	}
	if len(ranked) > 0 {
		r.result.explainOrder(ranked[0].Expected())
	}
	return nil
}

// supply gives the candidates' samples. The first call, which has every candidate, also takes their measures.
func (r *ranker) supply(ctx context.Context, candidates []int, size int) ([]transfer.Samples, []error) {
	samples, errs := r.field.samples(ctx, candidates, size)
	for i, candidate := range candidates {
		if e := r.field.entrants[candidate]; errs[i] == nil && e.measures == nil {
			r.field.progress("Scoring", i, len(candidates))
			s := samples[i]
			if len(s.Rows) > measuredImages {
				s = s.Subset(s.Order(r.Seed)[:measuredImages])
			}
			if len(s.Classes) < 2 {
				s.Classes = nil
			}
			measures, err := transfer.Measure(ctx, s)
			e.measures, errs[i], r.result.MeasuredOn = &measures, err, len(s.Rows)
		}
	}
	r.field.progress("Fitting probes", 0, 0)
	return samples, errs
}

func (r *ranker) withoutLabels(ctx context.Context) {
	f := r.field
	all := make([]int, len(f.entrants))
	for i := range all {
		all[i] = i
	}
	_, errs := r.supply(ctx, all, min(len(f.order), measuredImages))
	for i, e := range f.entrants {
		if errs[i] != nil {
			f.fail(e.name, errs[i])
		} else {
			r.result.Ranking = append(r.result.Ranking, r.candidate(e))
		}
	}
	slices.SortStableFunc(r.result.Ranking, func(a, b Candidate) int { return cmp.Compare(b.RankMe, a.RankMe) })
	r.result.OrderedBy = "RankMe, the effective rank of the features"
	r.result.Notes = append(r.result.Notes, "Without labels of two classes or more, this is weak evidence: RankMe counts the directions "+
		"that the features use, whether or not they tell your classes apart. It favours wide layers, and noise scores highest of all. "+
		"About 400 labelled images give an answer in accuracy points.")
}

func (r *ranker) candidate(e *entrant) Candidate {
	set := e.set
	c := Candidate{Name: e.name, Measures: *e.measures, Dimension: set.Dimension, Parameters: set.Model.Parameters, ImagesPerSecond: set.ImagesPerSecond}
	if info := set.Model; info != (models.Info{}) {
		c.Model = &info
	}
	if e.model != nil {
		item := r.field.source.Items[r.field.order[0]]
		if img, err := item.Image(); err == nil {
			c.Seen = []SeenImage{{item.Path, smallJPEG(img, 160), smallJPEG(e.model.View(img), 160)}}
		}
	}
	return c
}

// describeImages reports all the images, less those found unusable among the most that any candidate was run on.
func (r *ranker) describeImages() {
	f, result, read := r.field, r.result, r.field.largestSet()
	result.Skipped, result.Notes = append([]datasets.Skip{}, read.Skipped...), slices.Concat(result.Notes, f.notes, read.Notes)
	skipped := map[string]bool{}
	for _, skip := range read.Skipped {
		skipped[skip.Path] = true
	}
	counts := make([]int, len(f.images.Classes))
	for i, label := range f.images.Labels {
		if f.source == nil || !skipped[f.source.Items[i].Path] {
			counts[label]++
			result.Samples++
		}
	}
	for class, count := range counts {
		if name := f.images.Classes[class]; name != "" && count > 0 {
			result.Classes = append(result.Classes, ClassCount{name, count})
		}
	}
}

func (f *field) largestSet() *features.Set {
	var largest *features.Set
	for _, e := range f.entrants {
		if e.set != nil && (largest == nil || e.set.Len() > largest.Len()) {
			largest = e.set
		}
	}
	return largest
}

// explainOrder says what the candidates were ranked by, given the best one's figure, and which were dropped.
func (r *Ranking) explainOrder(best transfer.Point) {
	first := r.Ranking[0]
	r.Expected = &best
	switch {
	case best.N > first.Samples:
		r.OrderedBy, r.TargetN = "forecast accuracy at "+words.Count(best.N)+" labels", cmp.Or(r.TargetN, best.N)
	case best.N < first.Samples:
		r.OrderedBy = "probe accuracy at " + words.Count(best.N) + " labels"
	default:
		r.OrderedBy = "probe accuracy"
	}
	r.Notes = append(r.Notes, first.Notes...)
	var dropped []string
	for _, c := range r.Ranking {
		if c.Dropped {
			dropped = append(dropped, fmt.Sprintf("%s after %s images", c.Name, words.Count(c.Samples)))
		}
	}
	if len(dropped) > 0 {
		r.Notes = append(r.Notes, "Clear losers were dropped early: "+words.List(dropped)+". --exhaustive runs every candidate on every image.")
	}
}
