package analysis

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"path/filepath"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// candidates are what a ranking compares, and the images that they share.
type candidates struct {
	in     Input
	list   []*candidate
	failed []Failure
	err    error // A fault of the data, which ends the ranking.

	images  transfer.Samples // Their labels and groups. Without classes, every label is 0.
	order   []int            // Of the images, as candidates are run on them.
	source  *datasets.Source // Nil when all the features are at hand.
	largest *features.Set    // The set of the most images so far.
	cleanup []func()
}

// A candidate is a model to run, or features at hand.
type candidate struct {
	Candidate
	model   *models.Model
	set     *features.Set
	aligned transfer.Samples // Features at hand, by shared image.
}

// open reads the feature files and opens the models. Beside feature files, models run on all the images at once.
func (c *candidates) open(ctx context.Context, seed uint64) error {
	sets, err := c.readFeatures(ctx)
	if err != nil {
		return err
	}
	opened, err := c.in.Open(ctx)
	if err != nil {
		return err
	}
	if c.failed = append(c.failed, opened.Failed...); opened.Source != nil {
		c.addModels(ctx, opened)
	}
	if len(sets) > 0 {
		err = c.addSets(ctx, sets)
	}
	c.order = c.images.Order(seed)
	return err
}

// readFeatures reads the feature files that are sound. It names the sets by their paths if some have
// the same name, as the layers of one model do.
func (c *candidates) readFeatures(ctx context.Context) (sets []*features.Set, err error) {
	var paths []string
	names := map[string]bool{}
	for _, file := range c.in.readSets(ctx) {
		if file.Err != nil {
			c.failed, err = append(c.failed, Failure{filepath.Base(file.Path), file.Err}), cmp.Or(err, file.Err)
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

// addModels adds those that are within a probe's limits, and times them.
func (c *candidates) addModels(ctx context.Context, opened *Opened) {
	c.source, c.images = opened.Source, transfer.LabelsOf(opened.Source)
	path, picture := firstPicture(ctx, c.source)
	for i, m := range opened.Models {
		c.cleanup = append(c.cleanup, func() { m.Close() })
		if classes := len(c.images.Classes); classes > 1 {
			if err := transfer.CheckLimits(len(c.source.Items), m.Info.Dimension, classes); err != nil {
				c.failed = append(c.failed, Failure{m.Info.Name, err})
				continue
			}
		}
		added := c.add(m.Info.Name, &candidate{model: m})
		if picture != nil {
			c.progress("Timing the models", i, len(opened.Models))
			added.ImagesPerSecond = transfer.MeasureSpeed(ctx, m, picture)
			added.Seen = []SeenImage{{path, smallJPEG(picture, 160), smallJPEG(m.View(picture), 160)}}
		}
	}
}

// firstPicture returns the first image that can be read, if there is one.
func firstPicture(ctx context.Context, source *datasets.Source) (path string, picture image.Image) {
	for i := 0; i < len(source.Items) && ctx.Err() == nil; i++ {
		if picture, err := source.Items[i].Image(); err == nil {
			return source.Items[i].Path, picture
		}
	}
	return "", nil
}

// addSets adds features at hand, and turns the models into such.
func (c *candidates) addSets(ctx context.Context, sets []*features.Set) error {
	if len(c.list) > 0 {
		results, err := c.extract(ctx, c.source, c.list)
		if err != nil {
			return err
		}
		for i, result := range results {
			if result.Err != nil {
				c.failed = append(c.failed, Failure{c.list[i].Name, result.Err})
			}
		}
		c.list = slices.DeleteFunc(c.list, func(entry *candidate) bool { return entry.set == nil })
	}
	for _, set := range sets {
		c.add(set.Name, &candidate{}).set = c.seen(set)
	}
	sets = nil
	for _, entry := range c.list {
		sets = append(sets, entry.set)
	}
	aligned, err := transfer.Align(sets)
	if err != nil {
		return err
	}
	for i, entry := range c.list {
		entry.aligned = aligned[i]
	}
	if c.source, c.images = nil, aligned[0]; c.images.Labels == nil {
		c.images.Labels = make([]int, len(c.images.Rows))
	}
	return nil
}

// add lists a candidate under a name that no other has.
func (c *candidates) add(name string, entry *candidate) *candidate {
	entry.Name = name
	for n := 2; slices.ContainsFunc(c.list, func(other *candidate) bool { return other.Name == entry.Name }); n++ {
		entry.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	c.list = append(c.list, entry)
	return entry
}

// seen keeps track of the largest set, and returns its argument.
func (c *candidates) seen(set *features.Set) *features.Set {
	if set != nil && (c.largest == nil || set.Len() > c.largest.Len()) {
		c.largest = set
	}
	return set
}

// samples is a [transfer.Supply]. It gives the first size images of the order, in the order of the data.
func (c *candidates) samples(ctx context.Context, running []int, size int) ([]transfer.Samples, []error) {
	defer c.progress("Fitting probes", 0, 0)
	images := slices.Sorted(slices.Values(c.order[:size]))
	samples, errs := make([]transfer.Samples, len(running)), make([]error, len(running))
	var entries []*candidate
	for _, index := range running {
		entries = append(entries, c.list[index])
	}
	if c.source == nil {
		for i, entry := range entries {
			samples[i] = entry.aligned.Subset(images)
		}
		return samples, errs
	}
	results, err := c.extract(ctx, c.source.Subset(images), entries)
	if c.err = err; err != nil {
		return samples, slices.Repeat([]error{err}, len(running))
	}
	for i, result := range results {
		if errs[i] = result.Err; result.Err == nil {
			samples[i] = transfer.SamplesOf(result.Set)
		}
	}
	return samples, errs
}

func (c *candidates) extract(ctx context.Context, source *datasets.Source, entries []*candidate) ([]features.Result, error) {
	// A cache of this run's own keeps a later round from repeating an earlier one.
	if c.in.Extraction.Cache == "" && len(source.Items) < len(c.order) && len(c.images.Classes) > 1 {
		scratch, remove, err := atomicfile.TempDir("", "rmtfeat-rank-")
		if err != nil {
			return nil, err
		}
		c.in.Extraction.Cache, c.cleanup = features.Cache(scratch), append(c.cleanup, remove)
	}
	var running []*models.Model
	for _, entry := range entries {
		running = append(running, entry.model)
	}
	results, err := transfer.Extract(ctx, source, running, c.in.Extraction)
	for i, result := range results {
		entries[i].set = c.seen(result.Set)
	}
	return results, err
}

func (c *candidates) progress(stage string, done, total int) {
	if report := c.in.Extraction.Progress; report != nil {
		report(stage, done, total)
	}
}

func (c *candidates) close() {
	for _, release := range c.cleanup {
		release()
	}
}
