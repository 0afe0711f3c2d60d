package rmt

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// products holds the traces that a kernel's second-order term needs. Below, x and μ are less the overall mean,
// and C_a = Σ_a + μ_aμ_aᵀ. Estimates leave out a sample's product with itself, which would add (tr Σ_a)²/N_a.
type products struct {
	traces     []float64  // tr Σ_a/p
	covariance *mat.Dense // tr(Σ_aΣ_b)/p
	second     *mat.Dense // tr(C_aC_b)/p
	psi        []float64  // the standard deviation of ‖x − μ_a‖²/p

	// For each sample behind estimated moments:
	norms []float64  // ‖x‖²/p
	forms *mat.Dense // xᵀC_b x/p
	self  []float64  // and for each class, what the products left out would add to tr(C_a²)/p
}

func (m *Mixture) newProducts() *products {
	k, rows := len(m.counts), m.factor.RawMatrix().Rows
	t := &products{
		traces: make([]float64, k), covariance: mat.NewDense(k, k, nil), second: mat.NewDense(k, k, nil),
		psi: make([]float64, k), norms: make([]float64, rows), forms: mat.NewDense(rows, k, nil), self: make([]float64, k),
	}
	means := m.centredMeans()
	cross, between := linalg.Mul(means, m.factor.T()), linalg.Gram(1, means)
	for a := range k {
		const block = 512 // rows of YYᵀ at a time, which bounds the memory
		fourth := 0.0
		for first := m.start[a]; first < m.start[a+1]; first += block {
			last := min(first+block, m.start[a+1])
			inner := m.innerRows(first, last)
			for i := first; i < last; i++ {
				row := inner.RawRowView(i - first)
				t.traces[a] += row[i] / m.p
				fourth += row[i] * row[i] / m.p
				for b := range k {
					t.covariance.RawRowView(a)[b] += squaredNorm(row[m.start[b]:m.start[b+1]]) / m.p
				}
				if m.fitted != nil {
					t.addSample(m, a, i, row, cross, between)
				}
			}
		}
		t.psi[a] = math.Sqrt(2 * t.covariance.At(a, a) / m.p)
		if m.fitted != nil {
			t.unbias(m, a, fourth)
		}
	}
	if m.fitted == nil {
		t.second.Apply(func(a, b int, v float64) float64 {
			mixed := squaredNorm(cross.RawRowView(a)[m.start[b]:m.start[b+1]]) + squaredNorm(cross.RawRowView(b)[m.start[a]:m.start[a+1]])
			return v + (mixed+math.Pow(between.At(a, b), 2))/m.p
		}, t.covariance)
	}
	return t
}

// innerRows returns the rows of YYᵀ from first up to last.
func (m *Mixture) innerRows(first, last int) *mat.Dense {
	if m.inner != nil {
		return m.inner.Slice(first, last, 0, m.inner.RawMatrix().Cols).(*mat.Dense)
	}
	return linalg.Mul(m.factor.Slice(first, last, 0, len(m.values)), m.factor.T())
}

// addSample takes in sample i of class a, given its row of YYᵀ, and MYᵀ and MMᵀ.
func (t *products) addSample(m *Mixture, a, i int, row []float64, cross *mat.Dense, between *mat.SymDense) {
	own, forms := math.Sqrt(m.fitted[a]), t.forms.RawRowView(i)
	for b, others := range m.fitted {
		withMean, root, sum := own*cross.At(b, i)+between.At(a, b), math.Sqrt(others), 0.0
		for j := m.start[b]; j < m.start[b+1]; j++ {
			product := root*(own*row[j]+cross.At(a, j)) + withMean
			if j == i {
				t.norms[i] = product / m.p
				t.self[a] += product * product / m.p / (others * others)
				continue
			}
			sum += product * product
		}
		if b == a {
			others--
		}
		forms[b] = sum / m.p / others
	}
	floats.AddScaled(t.second.RawRowView(a), 1/m.fitted[a], forms)
}

// unbias corrects class a's traces, given Σ_i ‖y_i‖⁴/p over the rows of its factor. The estimate of tr Σ²
// is unbiased for any law, not just a normal one.
func (t *products) unbias(m *Mixture, a int, fourth float64) {
	n, row := m.fitted[a], t.covariance.RawRowView(a)
	t.psi[a] = math.Sqrt(max(0, n*fourth/m.p-t.traces[a]*t.traces[a]))
	t.traces[a] *= n / (n - 1)
	for b, other := range m.fitted {
		row[b] *= n / (n - 1) * other / (other - 1)
	}
	row[a] = (n - 1) / (n * (n - 2) * (n - 3)) * ((n-1)*(n-2)*row[a] + m.p*t.traces[a]*t.traces[a] - n*n*n/(n-1)*fourth)
}
