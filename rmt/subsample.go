package rmt

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// maxFollowed bounds the samples whose own δ_i a [perSample] follows, and so the cost of a step.
const maxFollowed = 400

// perSample is the fixed point in which each of N samples has its own δ_i, so that its scale is measured anew at each z.
// A fresh sample is like a draw that keeps sample i with probability q_i. With λ_j the eigenvalues of the pooled
// moment, and s_ij the share of sample i's unit vector along its j-th eigenvector (derived here):
//
//	h_i = Σ_j s_ij λ_j/(λ_j + yz)        δ_i = y h_i/(q_i(1 − h_i))        y = Σ_i w_i(1 − q_i + q_i/(1 + δ_i)) / Σ_i w_i/(1 + δ_i)
//
// The h_i are the leverages of the N samples at a larger z, and y says how much larger. With w_i = h_i, the last
// equation gives the draw the same total leverage. Here w_i is h_i at z = 0, which is as accurate and has only one root.
// The unknown is y − 1, which is (1 − q)δ where the samples are alike.
type perSample struct {
	values     []float64   // the λ_j, with near ones merged
	shares     [][]float64 // of the samples that are followed
	q, weights []float64
	// total is Σ q_i over those samples, corrected so that they have the share of the rank that all the samples have.
	total float64
}

// newPerSample takes the eigenvalues, largest first and none 0, and a matrix whose entries' squares are the s_ij.
func newPerSample(values []float64, vectors *mat.Dense, q []float64) perSample {
	var g perSample
	var starts []int
	for j, value := range values {
		if j == 0 || value < mergeRatio*values[starts[len(starts)-1]] {
			starts = append(starts, j)
		}
	}
	ends := append(slices.Clone(starts[1:]), len(values))
	for bin, start := range starts {
		g.values = append(g.values, stat.Mean(values[start:ends[bin]], nil))
	}

	// The samples that are followed are spread evenly over the order of their leverages.
	n := floats.Sum(q)
	penalty, leverages, order := penaltyFor(values, n), make([]float64, len(q)), make([]int, len(q))
	for i := range leverages {
		for j, value := range values {
			leverages[i] += vectors.At(i, j) * vectors.At(i, j) * value / (value + penalty)
		}
	}
	floats.ArgsortStable(leverages, order)
	for _, rank := range evenlySpaced(len(q), maxFollowed) {
		shares := make([]float64, len(starts))
		for bin, start := range starts {
			shares[bin] = squaredNorm(vectors.RawRowView(order[rank])[start:ends[bin]])
		}
		g.shares = append(g.shares, shares)
		g.q = append(g.q, q[order[rank]])
		g.weights = append(g.weights, leverages[rank])
	}
	if g.total = floats.Sum(g.q); penalty == 0 {
		g.total = floats.Sum(g.weights) * n / float64(len(values))
	}
	return g
}

// penaltyFor returns the limit of yz at z = 0: the ζ with Σ_j λ_j/(λ_j + ζ) = n, or 0 where the rank is no more than n.
func penaltyFor(values []float64, n float64) float64 {
	const precision = 1.001
	if float64(len(values)) <= math.Round(n) {
		return 0
	}
	low, high := values[len(values)-1]/float64(len(values)), floats.Sum(values)
	for high > precision*low {
		penalty, sum := math.Sqrt(low*high), 0.0
		for _, value := range values {
			sum += value / (value + penalty)
		}
		if sum > n {
			low = penalty
		} else {
			high = penalty
		}
	}
	return low
}

func (m *Mixture) newPerSample() perSample {
	var q []float64
	for a, size := range m.fitted {
		q = append(q, slices.Repeat([]float64{m.counts[a] / size}, int(size))...)
	}
	vectors := linalg.ScaleRows(m.samples(), func(i int) float64 { return math.Sqrt(q[i] / m.p) })
	linalg.ScaleColumns(vectors, func(j int) float64 { return 1 / math.Sqrt(m.values[j]) })
	return newPerSample(m.values, vectors, q)
}

// SubsampleDensity returns the law of the eigenvalues of the kernel matrix of n fresh samples, from the matrix k of
// more than n others. A kernel matrix is the Gram matrix of the kernel's own features, so this is [Mixture.Density]
// for those features, with a scale for each sample.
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
	least, q := values[size-1], float64(n)/float64(size)
	floats.AddConst(-least, values)
	bound, rank := values[0], rankOf(values)
	if rank == 0 {
		return Density{}, fmt.Errorf("%w: the kernel matrix has only one eigenvalue", ErrAssumptions)
	}
	floats.Scale(q, values)
	g := newPerSample(values[:rank], vectors, slices.Repeat([]float64{q}, size))
	d, err := invertStieltjes(g, 1, bound, max(0, 1-float64(rank)/float64(n)))
	return d.Affine(1, least), err
}

// diagonals returns z·Q_ii = 1/(1 + δ_i) for each sample that is followed.
func (g perSample) diagonals(z, y complex128) []complex128 {
	re, im := make([]float64, len(g.values)), make([]float64, len(g.values))
	for j, value := range g.values {
		ratio := divide(complex(value, 0), complex(value, 0)+y*z)
		re[j], im[j] = real(ratio), imag(ratio)
	}
	diagonals := make([]complex128, len(g.shares))
	for i, shares := range g.shares {
		h := complex(floats.Dot(shares, re), floats.Dot(shares, im))
		rest := complex(g.q[i], 0) * (1 - h)
		diagonals[i] = divide(rest, rest+y*h)
	}
	return diagonals
}

func (g perSample) step(z complex128, unknown []complex128) []complex128 {
	var excess, sum complex128
	for i, diagonal := range g.diagonals(z, 1+unknown[0]) {
		excess += complex(g.weights[i]*(1-g.q[i]), 0) * (1 - diagonal)
		sum += complex(g.weights[i], 0) * diagonal
	}
	return []complex128{excess / sum}
}

func (g perSample) meanDiagonal(z complex128, unknown []complex128) complex128 {
	mean := complex(1, 0)
	for i, diagonal := range g.diagonals(z, 1+unknown[0]) {
		mean -= complex(g.q[i]/g.total, 0) * (1 - diagonal)
	}
	return mean
}

// divide is a/b without the guards against overflow, which take most of the time of a step.
func divide(a, b complex128) complex128 {
	scale := 1 / (real(b)*real(b) + imag(b)*imag(b))
	return a * complex(scale*real(b), -scale*imag(b))
}
