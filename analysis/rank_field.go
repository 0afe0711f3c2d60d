package analysis

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// A field is the candidates of a ranking, and the images that they share.
type field struct {
	in       Input
	entrants []*entrant
	failed   []Failure
	notes    []string
	err      error // A fault of the data, which ends the ranking.

	images transfer.Samples // Without rows. Images without labels have one class with no name.
	order  []int            // Of the images, as candidates are run on them.
	source *datasets.Source // Nil when all the features are at hand.
	// scratch is a cache of this run's own, which keeps a later round from repeating an earlier one.
	scratch string
}

// An entrant is a model to run, or features at hand.
type entrant struct {
	name     string
	model    *models.Model
	set      *features.Set // Of the most images so far.
	rows     [][]float32   // Features at hand, by image of the field.
	measures *transfer.Measures
}

func newField(ctx context.Context, in Input, seed uint64) (*field, error) {
	f := &field{in: in}
	sets, err := f.readFeatures()
	if err != nil {
		return nil, err
	}
	opened, err := in.Open(ctx)
	if err != nil {
		return nil, err
	}
	if len(sets) > 0 {
		loaded, err := in.Extract(ctx, opened)
		if err != nil {
			return nil, err
		}
		opened, sets = &loaded.Opened, append(loaded.Sets, sets...)
		if err := f.align(sets); err != nil {
			return nil, err
		}
	} else {
		f.enter(opened)
	}
	f.failed = append(f.failed, opened.Failed...)
	if len(f.images.Classes) == 0 {
		f.images.Classes, f.images.Labels = []string{""}, make([]int, len(f.images.Labels))
	}
	f.order = f.images.Order(seed)
	return f, nil
}

// readFeatures reads the feature files that are sound. It names the sets by their paths if some have
// the same name, as the layers of one model do.
func (f *field) readFeatures() (sets []*features.Set, err error) {
	var paths []string
	names := map[string]bool{}
	for _, file := range f.in.readFiles() {
		if file.Err != nil {
			f.failed, err = append(f.failed, Failure{filepath.Base(file.Path), file.Err}), cmp.Or(err, file.Err)
			continue
		}
		sets, paths, names[file.Set.Name] = append(sets, file.Set), append(paths, file.Path), true
	}
	if len(sets) == 0 {
		return nil, err
	}
	for i := 0; i < len(sets) && len(names) < len(sets); i++ {
		sets[i].Name = paths[i]
	}
	return sets, nil
}

func (f *field) enter(opened *Opened) {
	f.source, f.images.Classes = opened.Source, opened.Source.Classes
	groups := map[string]int{}
	for i, item := range f.source.Items {
		if _, seen := groups[item.Group]; !seen || item.Group == "" {
			groups[item.Group] = i
		}
		f.images.Labels, f.images.Groups = append(f.images.Labels, item.Label), append(f.images.Groups, groups[item.Group])
	}
	for _, m := range opened.Models {
		f.add(&entrant{name: m.Info.Name, model: m})
	}
}

// add enters a candidate under a name that no other has.
func (f *field) add(e *entrant) {
	name := e.name
	for n := 2; slices.ContainsFunc(f.entrants, func(other *entrant) bool { return other.name == e.name }); n++ {
		e.name = fmt.Sprintf("%s (%d)", name, n)
	}
	f.entrants = append(f.entrants, e)
}

func (f *field) fail(name string, err error) {
	if !strings.Contains(err.Error(), name) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	f.failed = append(f.failed, Failure{name, err})
}

// samples returns the features of the first size images of the order, in the order of the data.
func (f *field) samples(ctx context.Context, candidates []int, size int) ([]transfer.Samples, []error) {
	images := slices.Sorted(slices.Values(f.order[:size]))
	samples, errs := make([]transfer.Samples, len(candidates)), make([]error, len(candidates))
	if f.source == nil {
		for i, candidate := range candidates {
			samples[i] = f.images
			samples[i].Rows = f.entrants[candidate].rows
			samples[i] = samples[i].Subset(images)
		}
		return samples, errs
	}
	results, err := f.extract(ctx, candidates, images)
	if f.err = err; err != nil {
		return samples, slices.Repeat([]error{err}, len(candidates))
	}
	for i, result := range results {
		if errs[i] = result.Err; result.Err == nil {
			f.entrants[candidates[i]].set, samples[i] = result.Set, samplesOf(result.Set)
		}
	}
	return samples, errs
}

func (f *field) extract(ctx context.Context, candidates, images []int) (_ []features.Result, err error) {
	if f.in.Extraction.Cache == "" && len(images) < len(f.order) && len(f.images.Classes) > 1 {
		if f.scratch, err = os.MkdirTemp("", "rmtfeat-rank-"); err != nil {
			return nil, err
		}
		f.in.Extraction.Cache = features.Cache(f.scratch)
	}
	var running []*models.Model
	for _, candidate := range candidates {
		running = append(running, f.entrants[candidate].model)
	}
	return features.Extract(ctx, f.source.Subset(images), running, f.in.Extraction)
}

func (f *field) progress(stage string, done, total int) {
	if report := f.in.Extraction.Progress; report != nil {
		report(stage, done, total)
	}
}

func (f *field) close() {
	for _, e := range f.entrants {
		if e.model != nil {
			e.model.Close()
		}
	}
	if f.scratch != "" {
		_ = os.RemoveAll(f.scratch) // What is left lies in the system's temporary folder.
	}
}
