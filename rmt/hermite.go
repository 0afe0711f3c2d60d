package rmt

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Hermite linearises the kernel K_ij = f(x_iᵀx_j/√p)/√p, with a zero diagonal, on white data (Liao 2024).
// Its bulk depends on f through A1 and Nu alone. Below, ξ is standard normal.
type Hermite struct {
	A0 float64 // E f(ξ)
	A1 float64 // E ξf(ξ)
	A2 float64 // E (ξ² − 1)f(ξ)/√2
	Nu float64 // the variance of f(ξ)
}

// NewHermite integrates f against the normal law. It takes short panels with a joint at 0, since
// Gauss–Hermite quadrature converges slowly across the kink of sign or ReLU.
func NewHermite(f func(float64) float64) (Hermite, error) {
	const (
		reach    = 12 // The normal density is under 1e-31 beyond.
		panel    = 1.0 / 32
		nodes    = 4     // of Gauss–Legendre quadrature in each panel
		rounding = 1e-20 // what is left of a constant's variance, over its square
	)
	expect := func(g func(t float64) float64) (sum float64) {
		for t := -reach * 1.0; t < reach; t += panel {
			sum += quad.Fixed(func(t float64) float64 { return g(t) * distuv.UnitNormal.Prob(t) }, t, t+panel, nodes, nil, 0)
		}
		return sum
	}
	h := Hermite{
		A0: expect(f),
		A1: expect(func(t float64) float64 { return t * f(t) }),
		A2: expect(func(t float64) float64 { return (t*t - 1) * f(t) / math.Sqrt2 }),
	}
	h.Nu = expect(func(t float64) float64 { return math.Pow(f(t)-h.A0, 2) })
	if !(h.Nu > rounding*h.A0*h.A0) || math.IsInf(h.Nu, 0) {
		return Hermite{}, fmt.Errorf("%w: f(ξ) needs a finite variance that isn't 0", ErrAssumptions)
	}
	return h, nil
}

// nonlinearVariance is ν − a₁².
func (h Hermite) nonlinearVariance() float64 { return max(h.Nu-h.A1*h.A1, 0) }

// Quadratic is the quadratic with mean 0 and the same A1 and Nu as f, and so the same bulk.
func (h Hermite) Quadratic(t float64) float64 {
	return h.A1*t + math.Sqrt(h.nonlinearVariance()/2)*(t*t-1)
}

// Linear draws the equivalent linear model from the Gram matrix XXᵀ/p: a₁G + √(ν − a₁²) Z/√p less
// its diagonal, with Z symmetric and standard normal.
func (h Hermite) Linear(gram *mat.SymDense, p int, rng *rand.Rand) *mat.SymDense {
	n, noise := gram.SymmetricDim(), math.Sqrt(h.nonlinearVariance()/float64(p))
	linear := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i + 1; j < n; j++ {
			linear.SetSym(i, j, h.A1*gram.At(i, j)+noise*rng.NormFloat64())
		}
	}
	return linear
}

// Density returns the limiting law of the eigenvalues of the kernel of f − A0, for n samples of p dimensions.
// With c = p/n, its Stieltjes transform solves
//
//	−1/m = z + a₁²m/(c + a₁m) + (ν − a₁²)m/c
func (h Hermite) Density(n, p int) Density {
	const (
		points   = 2000
		minCells = 4 // The grid can't show a narrower semicircle, so f then counts as linear.
	)
	c := float64(p) / float64(n)
	radius := 2 * math.Sqrt(h.nonlinearVariance()/c)
	low, high := -h.A1, h.A1*(math.Pow(1+1/math.Sqrt(c), 2)-1)
	if radius < minCells*math.Abs(high-low)/points {
		return MarchenkoPastur(n, p).Affine(h.A1, -h.A1)
	}
	d := Density{X: floats.Span(make([]float64, points), min(low, high)-radius, max(low, high)+radius)}
	width := d.X[points-1] - d.X[0]
	for _, x := range d.X {
		d.Y = append(d.Y, max(0, imag(h.stieltjes(x, width, c)))/math.Pi)
	}
	return d
}

// stieltjes follows m by Newton's method from high above x, where it is −1/z, down to the real line.
func (h Hermite) stieltjes(x, width, c float64) complex128 {
	const (
		descent     = 0.7 // A step this small starts close enough to the root
		newtonSteps = 3   // for these few steps to reach it.
		lastHeight  = 1e-7
	)
	a, b, ratio := complex(h.A1, 0), complex(h.nonlinearVariance()/c, 0), complex(c, 0)
	m := -1 / complex(x, 2*width)
	for height := 2 * width; height > lastHeight*width; height *= descent {
		z := complex(x, height)
		c3, c2, c1 := a*b, z*a+a*a+b*ratio, z*ratio+a // The equation, as a cubic in m.
		for range newtonSteps {
			m -= (((c3*m+c2)*m+c1)*m + ratio) / ((3*c3*m+2*c2)*m + c1)
		}
	}
	return m
}
