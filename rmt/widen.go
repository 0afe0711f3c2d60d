package rmt

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// Spectrum returns the spikes of the centred kernel matrix PKP. Less κ, that is the Gram matrix of the
// centred, widened features
//
//	[ √(−2f′) x_i ;  √(f″p) u_i ;  √(2f″) T̄^½ e_a ]
//
// with T̄ the centred T (derived here), so the solver for G serves.
// This needs f′ < 0 ≤ f″, or for inner products
// f′ > 0 and f″ ≥ 0; otherwise the error is [ErrAssumptions].
func (t *Taylor) Spectrum() (*Spectrum, error) {
	if !(t.Slope > 0) || t.squareWeight < 0 {
		return nil, fmt.Errorf("%w: the kernel must rise with similarity and be convex, but f′ = %.3g and f″ = %.3g",
			ErrAssumptions, t.Derivatives[1], t.Derivatives[2])
	}
	leading, bulkScale, err := t.widen()
	if err != nil {
		return nil, err
	}
	bulk := t.mixture.diagonal.without(t.mixture.leadingSize())
	scaled := make([][]float64, len(bulk.d))
	for i, d := range bulk.d {
		scaled[i] = floats.MulTo(make([]float64, len(d)), d, bulkScale)
	}
	bulk.d = scaled
	spectrum, err := findSpikes(leading, bulk)
	if err != nil {
		return nil, err
	}
	spectrum.Edge += t.Kappa
	for j := range spectrum.Spikes {
		spectrum.Spikes[j].Value += t.Kappa
	}
	return spectrum, nil
}

// widen returns the moments of the widened features in the leading directions, and the factor on each
// class's variance in the others.
func (t *Taylor) widen() (wide moments, bulkScale []float64, err error) {
	m := t.mixture
	k, dims := len(m.counts), m.leadingSize()
	shapes, err := m.shapes()
	if err != nil {
		return moments{}, nil, err
	}
	last := dims + shapes.means.RawMatrix().Cols // The coordinate of the norm.
	wide = m.moments
	wide.means, wide.factor = mat.NewDense(k, last+1, nil), mat.NewDense(m.start[k], last+1, nil)
	columns(wide.means, 0, dims).Scale(math.Sqrt(t.Slope), columns(m.centredMeans(), 0, dims))
	columns(wide.factor, 0, dims).Scale(math.Sqrt(t.Slope), columns(m.factor, 0, dims))
	columns(wide.means, dims, last).Scale(math.Sqrt(t.squareWeight), shapes.means)

	bulkScale = floats.ScaleTo(make([]float64, k), t.Slope, ones(k))
	if m.fitted == nil {
		weight := math.Sqrt(t.normWeight * m.p)
		for a, norm := range m.classNorms() {
			wide.means.Set(a, last, weight*norm)
			wide.factor.Set(m.start[a+1]-1, last, weight*t.Psi[a])
		}
	} else {
		t.widenSamples(&wide, shapes.deviations, bulkScale)
	}
	linalg.CentreRows(wide.means, m.counts)
	return wide, bulkScale, nil
}

// widenSamples gives each sample behind estimated moments its own extra coordinates. That keeps two terms
// which vanish as p grows, but not on real features:
//
//   - the shape coordinates vary within a class, by the given deviations;
//   - f is expanded around each sample's own mean distance τ + u_i. For a Gaussian kernel that is exact in u.
func (t *Taylor) widenSamples(wide *moments, deviations *mat.Dense, bulkScale []float64) {
	m, norms := t.mixture, t.mixture.products().norms
	dims, last := m.leadingSize(), wide.means.RawMatrix().Cols-1
	wide.scales = slices.Clone(m.scales)
	for a, fitted := range m.fitted {
		meanSquare := 0.0
		for i := m.start[a]; i < m.start[a+1]; i++ {
			row := wide.factor.RawRowView(i)
			floats.AddScaledTo(row, wide.means.RawRowView(a), math.Sqrt(fitted), row)
			floats.AddScaled(row[dims:last], math.Sqrt(t.squareWeight), deviations.RawRowView(i))
			gain, u := t.local(norms[i] - t.Tau/2)
			floats.Scale(gain, row)
			row[last] = math.Sqrt(t.normWeight*m.p) * u
			meanSquare += gain * gain * m.scaleOf(i) / fitted
			if wide.scales != nil {
				wide.scales[i] *= gain * gain
			}
		}
		if wide.scales != nil && meanSquare > 0 {
			floats.Scale(1/meanSquare, wide.scales[m.start[a]:m.start[a+1]])
		}
		bulkScale[a] *= meanSquare
		wide.factorSamples(a)
	}
}

// local returns f′(τ + u)/f′(τ) and (f(τ + u) − f(τ))/f′(τ), which for a small u are 1 and u.
func (t *Taylor) local(u float64) (gain, offset float64) {
	if !t.ofDistances {
		return 1, u
	}
	return t.slopeAt(t.Tau+u) / t.Derivatives[1], (t.f(t.Tau+u) - t.Derivatives[0]) / t.Derivatives[1]
}
