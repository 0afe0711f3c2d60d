package analysis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/rmt"
)

// gram splits the samples, and compares the predicted spectrum of the Gram matrix with the observed one.
func (a *analyzer) gram(ctx context.Context) (err error) {
	if a.split, err = newSplit(a.set, a.Seed); err != nil {
		return err
	}
	if a.rotations, err = gather(ctx, parts, a.newRotation); err != nil {
		return err
	}
	first := a.rotations[0]
	gram := &Gram{Classes: a.split.names, Counts: a.split.counts, Rotations: parts, Eigenvectors: [][]float32{}}
	a.result.Gram = gram
	for _, count := range gram.Counts {
		gram.Estimated = append(gram.Estimated, (parts-1)*count)
	}
	for j, value := range first.observed.Values[:min(4, len(a.split.labels))] {
		if value > 0 {
			gram.Eigenvectors = append(gram.Eigenvectors, narrow(mat.Col(nil, j, first.observed.Vectors)))
		}
	}
	spectra, err := eachRotation(ctx, a, func(r *rotation) (spectrumPair, error) {
		predicted, err := r.mixture.Spectrum()
		return spectrumPair{predicted, r.observed.Values, r.observed.Vectors}, err
	})
	a.omit("gram.spikes", err)
	gram.Spectrum = matchSpikes(spectra, a.split.labels)
	gram.Eigenvalues = narrow(first.observed.Values)
	if density, err := first.mixture.Density(); !a.omit("gram.density", err) {
		a.density, gram.Density = &density, newDensityCurve(density, first.observed.Values)
	}
	return nil
}

// A spectrumPair is one rotation's predicted spikes and observed leading eigenpairs.
type spectrumPair struct {
	predicted *rmt.Spectrum
	values    []float64
	vectors   *mat.Dense
}

// matchSpikes averages, rank by rank, the spikes that every rotation predicts.
func matchSpikes(pairs []spectrumPair, labels []int) Spectrum {
	spectrum := Spectrum{Spikes: []SpikeMatch{}}
	if pairs == nil {
		return spectrum
	}
	spectrum.Edge = new(meanOf(pairs, func(p spectrumPair) float64 { return p.predicted.Edge }))
	count := math.MaxInt
	for _, pair := range pairs {
		count = min(count, len(pair.predicted.Spikes), len(pair.values))
	}
	for j := range count {
		spike := SpikeMatch{
			Predicted:          meanOf(pairs, func(p spectrumPair) float64 { return p.predicted.Spikes[j].Value }),
			AlignmentPredicted: meanOf(pairs, func(p spectrumPair) float64 { return p.predicted.Spikes[j].Alignment }),
			AlignmentObserved:  meanOf(pairs, func(p spectrumPair) float64 { return rmt.Alignment(mat.Col(nil, j, p.vectors), labels) }),
		}
		spike.Observed, spike.ObservedSpread = spreadOf(pairs, func(p spectrumPair) float64 { return p.values[j] })
		votes := 0
		for _, pair := range pairs {
			if pair.predicted.Spikes[j].Informative {
				votes++
			}
		}
		spike.Informative = votes > parts/2
		spectrum.Spikes = append(spectrum.Spikes, spike)
		spectrum.AlignmentPredicted += spike.AlignmentPredicted
		spectrum.AlignmentObserved += spike.AlignmentObserved
	}
	return spectrum
}

// newDensityCurve measures a law against the eigenvalues, and thins its curve to about 600 points.
func newDensityCurve(d rmt.Density, eigenvalues []float64) *DensityCurve {
	var x, y []float64
	for i := 0; i < len(d.X); i += 1 + len(d.X)/600 {
		x, y = append(x, d.X[i]), append(y, d.Y[i])
	}
	return &DensityCurve{X: narrow(x), Y: narrow(y), Atom: d.Atom, AtomMass: d.AtomMass, Mass: d.Mass(), Distance: d.Distance(eigenvalues)}
}

// A resolventPair is one rotation's δ and Ω at each z.
type resolventPair struct{ predicted, observed []rmt.Resolvent }

// resolvents compares δ and Ω, for z from 0.1 to 10.
func (a *analyzer) resolvents(ctx context.Context) error {
	zs := []float64{0.1, math.Sqrt(0.1), 1, math.Sqrt(10), 10}
	pairs, err := eachRotation(ctx, a, func(r *rotation) (pair resolventPair, err error) {
		for _, z := range zs {
			observed, _, err := r.observed.Resolvent(z)
			if err != nil {
				return pair, err
			}
			pair.observed = append(pair.observed, observed)
		}
		pair.predicted, err = r.mixture.Resolvents(ctx, zs...)
		return pair, err
	})
	if err != nil {
		return err
	}
	gram := a.result.Gram
	gram.DeltaError, gram.OmegaError = new(0.0), new(0.0)
	for i, z := range zs {
		point := ResolventPoint{
			Z:             z,
			Omega:         meanMatrix(pairs, func(p resolventPair) mat.Matrix { return p.predicted[i].Omega }),
			OmegaObserved: meanMatrix(pairs, func(p resolventPair) mat.Matrix { return p.observed[i].Omega }),
		}
		for class := range gram.Classes {
			delta, spread := spreadOf(pairs, func(p resolventPair) float64 { return p.predicted[i].Delta[class] })
			point.Delta, point.DeltaSpread = append(point.Delta, delta), append(point.DeltaSpread, spread)
			seen, spread := spreadOf(pairs, func(p resolventPair) float64 { return p.observed[i].Delta[class] })
			point.DeltaObserved, point.DeltaObservedSpread = append(point.DeltaObserved, seen), append(point.DeltaObservedSpread, spread)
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
