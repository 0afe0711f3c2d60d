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

// An aboveBulk is the fixed point at z = −x, for an x above the bulk. There δ is real and negative.
type aboveBulk struct {
	x           float64
	delta, rate []float64 // δ and dδ/dx
}

// edge returns the fixed point just above the bulk, by bisection. An empty bulk ends at floor.
func (g diagonal) edge(floor float64) (aboveBulk, error) {
	const (
		margin    = 1.5   // Newton's method is safe this far above the bound.
		precision = 1.001 // A finite sample's edge varies by more.
	)
	above, ok := g.solveAbove(max(margin*g.upperBound(), floor), nil)
	if !ok {
		return aboveBulk{}, ErrNoConvergence
	}
	for below := floor; above.x > precision*below; {
		x := (below + above.x) / 2
		if at, ok := g.solveAbove(x, above.delta); ok {
			above = at
		} else {
			below = x
		}
	}
	return above, nil
}

// solveAbove finds the fixed point at z = −x by Newton's method, from δ = 0 or from that at a larger x.
// It reports false when x is not above the bulk.
func (g diagonal) solveAbove(x float64, from []float64) (aboveBulk, bool) {
	const (
		maxSteps  = 40 // Even at the edge, each step halves the error.
		tolerance = 1e-6
		rounding  = 1e-12
	)
	k := len(g.counts)
	delta, pivots := make([]float64, k), make([]int, k)
	copy(delta, from)
	for range maxSteps {
		system, sides, ok := g.newtonSystem(x, delta)
		if !ok || !lapack64.Getrf(system.RawMatrix(), pivots) {
			break
		}
		lapack64.Getrs(blas.NoTrans, system.RawMatrix(), sides.RawMatrix(), pivots)
		// The Jacobian's entries off the diagonal are positive, so its eigenvalues are below 1 just when dδ/dx > 0.
		rate, step := mat.Col(nil, 1, sides), 0.0
		for a := range delta {
			delta[a] += sides.At(a, 0)
			step = max(step, math.Abs(sides.At(a, 0)))
			if !(1+slices.Max(g.scales[a])*delta[a] > 0) || rate[a] < -rounding/x {
				return aboveBulk{}, false
			}
		}
		if step < tolerance {
			return aboveBulk{x, delta, rate}, true
		}
	}
	return aboveBulk{}, false
}

// newtonSystem returns I − ∂F/∂δ and the two columns F − δ and ∂F/∂x, for the map δ ← F(δ) at z = −x.
// It reports false when a direction's variance reaches x.
func (g diagonal) newtonSystem(x float64, delta []float64) (system, sides *mat.Dense, ok bool) {
	k := len(delta)
	omega, omegaDerivatives := g.weights(delta)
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
	for a := range k {
		ratio, ratioDerivative := g.debias(a, delta[a])
		row := system.RawRowView(a)
		floats.Mul(row, omegaDerivatives)
		floats.Scale(ratio, row)
		row[a] += 1 - traces[a]*ratioDerivative
		sides.SetRow(a, []float64{ratio*traces[a] - delta[a], ratio * rates[a]})
	}
	return system, sides, true
}
