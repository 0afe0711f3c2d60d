package rmt

import (
	"fmt"
	"maps"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A complexMap is a form of the fixed point that is cheap enough for a thousand values of z.
type complexMap interface {
	step(z complex128, delta []complex128) []complex128
	// meanDiagonal returns z·tr Q(z)/n, the mean of 1/(1 + δ_i).
	meanDiagonal(delta []complex128) complex128
}

// Density returns the law of the eigenvalues of G, spikes included, blurred by 1% of x.
func (m *Mixture) Density() (Density, error) {
	atomMass := max(0, 1-float64(len(m.values))/floats.Sum(m.counts))
	if m.fitted == nil {
		return invertStieltjes(m.diagonal, len(m.counts), m.diagonal.upperBound(), atomMass)
	}
	// The diagonals of sample covariances have no true root at some z, so only the classes' sizes are kept.
	g, err := m.newProportional()
	if err != nil {
		return Density{}, err
	}
	return invertStieltjes(g, 1, m.diagonal.upperBound(), atomMass)
}

// SubsampleDensity returns the law of the eigenvalues of the kernel matrix of n fresh samples, from the matrix k of
// more than n others. A kernel matrix is the Gram matrix of the kernel's own features, so this is [Mixture.Density]
// for those features, with one class and a scale for each sample.
func SubsampleDensity(k *mat.SymDense, n int) (Density, error) {
	size := k.SymmetricDim()
	if n < 1 || n >= size {
		return Density{}, fmt.Errorf("%d samples can predict 1 to %d, not %d", size, size-1, n)
	}
	values, vectors, err := linalg.Eigen(k)
	if err != nil {
		return Density{}, err
	}
	// No submatrix has a smaller eigenvalue, so the law starts at the least one, which may be negative.
	least := values[size-1]
	floats.AddConst(-least, values)
	z, rank := floats.Sum(values[1:])/float64(size), rankOf(values)
	if rank < 2 {
		return Density{}, fmt.Errorf("%w: the kernel matrix has no bulk", ErrAssumptions)
	}
	deltas := make([]float64, size)
	for i := range deltas {
		var leverage, rest float64
		for j, entry := range vectors.RawRowView(i) {
			leverage += entry * entry * values[j] / (values[j] + z)
			rest += entry * entry * z / (values[j] + z)
		}
		deltas[i] = leverage / rest
	}
	mean := floats.Sum(deltas) / float64(size)
	for i, delta := range deltas {
		deltas[i] = max(delta/mean, minScale)
	}

	g := proportional{n: float64(n), q: float64(n) / float64(size)}
	g.scales, g.counts = mergeScales(deltas, slices.Repeat([]float64{g.q}, size))
	shape := mat.NewSymDense(size, nil)
	for i := range size {
		for j := i; j < size; j++ {
			shape.SetSym(i, j, g.q*k.At(i, j)/math.Sqrt(deltas[i]*deltas[j]))
		}
		shape.SetSym(i, i, shape.At(i, i)-g.q*least/deltas[i])
	}
	if g.values, err = linalg.Eigenvalues(shape); err != nil {
		return Density{}, err
	}
	g.values = g.values[:rank]
	d, err := invertStieltjes(g, 1, values[0], max(0, 1-float64(rank)/g.n))
	return d.Affine(1, least), err
}

// invertStieltjes walks down from above a bound on the eigenvalues. With s = z·tr Q(z)/n at z = −x·exp(iη), the
// density is −Im s/((π − η)x), which has no trace of the eigenvalues at 0. As x falls, s tends to their share.
func invertStieltjes(g complexMap, unknowns int, bound, atomMass float64) (Density, error) {
	const (
		eta      = 0.01  // The blur, and the grid's step, as a share of x.
		headroom = 4     // The blur spreads a little of the mass above the bound.
		massLeft = 0.003 // The walk ends when only this share of the mass lies below.
		// A sample's eigenvalues reach far below the mixture's least, when n is near its rank.
		depth = 1e-7 * negligible
		// A false root loses or adds more of the mass than this.
		massTolerance = 0.02
	)
	d, delta, top := Density{AtomMass: atomMass}, make([]complex128, unknowns), headroom*bound
	for x := top; x > depth*top; x *= 1 - eta {
		if !solveComplex(g, -cmplx.Rect(x, eta), delta) {
			return Density{}, fmt.Errorf("the density at %.3g: %w", x, ErrNoConvergence)
		}
		s := g.meanDiagonal(delta)
		d.X = append(d.X, x)
		d.Y = append(d.Y, max(0, -imag(s)/(math.Pi-eta)/x))
		if cmplx.Abs(s-complex(atomMass, 0)) < massLeft*(1-atomMass) {
			break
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

func (g diagonal) meanDiagonal(delta []complex128) (s complex128) {
	for a, count := range g.counts {
		s += complex(count, 0) / (1 + delta[a])
	}
	return s / complex(floats.Sum(g.counts), 0)
}

// proportional models each sample's second moment as a multiple s of one matrix, so that its δ_i is s·δ (derived here):
//
//	u = E s/(1 + sδ)    v = u/(1 − quδ)    δ = (1 + qvδ) Σ_j λ_j/(vλ_j + z)/n
//
// The λ_j are the eigenvalues of the pooled moment after each sample is divided by its √s.
type proportional struct {
	scales, counts []float64 // the values of s, and how many of the n samples have each
	values         []float64
	n, q           float64
}

// newProportional takes s from the trace of a Gaussian class, or else from the class's δ and the sample's τ.
func (m *Mixture) newProportional() (proportional, error) {
	n := floats.Sum(m.counts)
	g := proportional{counts: m.counts, scales: m.diagonal.totals(), n: n, q: n / floats.Sum(m.fitted)}
	if m.scales != nil && slices.Min(m.classDeltas) > 0 {
		g.scales = m.classDeltas
	}
	stacked := m.stacked()
	m.scaleClasses(stacked, func(a int) float64 { return 1 / math.Sqrt(max(g.scales[a], negligible*slices.Max(g.scales))) })
	if m.scales != nil {
		scales, counts := make([]float64, len(m.scales)), make([]float64, len(m.scales))
		for a, size := range m.fitted {
			for i := m.start[a]; i < m.start[a+1]; i++ {
				floats.Scale(1/math.Sqrt(m.scales[i]), stacked.RawRowView(i))
				scales[i], counts[i] = g.scales[a]*m.scales[i], m.counts[a]/size
			}
		}
		g.scales, g.counts = mergeScales(scales, counts)
	}
	var err error
	g.values, err = linalg.Eigenvalues(linalg.Gram(1, stacked.T()))
	return g, err
}

// mergeScales replaces scales that are nearly equal by their mean, which leaves about a hundred.
func mergeScales(scales, counts []float64) (merged, mergedCounts []float64) {
	sums, totals := map[float64]float64{}, map[float64]float64{}
	for i, scale := range scales {
		bin := math.Floor(math.Log(scale) / math.Log(mergeRatio))
		sums[bin] += counts[i] * scale
		totals[bin] += counts[i]
	}
	for _, bin := range slices.Sorted(maps.Keys(sums)) {
		merged = append(merged, sums[bin]/totals[bin])
		mergedCounts = append(mergedCounts, totals[bin])
	}
	return merged, mergedCounts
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

func (g proportional) meanDiagonal(delta []complex128) (s complex128) {
	for a, scale := range g.scales {
		s += complex(g.counts[a]/g.n, 0) / (1 + complex(scale, 0)*delta[0])
	}
	return s
}
