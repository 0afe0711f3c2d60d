package transfer

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/models"
)

// A Candidate is a model from [OpenModel] to run, or features at hand. [Ranker.Rank] fills in the rest.
type Candidate struct {
	Model *models.Model
	Set   *features.Set // for a model, its features of the most images that it was run on

	Cost           // of the network as far as its layers need it
	Cut   *Cost    // of the network as far as [Layers.Cut] needs it
	Layer *Mixture // what was made of its taps; nil if it has only one layer
	Err   error    // why it was not ranked

	choices []models.Tap // the taps to choose among; nil if its layers are given
	aligned Samples      // features at hand, by shared image
	costs   map[int]Cost // by the number of taps
}

// A Ranker runs a [Race] among models and features. Each image is decoded once for all the models.
type Ranker struct {
	Options
	Exhaustive bool
	// MaxLatency, if set, is the most milliseconds that a model may take for one image. A model whose layers are to be
	// chosen is cut to fit it.
	MaxLatency float64

	Source     *datasets.Source // nil without models
	Extraction features.Options
}

// Ranked is the result of [Ranker.Rank].
type Ranked struct {
	Standings []Standing // best first, and without those whose candidate has an error
	Choice    Choice
	Images    Samples       // the labels and groups of the images that all candidates share; without classes each label is 0
	Largest   *features.Set // of the most images that any candidate had
	AtHand    bool          // Images are rows of features, and not the items of the source

	// Picture is the first image that could be read, if there are models.
	Picture     image.Image
	PicturePath string
}

// ranking is the state of one call of [Ranker.Rank].
type ranking struct {
	Ranker
	Ranked
	all     []*Candidate
	running []*Candidate // by the race's numbers
	order   []int        // of the images, as candidates are run on them
	err     error        // a fault of the data, which ends the ranking
	cleanup func()
}

// Rank orders the candidates, by whose indices the result refers to them. The error is for faults of the data.
func (ranker Ranker) Rank(ctx context.Context, candidates []*Candidate) (*Ranked, error) {
	r := &ranking{Ranker: ranker, all: candidates, cleanup: func() {}}
	defer func() { r.cleanup() }()
	r.admit(ctx)
	if r.AtHand = slices.ContainsFunc(candidates, func(c *Candidate) bool { return c.Model == nil }); r.AtHand {
		if err := r.align(ctx); err != nil {
			return nil, err
		}
	}
	r.running, r.order = sound(candidates), r.Images.Order(r.Seed)
	// Stopping early saves inference. Features at hand are cheap to score unless they are very many.
	race := Race{
		Options: r.Options, Candidates: len(r.running), Images: len(r.order), Classes: len(r.Images.Classes),
		Exhaustive: r.Exhaustive || r.AtHand && len(r.order) <= 2*MaxMeasured, Finish: r.AtHand, Measure: true,
	}
	for _, c := range r.running {
		race.Taps, race.Costs = append(race.Taps, c.choices), append(race.Costs, c.Cost)
	}
	standings, err := race.Run(ctx, func(running []int, size int) ([]Samples, []error) { return r.supply(ctx, running, size) })
	if err = cmp.Or(err, r.err); err != nil {
		return nil, err
	}
	r.conclude(ctx, standings)
	return &r.Ranked, ctx.Err()
}

func sound(candidates []*Candidate) []*Candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool { return c.Err != nil })
}

// admit times the models, and refuses those that are too slow or past a probe's limits before they run on any image.
func (r *ranking) admit(ctx context.Context) {
	if r.Source != nil {
		r.Images = LabelsOf(r.Source)
		for i := 0; i < len(r.Source.Items) && r.Picture == nil && ctx.Err() == nil; i++ {
			if picture, err := r.Source.Items[i].Image(); err == nil {
				r.Picture, r.PicturePath = picture, r.Source.Items[i].Path
			}
		}
	}
	for i, c := range r.all {
		if c.Model == nil {
			if c.Parameters = c.Set.Model.Parameters; Chooses(c.Set) {
				c.choices = c.Set.Taps
			}
			continue
		}
		r.progress("Timing the models", i, len(r.all))
		if classes := len(r.Images.Classes); classes > 1 {
			c.Err = CheckLimits(len(r.Source.Items), c.Model.Info.Dimension, classes)
		}
		if c.Err == nil {
			c.Err = c.fitLatency(ctx, r.MaxLatency)
		}
	}
}

// align runs the models on all the images, and matches their rows with those of the features at hand.
func (r *ranking) align(ctx context.Context) error {
	if toRun := slices.DeleteFunc(sound(r.all), func(c *Candidate) bool { return c.Model == nil }); len(toRun) > 0 {
		if err := r.extract(ctx, r.Source, toRun); err != nil {
			return err
		}
	}
	var sets []*features.Set
	for _, c := range sound(r.all) {
		sets = append(sets, c.Set)
		r.note(c.Set)
	}
	aligned, err := Align(sets)
	if err != nil {
		return err
	}
	for i, c := range sound(r.all) {
		c.aligned = aligned[i]
	}
	if r.Images = aligned[0]; r.Images.Labels == nil {
		r.Images.Labels = make([]int, len(r.Images.Rows))
	}
	return nil
}

// note keeps track of the largest set.
func (r *ranking) note(set *features.Set) {
	if set != nil && (r.Largest == nil || set.Len() > r.Largest.Len()) {
		r.Largest = set
	}
}

// supply gives the first size images of the order, in the order of the data.
func (r *ranking) supply(ctx context.Context, running []int, size int) ([]Samples, []error) {
	images, candidates := slices.Sorted(slices.Values(r.order[:size])), lists.Pick(r.running, running)
	if !r.AtHand {
		r.err = r.extract(ctx, r.Source.Subset(images), candidates)
	}
	r.progress("Fitting probes", 0, 0)
	samples, errs := make([]Samples, len(running)), make([]error, len(running))
	for i, c := range candidates {
		if errs[i] = cmp.Or(r.err, c.Err); errs[i] != nil {
			continue
		} else if r.AtHand {
			samples[i] = c.aligned.Subset(images)
		} else {
			samples[i] = SamplesOf(c.Set)
		}
		if c.Set.Taps != nil && !Chooses(c.Set) {
			if c.Layer, errs[i] = FitMixture(c.Set.Model.Layer, c.Set.Taps, samples[i].Rows); errs[i] == nil {
				samples[i] = c.Layer.Mix(samples[i])
			}
		}
	}
	return samples, errs
}

func (r *ranking) extract(ctx context.Context, source *datasets.Source, candidates []*Candidate) error {
	// A cache of this run's own keeps a later round from repeating an earlier one.
	if r.Extraction.Cache == "" && len(source.Items) < len(r.order) && len(r.Images.Classes) > 1 {
		scratch, remove, err := atomicfile.TempDir("", "rmtfeat-rank-")
		if err != nil {
			return err
		}
		r.Extraction.Cache, r.cleanup = features.Cache(scratch), remove
	}
	var toRun []*models.Model
	for _, c := range candidates {
		toRun = append(toRun, c.Model)
	}
	results, err := Extract(ctx, source, toRun, r.Extraction)
	for i, result := range results {
		candidates[i].Set, candidates[i].Err = result.Set, result.Err
		r.note(result.Set)
	}
	return err
}

// conclude numbers the standings as the caller did, finds what each choice of layers costs, and recommends.
func (r *ranking) conclude(ctx context.Context, standings []Standing) {
	costs := make([]Cost, len(r.all))
	for _, s := range standings {
		c := r.running[s.Candidate]
		if c.Err = s.Err; c.Err != nil {
			continue
		}
		c.Layer = cmp.Or(s.Mixture, c.Layer)
		if c.Model != nil {
			c.Err = c.measure(ctx, r.Picture)
		}
		if s.Candidate = slices.Index(r.all, c); c.Err == nil {
			r.Standings, costs[s.Candidate] = append(r.Standings, s), c.Cost
		}
	}
	if len(r.Standings) == 0 {
		return
	}
	r.Choice = Recommend(r.Standings, costs)
	for _, s := range r.Standings {
		if c := r.all[s.Candidate]; s.Candidate == r.Choice.Candidate && c.Model != nil && s.Probe.Layers != nil && s.Probe.Layers.Cut != nil {
			if cost, err := c.costAt(ctx, s.Probe.Layers.Cut.Depth); err == nil {
				c.Cut = &cost
			}
		}
	}
}

func (r *ranking) progress(stage string, done, total int) {
	if r.Extraction.Progress != nil {
		r.Extraction.Progress(stage, done, total)
	}
}
