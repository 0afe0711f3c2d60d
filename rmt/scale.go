package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// minScale keeps a sample that lies on its class's mean from dividing by zero.
const minScale = 1e-3

// A scaleLaw lists equally likely values of τ, with mean 1.
type scaleLaw []float64

// response returns u(δ) = E τ/(1 + τδ) and its derivative. For a Gaussian class u is 1/(1 + δ).
func (law scaleLaw) response(delta float64) (u, derivative float64) {
	for _, tau := range law {
		term := tau / (1 + tau*delta)
		u += term
		derivative -= term * term
	}
	return u / float64(len(law)), derivative / float64(len(law))
}

// scaleOf returns τ for a row of the factor.
func (m *moments) scaleOf(row int) float64 {
	if m.scales == nil {
		return 1
	}
	return m.scales[row]
}

// scaleLaws returns each class's law of τ.
func (m *moments) scaleLaws() []scaleLaw {
	laws := make([]scaleLaw, len(m.counts))
	for a := range laws {
		laws[a] = scaleLaw{1}
		if m.scales != nil {
			laws[a] = m.scales[m.start[a]:m.start[a+1]]
		}
	}
	return laws
}

// WithScales returns the mixture in which each sample behind estimated moments has its own scale τ_i.
// Known moments have no samples, and stay Gaussian.
//
// A sample's own δ_i = x_iᵀR₋ᵢx_i/p, where R₋ᵢ is the resolvent of the other samples, is τ_i times its class's δ.
// That is the weight of Tyler's estimator of a covariance's shape. As the covariance is diagonal here, it takes no
// factorisation. Even Gaussian samples' δ_i vary a little, so log τ is shrunk until that variance is gone.
func (m *Mixture) WithScales() *Mixture {
	if m.fitted == nil {
		return m
	}
	deltas, noise := m.sampleDeltas()
	scaled := *m
	scaled.scales = make([]float64, len(deltas))
	variance := 0.0
	for a, logs := range scaled.scaleLaws() {
		class := deltas[m.start[a]:m.start[a+1]]
		mean := stat.Mean(class, nil)
		for i, delta := range class {
			if delta > 0 {
				logs[i] = math.Log(delta / mean)
			}
			logs[i] = max(logs[i], math.Log(minScale))
		}
		variance += stat.Variance(logs, nil) * m.fitted[a] / float64(len(deltas))
	}
	shrinkage := 0.0
	if variance > noise {
		scaled.scaleSpread = math.Sqrt(variance - noise)
		shrinkage = math.Sqrt(1 - noise/variance)
	}
	for _, law := range scaled.scaleLaws() {
		for i, log := range law {
			law[i] = math.Exp(shrinkage * log)
		}
		floats.Scale(1/stat.Mean(law, nil), law)
	}
	scaled.diagonal.scales = scaled.scaleLaws()
	return &scaled
}

// ScaleSpread returns the standard deviation of log τ within a class, which is 0 for a Gaussian mixture.
func (m *Mixture) ScaleSpread() float64 { return m.scaleSpread }

// sampleDeltas returns δ_i = h_i/(1 − h_i) for each sample, with h_i its leverage at a z of the samples' mean square
// within a class. It also returns the variance that log δ_i would have in a Gaussian mixture, 2 tr(ΣRΣR)/tr(ΣR)²,
// which is twice the mean squared cosine between two samples in the metric R.
func (m *Mixture) sampleDeltas() (deltas []float64, noise float64) {
	rows, dims := m.factor.Dims()
	z := 0.0
	for a, count := range m.counts {
		for i := m.start[a]; i < m.start[a+1]; i++ {
			z += squaredNorm(m.factor.RawRowView(i)) * count / floats.Sum(m.counts) / m.p
		}
	}
	metric := slices.Clone(m.values)
	floats.AddConst(max(z, negligible*m.values[0]), metric)

	deltas = make([]float64, rows)
	leverages, dual, pairs := make([]float64, rows), make([]float64, dims), 0.0
	for a, size := range m.fitted {
		// Centring gives each sample a leverage of 1/N_a, and each pair a cosine of −1/(N_a − 1).
		weight := m.counts[a] / m.p * size / (size - 1)
		for i := m.start[a]; i < m.start[a+1]; i++ {
			floats.DivTo(dual, m.factor.RawRowView(i), metric)
			h := min(weight*floats.Dot(dual, m.factor.RawRowView(i)), 1-negligible)
			if h < negligible {
				continue
			}
			leverages[i], deltas[i] = h, h/(1-h)
			for j := max(m.start[a], i-pairsPerSample); j < i; j++ {
				if other := leverages[j]; other > 0 {
					cosine := weight*floats.Dot(dual, m.factor.RawRowView(j))/math.Sqrt(h*other) + 1/(size-1)
					noise += 2 * cosine * cosine / ((1 - h) * (1 - other))
					pairs++
				}
			}
		}
	}
	return deltas, noise / max(pairs, 1)
}

// poolLargeScales returns the scales with those above each class's median replaced by their mean. A sample with a very
// large scale makes an eigenvalue of its own, which is among the leading directions already. Counted in the bulk too, it
// would put the edge above spikes that simulation still shows.
func (m *moments) poolLargeScales() []float64 {
	if m.scales == nil {
		return nil
	}
	pooled := slices.Clone(m.scales)
	for a, law := range m.scaleLaws() {
		large := slices.Sorted(slices.Values(law))[len(law)/2:]
		mean := stat.Mean(large, nil)
		for i, tau := range law {
			if tau >= large[0] {
				pooled[m.start[a]+i] = mean
			}
		}
	}
	return pooled
}
