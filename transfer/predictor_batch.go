package transfer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// A Tally sums up the predictions for many images.
type Tally struct {
	Samples    int          `json:"samples"`
	Unfamiliar int          `json:"unfamiliar"`
	Predicted  []ClassCount `json:"predicted"` // for every class of the classifier

	// Score is that on the images whose label is one of the classifier's. It is nil if there are none.
	Score *Score `json:"score,omitempty"`
	// UnknownLabels are the others. Their images have predictions, but no part in the score.
	UnknownLabels []ClassCount `json:"unknown_labels,omitempty"`
	// TrainedOn is about how many of the scored images are files that the classifier was trained on, or 0 if there is no
	// sign of any. Untrained is then the score on a random seven in eight of the rest, if there are such.
	TrainedOn int    `json:"trained_on,omitempty"`
	Untrained *Score `json:"untrained,omitempty"`

	Skipped []datasets.Skip `json:"skipped"`
}

// ClassCount is a number of images with one label.
type ClassCount struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// PredictImages passes the prediction for each readable image to use, in order, and keeps no image, features or
// probabilities. Progress may be nil.
func (p *Predictor) PredictImages(ctx context.Context, source *datasets.Source, progress func(stage string, done, total int), use func(Prediction) error) (*Tally, error) {
	if p.model == nil {
		return nil, ErrTakesFeatures
	}
	c := p.newCounter(LabelsOf(source))
	unreadable, err := features.Stream(ctx, source, p.model, progress, func(i int, digest datasets.Digest, output []float32) error {
		prediction, err := p.prediction(output)
		if err != nil {
			return err
		}
		prediction.Path = source.Items[i].Path
		c.add(i, shorten(digest), prediction)
		return use(prediction)
	})
	if err != nil {
		return nil, err
	}
	return c.finish(slices.Concat(source.Skipped, unreadable)), nil
}

// PredictSet is [Predictor.PredictImages] for a head alone. It returns [ErrOtherFeatures] if the set says that it comes
// from another model, layer or preprocessing than the training features did.
func (p *Predictor) PredictSet(ctx context.Context, set *features.Set, use func(Prediction) error) (*Tally, error) {
	if p.head == nil {
		return nil, ErrTakesImages
	}
	want := p.About.Input
	if set.Taps != nil && want.Layer != "" {
		if narrowed, err := WithLayer(set, want.Layer); err == nil {
			set = narrowed
		}
	}
	if got := originOf(set); got != want && got.SHA256 != "" && want.SHA256 != "" {
		return nil, fmt.Errorf("%w: they are from %s, and those were from %s", ErrOtherFeatures, got.describe(set.Model.Name), want.describe(p.About.Model))
	}
	s := SamplesOf(set)
	c := p.newCounter(s)
	for i, row := range s.Rows {
		prediction, err := p.PredictRow(row)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Names[i], err)
		}
		prediction.Path = s.Names[i]
		c.add(i, fingerprint(set, i), prediction)
		if err := use(prediction); err != nil {
			return nil, err
		}
	}
	return c.finish(set.Skipped), nil
}

func (o Origin) describe(model string) string {
	return fmt.Sprintf("%s (%.8s) at %s, with %s and %s", model, o.SHA256, o.Layer, o.Preprocess, o.Resize)
}

// A counter gathers a [Tally].
type counter struct {
	Tally
	given   Samples // the labels and groups that the images came with
	columns map[string]int
	unknown []int // by given class
	trained bloomFilter

	scored    Samples // with the classifier's classes
	predicted []int
	copyOf    []int          // for each scored sample, the first with the same content
	first     map[uint64]int // by fingerprint
	matched   []bool         // by scored sample, whether it may have been trained on
}

func (p *Predictor) newCounter(given Samples) *counter {
	c := &counter{
		given: given, columns: map[string]int{}, unknown: make([]int, len(given.Classes)), trained: p.About.Trained,
		scored: Samples{Classes: p.Classes}, first: map[uint64]int{},
	}
	for column, name := range p.Classes {
		c.columns[name] = column
		c.Predicted = append(c.Predicted, ClassCount{Name: name})
	}
	return c
}

func (c *counter) add(i int, fingerprint uint64, p Prediction) {
	c.Samples++
	c.Predicted[c.columns[p.Label]].Count++
	if p.Unfamiliar {
		c.Unfamiliar++
	}
	if len(c.given.Classes) == 0 || c.given.Labels[i] < 0 {
		return
	}
	label, known := c.columns[c.given.Classes[c.given.Labels[i]]]
	if !known {
		c.unknown[c.given.Labels[i]]++
		return
	}
	if _, seen := c.first[fingerprint]; !seen {
		c.first[fingerprint] = len(c.predicted)
	}
	c.scored.Labels = append(c.scored.Labels, label)
	c.scored.Groups = append(c.scored.Groups, c.given.group(i))
	c.predicted = append(c.predicted, c.columns[p.Label])
	c.copyOf = append(c.copyOf, c.first[fingerprint])
	c.matched = append(c.matched, c.trained.matches(fingerprint))
}

func (c *counter) finish(skipped []datasets.Skip) *Tally {
	t := c.Tally
	t.Skipped = append([]datasets.Skip{}, skipped...)
	for a, count := range c.unknown {
		if count > 0 {
			t.UnknownLabels = append(t.UnknownLabels, ClassCount{c.given.Classes[a], count})
		}
	}
	n := len(c.predicted)
	if n == 0 {
		return &t
	}
	c.scored.Groups = split.Union(n, c.scored.Groups, c.copyOf)
	distinct := slices.DeleteFunc(lists.Indices(n), func(i int) bool { return c.copyOf[i] != i })
	untrained := slices.DeleteFunc(slices.Clone(distinct), func(i int) bool { return c.matched[i] })
	t.Score, t.TrainedOn = c.score(distinct), c.trained.members(len(distinct)-len(untrained), len(distinct))
	if t.TrainedOn > 0 && len(untrained) > 0 {
		t.Untrained = c.score(untrained)
	}
	return &t
}

func (c *counter) score(samples []int) *Score {
	s := c.scored.Subset(samples)
	score := newScore(s, s, lists.Pick(c.predicted, samples))
	score.Chance = 1 / float64(len(s.Classes))
	return &score
}
