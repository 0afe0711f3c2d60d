package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// RankOptions says how to rank. The zero value gives the defaults.
type RankOptions struct {
	TargetN        int     // Rank by the accuracy at this many labelled images, and not by the loss on those at hand.
	TargetAccuracy float64 // A fraction, for which to forecast the labels needed.
	MaxLatency     float64 // Leave out, or cut short, models that take more milliseconds for one image.
	Exhaustive     bool    // Run every candidate on every image, and drop no clear loser early.
	Seed           uint64
}

// Rank compares models, layers or feature files on the same images, by the held-out loss of a linear probe.
// Images without a model get [models.Shortlist], with the layers of each chosen.
// A candidate that breaks is listed in the result, and is an error only if no other is left.
func Rank(ctx context.Context, in Input, options RankOptions) (*Ranking, error) {
	if options.TargetN < 0 || !(options.MaxLatency >= 0 && 0 <= options.TargetAccuracy && options.TargetAccuracy <= 1) {
		return nil, errors.New("the target number of labels and the latency must be positive, and the target accuracy from 0 to 100%")
	}
	if in = in.orBuiltIn(models.Shortlist()); in.builtIn != nil {
		in.Model.Layer = cmp.Or(in.Model.Layer, models.AutoLayer)
	}
	files := in.readSets(ctx)
	opened, err := in.Open(ctx)
	if err != nil {
		return nil, err
	}
	var (
		candidates []*transfer.Candidate
		origins    []origin
	)
	for i, m := range opened.Models {
		defer m.Close()
		candidates = append(candidates, &transfer.Candidate{Model: m})
		origins = append(origins, origin{name: m.Info.Name, spec: opened.Specs[i]})
	}
	for _, file := range files {
		if file.Err != nil {
			opened.Failed = append(opened.Failed, Failure{filepath.Base(file.Path), file.Err})
		} else {
			candidates = append(candidates, &transfer.Candidate{Set: file.Set})
			origins = append(origins, origin{name: file.Set.Name, spec: models.Spec{Layer: file.Layer}, files: file.Paths, set: file.Set})
		}
	}
	ranked, err := transfer.Ranker{
		Options:    transfer.Options{Seed: options.Seed, TargetN: options.TargetN, TargetAccuracy: options.TargetAccuracy, MeasureCurve: true},
		Exhaustive: options.Exhaustive, MaxLatency: options.MaxLatency, Source: opened.Source, Extraction: in.Extraction,
	}.Rank(ctx, candidates)
	if err != nil {
		return nil, err
	}

	r := &Ranking{
		Schema: 1, TargetN: options.TargetN, TargetAccuracy: options.TargetAccuracy, MaxLatency: options.MaxLatency, Seed: options.Seed,
		Choice: ranked.Choice, ByLoss: options.TargetN == 0, Pairs: []CandidatePair{}, Failed: []Unranked{}, Classes: []ClassCount{},
	}
	for i, c := range candidates {
		if c.Err != nil {
			opened.Failed = append(opened.Failed, Failure{origins[i].name, c.Err})
		}
	}
	if err := r.addFailures(opened.Failed); len(ranked.Standings) == 0 {
		return nil, err
	}
	for _, s := range ranked.Standings {
		r.Ranking = append(r.Ranking, newCandidate(candidates[s.Candidate], origins[s.Candidate], s, ranked))
	}
	r.makeNamesUnique()
	r.addComparisons(ranked.Standings)
	r.addImages(ranked, opened.Source)
	return r, nil
}

// addFailures lists them, and returns them as one error.
func (r *Ranking) addFailures(failures []Failure) (err error) {
	for _, failure := range failures {
		if !strings.Contains(failure.Err.Error(), failure.Name) {
			failure.Err = fmt.Errorf("%s: %w", failure.Name, failure.Err)
		}
		r.Failed = append(r.Failed, Unranked{failure.Name, failure.Err.Error()})
		err = errors.Join(err, failure.Err)
	}
	return err
}

func newCandidate(from *transfer.Candidate, o origin, s transfer.Standing, ranked *transfer.Ranked) Candidate {
	c := Candidate{
		Probe: s.Probe, Wildness: s.Wildness, Measures: s.Measures, Cost: from.Cost, CutCost: from.Cut, Dimension: from.Set.Dimension,
		Dropped: s.Dropped, Recommended: s.Candidate == ranked.Choice.Candidate, origin: o,
	}
	info := from.Set.Model
	if c.layer = o.spec.Layer; from.Layer != nil {
		c.layer, c.Dimension, info = from.Layer.Name, from.Layer.Dimension(), from.Layer.Describe(info)
	}
	if from.Set.Model != (models.Info{}) {
		info.Parameters, c.Model = c.Parameters, &info
	}
	if from.Model != nil && ranked.Picture != nil {
		c.Seen = []SeenImage{{ranked.PicturePath, datasets.SmallJPEG(ranked.Picture, 160), datasets.SmallJPEG(from.Model.View(ranked.Picture), 160)}}
	}
	c.Name, c.Argument = c.shortName(), c.ArgumentAt(c.layer)
	return c
}

// makeNamesUnique calls candidates of one name by their arguments, as the files of one model's layers need.
func (r *Ranking) makeNamesUnique() {
	uses := map[string]int{}
	for _, c := range r.Ranking {
		uses[c.Name]++
	}
	for i := range r.Ranking {
		c := &r.Ranking[i]
		if uses[c.Name] > 1 {
			c.Name = cmp.Or(c.Argument, c.Name)
		}
		for n, name := 2, c.Name; slices.ContainsFunc(r.Ranking[:i], func(other Candidate) bool { return other.Name == c.Name }); n++ {
			c.Name = fmt.Sprintf("%s (%d)", name, n)
		}
	}
}

func (r *Ranking) addComparisons(standings []transfer.Standing) {
	best := standings[0]
	if r.MeasuredOn = best.MeasuredOn; best.Probe == nil {
		return
	}
	for place, s := range standings {
		c := &r.Ranking[place]
		for i, better := range standings[:place] {
			r.Pairs = append(r.Pairs, CandidatePair{r.Ranking[i].Name, c.Name, better.Compare(s)})
		}
		if place > 0 {
			c.Behind = new(best.Compare(s))
		}
		c.TiedWithBest = place == 0 || c.Behind.Tied && !c.Dropped
	}
	if r.Expected = new(best.Expected()); r.Expected.N > best.Probe.Samples {
		r.TargetN = cmp.Or(r.TargetN, r.Expected.N)
	}
}

// addImages reports all the images, less those found unusable among the most that any candidate was run on.
func (r *Ranking) addImages(ranked *transfer.Ranked, source *datasets.Source) {
	r.Skipped, r.Notes, r.InputNotes = append([]datasets.Skip{}, ranked.Largest.Skipped...), []string{}, ranked.Largest.Notes
	skipped := map[string]bool{}
	for _, skip := range r.Skipped {
		skipped[skip.Path] = true
	}
	counts := make([]int, max(1, len(ranked.Images.Classes)))
	for i, label := range ranked.Images.Labels {
		if label >= 0 && (ranked.AtHand || !skipped[source.Items[i].Path]) {
			counts[label]++
			r.Samples++
		}
	}
	for class, name := range ranked.Images.Classes {
		if counts[class] > 0 {
			r.Classes = append(r.Classes, ClassCount{name, counts[class]})
		}
	}
	if ranked.AtHand {
		r.Unshared = ranked.Largest.Len() - len(ranked.Images.Labels)
	}
}
