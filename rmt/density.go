package rmt

import (
	"math"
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
