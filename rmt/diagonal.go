package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A diagonal is a mixture whose second moments commute, so that a step of the fixed point factors no matrix:
//
//	ω_a = (n_a/p)/(1 + (1 − q_a)δ_a)    g_a = Σ_i d_ai/(Σ_b ω_b d_bi + z)/p    δ_a = g_a(1 + δ_a)/(1 + (1 − q_a)δ_a)
//
// With q = 0 that is the fixed point for known moments.
type diagonal struct {
	p         float64
	counts, q []float64
	d         [][]float64 // d[i][a] is class a's second moment along direction i
	repeats   []float64   // how many directions d[i] stands for
}

// headSize is the number of leading directions in which spikes are sought with the full class moments.
func (m *Mixture) headSize() int { return min(len(m.values), 64+2*len(m.counts)) }

// binnedDiagonal keeps the diagonal of each class's second moment. Past the head it merges directions
// whose eigenvalues are within 4% of each other.
func (m *Mixture) binnedDiagonal() diagonal {
	each := m.diagonals()
	g := diagonal{p: m.p, counts: m.counts, q: m.shares(0)}
	for first, last := 0, 1; first < len(each); first, last = last, last+1 {
		for first >= m.headSize() && last < len(each) && m.values[last] > 0.96*m.values[first] {
			floats.Add(each[first], each[last])
			last++
		}
		floats.Scale(1/float64(last-first), each[first])
		g.d, g.repeats = append(g.d, each[first]), append(g.repeats, float64(last-first))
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

// weights returns ω.
func (g diagonal) weights(delta []float64) []float64 {
	omega := make([]float64, len(delta))
	for a, n := range g.counts {
		omega[a] = n / g.p / (1 + (1-g.q[a])*delta[a])
	}
	return omega
}

// gain returns δ_a/g_a.
func (g diagonal) gain(a int, delta float64) float64 { return (1 + delta) / (1 + (1-g.q[a])*delta) }

// traces returns g at z > 0.
func (g diagonal) traces(delta []float64, z float64) []float64 {
	omega, traces := g.weights(delta), make([]float64, len(delta))
	for i, d := range g.d {
		floats.AddScaled(traces, g.repeats[i]/g.p/(floats.Dot(omega, d)+z), d)
	}
	return traces
}

// solve returns δ at z > 0, with each g_a multiplied by a correction. The iteration rises to it from 0.
func (g diagonal) solve(z float64, correction []float64) ([]float64, error) {
	delta := make([]float64, len(g.counts))
	for range 100_000 {
		next := g.traces(delta, z)
		for a := range next {
			next[a] *= correction[a] * g.gain(a, delta[a])
		}
		if settled(next, delta, 1e-10) {
			return next, nil
		}
		delta = next
	}
	return nil, ErrNoConvergence
}

// An exterior is the fixed point at z = −x, for an x above the bulk.
type exterior struct {
	x                   float64
	delta, omega, slope []float64 // δ, ω and dω/dx
}

// outside finds the exterior at x by Newton's method, from δ = 0 or from that at a larger x.
// It reports false when x is not above the bulk.
func (g diagonal) outside(x float64, from []float64) (exterior, bool) {
	k := len(g.counts)
	delta, pivots := make([]float64, k), make([]int, k)
	copy(delta, from)
	for range 40 {
		omega := g.weights(delta)
		system, sides, ok := g.linearise(x, delta, omega)
		if !ok || !lapack64.Getrf(system.RawMatrix(), pivots) {
			break
		}
		lapack64.Getrs(blas.NoTrans, system.RawMatrix(), sides.RawMatrix(), pivots)
		// The Jacobian's entries off the diagonal are positive, so its eigenvalues are below 1 just when dδ/dx is.
		slope, step := mat.Col(nil, 1, sides), 0.0
		for a := range delta {
			delta[a] += sides.At(a, 0)
			step = max(step, math.Abs(sides.At(a, 0)))
			if !(delta[a] > -1) || slope[a] < -1e-12/x {
				return exterior{}, false
			}
			slope[a] *= -omega[a] * (1 - g.q[a]) / (1 + (1-g.q[a])*delta[a])
		}
		if step < 1e-6 {
			return exterior{x, delta, g.weights(delta), slope}, true
		}
	}
	return exterior{}, false
}

// linearise returns I − ∂F/∂δ and the two columns F − δ and ∂F/∂x, for the map δ ← F(δ) at z = −x.
// It reports false when a direction's variance reaches x.
func (g diagonal) linearise(x float64, delta, omega []float64) (system, sides *mat.Dense, ok bool) {
	k := len(delta)
	traces, rates := make([]float64, k), make([]float64, k)
	scaled := mat.NewDense(len(g.d)+1, k, nil) // One row more, since a matrix can't be empty.
	for i, d := range g.d {
		r := 1 / (floats.Dot(omega, d) - x)
		if !(r < 0) {
			return nil, nil, false
		}
		weight := g.repeats[i] / g.p
		floats.AddScaled(traces, weight*r, d)
		floats.AddScaled(rates, weight*r*r, d)
		floats.ScaleTo(scaled.RawRowView(i), r*math.Sqrt(weight), d)
	}
	system, sides = linalg.Mul(scaled.T(), scaled), mat.NewDense(k, 2, nil)
	scaleColumns(system, func(b int) float64 { return -omega[b] * (1 - g.q[b]) / (1 + (1-g.q[b])*delta[b]) })
	for a := range k {
		gain, denominator := g.gain(a, delta[a]), 1+(1-g.q[a])*delta[a]
		row := system.RawRowView(a)
		floats.Scale(gain, row)
		row[a] += 1 - traces[a]*g.q[a]/(denominator*denominator)
		sides.SetRow(a, []float64{gain*traces[a] - delta[a], gain * rates[a]})
	}
	return system, sides, true
}

// totals returns the trace of each class's second moment, over p.
func (g diagonal) totals() []float64 {
	totals := make([]float64, len(g.counts))
	for i, d := range g.d {
		floats.AddScaled(totals, g.repeats[i]/g.p, d)
	}
	return totals
}

// ceiling returns a bound on the bulk: (√‖pooled moment‖ + √(largest total))².
func (g diagonal) ceiling() float64 {
	largest := 0.0
	for _, d := range g.d {
		largest = max(largest, floats.Dot(g.counts, d)/g.p)
	}
	return math.Pow(math.Sqrt(largest)+math.Sqrt(slices.Max(g.totals())), 2)
}

// edge returns the exterior just above the bulk, by bisection. An empty bulk ends at floor.
func (g diagonal) edge(floor float64) (exterior, error) {
	above, ok := g.outside(max(1.5*g.ceiling(), floor), nil)
	if !ok {
		return exterior{}, ErrNoConvergence
	}
	for below := floor; above.x > 1.001*below; {
		x := (below + above.x) / 2
		if e, ok := g.outside(x, above.delta); ok {
			above = e
		} else {
			below = x
		}
	}
	return above, nil
}
