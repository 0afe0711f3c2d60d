package analysis

import (
	"cmp"
	"context"
	"errors"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// ErrNothingToPredict means that the input of [Predict] is not one of images and one set of features.
var ErrNothingToPredict = errors.New("a classifier runs on images, or on one set of features")

// Predictions is the result of [Predict].
type Predictions struct {
	Schema int `json:"schema"`
	transfer.Tally
	// Stated is the accuracy that the classifier was written with, or 0 if that was unknown.
	Stated float64  `json:"stated_accuracy,omitzero"`
	Notes  []string `json:"notes"`
	// InputNotes say how the input was read. Package reports turns them into Notes.
	InputNotes []datasets.Note `json:"-"`
}

// Predict runs a file from [Fit] on the input's images or, if it is a head alone, on its features. It passes each
// prediction to use, in order, and keeps none. Images with labels are scored. To classify one picture at a time,
// use [transfer.OpenPredictor].
func Predict(ctx context.Context, classifier string, in Input, use func(transfer.Prediction) error) (*Predictions, error) {
	if (in.Data != "") == in.hasFeatures() {
		return nil, ErrNothingToPredict
	}
	p, err := transfer.OpenPredictor(ctx, classifier, in.Model)
	if err != nil {
		return nil, err
	}
	in.Dataset.KeepUnlabelled = true
	tally, notes, err := in.predict(ctx, p, use)
	if err != nil {
		return nil, err
	}
	return &Predictions{Schema: 1, Tally: *tally, Stated: p.About.Accuracy, Notes: []string{}, InputNotes: notes}, nil
}

func (in Input) predict(ctx context.Context, p *transfer.Predictor, use func(transfer.Prediction) error) (*transfer.Tally, []datasets.Note, error) {
	if in.hasFeatures() {
		files := in.readSets(ctx)
		if len(files) != 1 {
			return nil, nil, ErrNothingToPredict
		} else if files[0].Err != nil {
			return nil, nil, files[0].Err
		}
		tally, err := p.PredictSet(ctx, files[0].Set, use)
		return tally, files[0].Set.Notes, err
	}
	// A few dark images alone would otherwise be read with a shorter range than the training images were.
	in.Dataset.BitDepth = cmp.Or(in.Dataset.BitDepth, p.About.BitDepth)
	source, err := in.OpenData()
	if err != nil {
		return nil, nil, err
	}
	tally, err := p.PredictImages(ctx, source, in.Extraction.Progress, use)
	return tally, source.Notes, err
}
