package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// rankOneUpdate returns the eigenvalues of diag(d) + ρ·z zᵀ and writes its eigenvectors to the rows
// of vectors, with coordinate i in column place[i].
func rankOneUpdate(poles []pole, rho float64, place []int, vectors view) (values []float64, ok bool) {
	const grain = 64
	k := len(poles)
	d, weights, values := make([]float64, k), make([]float64, k), make([]float64, k)
	for i, p := range poles {
		d[i], weights[i] = p.d, rho*p.z*p.z
	}
	forRanges(k, grain, func(from, to int) {
		for j := from; j < to; j++ {
			values[j] = secularRoot(d, weights, j, vectors.row(j))
		}
	})

	// Gu and Eisenstat: the vectors are orthogonal if z is the one for which the computed roots are exact.
	z := slices.Repeat([]float64{1}, k)
	forRanges(k, 4*grain, func(from, to int) {
		for j, pole := range d {
			gaps := vectors.row(j)
			for i := from; i < to; i++ {
				if i == j {
					z[i] *= gaps[i]
				} else {
					z[i] *= gaps[i] / (d[i] - pole)
				}
			}
		}
	})
	for i, p := range poles {
		z[i] = math.Copysign(math.Sqrt(math.Abs(z[i])), p.z)
	}
	forRanges(k, grain, func(from, to int) {
		v := make([]float64, k)
		for j := from; j < to; j++ {
			row := vectors.row(j)
			floats.DivTo(v, z, row)
			scale := 1 / math.Sqrt(floats.Dot(v, v))
			for i, column := range place {
				row[column] = scale * v[i]
			}
		}
	})
	return values, !floats.HasNaN(values)
}

// secularRoot returns the root λ of f = 1 + Σ w_i/(d_i − λ) that follows d_j, or NaN, and sets
// gaps_i = d_i − λ. It works from the nearer pole, so that every gap has full relative accuracy.
// Each step solves a model with f's value and slope and the two nearest poles (Li's middle way).
func secularRoot(d, w []float64, j int, gaps []float64) float64 {
	if len(d) == 1 {
		gaps[0] = -w[0]
		return d[0] + w[0]
	}
	last := j == len(d)-1
	split := min(j+1, len(d)-1) // the model's poles are split − 1 and split
	origin, low, high := d[j], 0.0, d[split]-d[j]
	if last {
		high = 2 * floats.Sum(w)
	}
	shift := high / 2 // λ − origin, which stays between low and high
	for step := range 200 {
		left, leftSlope := poleSum(d[:split], w, gaps, origin, shift)
		right, rightSlope := poleSum(d[split:], w[split:], gaps[split:], origin, shift)
		f, slope := 1+left+right, leftSlope+rightSlope
		if math.Abs(f) <= epsilon*(8*(1+math.Abs(left)+math.Abs(right))+math.Abs(shift)*slope) {
			return origin + shift
		}
		if f < 0 && step == 0 && !last {
			origin, shift, high = d[split], -shift, 0
		}
		if f < 0 {
			low = shift
		} else {
			high = shift
		}

		g, h := gaps[split-1], gaps[split]
		a, b, c := (g+h)*f-g*h*slope, g*h*f, f-g*leftSlope-h*rightSlope
		if step == 0 { // far from the root, the two poles' own weights are the better model
			c = f - w[split-1]/g - w[split]/h
			a = c*(g+h) + w[split-1] + w[split]
		}
		root := math.Sqrt(math.Abs(a*a - 4*b*c))
		if last {
			root = -root
		}
		next := shift + (a-root)/(2*c)
		if a*root > 0 {
			next = shift + 2*b/(a+root)
		}
		if !(low < next && next < high) {
			next = (low + high) / 2
		}
		if next == low || next == high { // no number lies between them
			return origin + shift
		}
		shift = next
	}
	return math.NaN()
}

// poleSum sets gaps_i = d_i − λ, for λ = origin + shift, and returns Σ w_i/gaps_i and its derivative in λ.
func poleSum(d, w, gaps []float64, origin, shift float64) (sum, slope float64) {
	w, gaps = w[:len(d)], gaps[:len(d)]
	for i, pole := range d {
		gap := (pole - origin) - shift
		inverse := 1 / gap
		term := w[i] * inverse
		gaps[i] = gap
		sum += term
		slope += term * inverse
	}
	return sum, slope
}
