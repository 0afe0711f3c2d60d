package gan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// Features are those of a pairing's images, with what a classifier that was trained on the real ones makes of them.
type Features struct {
	Real, Generated *features.Set // Real is nil when there are no real images.
	// Predicted is the real class that the classifier gives each generated row. It is nil without a classifier.
	Predicted []int
	// Recall is the classifier's cross-validated accuracy on each real class.
	Recall map[string]float64
}

// Compare sets the generated features beside their Gaussian twin, and beside the real ones class by class.
// The kernel is that of the clustering, as cluster.ParseKernel reads it.
func (p *Pairing) Compare(ctx context.Context, sets Features, kernel string, seed uint64) (result Comparison, err error) {
	first := cmp.Or(sets.Real, sets.Generated)
	x, err := rmt.Normalise(first.Values, first.Dimension, rmt.AsGiven)
	if err != nil {
		return result, err
	}
	scale := math.Sqrt(2 / x.MeanDistance) // The mean squared distance is twice the variance.
	genuine, generated := population{p.Real, sets.Real, scale}, population{p.Generated, sets.Generated, scale}
	classes := p.rowsByClass(sets, seed)
	if result.Sides, err = sides(ctx, genuine, generated, classes, kernel, seed); err != nil || sets.Real == nil {
		return result, err
	}
	result.ByClass, err = collect.Parallel(ctx, len(classes), func(i int) (ClassComparison, error) {
		return compareClass(ctx, genuine, generated, classes[i], i)
	})
	if err != nil {
		return result, err
	}
	switch {
	case sets.Predicted != nil && p.Classes != nil:
		result.recognise(sets, classes)
	case sets.Predicted != nil:
		result.Coverage = coverage(sets)
	}
	result.judge()
	return result, nil
}

// A population is the real images or the generated ones, with their features.
type population struct {
	images *datasets.Source
	set    *features.Set
	scale  float64 // It gives the real features, if there are any, a variance of 1 an entry.
}

func (p population) rows(indices []int) [][]float32 { return lists.Map(indices, p.set.Row) }

// matrix returns a scaled copy of some rows.
func (p population) matrix(indices []int) *mat.Dense {
	x := linalg.Centred(p.rows(indices), []float32(nil))
	x.Scale(p.scale, x)
	return x
}

// thumbnail has no picture if the image isn't at hand, or can no longer be read.
func (p population) thumbnail(row, class int) datasets.Thumbnail {
	if p.images == nil {
		return datasets.Thumbnail{Path: datasets.RowName(row), Class: class}
	}
	t := datasets.Thumbnail{Path: p.set.Paths[row], Class: class}
	if i := slices.IndexFunc(p.images.Items, func(item datasets.Item) bool { return item.Path == t.Path }); i >= 0 {
		if img, err := p.images.Items[i].Image(); err == nil {
			t.JPEG = datasets.SmallJPEG(img, 64)
		}
	}
	return t
}

// classRows lists the rows of one class in each population. Any start of a list is a fair sample of it.
type classRows struct {
	name            string
	label           *int    // The generator's, where it is matched with a real class.
	halves          [][]int // The real rows, in two parts that share no group.
	real, generated []int
}

// rowsByClass returns the generated classes in the order of their labels. If either population has no classes,
// it returns one class of everything.
func (p *Pairing) rowsByClass(sets Features, seed uint64) []classRows {
	names, pooled := sets.Generated.Classes, sets.Generated.Labels == nil || sets.Real != nil && p.Classes == nil
	if pooled {
		names = []string{"all"}
	}
	classes, position := make([]classRows, len(names)), map[string]int{}
	for i, name := range names {
		classes[i], position[name] = classRows{name: name, halves: make([][]int, 2)}, i+1
		if label := slices.Index(p.Classes, name); label >= 0 {
			classes[i].label = &label
		}
	}
	samples := func(set *features.Set) split.Samples {
		labels := make([]int, set.Len())
		for row := 0; !pooled && row < len(labels); row++ {
			labels[row] = position[set.Classes[set.Labels[row]]] - 1 // A real class that no label makes is dealt nowhere.
		}
		return split.Samples{Labels: labels, Groups: set.Groups}
	}
	for i, parts := range samples(sets.Generated).Parts(1, seed) {
		classes[i].generated = parts[0]
	}
	if sets.Real != nil {
		for i, halves := range samples(sets.Real).Parts(2, seed) {
			classes[i].halves, classes[i].real = halves, slices.Concat(halves...)
		}
	}
	return classes
}
