package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// Spikes are sought among minLeading directions and two more a class, which leaves room for those of the
	// covariances beside the k + extraSpikes that are reported.
	minLeading = 64
	// Past those, directions whose eigenvalues are within this ratio are merged, which moves a trace by about 0.01%.
	mergeRatio = 0.96
)

// A diagonal is a mixture whose second moments commute, so that a step of [Delta] factors no matrix.
// With u_a(δ) = E τ/(1 + τδ), and q_a = n_a/N_a for moments from N_a samples (derived here):
//
//	ω_a = (n_a/p) u_a((1 − q_a)δ_a)    g_a = Σ_i d_ai/(Σ_b ω_b d_bi + z)/p    δ_a = g_a/(1 − q_a + q_a u_a(δ_a))
//
// With q = 0 that is the fixed point for known moments.
type diagonal struct {
	p         float64
	counts, q []float64
	scales    []scaleLaw
	d         [][]float64 // d[i][a] is class a's second moment along direction i
	repeats   []float64   // how many directions d[i] stands for
}

// leadingSize is the number of leading directions in which spikes are sought with the full class moments.
func (m *Mixture) leadingSize() int { return min(len(m.values), minLeading+2*len(m.counts)) }

// binnedDiagonal keeps the diagonal of each class's second moment, and merges directions past the leading ones.
func (m *Mixture) binnedDiagonal() diagonal {
	each := m.diagonals()
	g := diagonal{p: m.p, counts: m.counts, q: m.sampleRatios(0), scales: m.scaleLaws()}
	for first, last := 0, 1; first < len(each); first, last = last, last+1 {
		for first >= m.leadingSize() && last < len(each) && m.values[last] > mergeRatio*m.values[first] {
			floats.Add(each[first], each[last])
			last++
		}
		floats.Scale(1/float64(last-first), each[first])
		g.d = append(g.d, each[first])
		g.repeats = append(g.repeats, float64(last-first))
	}
	return g
}

// diagonals returns, for each coordinate, every class's second moment.
func (m *moments) diagonals() [][]float64 {
	k, dims := m.means.Dims()
	d := make([][]float64, dims)
	for j := range d {
		d[j] = make([]float64, k)
	}
	sums := make([]float64, dims)
	for a := range k {
		floats.MulTo(sums, m.means.RawRowView(a), m.means.RawRowView(a))
		for i := m.start[a]; i < m.start[a+1]; i++ {
			for j, y := range m.factor.RawRowView(i) {
				sums[j] += y * y
			}
		}
		for j, sum := range sums {
			d[j][a] = sum
		}
	}
	return d
}

// without leaves the first r directions out of the traces.
func (g diagonal) without(r int) diagonal {
	g.d, g.repeats = g.d[r:], g.repeats[r:]
	return g
}

// weights returns each ω_a and its derivative in δ_a.
func (g diagonal) weights(delta []float64) (omega, derivatives []float64) {
	omega, derivatives = make([]float64, len(delta)), make([]float64, len(delta))
	for a, n := range g.counts {
		u, derivative := g.scales[a].response((1 - g.q[a]) * delta[a])
		omega[a] = n / g.p * u
		derivatives[a] = n / g.p * (1 - g.q[a]) * derivative
	}
	return omega, derivatives
}

// debias returns δ_a/g_a, which undoes a sample's pull on its own covariance, and its derivative in δ_a.
func (g diagonal) debias(a int, delta float64) (ratio, derivative float64) {
	u, slope := g.scales[a].response(delta)
	ratio = 1 / (1 - g.q[a] + g.q[a]*u)
	return ratio, -g.q[a] * slope * ratio * ratio
}

// traces returns g at z > 0.
func (g diagonal) traces(delta []float64, z float64) []float64 {
	omega, _ := g.weights(delta)
	traces := make([]float64, len(delta))
	for i, d := range g.d {
		floats.AddScaled(traces, g.repeats[i]/g.p/(floats.Dot(omega, d)+z), d)
	}
	return traces
}

// solve returns δ at z > 0, with each g_a multiplied by a correction. The iteration rises to it from 0.
func (g diagonal) solve(z float64, correction []float64) ([]float64, error) {
	const (
		maxSteps  = 100_000 // A step takes microseconds, and a small z takes thousands.
		tolerance = 1e-10   // Far under that of the exact steps which this guides.
	)
	delta := make([]float64, len(g.counts))
	for range maxSteps {
		next := g.traces(delta, z)
		for a := range next {
			ratio, _ := g.debias(a, delta[a])
			next[a] *= correction[a] * ratio
		}
		if withinTolerance(next, delta, tolerance) {
			return next, nil
		}
		delta = next
	}
	return nil, ErrNoConvergence
}

// totals returns the trace of each class's second moment, over p.
func (g diagonal) totals() []float64 {
	totals := make([]float64, len(g.counts))
	for i, d := range g.d {
		floats.AddScaled(totals, g.repeats[i]/g.p, d)
	}
	return totals
}

// upperBound returns a bound on the bulk: (√‖pooled moment‖ + √(a sample's largest mean square))².
func (g diagonal) upperBound() float64 {
	var pooled, sample float64
	for _, d := range g.d {
		pooled = max(pooled, floats.Dot(g.counts, d)/g.p)
	}
	for a, total := range g.totals() {
		sample = max(sample, total*slices.Max(g.scales[a]))
	}
	return math.Pow(math.Sqrt(pooled)+math.Sqrt(sample), 2)
}
