package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// RankOptions says how to rank. The zero value gives the defaults.
type RankOptions struct {
	TargetN        int     // Rank by the accuracy at this many labelled images, and not at those at hand.
	TargetAccuracy float64 // A fraction, for which to forecast the labels needed.
	Exhaustive     bool    // Run every candidate on every image, and drop no clear loser early.
	Seed           uint64
}

// Rank compares models, layers or feature files on the same images, by the accuracy of a linear probe.
// A candidate that breaks is listed in the result, and is an error only if no other is left.
func Rank(ctx context.Context, in Input, options RankOptions) (*Ranking, error) {
	if options.TargetN < 0 || !(0 <= options.TargetAccuracy && options.TargetAccuracy <= 1) {
		return nil, errors.New("the target number of labels must be positive, and the target accuracy from 0 to 100%")
	}
	c := &candidates{in: in}
	defer c.close()
	if err := c.open(ctx, options.Seed); err != nil {
		return nil, err
	}
	// Stopping early saves inference. Features at hand are cheap to score unless they are very many.
	atHand, few := c.source == nil, len(c.order) <= 2*transfer.MaxMeasured
	standings, err := transfer.Race{
		Options:    transfer.Options{Seed: options.Seed, TargetN: options.TargetN, TargetAccuracy: options.TargetAccuracy},
		Candidates: len(c.list), Images: len(c.order), Classes: len(c.images.Classes),
		Exhaustive: options.Exhaustive || atHand && few, Finish: atHand, Measure: true,
	}.Run(ctx, func(running []int, size int) ([]transfer.Samples, []error) { return c.samples(ctx, running, size) })
	if err = cmp.Or(err, c.err); err != nil {
		return nil, err
	}

	r := &Ranking{
		Schema: 1, TargetN: options.TargetN, TargetAccuracy: options.TargetAccuracy, Seed: options.Seed,
		Pairs: []CandidatePair{}, Failed: []Unranked{}, Classes: []ClassCount{},
	}
	var ranked []transfer.Standing
	for _, s := range standings {
		if s.Err == nil {
			ranked = append(ranked, s)
		} else {
			c.failed = append(c.failed, Failure{c.list[s.Candidate].Name, s.Err})
		}
	}
	for _, failure := range c.failed {
		if !strings.Contains(failure.Err.Error(), failure.Name) {
			failure.Err = fmt.Errorf("%s: %w", failure.Name, failure.Err)
		}
		r.Failed = append(r.Failed, Unranked{failure.Name, failure.Err.Error()})
		err = errors.Join(err, failure.Err)
	}
	if len(ranked) == 0 {
		return nil, err
	}
	r.addStandings(ranked, c.list)
	r.addImages(c)
	return r, nil
}

func (r *Ranking) addStandings(ranked []transfer.Standing, list []*candidate) {
	var costs []transfer.Cost
	for _, c := range list {
		if c.set != nil && c.set.Model != (models.Info{}) {
			c.Model, c.Parameters = new(c.set.Model), c.set.Model.Parameters
		}
		costs = append(costs, c.Cost)
	}
	r.Choice, r.MeasuredOn = transfer.Recommend(ranked, costs), ranked[0].MeasuredOn
	for place, s := range ranked {
		c := list[s.Candidate].Candidate
		c.Probe, c.Wildness, c.Measures, c.Dimension = s.Probe, s.Wildness, s.Measures, list[s.Candidate].set.Dimension
		c.Dropped, c.Recommended = s.Dropped, s.Candidate == r.Choice.Candidate
		if s.Probe != nil {
			for i, better := range ranked[:place] {
				r.Pairs = append(r.Pairs, CandidatePair{r.Ranking[i].Name, c.Name, better.Compare(s)})
			}
			if place > 0 {
				c.Behind = new(ranked[0].Compare(s))
			}
			c.TiedWithBest = place == 0 || c.Behind.Tied
		}
		r.Ranking = append(r.Ranking, c)
	}
	if best := ranked[0]; best.Probe != nil {
		if r.Expected = new(best.Expected()); r.Expected.N > best.Probe.Samples {
			r.TargetN = cmp.Or(r.TargetN, r.Expected.N)
		}
	}
}

// addImages reports all the images, less those found unusable among the most that any candidate was run on.
func (r *Ranking) addImages(c *candidates) {
	r.Skipped, r.Notes, r.InputNotes = append([]datasets.Skip{}, c.largest.Skipped...), []string{}, c.largest.Notes
	skipped := map[string]bool{}
	for _, skip := range r.Skipped {
		skipped[skip.Path] = true
	}
	counts := make([]int, max(1, len(c.images.Classes)))
	for i, label := range c.images.Labels {
		if label >= 0 && (c.source == nil || !skipped[c.source.Items[i].Path]) {
			counts[label]++
			r.Samples++
		}
	}
	for class, name := range c.images.Classes {
		if counts[class] > 0 {
			r.Classes = append(r.Classes, ClassCount{name, counts[class]})
		}
	}
	if c.source == nil {
		r.Unshared = c.largest.Len() - len(c.images.Labels)
	}
}
