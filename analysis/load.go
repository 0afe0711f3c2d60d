package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Single is one set of features. Source, Model and Spec are zero unless it was extracted just now.
type Single struct {
	Set     *features.Set
	Source  *datasets.Source
	Model   *models.Model
	Spec    models.Spec
	Mixture *transfer.Mixture // by which [Input.LoadOne] made Set from several taps, if it did
}

// A Limit gets the numbers of images, features and classes before any model runs, and may refuse them. Nil refuses none.
type Limit func(samples, dimension, classes int) error

// LoadOne is [Input.LoadTaps] followed by [transfer.MixSet], so its set is ready for a probe. It closes the model.
func (in Input) LoadOne(ctx context.Context, limit Limit) (*Single, error) {
	one, err := in.LoadTaps(ctx, limit)
	if err != nil {
		return nil, err
	}
	if one.Model != nil {
		one.Model.Close()
	}
	if one.Set, one.Mixture, err = transfer.MixSet(ctx, one.Set, in.Seed); err != nil {
		return nil, err
	}
	return one, nil
}

// LoadTaps returns the one set that the input names, or else [ErrNotOneSet] before it runs any model.
// Images without a model get [models.Default]. For a mixture or [models.AutoLayer], the set holds the taps as the model
// gives them: see [transfer.WithLayer]. The model is left open.
func (in Input) LoadTaps(ctx context.Context, limit Limit) (*Single, error) {
	in = in.orBuiltIn(slices.DeleteFunc(models.Shortlist(), func(b models.Backbone) bool { return b.String() != models.Default }))
	files := in.readSets(ctx)
	for _, file := range files {
		if file.Err != nil {
			return nil, file.Err
		}
	}
	if given := len(files) + len(in.specs()); given > 1 {
		return nil, fmt.Errorf("%w, not %d", ErrNotOneSet, given)
	}
	opened, err := in.Open(ctx)
	if err != nil {
		return nil, err
	}
	if limit == nil {
		limit = func(int, int, int) error { return nil }
	}
	if len(files) == 1 {
		set := files[0].Set
		return &Single{Set: set}, limit(set.Len(), set.Dimension, len(set.Classes))
	}
	if err := limit(len(opened.Source.Items), opened.Models[0].Info.Dimension, len(opened.Source.Classes)); err != nil {
		return nil, err
	}
	results, err := transfer.Extract(ctx, opened.Source, opened.Models, in.Extraction)
	if err != nil {
		return nil, err
	} else if results[0].Err != nil {
		return nil, results[0].Err
	}
	return &Single{Set: results[0].Set, Source: opened.Source, Model: opened.Models[0], Spec: opened.Specs[0]}, nil
}

// A featureFile has been narrowed to Layer, unless that is empty.
type featureFile struct {
	features.File
	Layer string
}

// readSets returns what became of each feature file, followed by the sets at hand.
func (in Input) readSets(ctx context.Context) (files []featureFile) {
	byLayer := map[string][]string{} // The shards of one set must be read together.
	for _, name := range in.Features {
		spec := models.ParseSpec(name)
		byLayer[spec.Layer] = append(byLayer[spec.Layer], spec.Path)
	}
	for _, layer := range slices.Sorted(maps.Keys(byLayer)) {
		for _, file := range features.ReadAll(ctx, in.Dataset, byLayer[layer]...) {
			if file.Err == nil && layer != "" {
				file.Set, file.Err = transfer.WithLayer(file.Set, layer)
			}
			files = append(files, featureFile{file, layer})
		}
	}
	for _, set := range in.Sets {
		if !in.Dataset.KeepUnlabelled {
			set = set.Labelled()
		}
		files = append(files, featureFile{File: features.File{Path: set.Name, Result: features.Result{Set: set}}})
	}
	for _, file := range files {
		if file.Err == nil && in.Listed != nil {
			in.Listed(&datasets.Source{Classes: file.Set.Classes})
		}
	}
	return files
}
