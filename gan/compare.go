package gan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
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

func (p population) rows(indices []int) [][]float32 {
	rows := make([][]float32, len(indices))
	for i, index := range indices {
		rows[i] = p.set.Row(index)
	}
	return rows
}

// matrix returns a scaled copy of some rows.
func (p population) matrix(indices []int) *mat.Dense {
	x := linalg.Centred(p.rows(indices), []float32(nil))
	x.Scale(p.scale, x)
	return x
}

// thumbnail has no picture if the image can no longer be read.
func (p population) thumbnail(row, class int) datasets.Thumbnail {
	t := datasets.Thumbnail{Path: p.set.Paths[row], Class: class}
	item := p.images.Items[slices.IndexFunc(p.images.Items, func(item datasets.Item) bool { return item.Path == t.Path })]
	if img, err := item.Image(); err == nil {
		t.JPEG = datasets.SmallJPEG(img, 64)
	}
	return t
}

// classRows lists the rows of one class in each population, in random order. Real rows come a group at a time.
type classRows struct {
	name            string
	label           *int // The generator's, where it is matched with a real class.
	real, generated []int
}

// rowsByClass returns the generated classes in the order of their labels. If either population has no classes,
// it returns one class of everything.
func (p *Pairing) rowsByClass(sets Features, seed uint64) []classRows {
	pooled := sets.Generated.Labels == nil || sets.Real != nil && p.Classes == nil
	shuffled := func(set *features.Set) map[string][]int {
		if set == nil {
			return nil
		}
		rank := rand.New(rand.NewPCG(seed, 0x6a17)).Perm(set.Len())
		rows, byClass := slices.Clone(rank), map[string][]int{}
		slices.SortStableFunc(rows, func(a, b int) int { return rank[set.Groups[a]] - rank[set.Groups[b]] })
		for _, row := range rows {
			name := "all"
			if !pooled {
				name = set.Classes[set.Labels[row]]
			}
			byClass[name] = append(byClass[name], row)
		}
		return byClass
	}
	realRows, generatedRows := shuffled(sets.Real), shuffled(sets.Generated)
	names := sets.Generated.Classes
	if pooled {
		names = []string{"all"}
	}
	classes := make([]classRows, len(names))
	for i, name := range names {
		classes[i] = classRows{name: name, real: realRows[name], generated: generatedRows[name]}
		if label := slices.Index(p.Classes, name); label >= 0 {
			classes[i].label = &label
		}
	}
	return classes
}
