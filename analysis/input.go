package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	Models   []string        // ONNX files, folders of them, or Hugging Face names
	Layers   []string        // each model is opened at each of them; none for the layer that is found by itself
	Data     string          // a folder or a manifest
	Features []string        // .npz or .npy files, folders of them, or patterns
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
	Failed []Failure
}

// Loaded is a set for each of Models, in order.
type Loaded struct {
	Opened
	Sets []*features.Set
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
	requests := in.requests()
	options := in.Model
	options.Eager = len(requests) == 1 && in.Extraction.Cache == ""
	parallel.For(len(requests), func(i int) {
		r, options := &requests[i], options
		options.Layer = r.layer
		r.model, r.err = models.Open(ctx, r.path, options)
	})
	opened := &Opened{Source: source}
	for _, r := range requests {
		if name := r.name(requests); r.err != nil {
			opened.Failed = append(opened.Failed, Failure{name, r.err})
		} else {
			r.model.Info.Name = name
			opened.Models = append(opened.Models, r.model)
		}
	}
	if err := cmp.Or(ctx.Err(), in.allFailed(opened)); err != nil {
		return nil, err
	}
	return opened, in.chooseNormalisations(ctx, source, opened.Models)
}

// Single is one set of features. Source and Model are nil unless it was extracted just now.
type Single struct {
	Set    *features.Set
	Source *datasets.Source
	Model  *models.Model // It is closed.
}

// LoadOne returns the one set that the input names, or else [ErrNotOneSet] before it runs any model.
// If check is set, it first gets the numbers of images, features and classes, and may refuse them.
func (in Input) LoadOne(ctx context.Context, check func(samples, dimension, classes int) error) (*Single, error) {
	var sets []*features.Set
	for _, file := range in.readSets(ctx) {
		if file.Err != nil {
			return nil, file.Err
		}
		sets = append(sets, file.Set)
	}
	if given := len(sets) + len(in.requests()); given > 1 {
		return nil, fmt.Errorf("%w, not %d", ErrNotOneSet, given)
	}
	opened, err := in.Open(ctx)
	if err != nil {
		return nil, err
	}
	if check == nil {
		check = func(int, int, int) error { return nil }
	}
	if len(sets) == 1 {
		return &Single{Set: sets[0]}, check(sets[0].Len(), sets[0].Dimension, len(sets[0].Classes))
	}
	if err := check(len(opened.Source.Items), opened.Models[0].Info.Dimension, len(opened.Source.Classes)); err != nil {
		return nil, err
	}
	loaded, err := in.Extract(ctx, opened)
	if err != nil {
		return nil, err
	}
	return &Single{loaded.Sets[0], loaded.Source, loaded.Models[0]}, nil
}

// Extract runs opened models on their images, and closes them. Those that fail move from Models to Failed.
func (in Input) Extract(ctx context.Context, opened *Opened) (*Loaded, error) {
	loaded := &Loaded{Opened: Opened{Source: opened.Source, Failed: slices.Clip(opened.Failed)}}
	if len(opened.Models) == 0 {
		return loaded, nil
	}
	results, err := features.Extract(ctx, opened.Source, opened.Models, in.Extraction)
	if err != nil {
		return nil, err
	}
	for i, m := range opened.Models {
		m.Close()
		if results[i].Err != nil {
			loaded.Failed = append(loaded.Failed, Failure{m.Info.Name, results[i].Err})
		} else {
			loaded.Models = append(loaded.Models, m)
			loaded.Sets = append(loaded.Sets, results[i].Set)
		}
	}
	return loaded, in.allFailed(&loaded.Opened)
}

// readSets returns what became of each feature file, followed by the sets at hand.
func (in Input) readSets(ctx context.Context) []features.File {
	files := features.ReadAll(ctx, in.Dataset, in.Features...)
	for _, set := range in.Sets {
		if !in.Dataset.KeepUnlabelled {
			set = set.Labelled()
		}
		own := *set // A ranking may rename it.
		files = append(files, features.File{Path: set.Name, Result: features.Result{Set: &own}})
	}
	for _, file := range files {
		if file.Err == nil && in.Listed != nil {
			in.Listed(&datasets.Source{Classes: file.Set.Classes})
		}
	}
	return files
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

// request is one model at one layer.
type request struct {
	path, layer string
	model       *models.Model
	err         error
}

func (in Input) requests() (requests []request) {
	layers := in.Layers
	if len(layers) == 0 {
		layers = []string{in.Model.Layer}
	}
	for _, name := range in.Models {
		for _, path := range expand(name) {
			for _, layer := range layers {
				if r := (request{path: path, layer: layer}); !slices.Contains(requests, r) {
					requests = append(requests, r)
				}
			}
		}
	}
	return requests
}

// expand lists the models in a folder. Anything else, a folder that is itself one repository too, stands for itself.
func expand(name string) (paths []string) {
	for _, pattern := range []string{"[^.]*.[oO][nN][nN][xX]", "[^.]*/model.onnx", "[^.]*/onnx/model.onnx"} {
		files, _ := fs.Glob(os.DirFS(name), pattern) // The patterns are well formed.
		for _, file := range files {
			paths = append(paths, filepath.Join(name, file))
		}
	}
	repository := slices.Contains(paths, filepath.Join(name, "onnx", "model.onnx")) ||
		slices.Equal(paths, []string{filepath.Join(name, "model.onnx")})
	if len(paths) == 0 || repository {
		return []string{name}
	}
	return paths
}

// name is the shortest end of the model's path that tells it from the others, with the layer if it has several.
func (r request) name(all []request) string {
	name, folder := filepath.Base(r.path), filepath.Dir(r.path)
	if r.model != nil && r.model.Info.Revision != "" {
		name, folder = r.path, "."
	}
	shared := func(other request) bool {
		return filepath.Clean(other.path) != filepath.Clean(r.path) && strings.HasSuffix("/"+filepath.ToSlash(other.path), "/"+name)
	}
	for ; slices.ContainsFunc(all, shared) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		name = filepath.Base(folder) + "/" + name
	}
	if slices.ContainsFunc(all, func(other request) bool { return other.layer != r.layer }) {
		name += ":" + r.layer
	}
	return name
}
