package rmt

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/collect"
)

// CloseDistance is the largest Kolmogorov–Smirnov distance at which a density counts as right.
// One sample of a few hundred can itself be about half as far from its law.
const CloseDistance = 0.03

// CompareGram sets the predicted spectrum and resolvent of the Gram matrix beside the observed ones.
// A part that fails is left out, with its error.
func (h *HoldOut) CompareGram(ctx context.Context) *GramComparison {
	const shownEigenvectors = 4
	first := h.Folds[0]
	gram := &GramComparison{Classes: h.Classes, Counts: h.Counts, Folds: Folds, Eigenvectors: [][]float32{}}
	for _, count := range h.Counts {
		gram.Estimated = append(gram.Estimated, estimationRatio*count)
	}
	for j, value := range first.Observed.Values[:min(shownEigenvectors, len(h.Labels))] {
		if value > 0 {
			gram.Eigenvectors = append(gram.Eigenvectors, collect.Float32s(mat.Col(nil, j, first.Observed.Vectors)))
		}
	}
	spectra, err := EachFold(ctx, h, func(f *Fold) (SpectrumPair, error) {
		predicted, err := f.Mixture.Spectrum()
		return SpectrumPair{predicted, f.Observed.Values, f.Observed.Vectors}, err
	})
	gram.SpectrumComparison, gram.SpikesErr = MatchSpikes(spectra, h.Labels), err
	gram.Eigenvalues = collect.Float32s(first.Observed.Values)
	gram.Density, gram.DensityErr = first.compareDensity(first.Mixture)
	gram.Scale = h.compareScale(gram.Density)
	gram.ResolventErr = h.compareResolvents(ctx, gram)
	return gram
}

func (f *Fold) compareDensity(m *Mixture) (*DensityCurve, error) {
	density, err := m.Density()
	if err != nil {
		return nil, err
	}
	return density.Compare(f.Observed.Values), nil
}

// compareScale sets the Gaussian mixture's density beside that with the scales, which may be nil.
func (h *HoldOut) compareScale(scaled *DensityCurve) *ScaleComparison {
	scale := &ScaleComparison{Spread: collect.Mean(h.Folds, func(f *Fold) float64 { return f.Mixture.ScaleSpread() })}
	gaussian, err := h.Folds[0].compareDensity(h.Folds[0].Gaussian)
	if err != nil || scaled == nil {
		return scale
	}
	if scale.GaussianDensity = gaussian; gaussian.Distance > CloseDistance {
		scale.Explained = new(max(0, 1-scaled.Distance/gaussian.Distance))
	}
	return scale
}

// A SpectrumPair is one fold's predicted spikes and observed leading eigenpairs.
type SpectrumPair struct {
	Predicted *Spectrum
	Values    []float64
	Vectors   *mat.Dense
}

// MatchSpikes averages, rank by rank, the spikes that every fold predicts.
func MatchSpikes(pairs []SpectrumPair, labels []int) SpectrumComparison {
	spectrum := SpectrumComparison{Spikes: []SpikeMatch{}}
	if pairs == nil {
		return spectrum
	}
	spectrum.Edge = new(collect.Mean(pairs, func(p SpectrumPair) float64 { return p.Predicted.Edge }))
	count := math.MaxInt
	for _, pair := range pairs {
		count = min(count, len(pair.Predicted.Spikes), len(pair.Values))
	}
	for j := range count {
		spike := SpikeMatch{
			Predicted:          collect.Mean(pairs, func(p SpectrumPair) float64 { return p.Predicted.Spikes[j].Value }),
			AlignmentPredicted: collect.Mean(pairs, func(p SpectrumPair) float64 { return p.Predicted.Spikes[j].Alignment }),
			AlignmentObserved:  collect.Mean(pairs, func(p SpectrumPair) float64 { return Alignment(mat.Col(nil, j, p.Vectors), labels) }),
		}
		spike.Observed, spike.ObservedSpread = collect.MeanStdDev(pairs, func(p SpectrumPair) float64 { return p.Values[j] })
		votes := 0
		for _, pair := range pairs {
			if pair.Predicted.Spikes[j].Informative {
				votes++
			}
		}
		spike.Informative = votes > len(pairs)/2
		spectrum.Spikes = append(spectrum.Spikes, spike)
		spectrum.AlignmentPredicted += spike.AlignmentPredicted
		spectrum.AlignmentObserved += spike.AlignmentObserved
	}
	return spectrum
}

// Compare measures the law against the eigenvalues, and thins its curve for drawing.
func (d Density) Compare(eigenvalues []float64) *DensityCurve {
	const drawnPoints = 600
	var x, y []float64
	for i := 0; i < len(d.X); i += 1 + len(d.X)/drawnPoints {
		x = append(x, d.X[i])
		y = append(y, d.Y[i])
	}
	return &DensityCurve{
		X: collect.Float32s(x), Y: collect.Float32s(y),
		Atom: d.Atom, AtomMass: d.AtomMass, Mass: d.Mass(), Distance: d.Distance(eigenvalues),
	}
}

// A resolventPair is one fold's δ and Ω at each z.
type resolventPair struct{ predicted, observed []Resolvent }

// compareResolvents compares δ and Ω, for z from 0.1 to 10.
func (h *HoldOut) compareResolvents(ctx context.Context, gram *GramComparison) error {
	zs := []float64{0.1, math.Sqrt(0.1), 1, math.Sqrt(10), 10}
	pairs, err := EachFold(ctx, h, func(f *Fold) (pair resolventPair, err error) {
		for _, z := range zs {
			observed, _, err := f.Observed.Resolvent(z)
			if err != nil {
				return pair, err
			}
			pair.observed = append(pair.observed, observed)
		}
		pair.predicted, err = f.Mixture.Resolvents(ctx, zs...)
		return pair, err
	})
	if err != nil {
		return err
	}
	gram.DeltaError, gram.OmegaError = new(0.0), new(0.0)
	for i, z := range zs {
		point := ResolventPoint{
			Z:             z,
			Omega:         collect.MeanMatrix(pairs, func(p resolventPair) mat.Matrix { return p.predicted[i].Omega }),
			OmegaObserved: collect.MeanMatrix(pairs, func(p resolventPair) mat.Matrix { return p.observed[i].Omega }),
		}
		for class := range gram.Classes {
			delta, spread := collect.MeanStdDev(pairs, func(p resolventPair) float64 { return p.predicted[i].Delta[class] })
			point.Delta = append(point.Delta, delta)
			point.DeltaSpread = append(point.DeltaSpread, spread)
			seen, spread := collect.MeanStdDev(pairs, func(p resolventPair) float64 { return p.observed[i].Delta[class] })
			point.DeltaObserved = append(point.DeltaObserved, seen)
			point.DeltaObservedSpread = append(point.DeltaObservedSpread, spread)
			*gram.DeltaError += relativeError([]float64{delta}, []float64{seen}) / float64(len(zs)*len(gram.Classes))
		}
		*gram.OmegaError += relativeError(slices.Concat(point.Omega...), slices.Concat(point.OmegaObserved...)) / float64(len(zs))
		gram.Resolvent = append(gram.Resolvent, point)
	}
	return nil
}

// relativeError returns ‖predicted − observed‖/‖observed‖, where an observation under 1e-9 counts as that.
func relativeError(predicted, observed []float64) float64 {
	return floats.Distance(predicted, observed, 2) / max(floats.Norm(observed, 2), 1e-9)
}
