package cluster

import (
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// The reasons for which a part of a comparison is missing.
var (
	ErrNoClasses = errors.New("this needs labels with two classes or more")
	ErrNoSignal  = errors.New("the classes differ by no more than noise, in both their means and their covariances")
	ErrLowRank   = errors.New("the law is for many dimensions: it needs a rank of 16 or more, and about 170 images")
)

const (
	// minHermiteRank is the fewest dimensions in which xᵀy/√p is near enough to normal.
	minHermiteRank = 16
	// A kernel's density comes from twice the samples that it predicts, and at most this many, since it takes an
	// eigenproblem of that order. No part is as large.
	maxDensitySamples = 1536
)

// compareTaylor averages the folds' expansions of a kernel, and compares its spectrum.
func compareTaylor(h *rmt.HoldOut, kernel Kernel, trials []*trial, meanDistance float64) (*TaylorComparison, error) {
	if !allExpanded(trials) {
		return nil, firstPredictionErr(trials)
	}
	mean := func(number func(*rmt.Taylor) float64) float64 {
		return collect.Mean(trials, func(t *trial) float64 { return number(t.taylor) })
	}
	c := &TaylorComparison{
		Kernel:         kernel.Name,
		Tau:            mean(func(t *rmt.Taylor) float64 { return t.Tau }),
		Kappa:          mean(func(t *rmt.Taylor) float64 { return t.Kappa }),
		Products:       collect.MeanMatrix(trials, func(t *trial) mat.Matrix { return t.taylor.Products }),
		Error:          collect.Mean(trials, func(t *trial) float64 { return t.taylorError }),
		DistanceSpread: distanceSpread(h.Folds[0].Gram) / meanDistance,
	}
	for order := range c.Derivatives {
		c.Derivatives[order] = mean(func(t *rmt.Taylor) float64 { return t.Derivatives[order] })
	}
	for class := range h.Counts {
		c.Traces = append(c.Traces, mean(func(t *rmt.Taylor) float64 { return t.Traces[class] }))
		c.PsiSpread = append(c.PsiSpread, mean(func(t *rmt.Taylor) float64 { return t.Psi[class] }))
	}
	c.Signal, c.SignalErr = meanSignal(trials, len(h.Counts))
	c.Spectrum, c.SpectrumErr = compareKernelSpectrum(h, kernel, trials)
	return c, nil
}

func meanSignal(trials []*trial, classes int) (*SignalShares, error) {
	if classes < 2 {
		return nil, ErrNoClasses
	}
	shares, count := &SignalShares{}, float64(len(trials))
	for _, t := range trials {
		means, traces, shapes, ok := t.taylor.Signal()
		if !ok {
			return nil, ErrNoSignal
		}
		shares.Means += means / count
		shares.Traces += traces / count
		shares.Shapes += shapes / count
	}
	return shares, nil
}

func compareKernelSpectrum(h *rmt.HoldOut, kernel Kernel, trials []*trial) (*rmt.SpectrumComparison, error) {
	if err := firstPredictionErr(trials); err != nil {
		return nil, err
	}
	first := h.Folds[0]
	eigenvalues, err := linalg.Eigenvalues(kernel.centred(first.Gram, h.Dimension))
	if err != nil {
		return nil, err
	}
	var pairs []rmt.SpectrumPair
	for _, t := range trials {
		pairs = append(pairs, t.spectrum)
	}
	spectrum := rmt.MatchSpikes(pairs, h.Labels)
	spectrum.Eigenvalues = collect.Float32s(eigenvalues)
	density, err := rmt.SubsampleDensity(kernel.Matrix(first.Others(min(2*len(h.Labels), maxDensitySamples))), len(h.Labels))
	if spectrum.DensityErr = err; err == nil {
		spectrum.Density = density.Compare(eigenvalues)
	}
	return &spectrum, nil
}

// distanceSpread returns the standard deviation of ‖x_i − x_j‖²/p over all pairs.
func distanceSpread(gram *mat.SymDense) float64 {
	var distances []float64
	for i := range gram.SymmetricDim() {
		for j := range i {
			distances = append(distances, gram.At(i, i)+gram.At(j, j)-2*gram.At(j, i))
		}
	}
	return stat.PopStdDev(distances, nil)
}

// CompareHermite compares the spectrum of a kernel of the Scaled family on whitened held-out samples with its
// limiting law. For a chosen kernel of another family it takes tanh.
func CompareHermite(h *rmt.HoldOut, chosen Kernel) (*HermiteComparison, error) {
	const whiteDistance = 2 // The mean of ‖x − y‖²/p for white samples.
	white := h.Folds[0].White()
	n, p := white.Dims()
	if p < minHermiteRank {
		return nil, ErrLowRank
	}
	name := "tanh"
	if chosen.Family == Scaled {
		name = chosen.Name
	}
	kernel, err := ParseKernel(name, whiteDistance)
	if err != nil {
		return nil, err
	}
	f := kernel.F
	law, err := rmt.NewHermite(f)
	if err != nil {
		return nil, err
	}
	kernel.F = func(t float64) float64 { return f(t) - law.A0 }
	gram := linalg.Gram(1/float64(p), white)
	eigenvalues, err := linalg.Eigenvalues(kernel.FromGram(gram, p))
	if err != nil {
		return nil, err
	}
	linear, err := linalg.Eigenvalues(law.Linear(gram, p, rand.New(rand.NewPCG(h.Seed, 0x4e))))
	if err != nil {
		return nil, err
	}
	return &HermiteComparison{
		Kernel: name, A0: law.A0, A1: law.A1, A2: law.A2, Nu: law.Nu, Dimension: p,
		Eigenvalues: collect.Float32s(eigenvalues), Linear: collect.Float32s(linear), Density: *law.Density(n, p).Compare(eigenvalues),
	}, nil
}
