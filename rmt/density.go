package rmt

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
)

// A Density is a law of eigenvalues: a curve, and one value that may repeat.
type Density struct {
	X, Y           []float64 // the density is Y[i] at X[i], with X ascending
	Atom, AtomMass float64   // a share AtomMass of the eigenvalues equal Atom
}

// Mass returns the total mass, which is 1 but for the error of the grid.
func (d Density) Mass() float64 { return d.AtomMass + integrate.Trapezoidal(d.X, d.Y) }

// Affine returns the law of scale·λ + shift, for a scale that isn't 0.
func (d Density) Affine(scale, shift float64) Density {
	moved := Density{slices.Clone(d.X), slices.Clone(d.Y), scale*d.Atom + shift, d.AtomMass}
	floats.Scale(scale, moved.X)
	floats.AddConst(shift, moved.X)
	floats.Scale(1/math.Abs(scale), moved.Y)
	if scale < 0 {
		slices.Reverse(moved.X)
		slices.Reverse(moved.Y)
	}
	return moved
}

// Distance returns the Kolmogorov–Smirnov distance between the law and some eigenvalues.
func (d Density) Distance(eigenvalues []float64) float64 {
	sorted := slices.Sorted(slices.Values(eigenvalues))
	n, last := float64(len(sorted)), len(d.X)-1
	rounding := negligible * (d.X[last] - d.X[0])
	distance, area, next := 0.0, 0.0, 0 // area is the curve's up to X[next]
	for i, x := range sorted {
		for ; next < last && d.X[next+1] <= x; next++ {
			area += (d.X[next+1] - d.X[next]) * (d.Y[next] + d.Y[next+1]) / 2
		}
		below := area
		if next < last && x > d.X[next] {
			below += (x - d.X[next]) * (d.Y[next] + d.Y[next+1]) / 2
		}
		upTo := below
		if x >= d.Atom-rounding {
			upTo += d.AtomMass
		}
		if x > d.Atom+rounding {
			below += d.AtomMass
		}
		distance = max(distance, below-float64(i)/n, float64(i+1)/n-upTo)
	}
	return distance
}

// MarchenkoPastur returns the law of the eigenvalues of G for n white samples of p dimensions.
func MarchenkoPastur(n, p int) Density {
	const points = 1000
	ratio := float64(n) / float64(p)
	d := Density{X: make([]float64, points), Y: make([]float64, points), AtomMass: max(0, 1-1/ratio)}
	for i := range d.X {
		sin, cos := math.Sincos(math.Pi * (float64(i) + 0.5) / points) // Crowded at the edges, where it is steep.
		d.X[i] = 1 + ratio - 2*math.Sqrt(ratio)*cos
		d.Y[i] = sin / (math.Pi * math.Sqrt(ratio) * d.X[i])
	}
	return d
}

// Density returns the law of the eigenvalues of G, spikes included, blurred by 1% of x.
//
// With s = Σ_a (n_a/n)/(1 + δ_a) at z = −x·exp(iη), the density is −Im s/((π − η)x), which has no
// trace of the eigenvalues at 0. As x falls, s tends to their share.
func (m *Mixture) Density() (Density, error) {
	const eta = 0.01
	g, n := m.bulk, floats.Sum(m.counts)
	if Pool == 1 || Pool == 0 && m.factor.RawMatrix().Rows < int(m.p) {
		g = m.pooled() // The classes span different subspaces, which their diagonals can't tell.
	}
	d := Density{AtomMass: max(0, 1-float64(len(m.values))/n)}
	delta, top := make([]complex128, len(g.counts)), 4*g.ceiling()
	for x := top; x > negligible*top; x *= 1 - eta {
		if !g.solveComplex(-cmplx.Rect(x, eta), delta) {
			return Density{}, fmt.Errorf("the density at %.3g: %w", x, ErrNoConvergence)
		}
		var s complex128
		for a, count := range g.counts {
			s += complex(count/n, 0) / (1 + delta[a])
		}
		d.X, d.Y = append(d.X, x), append(d.Y, max(0, -imag(s)/(math.Pi-eta)/x))
		if len(d.X) > 1 && x < m.values[0] && cmplx.Abs(s-complex(d.AtomMass, 0)) < 0.01*(1-d.AtomMass) {
			break
		}
	}
	slices.Reverse(d.X)
	slices.Reverse(d.Y)
	if mass := d.Mass(); !(math.Abs(mass-1) < 0.02) {
		return Density{}, fmt.Errorf("the density has mass %.3f: %w", mass, ErrNoConvergence)
	}
	return d, nil
}

var Pool int

// pooled merges the classes into one.
func (m *Mixture) pooled() diagonal {
	n := floats.Sum(m.counts)
	g := diagonal{p: m.p, counts: []float64{n}, q: []float64{0}, repeats: m.bulk.repeats}
	if m.fitted != nil {
		g.q[0] = n / floats.Sum(m.fitted)
	}
	for _, d := range m.bulk.d {
		g.d = append(g.d, []float64{floats.Dot(m.counts, d) / n})
	}
	return g
}

// solveComplex moves delta to the fixed point at z. Half steps converge to the right root, if slowly;
// a secant step replaces one whenever it keeps Im δ positive, as no false root does.
func (g diagonal) solveComplex(z complex128, delta []complex128) bool {
	k := len(delta)
	half, lastHalf, lastStep := make([]complex128, k), make([]complex128, k), make([]complex128, k)
	for iteration := range 20_000 {
		step := g.mapComplex(z, delta)
		var overlap, change complex128
		done := true
		for a := range step {
			step[a] = (step[a] - delta[a]) / 2
			half[a] = delta[a] + step[a]
			done = done && cmplx.Abs(step[a]) <= 1e-6*cmplx.Abs(half[a])
			difference := step[a] - lastStep[a]
			overlap += cmplx.Conj(difference) * step[a]
			change += cmplx.Conj(difference) * difference
		}
		secant := iteration > 0 && iteration < 200 && !done
		for a := range delta {
			delta[a] = half[a] - overlap/change*(half[a]-lastHalf[a])
			secant = secant && imag(delta[a]) >= imag(half[a])/2
		}
		if !secant {
			copy(delta, half)
		}
		if done {
			return true
		}
		half, lastHalf, lastStep = lastHalf, half, step
	}
	return false
}

// mapComplex is one step of the fixed point at a complex z.
func (g diagonal) mapComplex(z complex128, delta []complex128) []complex128 {
	k := len(delta)
	parts, next := make([]float64, 4*k), make([]complex128, k)
	omegaRe, omegaIm, traceRe, traceIm := parts[:k], parts[k:2*k], parts[2*k:3*k], parts[3*k:]
	for a := range next {
		next[a] = 1 / (1 + complex(1-g.q[a], 0)*delta[a])
		omegaRe[a], omegaIm[a] = real(next[a])*g.counts[a]/g.p, imag(next[a])*g.counts[a]/g.p
	}
	for i, d := range g.d {
		re, im := floats.Dot(omegaRe, d)+real(z), floats.Dot(omegaIm, d)+imag(z)
		weight := g.repeats[i] / g.p / (re*re + im*im)
		floats.AddScaled(traceRe, weight*re, d)
		floats.AddScaled(traceIm, -weight*im, d)
	}
	for a := range next {
		next[a] *= complex(traceRe[a], traceIm[a]) * (1 + delta[a])
	}
	return next
}
