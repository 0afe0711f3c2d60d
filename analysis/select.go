package analysis

import (
	"cmp"
	"context"
	"errors"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Selection is the result of [Select].
type Selection struct {
	Schema    int         `json:"schema"`
	Images    []ToLabel   `json:"images"` // The most useful first.
	Budget    int         `json:"budget"`
	Samples   int         `json:"samples"`    // All the images, with and without a label.
	Labelled  int         `json:"labelled"`   // Those that have one.
	LeftBlank int         `json:"left_blank"` // Those that were picked before and have none.
	Classes   []string    `json:"classes"`    // So far.
	Model     models.Info `json:"model"`

	Skipped []datasets.Skip `json:"skipped"`
	Notes   []string        `json:"notes"`
	// InputNotes say how the input was read. Package reports turns them into Notes.
	InputNotes []datasets.Note `json:"-"`
}

// ToLabel is an image that a person should label.
type ToLabel struct {
	Path   string `json:"path"`
	Picked string `json:"picked"` // [datasets.Chosen] or [datasets.Random].
	Row    int    `json:"-"`      // In the set of features.
	JPEG   []byte `json:"-"`      // Nil when only features were given.
}

// Select picks so many images to label: at first those that cover the pool, and once two classes have labels, those that
// a classifier is unsure of. It passes over copies, and images that were picked before and left without a label.
func Select(ctx context.Context, in Input, budget int) (*Selection, error) {
	if budget < 1 {
		return nil, cluster.ErrBudget
	}
	// With the taps that [Fit] takes, the two share the cache.
	in.Dataset.KeepUnlabelled, in.Model.Layer = true, cmp.Or(in.Model.Layer, models.AutoLayer)
	one, err := in.LoadOne(ctx, nil)
	if err != nil {
		return nil, err
	}
	if in.Extraction.Progress != nil {
		in.Extraction.Progress("Choosing images", 0, 0)
	}
	set, samples := one.Set, transfer.SamplesOf(one.Set)
	o := cluster.SelectOptions{Budget: budget, Labelled: set.LabelledRows(), Groups: set.Groups, Seed: in.Seed}
	for _, row := range set.UnlabelledRows() {
		if set.Picked != nil && set.Picked[row] != "" {
			o.Excluded = append(o.Excluded, row)
		}
	}
	if len(o.Labelled) > 0 && len(o.Labelled) < set.Len() {
		o.Predicted, o.Margins, err = transfer.Margins(ctx, samples, in.Seed)
		if err != nil && !errors.Is(err, transfer.ErrTooFew) && !errors.Is(err, transfer.ErrConstant) {
			return nil, err
		}
	}
	picks, err := cluster.Select(ctx, samples.Rows, o)
	if err != nil {
		return nil, err
	}
	s := &Selection{
		Schema: 1, Budget: budget, Samples: set.Len(), Labelled: len(o.Labelled), LeftBlank: len(o.Excluded),
		Classes: append([]string{}, set.Classes...),
		Model:   set.Model, Skipped: append([]datasets.Skip{}, set.Skipped...), Notes: []string{}, InputNotes: set.Notes,
	}
	s.Model.Name = cmp.Or(s.Model.Name, set.Name)
	for _, pick := range picks {
		image := ToLabel{Path: samples.Names[pick.Row], Picked: datasets.Chosen, Row: pick.Row}
		if pick.Random {
			image.Picked = datasets.Random
		}
		s.Images = append(s.Images, image)
	}
	if one.Source == nil {
		return s, nil
	}
	return s, s.addPictures(ctx, one.Source)
}

// addPictures makes them large enough to label from, and smaller when they are many.
func (s *Selection) addPictures(ctx context.Context, source *datasets.Source) error {
	side := 512
	if len(s.Images) > 500 {
		side = 256
	}
	items := map[string]datasets.Item{}
	for _, item := range source.Items {
		items[item.Path] = item
	}
	return parallel.Try(ctx, len(s.Images), func(i int) error {
		if img, err := items[s.Images[i].Path].Image(); err == nil { // The page shows the name of one that has gone since.
			s.Images[i].JPEG = datasets.SmallJPEG(img, side)
		}
		return nil
	})
}
