package rmt

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

const (
	// estimationRatio is the fewest samples behind estimated moments for each one that they predict.
	// With fewer, the correction for their noise is itself noisy.
	estimationRatio = 3
	// maxAxes bounds the principal axes that a mixture keeps for [Mixture.Project].
	maxAxes = 256
	// An exact step takes 2N³/3 operations on the side of N samples, and 2Nd² + d³/3 on that of d features.
	// The first is less up to this ratio N/d.
	sampleSideRatio = 1.8
)

// negligible is the share of the largest eigenvalue below which one counts as zero.
// Rounding features to float32 leaves eigenvalues near 1e-14 of it.
const negligible = 1e-11

// A Mixture is the class moments of a distribution, with the size of the sample to predict.
// It is safe for concurrent use.
type Mixture struct {
	moments             // in the eigenbasis of the pooled moment Σ_a n_a(Σ_a + μ_aμ_aᵀ)/p, less its null space
	values   []float64  // that matrix's eigenvalues
	axes     *mat.Dense // and its leading eigenvectors, as columns
	inner    *mat.Dense // YYᵀ, where an exact step is cheaper on the samples' side; otherwise nil
	diagonal diagonal

	scaleSpread float64

	products func() *products
	shapes   func() (shapes, error)
}

// moments holds each covariance as a factor, Σ_a = Y_aᵀY_a, which for few samples is far smaller.
type moments struct {
	p      float64
	counts []float64  // n_a
	fitted []float64  // N_a, the samples behind estimated moments; nil for known ones
	means  *mat.Dense // a row a class
	factor *mat.Dense // the Y_a, stacked; a row of an estimated one is (x_i − μ_a)/√N_a
	start  []int      // Y_a is rows start[a] to start[a+1]
	scales []float64  // τ for each row of an estimated factor; nil for a Gaussian mixture
}

// NewMixture returns the Gaussian mixture with these known means (a row a class) and covariances,
// for a sample of counts[a] from class a.
func NewMixture(means mat.Matrix, covariances []*mat.SymDense, counts []int) (*Mixture, error) {
	k, p := means.Dims()
	if len(covariances) != k || len(counts) != k {
		return nil, fmt.Errorf("%d means need as many covariances and counts, not %d and %d", k, len(covariances), len(counts))
	}
	m := moments{p: float64(p), counts: toFloats(counts), means: mat.DenseCopyOf(means), start: make([]int, k+1)}
	m.factor = mat.NewDense(k*(p+1), p, nil) // A class's spare row is for a kernel's extra coordinate.
	for a, covariance := range covariances {
		if covariance.SymmetricDim() != p || counts[a] < 2 {
			return nil, fmt.Errorf("class %d needs a %d×%d covariance and a count of 2 or more", a, p, p)
		}
		root, err := power(covariance, 0.5)
		if err != nil {
			return nil, err
		}
		m.start[a+1] = m.start[a] + p + 1
		m.classRows(m.factor, a).Copy(root)
	}
	return diagonalise(m)
}

// Estimate returns the Gaussian mixture with the moments of the rows of x, for a fresh sample of counts[a] from class a.
// Its predictions are corrected for the noise in those moments, which takes three rows of x for each
// sample to predict.
func Estimate(x *mat.Dense, labels, counts []int) (*Mixture, error) {
	rows, p := x.Dims()
	k := len(counts)
	members, err := classMembers(labels, rows, k)
	if err != nil {
		return nil, err
	}
	m := moments{
		p: float64(p), counts: toFloats(counts), fitted: make([]float64, k),
		means: mat.NewDense(k, p, nil), factor: mat.NewDense(rows, p, nil), start: make([]int, k+1),
	}
	for a, class := range members {
		if counts[a] < 2 || len(class) < estimationRatio*counts[a] {
			return nil, fmt.Errorf("class %d has %d samples to predict %d: predict 2 or more, from three times as many", a, len(class), counts[a])
		}
		m.fitted[a], m.start[a+1] = float64(len(class)), m.start[a]+len(class)
		for j, i := range class {
			m.factor.SetRow(m.start[a]+j, x.RawRowView(i))
		}
		m.factorSamples(a)
	}
	return diagonalise(m)
}

// classMembers lists the rows of each of k classes.
func classMembers(labels []int, rows, k int) ([][]int, error) {
	if len(labels) != rows {
		return nil, fmt.Errorf("%d samples need as many labels, not %d", rows, len(labels))
	}
	members := make([][]int, k)
	for i, a := range labels {
		if a < 0 || a >= k {
			return nil, fmt.Errorf("label %d isn't one of the %d classes", a, k)
		}
		members[a] = append(members[a], i)
	}
	return members, nil
}

// factorSamples turns the samples in class a's rows of the factor into their mean and a factor of their covariance.
func (m *moments) factorSamples(a int) {
	mean := m.means.RawRowView(a)
	clear(mean)
	for i := m.start[a]; i < m.start[a+1]; i++ {
		floats.AddScaled(mean, 1/m.fitted[a], m.factor.RawRowView(i))
	}
	for i := m.start[a]; i < m.start[a+1]; i++ {
		floats.Sub(m.factor.RawRowView(i), mean)
		floats.Scale(1/math.Sqrt(m.fitted[a]), m.factor.RawRowView(i))
	}
}

// diagonalise turns the moments to the eigenbasis of the pooled moment, by the smaller of its two Gram matrices.
func diagonalise(m moments) (*Mixture, error) {
	stacked := m.stacked()
	rows, p := stacked.Dims()
	side := mat.Matrix(stacked)
	if p <= rows {
		side = stacked.T()
	}
	gram := linalg.Gram(1, side)
	values, vectors, err := linalg.Eigen(gram)
	if err != nil {
		return nil, err
	}
	rank := rankOf(values)
	if rank == 0 {
		return nil, errors.New("the features are all zero")
	}
	mixture := &Mixture{values: values[:rank]}
	vectors = columns(vectors, 0, rank)
	if p <= rows {
		mixture.axes = mat.DenseCopyOf(columns(vectors, 0, min(rank, maxAxes)))
		stacked = linalg.Mul(stacked, vectors)
	} else {
		mixture.axes = linalg.Mul(stacked.T(), columns(vectors, 0, min(rank, maxAxes)))
		linalg.ScaleColumns(mixture.axes, func(j int) float64 { return 1 / math.Sqrt(values[j]) })
		stacked = vectors
		linalg.ScaleColumns(stacked, func(j int) float64 { return math.Sqrt(values[j]) })
	}
	m.unstack(stacked)
	mixture.moments = m
	if samples := m.start[len(m.counts)]; p > rows {
		mixture.inner = m.unweighted(gram).Slice(0, samples, 0, samples).(*mat.Dense)
	} else if float64(samples) < sampleSideRatio*float64(rank) {
		mixture.inner = linalg.Full(linalg.Gram(1, m.factor))
	}
	mixture.diagonal = mixture.binnedDiagonal()
	mixture.products = sync.OnceValue(mixture.newProducts)
	mixture.shapes = sync.OnceValues(mixture.newShapes)
	return mixture, nil
}

// stacked returns the factor over the means, weighted so that its Gram matrix is the pooled moment.
func (m *moments) stacked() *mat.Dense {
	var s mat.Dense
	s.Stack(m.factor, m.means)
	m.scaleClasses(&s, func(a int) float64 { return math.Sqrt(m.counts[a] / m.p) })
	return &s
}

// unstack undoes stacked, and keeps s.
func (m *moments) unstack(s *mat.Dense) {
	m.divideByWeights(s)
	rows, d := s.Dims()
	last := rows - len(m.counts)
	m.factor, m.means = s.Slice(0, last, 0, d).(*mat.Dense), s.Slice(last, rows, 0, d).(*mat.Dense)
}

// unweighted turns the Gram matrix of the stacked rows into that of the factor's and the means' own.
func (m *moments) unweighted(gram *mat.SymDense) *mat.Dense {
	weights := mat.NewDense(gram.SymmetricDim(), 1, ones(gram.SymmetricDim()))
	m.divideByWeights(weights)
	full := linalg.Full(gram)
	m.divideByWeights(full)
	linalg.ScaleColumns(full, func(j int) float64 { return weights.At(j, 0) })
	return full
}

// divideByWeights undoes the weights √(n_a/p) of a stacked matrix.
func (m *moments) divideByWeights(s *mat.Dense) {
	m.scaleClasses(s, func(a int) float64 { return math.Sqrt(m.p / m.counts[a]) })
}

// scaleClasses multiplies each class's rows of a stacked matrix.
func (m *moments) scaleClasses(s *mat.Dense, scale func(a int) float64) {
	for a := range m.counts {
		weight := scale(a)
		for i := m.start[a]; i < m.start[a+1]; i++ {
			floats.Scale(weight, s.RawRowView(i))
		}
		floats.Scale(weight, s.RawRowView(m.start[len(m.counts)]+a))
	}
}

// classRows returns class a's rows of a matrix that is laid out as the factor is, without copying them.
func (m *moments) classRows(rows *mat.Dense, a int) *mat.Dense {
	return rows.Slice(m.start[a], m.start[a+1], 0, rows.RawMatrix().Cols).(*mat.Dense)
}

// samples returns the samples behind estimated moments, in order of class.
func (m *moments) samples() *mat.Dense {
	samples := mat.DenseCopyOf(m.factor)
	for a, size := range m.fitted {
		for i := m.start[a]; i < m.start[a+1]; i++ {
			floats.AddScaledTo(samples.RawRowView(i), m.means.RawRowView(a), math.Sqrt(size), samples.RawRowView(i))
		}
	}
	return samples
}

// centredMeans returns the means less that of the whole sample.
func (m *moments) centredMeans() *mat.Dense {
	means := mat.DenseCopyOf(m.means)
	linalg.CentreRows(means, m.counts)
	return means
}

// sampleRatios returns q_a = (n_a − lost)/(N_a − lost), which is 0 for known moments.
func (m *moments) sampleRatios(lost float64) []float64 {
	q := make([]float64, len(m.counts))
	for a, fitted := range m.fitted {
		q[a] = (m.counts[a] - lost) / (fitted - lost)
	}
	return q
}

// Project returns the coordinates of the rows of x on the mixture's leading principal axes:
// dims of them, but no more than its rank or 256.
func (m *Mixture) Project(x mat.Matrix, dims int) *mat.Dense {
	return linalg.Mul(x, columns(m.axes, 0, min(max(dims, 1), m.axes.RawMatrix().Cols)))
}
