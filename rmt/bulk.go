package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Density returns the law of the kernel's eigenvalues, given that of G.
//
// The limit is Slope·G + κI. At a finite p two terms of order 1/√p blur it, which shows most where G has
// repeated zeros: κ varies with each sample's norm, and the squared inner products vary around their means.
// Both are taken as one semicircle of the same variance.
func (t *Taylor) Density(gram Density) Density {
	m := t.mixture
	norms, weights := m.typicalNorms()
	slopes, kappas := make([]float64, len(norms)), make([]float64, len(norms))
	for i, norm := range norms {
		if t.ofDistances {
			distance := max(2*norm, 1e-6*t.Tau)
			slopes[i] = -2 * t.slopeAt(distance)
			kappas[i] = t.f(0) - t.f(distance) - norm*slopes[i]
		} else {
			slopes[i], kappas[i] = t.Slope, t.f(norm)-t.f(0)-norm*t.Slope
		}
	}
	n, square := floats.Sum(m.counts), 0.0 // square is the mean of the second-order term
	for a, count := range m.counts {
		square += t.squareWeight * count * floats.Dot(m.products().covariance.RawRowView(a), m.counts) / (n * n * m.p)
	}
	kappa, variance := stat.PopMeanVariance(kappas, weights)
	// Each sample's slope is weighted by its share of G's trace.
	law := gram.Affine(stat.Mean(slopes, floats.MulTo(slices.Clone(weights), weights, norms)), kappa-square)
	if sigma := math.Sqrt(variance + 2*n*square*square); sigma > 1e-6*math.Abs(t.Slope)*t.Tau {
		return law.addSemicircle(sigma)
	}
	return law
}

// typicalNorms returns values of ‖x‖²/p with their weights: those of the samples behind estimated moments,
// or else two a class with the right mean and variance.
func (m *Mixture) typicalNorms() (norms, weights []float64) {
	products := m.products()
	for a, norm := range m.classNorms() {
		class := []float64{max(norm-products.psi[a], 0), norm + products.psi[a]}
		if m.fitted != nil {
			class = products.norms[m.start[a]:m.start[a+1]]
		}
		norms, weights = append(norms, class...), append(weights, slices.Repeat([]float64{m.counts[a] / float64(len(class))}, len(class))...)
	}
	return norms, weights
}

// addSemicircle returns the free convolution with a semicircle of standard deviation σ. With g the Cauchy
// transform of d, each u has one v ≥ 0 at which v = −σ² Im g(u + iv). The new density is −Im g/π at u + σ² Re g.
func (d Density) addSemicircle(sigma float64) Density {
	// Each cell of the curve is a mass, spread as widely as itself.
	centres, widths, masses := []float64{d.Atom}, []float64{0}, []float64{d.AtomMass}
	for i, x := range d.X[1:] {
		width := x - d.X[i]
		centres, widths, masses = append(centres, x-width/2), append(widths, width/2), append(masses, width*(d.Y[i]+d.Y[i+1])/2)
	}
	cauchy := func(u, v float64) (re, im float64) {
		for i, centre := range centres {
			dx, dy := u-centre, v+widths[i]
			weight := masses[i] / (dx*dx + dy*dy)
			re, im = re+weight*dx, im-weight*dy
		}
		return re, im
	}
	grid := floats.Span(make([]float64, 300), d.Atom-2*sigma, d.Atom+2*sigma)
	for i, centre := range centres {
		if math.Abs(centre-d.Atom) > 2*sigma {
			grid = append(grid, centre+widths[i]/2) // Between a cell's middle and its end, the ripple is nil.
		}
	}
	slices.Sort(grid)
	var sum Density
	for _, u := range grid {
		var re, im float64
		for v, step := sigma/2, sigma/4; step > sigma/4000; step /= 2 {
			re, im = cauchy(u, v)
			v += math.Copysign(step, -sigma*sigma*im-v)
		}
		if x := u + sigma*sigma*re; sum.X == nil || x > sum.X[len(sum.X)-1] {
			sum.X, sum.Y = append(sum.X, x), append(sum.Y, -im/math.Pi)
		}
	}
	return sum
}
