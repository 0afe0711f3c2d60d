package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/models"
)

// GeneratorOptions says how to analyse a generator. The zero value gives the defaults.
type GeneratorOptions struct {
	AnalyzeOptions
	// PerClass is the number of images to generate for each class. By default they come to about 2,000 in all.
	PerClass int
	// ClassMap says which real class each label makes: "0=cat,1=dog", or "cat,dog" in the order of the labels.
	// By default names are matched where the generator has them, and labels follow the folders' order otherwise.
	ClassMap string
}

// AnalyzeGenerator streams a generator's images through the input's model, and analyses their features.
// If the input has data too, it compares the two kinds of image class by class.
func AnalyzeGenerator(ctx context.Context, in Input, g *gan.Generator, options GeneratorOptions) (*GeneratorAnalysis, error) {
	if len(in.Models) == 0 || len(in.Features) > 0 {
		return nil, errors.New("--generator needs a backbone to run its images through: give --model, and not --features")
	}
	var genuine *datasets.Source
	if in.Data != "" {
		var err error
		if genuine, err = in.OpenData(); err != nil {
			return nil, err
		}
	}
	s, err := newStudy(in, g, genuine, options)
	if err != nil {
		return nil, err
	}
	opened, err := in.OpenModels(ctx, s.first().images)
	if err != nil {
		return nil, err
	}
	if len(opened.Models)+len(opened.Failed) > 1 {
		return nil, errors.New("a generator is analysed through one model at one layer: give --model and --layer once")
	}
	return s.run(ctx, opened.Models[0])
}

// Demo is [AnalyzeGenerator] on the images, the backbone and the generator that are built in.
func Demo(ctx context.Context, options GeneratorOptions) (*GeneratorAnalysis, error) {
	model, err := models.Parse("demo-backbone.onnx", demo.Backbone, models.Options{Preprocess: "unit", Fit: "squash"})
	if err != nil {
		return nil, err
	}
	g, err := gan.Parse("demo-generator.onnx", demo.Generator, gan.Options{})
	if err != nil {
		return nil, err
	}
	s, err := newStudy(Input{Extraction: features.Options{Progress: options.Progress}}, g, demo.Images().Sample(2000), options)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, model)
}

// study holds what the stages of a generator's analysis share.
type study struct {
	GeneratorOptions
	in              Input
	generator       *gan.Generator
	real, generated *kind          // real is nil without data
	labels          map[string]int // the generator's label for each real class; nil unless both have classes
	report          *GeneratorReport
	notes           []string
}

// kind is one kind of image, with its features.
type kind struct {
	name     string
	images   *datasets.Source
	set      *features.Set
	x        *normalised // centred and scaled by the first kind's moments
	analysis *Analysis
}

// kinds lists the real images, if there are any, and the generated ones.
func (s *study) kinds() []*kind {
	if s.real == nil {
		return []*kind{s.generated}
	}
	return []*kind{s.real, s.generated}
}

func (s *study) first() *kind { return s.kinds()[0] }

// newStudy lists both kinds of image. It finds every mistake in the input that it can before any inference.
func newStudy(in Input, g *gan.Generator, genuine *datasets.Source, options GeneratorOptions) (*study, error) {
	const inAll, leastPerClass = 2000, 12
	perClass := cmp.Or(options.PerClass, max(inAll/max(len(g.Info.Classes), 1), leastPerClass))
	if perClass < 8 {
		return nil, fmt.Errorf("--per-class is %d: an analysis needs 8 or more", perClass)
	}
	generated, err := g.Images(perClass, options.Seed)
	if err = cmp.Or(options.Validate(), err); err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	s := &study{
		GeneratorOptions: options, in: in, generator: g,
		generated: &kind{name: "generated", images: generated}, report: &GeneratorReport{Info: g.Info},
	}
	s.notify(g.Info.String())
	if genuine != nil {
		s.real = &kind{name: "real", images: genuine}
	}
	if err := s.matchClasses(); err != nil {
		return nil, err
	}
	if genuine != nil {
		s.matchResolution()
	}
	return s, nil
}

func (s *study) notify(sentence string) {
	if s.in.Notify != nil {
		s.in.Notify(sentence)
	}
}

// matchResolution brings both kinds of image to the lower of their resolutions, in the generator's proportions.
func (s *study) matchResolution() {
	made, typical := s.generator.Info.Shape, gan.TypicalShape(s.real.images)
	common := made
	if scale := min(float64(typical.Width)/float64(made.Width), float64(typical.Height)/float64(made.Height)); scale > 0 && scale < 1 {
		common.Width, common.Height = max(int(scale*float64(made.Width)+0.5), 1), max(int(scale*float64(made.Height)+0.5), 1)
		s.generated.images = common.Reduce(s.generated.images)
		s.notes = append(s.notes, fmt.Sprintf("Generated images are reduced to %v, like the real ones.", common))
	}
	s.real.images = common.Reduce(s.real.images)
	if typical != common {
		s.notes = append(s.notes, fmt.Sprintf("Real images are cropped and resized to %v, like the generated ones, in all of this report.", common))
	}
	s.report.Resolution = &common
}

func (s *study) run(ctx context.Context, model *models.Model) (*GeneratorAnalysis, error) {
	defer model.Close()
	s.Progress("Bounding the Lipschitz constant", 0, 0)
	var err error
	if s.report.Lipschitz, err = s.generator.Lipschitz(ctx, s.Seed); err != nil {
		return nil, err
	}
	for _, k := range s.kinds() {
		if err := s.analyze(ctx, k, model); err != nil {
			if k == s.generated && ctx.Err() == nil && s.report.Lipschitz.Lower == 0 {
				return nil, fmt.Errorf("%s has collapsed: it makes the same image whatever the noise", s.report.Name)
			}
			return nil, fmt.Errorf("on the %s images: %w", k.name, err)
		}
	}
	s.Progress("Comparing", 0, 0)
	if err := s.compare(ctx); err != nil {
		return nil, err
	}
	s.report.Samples = s.generated.set.Len()
	s.conclude()
	result := &GeneratorAnalysis{s.first().analysis, *s.report}
	result.Notes = slices.Concat(s.notes, result.Notes)
	return result, nil
}

func (s *study) analyze(ctx context.Context, k *kind, model *models.Model) error {
	results, err := features.Extract(ctx, k.images, []*models.Model{model}, s.in.Extraction)
	if err != nil {
		return err
	}
	if k.set = results[0].Set; results[0].Err != nil {
		return results[0].Err
	}
	if k == s.generated {
		// Samples are independent draws however alike they look, so they aren't grouped as near copies.
		k.set.Notes = nil
		for i := range k.set.Groups {
			k.set.Groups[i] = i
		}
	}
	options := s.AnalyzeOptions
	options.Images, options.Model = nil, nil
	if k == s.first() {
		options.Images, options.Model = k.images, model
	}
	k.analysis, err = Analyze(ctx, k.set, options)
	return err
}

func (s *study) compare(ctx context.Context) error {
	scale, err := normalise(s.first().set, "center")
	if err != nil {
		return err
	}
	for _, k := range s.kinds() {
		k.x = &normalised{set: k.set, gains: slices.Repeat(scale.gains[:1], k.set.Len()), offsets: scale.offsets}
	}
	pairs := s.pairClasses()
	if s.report.Sides, err = s.sides(ctx, pairs); err != nil || s.real == nil {
		return err
	}
	s.report.Analysis = s.generated.analysis
	if s.report.ByClass, err = gather(ctx, len(pairs), func(i int) (ClassComparison, error) { return s.compareClass(pairs[i], i) }); err != nil {
		return err
	}
	return s.recognise(ctx, pairs)
}
