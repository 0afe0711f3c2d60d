package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// ErrNoBackbone means that the input of [AnalyzeGenerator] has no model, or has features.
var ErrNoBackbone = errors.New("a generator's images must run through a backbone, and stored features can't stand in for one")

// GeneratorOptions says how to analyse a generator. The zero value gives the defaults.
type GeneratorOptions struct {
	AnalyzeOptions
	gan.PairOptions
	// Paired, if set, gets the images as soon as they are listed and their classes matched, before any model runs.
	Paired func(*gan.Pairing)
}

// GeneratorAnalysis is the result of [AnalyzeGenerator]. The embedded analysis is that of the real images, at the
// generator's resolution, or that of the generated ones when there are no others.
type GeneratorAnalysis struct {
	*Analysis
	Generator GeneratorReport `json:"generator"`
}

// GeneratorReport says what a generator makes, and how that compares with real images.
type GeneratorReport struct {
	gan.Info
	Summary   []string       `json:"summary"` // The answer, in plain sentences, which package reports writes.
	Samples   int            `json:"samples"`
	Lipschitz *gan.Lipschitz `json:"lipschitz"`
	// Secondary makes a report open with the real images' features, and not with the verdict on the generator.
	Secondary bool `json:"secondary,omitempty"`
	gan.Comparison
	gan.Resizing
	// Analysis is that of the generated features, without pictures. It is there only with real images.
	Analysis *Analysis `json:"analysis,omitempty"`
}

// AnalyzeGenerator streams a generator's images through the input's model, and analyses their features.
// If the input has data too, it compares the two kinds of image class by class.
func AnalyzeGenerator(ctx context.Context, in Input, g *gan.Generator, options GeneratorOptions) (*GeneratorAnalysis, error) {
	if len(in.Models) == 0 || in.hasFeatures() {
		return nil, ErrNoBackbone
	}
	var data *datasets.Source
	if in.Data != "" {
		var err error
		if data, err = in.OpenData(); err != nil {
			return nil, err
		}
	}
	pairing, err := g.Pair(data, options.PairOptions, options.Seed)
	if err = cmp.Or(options.Validate(), err); err != nil {
		return nil, err
	}
	if options.Paired != nil {
		options.Paired(pairing)
	}
	opened, err := in.OpenModels(ctx, cmp.Or(pairing.Real, pairing.Generated))
	if err != nil {
		return nil, err
	}
	if len(opened.Models)+len(opened.Failed) > 1 || len(opened.Models[0].Taps) > 1 {
		return nil, ErrNotOneSet
	}
	return AnalyzePairing(ctx, pairing, opened.Models[0], in.Extraction, options.AnalyzeOptions)
}

// AnalyzePairing is [AnalyzeGenerator] for images and a model that are at hand. It closes the model.
func AnalyzePairing(ctx context.Context, pairing *gan.Pairing, model *models.Model, extraction features.Options, options AnalyzeOptions) (*GeneratorAnalysis, error) {
	defer model.Close()
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	options.Progress("Bounding the Lipschitz constant", 0, 0)
	bounds, err := pairing.Generator.Lipschitz(ctx, options.Seed)
	if err != nil {
		return nil, err
	}
	analyze := func(images *datasets.Source) (*features.Set, *Analysis, error) {
		set, err := pairing.Extract(ctx, images, model, extraction)
		if err != nil {
			return nil, nil, err
		}
		own := options
		own.Images, own.Model, own.Generated = nil, nil, images == pairing.Generated
		if images == cmp.Or(pairing.Real, pairing.Generated) {
			own.Images, own.Model = images, model
		}
		result, err := Analyze(ctx, set, own)
		return set, result, err
	}
	var sets gan.Features
	var ofReal, ofGenerated *Analysis
	if pairing.Real != nil {
		if sets.Real, ofReal, err = analyze(pairing.Real); err != nil {
			return nil, fmt.Errorf("on the real images: %w", err)
		}
	}
	sets.Generated, ofGenerated, err = analyze(pairing.Generated)
	if err != nil && ctx.Err() == nil && bounds.Lower == 0 {
		return nil, fmt.Errorf("%s has collapsed: it makes the same image whatever the noise", pairing.Generator.Info.Name)
	} else if err != nil {
		return nil, fmt.Errorf("on the generated images: %w", err)
	}

	options.Progress("Comparing", 0, 0)
	report := GeneratorReport{Info: pairing.Generator.Info, Samples: sets.Generated.Len(), Lipschitz: bounds, Resizing: pairing.Resizing}
	if ofReal != nil {
		report.Analysis = ofGenerated
		if sets.Predicted, sets.Recall, err = classifyGenerated(ctx, sets, ofReal.Probe, options.Seed); err != nil {
			return nil, err
		}
	}
	if report.Comparison, err = pairing.Compare(ctx, sets, options.Kernel, options.Seed); err != nil {
		return nil, err
	}
	return &GeneratorAnalysis{cmp.Or(ofReal, ofGenerated), report}, nil
}

// classifyGenerated asks the real images' probe, if they have one, what each generated image shows.
func classifyGenerated(ctx context.Context, sets gan.Features, probe *transfer.Probe, seed uint64) (predicted []int, recall map[string]float64, err error) {
	if probe == nil {
		return nil, nil, nil
	}
	classifier, err := transfer.Train(ctx, transfer.SamplesOf(sets.Real), seed)
	if err != nil {
		return nil, nil, err
	}
	recall = map[string]float64{}
	for _, class := range probe.Classes {
		recall[class.Name] = class.Accuracy
	}
	predicted, err = classifier.Predict(transfer.SamplesOf(sets.Generated).Rows)
	return predicted, recall, err
}
