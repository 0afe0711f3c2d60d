package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// The errors of an [Input] that lacks something or holds too much.
var (
	ErrNoInput   = errors.New("there are no features, and no model and images to make them from")
	ErrNoModel   = errors.New("there are images, but no model to run on them")
	ErrNoData    = errors.New("there is a model, but no images to run it on")
	ErrNotOneSet = errors.New("this takes one model at one layer, or one set of features")
)

// Input names models and the images to run them on, or features, or both.
type Input struct {
	Models   []string        // ONNX files, folders of them, or Hugging Face names; each may be a [models.Spec]
	Layers   []string        // each model is opened at each of them; none for the layer that is found by itself
	Sizes    []int           // and at each of these sizes; none for its own
	Data     string          // a folder or a manifest
	Features []string        // .npz or .npy files, folders of them, or patterns; with :LAYER to take part of a file of taps
	Sets     []*features.Set // features at hand, as from [features.New]

	Model      models.Options
	Dataset    datasets.Options
	Extraction features.Options
	// Assume, if set, is the normalisation of a model for which neither the options nor a file gives one. It is then not detected.
	Assume string
	// Detected, if set, hears of each normalisation that was found by trial.
	Detected func(transfer.Detection)
	// Listed, if set, gets the images as soon as they are listed, before any model runs. For features it gets a source with only their classes.
	Listed func(*datasets.Source)
	// BuiltIn, if set, gets the models that stand in when none is named, before any is downloaded.
	BuiltIn func([]models.Backbone)
	// Seed deals the folds by which layers are chosen.
	Seed uint64

	builtIn []models.Backbone
}

// Failure is a model that gave no features.
type Failure struct {
	Name string
	Err  error
}

// Opened is images and models that are ready to run, with their normalisations chosen.
type Opened struct {
	Source *datasets.Source // nil without models
	Models []*models.Model
	Specs  []models.Spec // of Models
	Failed []Failure
}

// Open lists the images and opens the models. Broken models are an error only if nothing else is left.
func (in Input) Open(ctx context.Context) (*Opened, error) {
	switch {
	case len(in.Models) == 0 && !in.hasFeatures():
		return nil, ErrNoInput
	case len(in.Models) == 0 && in.Data != "":
		return nil, ErrNoModel
	case len(in.Models) == 0:
		return &Opened{}, nil
	case in.Data == "":
		return nil, ErrNoData
	}
	source, err := in.OpenData()
	if err != nil {
		return nil, err
	}
	if in.builtIn != nil && in.BuiltIn != nil {
		in.BuiltIn(in.builtIn)
	}
	return in.OpenModels(ctx, source)
}

// OpenData lists the images alone.
func (in Input) OpenData() (*datasets.Source, error) {
	source, err := datasets.Open(in.Data, in.Dataset)
	if err == nil && in.Listed != nil {
		in.Listed(source)
	}
	return source, err
}

// OpenModels is Open for images that come from elsewhere than Data.
func (in Input) OpenModels(ctx context.Context, source *datasets.Source) (*Opened, error) {
	if err := in.Model.Validate(); err != nil {
		return nil, err
	}
	specs, options := in.specs(), in.Model
	options.Eager = len(specs) == 1 && in.Extraction.Cache == ""
	all, errs := make([]*models.Model, len(specs)), make([]error, len(specs))
	parallel.For(len(specs), func(i int) { all[i], errs[i] = transfer.OpenModel(ctx, specs[i], options) })
	opened := &Opened{Source: source}
	for i, m := range all {
		name := specs[i].Among(specs)
		if errs[i] != nil || m.Info.Revision == "" {
			name.Path = name.ShortPath(specs)
		}
		if errs[i] != nil {
			opened.Failed = append(opened.Failed, Failure{name.String(), errs[i]})
		} else {
			m.Info.Name = name.String()
			opened.Models, opened.Specs = append(opened.Models, m), append(opened.Specs, specs[i])
		}
	}
	if err := cmp.Or(ctx.Err(), in.allFailed(opened)); err != nil {
		return nil, err
	}
	return opened, in.chooseNormalisations(ctx, source, opened.Models)
}

func (in Input) hasFeatures() bool { return len(in.Features)+len(in.Sets) > 0 }

func (in Input) allFailed(o *Opened) (err error) {
	if len(o.Models) > 0 || in.hasFeatures() {
		return nil
	}
	for _, failure := range o.Failed {
		err = errors.Join(err, failure.Err)
	}
	return err
}

// orBuiltIn gives these models to images that have none.
func (in Input) orBuiltIn(backbones []models.Backbone) Input {
	if len(in.Models) == 0 && !in.hasFeatures() && in.Data != "" {
		in.builtIn = backbones
		for _, b := range backbones {
			in.Models = append(in.Models, b.Name)
		}
	}
	return in
}

// specs lists each model at each layer and size, unless its name has its own.
func (in Input) specs() (specs []models.Spec) {
	layers, sizes := in.Layers, in.Sizes
	if len(layers) == 0 {
		layers = []string{in.Model.Layer}
	}
	if len(sizes) == 0 {
		sizes = []int{in.Model.Size}
	}
	for _, name := range in.Models {
		for _, named := range models.ParseSpec(name).Expand() {
			for _, layer := range layers {
				for _, size := range sizes {
					spec := models.Spec{Path: named.Path, Layer: cmp.Or(named.Layer, layer), Size: cmp.Or(named.Size, size)}
					if !slices.Contains(specs, spec) {
						specs = append(specs, spec)
					}
				}
			}
		}
	}
	return specs
}
