package rmt

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// maxFollowed bounds the samples whose own δ_i a [perSample] follows. They stand for all to about 0.001 of the mass.
const maxFollowed = 400

// perSample is the fixed point in which each of N samples has its own δ_i, so that its scale is measured anew at each z.
// A fresh sample is like a draw that keeps sample i with probability q_i. With λ_j the eigenvalues of the pooled
// moment, and s_ij the share of sample i's unit vector along its j-th eigenvector (derived here):
//
//	h_i = Σ_j s_ij λ_j/(λ_j + yz)        δ_i = y h_i/(q_i(1 − h_i))        Σ_i h_i = Σ_i q_i δ_i/(1 + δ_i)
//
// The leverages h_i are those of the N samples at a larger z, and the last equation says how much larger. The
// unknown is y − 1, which is (1 − q)δ where the samples are alike.
type perSample struct {
	values, repeats []float64 // the λ_j, with near ones merged
	shares          [][]float64
	q               []float64
	n               float64
}

// newPerSample takes the eigenvalues, largest first and none 0, and a matrix whose entries' squares are the s_ij.
func newPerSample(values []float64, vectors *mat.Dense, q []float64) perSample {
	g := perSample{n: floats.Sum(q)}
	var starts []int
	for j, value := range values {
		if j == 0 || value < mergeRatio*values[starts[len(starts)-1]] {
			starts = append(starts, j)
		}
	}
	ends := append(slices.Clone(starts[1:]), len(values))
	for bin, start := range starts {
		g.repeats = append(g.repeats, float64(ends[bin]-start))
		g.values = append(g.values, floats.Sum(values[start:ends[bin]])/g.repeats[bin])
	}

	// The samples that are followed are spread evenly over the order of their leverages.
	leverages, order := make([]float64, len(q)), make([]int, len(q))
	for i := range leverages {
		for j, value := range values {
			leverages[i] += vectors.At(i, j) * vectors.At(i, j) * value / (value + values[len(values)/2])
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
	}
	return g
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

// filter returns the real and imaginary parts of each λ_j/(λ_j + ζ).
func (g perSample) filter(zeta complex128) (re, im []float64) {
	re, im = make([]float64, len(g.values)), make([]float64, len(g.values))
	for j, value := range g.values {
		ratio := divide(complex(value, 0), complex(value, 0)+zeta)
		re[j], im[j] = real(ratio), imag(ratio)
	}
	return re, im
}

func (g perSample) step(z complex128, unknown []complex128) []complex128 {
	y := 1 + unknown[0]
	re, im := g.filter(y * z)
	var leverage, kept complex128
	for i, shares := range g.shares {
		h, q := complex(floats.Dot(shares, re), floats.Dot(shares, im)), complex(g.q[i], 0)
		leverage += h
		kept += divide(q*y*h, q*(1-h)+y*h) // q δ/(1 + δ)
	}
	return []complex128{y*leverage/kept - 1}
}

func (g perSample) meanDiagonal(z complex128, unknown []complex128) complex128 {
	re, im := g.filter((1 + unknown[0]) * z)
	return 1 - complex(floats.Dot(g.repeats, re)/g.n, floats.Dot(g.repeats, im)/g.n)
}

// divide is a/b without the guards against overflow, which take most of the time of a step.
func divide(a, b complex128) complex128 {
	scale := 1 / (real(b)*real(b) + imag(b)*imag(b))
	return a * complex(scale*real(b), -scale*imag(b))
}
