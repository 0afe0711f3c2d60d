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
func (t *Taylor) widen() (moments, []float64, error) {
	m := t.mixture
	k, dims := len(m.counts), m.leadingSize()
	shapes, err := power(centreBoth(m.products().second, m.counts), 0.5)
	if err != nil {
		return moments{}, nil, err
	}
	wide := m.moments
	wide.means, wide.factor = mat.NewDense(k, dims+k+1, nil), mat.NewDense(m.start[k], dims+k+1, nil)
	columns(wide.means, 0, dims).Scale(math.Sqrt(t.Slope), columns(m.centredMeans(), 0, dims))
	columns(wide.factor, 0, dims).Scale(math.Sqrt(t.Slope), columns(m.factor, 0, dims))
	columns(wide.means, dims, dims+k).Scale(math.Sqrt(t.squareWeight), shapes)

	bulkScale := floats.ScaleTo(make([]float64, k), t.Slope, ones(k))
	if m.fitted == nil {
		weight := math.Sqrt(t.normWeight * m.p)
		for a, norm := range m.classNorms() {
			wide.means.Set(a, dims+k, weight*norm)
			wide.factor.Set(m.start[a+1]-1, dims+k, weight*t.Psi[a])
		}
	} else if err := t.widenSamples(&wide, bulkScale); err != nil {
		return moments{}, nil, err
	}
	linalg.CentreRows(wide.means, m.counts)
	return wide, bulkScale, nil
}

// widenSamples gives each sample behind estimated moments its own extra coordinates. That keeps two terms
// which vanish as p grows, but not on real features:
//
//   - the shape coordinates vary within a class, as the projection of xxᵀ on the classes' second moments does;
//   - f is expanded around each sample's own mean distance τ + u_i. For a Gaussian kernel that is exact in u.
func (t *Taylor) widenSamples(wide *moments, bulkScale []float64) error {
	m, products := t.mixture, t.mixture.products()
	k, dims := len(m.counts), m.leadingSize()
	deviations, err := t.shapeDeviations()
	if err != nil {
		return err
	}
	wide.scales = slices.Clone(m.scales)
	for a, fitted := range m.fitted {
		meanSquare := 0.0
		for i := m.start[a]; i < m.start[a+1]; i++ {
			row := wide.factor.RawRowView(i)
			floats.AddScaledTo(row, wide.means.RawRowView(a), math.Sqrt(fitted), row)
			floats.AddScaled(row[dims:dims+k], math.Sqrt(t.squareWeight), deviations.RawRowView(i))
			gain, u := t.local(products.norms[i] - t.Tau/2)
			floats.Scale(gain, row)
			row[dims+k] = math.Sqrt(t.normWeight*m.p) * u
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
	return nil
}

// local returns f′(τ + u)/f′(τ) and (f(τ + u) − f(τ))/f′(τ), which for a small u are 1 and u.
func (t *Taylor) local(u float64) (gain, offset float64) {
	if !t.ofDistances {
		return 1, u
	}
	return t.slopeAt(t.Tau+u) / t.Derivatives[1], (t.f(t.Tau+u) - t.Derivatives[0]) / t.Derivatives[1]
}

// shapeDeviations returns each sample's shape coordinates less its class's.
func (t *Taylor) shapeDeviations() (*mat.Dense, error) {
	m, products := t.mixture, t.mixture.products()
	// The basis is the sample second moments themselves, noise and all, so that no coordinate is blown up.
	basis, forms := mat.DenseCopyOf(products.second), mat.DenseCopyOf(products.forms)
	for a, fitted := range m.fitted {
		basis.Set(a, a, basis.At(a, a)*(1-1/fitted)+products.self[a])
		for i := m.start[a]; i < m.start[a+1]; i++ {
			row := forms.RawRowView(i)
			floats.Sub(row, products.second.RawRowView(a))
			floats.AddConst(-floats.Dot(row, m.counts)/floats.Sum(m.counts), row)
		}
	}
	inverseRoot, err := power(centreBoth(basis, m.counts), -0.5)
	if err != nil {
		return nil, err
	}
	return linalg.Mul(forms, linalg.Full(inverseRoot)), nil
}
