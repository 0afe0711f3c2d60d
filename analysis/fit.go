package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Classifier is the result of [Fit]: an ONNX file, and what to expect of it.
type Classifier struct {
	Schema int `json:"schema"`
	// Score is cross-validated. Its accuracy and interval allow for the choice of layers and of model.
	// If labelled images were chosen, it is that of the random picks alone, without classes, and OnPicks is that of all.
	transfer.Score
	OnPicks *transfer.Score `json:"on_picks,omitempty"`
	Split   *transfer.Score `json:"split,omitempty"` // On the data's own test split, of a head trained on the rest.
	// ChosenAmong is the number of candidates, if there were several. Optimism was taken off the accuracy for that.
	ChosenAmong int             `json:"chosen_among,omitempty"`
	Optimism    float64         `json:"optimism,omitempty"`
	Choice      transfer.Choice `json:"choice,omitzero"` // Set if a cheaper candidate was taken in place of the best.

	Model    models.Info           `json:"model"`         // Its layer is the name of the tap or the mixture.
	Layers   []string              `json:"layers"`        // The taps that the head reads.
	Cut      *transfer.LayerOption `json:"cut,omitempty"` // Fewer taps that are about as good, and faster.
	HeadOnly bool                  `json:"head_only"`     // The file takes features, and not images.
	Bytes    int                   `json:"bytes"`
	ONNX     []byte                `json:"-"`

	Unlabelled transfer.PoolUse `json:"unlabelled,omitzero"`
	transfer.Wildness
	Failed  []Unranked      `json:"failed,omitempty"`
	Skipped []datasets.Skip `json:"skipped"`
	Notes   []string        `json:"notes"`
	// InputNotes say how the input was read. Package reports turns them into Notes.
	InputNotes []datasets.Note `json:"-"`
}

// Write saves the ONNX file. An earlier file is replaced whole or not at all.
func (c *Classifier) Write(path string) error { return atomicfile.WriteBytes(path, c.ONNX) }

// Fit trains a classifier with calibrated probabilities. It chooses the layers unless the input names some, and the model
// by [Rank] if the input names none or several. From features it makes the head alone.
// Images without a label are learnt from too, as [transfer.FitPool] says.
func Fit(ctx context.Context, in Input) (*Classifier, error) {
	in.Model.Layer = cmp.Or(in.Model.Layer, models.AutoLayer)
	if err := in.checkClasses(); err != nil {
		return nil, err
	}
	c := &Classifier{Schema: 1, Layers: []string{}, Notes: []string{}}
	one, err := c.load(ctx, in)
	if err != nil {
		return nil, err
	}
	if one.Model != nil {
		defer one.Model.Close()
	}
	if in.Extraction.Progress != nil {
		in.Extraction.Progress("Fitting the classifier", 0, 0)
	}
	pipeline, err := c.train(ctx, one.Set, in.Seed)
	if err != nil {
		return nil, err
	}
	if c.ONNX, err = pipeline.ONNX(ctx, one.Model, c.Score); err != nil {
		return nil, err
	}
	return c, c.describe(ctx, one, pipeline)
}

// checkClasses refuses images that no classifier could be made of, before any model is downloaded or run.
func (in Input) checkClasses() error {
	if in.Data == "" {
		return nil
	}
	source, err := in.withPool().OpenData()
	if err != nil {
		return err
	}
	return transfer.LabelsOf(source).CheckClasses()
}

// load returns the one set that the input names, or else one from a ranking.
func (c *Classifier) load(ctx context.Context, in Input) (*Single, error) {
	if len(in.Models) > 0 || in.hasFeatures() {
		if one, err := in.withPool().LoadTaps(ctx, transfer.CheckLimits); !errors.Is(err, ErrNotOneSet) {
			return one, err
		}
	}
	if in.Extraction.Cache == "" && in.Data != "" { // The winner need not run twice.
		scratch, remove, err := atomicfile.TempDir("", "rmtfeat-fit-")
		if err != nil {
			return nil, err
		}
		defer remove()
		in.Extraction.Cache = features.Cache(scratch)
	}
	r, err := Rank(ctx, in, RankOptions{Seed: in.Seed})
	if err != nil {
		return nil, err
	}
	chosen := r.Ranking[0]
	if i := slices.IndexFunc(r.Ranking, func(c Candidate) bool { return c.Recommended }); i > 0 {
		chosen, c.Choice = r.Ranking[i], r.Choice
	}
	if chosen.Probe == nil {
		return nil, transfer.ErrNoLabels
	}
	var rivals []*transfer.Probe
	for _, candidate := range r.Ranking {
		rivals = append(rivals, candidate.Probe)
	}
	c.ChosenAmong, c.Failed = len(rivals), r.Failed
	c.Optimism = transfer.Optimism(chosen.Probe, rivals, in.Seed)
	in.Detected = nil // The ranking has told of it.
	return chosen.Input(in).withPool().LoadTaps(ctx, transfer.CheckLimits)
}

func (c *Classifier) describe(ctx context.Context, one *Single, p *transfer.Pipeline) error {
	set := one.Set
	c.Wildness, c.HeadOnly, c.Bytes = p.Probe.Wildness, one.Model == nil, len(c.ONNX)
	c.Model, c.Skipped, c.InputNotes = set.Model, append([]datasets.Skip{}, set.Skipped...), set.Notes
	if set.Taps != nil {
		c.Model = p.Mixture.Describe(set.Model)
	}
	c.Model.Name, c.Model.Dimension = cmp.Or(c.Model.Name, set.Name), p.Mixture.Dimension()
	for _, part := range p.Mixture.Parts {
		if part.Name != "" {
			c.Layers = append(c.Layers, part.Name)
		}
	}
	if p.Probe.Layers != nil {
		c.Cut = p.Probe.Layers.Cut
	}
	if one.Model != nil && p.Mixture.Depth() < len(one.Model.Taps) {
		cut, err := one.Model.Cut(ctx, p.Mixture.Depth())
		if err != nil {
			return err
		}
		c.Model.Parameters = cut.Info.Parameters
	}
	return nil
}
