package rmt

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A complexMap is a form of the fixed point that is cheap enough for a thousand values of z.
type complexMap interface {
	step(z complex128, delta []complex128) []complex128
	// meanDiagonal returns z·tr Q(z)/n, the mean of 1/(1 + δ_i).
	meanDiagonal(z complex128, delta []complex128) complex128
}

// Density returns the law of the eigenvalues of G, spikes included, blurred by 1% of x.
func (m *Mixture) Density() (Density, error) {
	atomMass := max(0, 1-float64(len(m.values))/floats.Sum(m.counts))
	if m.fitted == nil {
		return invertStieltjes(m.diagonal, len(m.counts), m.diagonal.upperBound(), atomMass)
	}
	if m.scales != nil {
		return invertStieltjes(m.newPerSample(), 1, m.diagonal.upperBound(), atomMass)
	}
	// The diagonals of sample covariances have no true root at some z, so only the classes' sizes are kept.
	g, err := m.newProportional()
	if err != nil {
		return Density{}, err
	}
	return invertStieltjes(g, 1, m.diagonal.upperBound(), atomMass)
}

// invertStieltjes walks down from above a bound on the eigenvalues. With s = z·tr Q(z)/n at z = −x·exp(iη), the
// density is −Im s/((π − η)x), which has no trace of the eigenvalues at 0. As x falls, s tends to their share.
func invertStieltjes(g complexMap, unknowns int, bound, atomMass float64) (Density, error) {
	const (
		eta      = 0.01 // The blur, and the grid's step, as a share of x.
		headroom = 4    // The blur spreads a little of the mass above the bound.
		// The walk ends when only this share of the mass lies below, for this many steps: in a gap, s may just be passing.
		massLeft, settledSteps = 0.003, 20
		// A sample's eigenvalues reach far below the mixture's least, when n is near its rank.
		depth = 1e-7 * negligible
		// A false root loses or adds more of the mass than this.
		massTolerance = 0.02
	)
	d, delta, top := Density{AtomMass: atomMass}, make([]complex128, unknowns), headroom*bound
	for x, settled := top, 0; x > depth*top && settled < settledSteps; x *= 1 - eta {
		z := -cmplx.Rect(x, eta)
		if !solveComplex(g, z, delta) {
			return Density{}, fmt.Errorf("the density at %.3g: %w", x, ErrNoConvergence)
		}
		s := g.meanDiagonal(z, delta)
		d.X = append(d.X, x)
		d.Y = append(d.Y, max(0, -imag(s)/(math.Pi-eta)/x))
		if settled++; cmplx.Abs(s-complex(atomMass, 0)) > massLeft*(1-atomMass) {
			settled = 0
		}
	}
	slices.Reverse(d.X)
	slices.Reverse(d.Y)
	if mass := d.Mass(); !(math.Abs(mass-1) < massTolerance) {
		return Density{}, fmt.Errorf("the density has mass %.3f: %w", mass, ErrNoConvergence)
	}
	return d, nil
}

// solveComplex moves delta to the fixed point at z. Half steps converge to the right root, if slowly;
// a secant step replaces one whenever it keeps Im δ positive, as no false root does.
func solveComplex(g complexMap, z complex128, delta []complex128) bool {
	const (
		maxSecantSteps = 200 // Past that they are going round in circles.
		maxSteps       = 20_000
		tolerance      = 1e-6
	)
	k := len(delta)
	half, lastHalf, lastStep := make([]complex128, k), make([]complex128, k), make([]complex128, k)
	for iteration := range maxSteps {
		step := g.step(z, delta)
		var overlap, change complex128
		done := true
		for a := range step {
			step[a] = (step[a] - delta[a]) / 2
			half[a] = delta[a] + step[a]
			done = done && cmplx.Abs(step[a]) <= tolerance*cmplx.Abs(half[a])
			difference := step[a] - lastStep[a]
			overlap += cmplx.Conj(difference) * step[a]
			change += cmplx.Conj(difference) * difference
		}
		secant := iteration > 0 && iteration < maxSecantSteps && !done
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

// step is for known moments, which have q = 0 and τ = 1.
func (g diagonal) step(z complex128, delta []complex128) []complex128 {
	k := len(delta)
	parts, next := make([]float64, 4*k), make([]complex128, k)
	omegaRe, omegaIm, traceRe, traceIm := parts[:k], parts[k:2*k], parts[2*k:3*k], parts[3*k:]
	for a, count := range g.counts {
		omega := complex(count/g.p, 0) / (1 + delta[a])
		omegaRe[a], omegaIm[a] = real(omega), imag(omega)
	}
	for i, d := range g.d {
		re, im := floats.Dot(omegaRe, d)+real(z), floats.Dot(omegaIm, d)+imag(z)
		weight := g.repeats[i] / g.p / (re*re + im*im)
		floats.AddScaled(traceRe, weight*re, d)
		floats.AddScaled(traceIm, -weight*im, d)
	}
	for a := range next {
		next[a] = complex(traceRe[a], traceIm[a])
	}
	return next
}

func (g diagonal) meanDiagonal(_ complex128, delta []complex128) (s complex128) {
	for a, count := range g.counts {
		s += complex(count, 0) / (1 + delta[a])
	}
	return s / complex(floats.Sum(g.counts), 0)
}

// proportional models Gaussian classes' second moments as multiples s_a of one, so that δ_a = s_a·δ (derived here):
//
//	u = Σ_a (n_a/n) s_a/(1 + s_aδ)    v = u/(1 − quδ)    δ = (1 + qvδ) Σ_j λ_j/(vλ_j + z)/n
//
// The λ_j are the eigenvalues of the pooled moment after each class is divided by its s_a.
type proportional struct {
	counts, scales, values []float64
	n, q                   float64
}

func (m *Mixture) newProportional() (proportional, error) {
	n := floats.Sum(m.counts)
	g := proportional{counts: m.counts, scales: m.diagonal.totals(), n: n, q: n / floats.Sum(m.fitted)}
	stacked := m.stacked()
	m.scaleClasses(stacked, func(a int) float64 { return 1 / math.Sqrt(max(g.scales[a], negligible*slices.Max(g.scales))) })
	var err error
	g.values, err = linalg.Eigenvalues(linalg.Gram(1, stacked.T()))
	return g, err
}

func (g proportional) step(z complex128, delta []complex128) []complex128 {
	var u, trace complex128
	for a, scale := range g.scales {
		u += complex(g.counts[a]/g.n*scale, 0) / (1 + complex(scale, 0)*delta[0])
	}
	q := complex(g.q, 0)
	v := u / (1 - q*u*delta[0])
	for _, value := range g.values {
		re, im := real(v)*value+real(z), imag(v)*value+imag(z)
		weight := value / g.n / (re*re + im*im)
		trace += complex(weight*re, -weight*im)
	}
	return []complex128{(1 + q*v*delta[0]) * trace}
}

func (g proportional) meanDiagonal(_ complex128, delta []complex128) (s complex128) {
	for a, scale := range g.scales {
		s += complex(g.counts[a]/g.n, 0) / (1 + complex(scale, 0)*delta[0])
	}
	return s
}
