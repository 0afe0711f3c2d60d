package rmt

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

const (
	// Folds is the number of parts of a [HoldOut]: each is observed in turn, while the others give the moments.
	Folds = estimationRatio + 1
	// MaxClasses is the most classes in a [HoldOut], since the theory is for a bounded number.
	MaxClasses = 50
	// A class keeps this many samples a part, where it has them, even if its proportion is less.
	rareClassSize = 10
)

// ErrTooFewSamples means that no class can be dealt into the parts of a [HoldOut].
var ErrTooFewSamples = errors.New("the theory needs a class with eight images or more, in at least four unrelated groups")

// Samples are feature vectors with what is known of them.
type Samples struct {
	X       mat.Matrix // a row a sample
	Labels  []int      // indices into Classes; nil makes one class, "all"
	Classes []string
	Groups  []int // samples with the same number are related, and stay in one part; nil for none
}

// A HoldOut is [Folds] samples with the same class sizes and no group in common, each with the mixture
// that the others predict for it.
type HoldOut struct {
	Seed      uint64
	Classes   []string // the largest classes that have two samples a part, at most MaxClasses
	Counts    []int    // of each class in one part
	Labels    []int    // of the rows of any part: indices into Classes, ascending
	Dimension int
	Folds     []*Fold
}

// A Fold is one held-out part, with a mixture that never saw it.
type Fold struct {
	Seed uint64 // for this fold's random draws
	Rows []int  // of the held-out samples

	Mixture  *Mixture // with a scale for each sample
	Gaussian *Mixture // without

	Gram     *mat.SymDense // of the held-out samples
	Observed *Observation  // of Gram

	held, others *mat.Dense
}

// NewHoldOut deals the samples into parts of at most about 1,000, and estimates each fold's mixture.
func NewHoldOut(ctx context.Context, samples Samples, seed uint64) (*HoldOut, error) {
	h, parts, err := deal(samples, seed)
	if err != nil {
		return nil, err
	}
	h.Folds, err = collect.Parallel(ctx, Folds, func(held int) (*Fold, error) { return h.newFold(samples.X, parts, held) })
	if err != nil {
		return nil, err
	}
	return h, nil
}

// partLimit caps a part, so that the matrices to factor stay of order 1,536 or less at any dimension.
func partLimit(dimension int) int {
	if dimension <= 1024 {
		return 1000
	}
	return 512
}

// deal chooses the classes and their counts, and returns the rows of each part.
func deal(samples Samples, seed uint64) (*HoldOut, [][]int, error) {
	n, p := samples.X.Dims()
	names, labels := samples.Classes, samples.Labels
	if labels == nil {
		names, labels = []string{"all"}, make([]int, n)
	}
	dealt := split.Samples{Labels: labels, Groups: samples.Groups}.Parts(Folds, seed)
	smallestPart := func(class int) int {
		return len(slices.MinFunc(dealt[class], func(a, b []int) int { return len(a) - len(b) }))
	}
	classes := rand.New(rand.NewPCG(seed, 0x5b117)).Perm(len(dealt))
	classes = slices.DeleteFunc(classes, func(class int) bool { return smallestPart(class) < 2 })
	if len(classes) == 0 {
		return nil, nil, ErrTooFewSamples
	}
	slices.SortStableFunc(classes, func(a, b int) int { return smallestPart(b) - smallestPart(a) })
	classes = classes[:min(len(classes), MaxClasses)]
	slices.Sort(classes)

	h, parts, total := &HoldOut{Seed: seed, Dimension: p}, make([][]int, Folds), 0
	for _, class := range classes {
		total += smallestPart(class)
	}
	for label, class := range classes {
		count := min(smallestPart(class), max(rareClassSize, smallestPart(class)*partLimit(p)/total))
		h.Classes = append(h.Classes, names[class])
		h.Counts = append(h.Counts, count)
		h.Labels = append(h.Labels, slices.Repeat([]int{label}, count)...)
		for part, rows := range dealt[class] {
			parts[part] = append(parts[part], rows[:count]...)
		}
	}
	return h, parts, nil
}

func (h *HoldOut) newFold(x mat.Matrix, parts [][]int, held int) (f *Fold, err error) {
	f = &Fold{Seed: (h.Seed*Folds + uint64(held)) << 8, Rows: parts[held]} // The low byte numbers the draws.
	f.others = linalg.PickRows(x, slices.Concat(slices.Concat(parts[:held], parts[held+1:])...))
	if f.Gaussian, err = Estimate(f.others, slices.Repeat(h.Labels, Folds-1), h.Counts); err != nil {
		return nil, err
	}
	f.Mixture = f.Gaussian.WithScales()
	f.held = linalg.PickRows(x, f.Rows)
	f.Gram = linalg.Gram(1/float64(h.Dimension), f.held)
	f.Observed, err = Observe(f.Gram, h.Dimension, h.Labels)
	return f, err
}

// EachFold gathers a result from every fold, in parallel.
func EachFold[T any](ctx context.Context, h *HoldOut, do func(*Fold) (T, error)) ([]T, error) {
	return collect.Parallel(ctx, len(h.Folds), func(i int) (T, error) { return do(h.Folds[i]) })
}

// Others returns at most limit of the samples behind the fold's mixture, with its classes in proportion.
func (f *Fold) Others(limit int) *mat.Dense {
	return linalg.PickRows(f.others, evenlySpaced(f.others.RawMatrix().Rows, limit))
}

// White returns the held-out samples on the mixture's leading principal axes, each scaled to a variance of 1.
func (f *Fold) White() *mat.Dense {
	const samplesPerAxis = 8 // With fewer, the axes are too noisy to make other samples white.
	return Standardise(f.Mixture.Project(f.held, f.others.RawMatrix().Rows/samplesPerAxis))
}
