package simulate

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func (r *simulator) resolvent() (Experiment, error) {
	var decay Series
	for p := 32; p <= 512; p *= 2 {
		distance, err := r.resolventError(p)
		if err != nil {
			return Experiment{}, err
		}
		decay.add(float64(p), distance)
	}
	figure, slope := decayFigure("The error of the deterministic equivalent", "‖mean of Q − Q̃‖", decay,
		"√(log p / p)", func(p float64) float64 { return math.Sqrt(math.Log(p) / p) })
	last := decay.Y[len(decay.Y)-1]
	return Experiment{
		Measures: []Measure{{"Error at p = 512", last, new(0.0)}, {Name: "Slope of the error, log against log", Observed: slope}},
		Figures:  []Figure{figure},
	}, nil
}

// A threeClasses is a Gaussian mixture whose classes differ in how much neighbouring entries are correlated.
type threeClasses struct {
	means  *mat.Dense
	roots  []*mat.Dense // Σ_a = rootᵀ·root
	counts []int
}

func (r *simulator) newThreeClasses(p int) threeClasses {
	m := threeClasses{means: r.noise(3, p), counts: []int{p / 4, 3 * p / 4, p}}
	m.means.Scale(2/math.Sqrt(float64(p)), m.means)
	for _, correlation := range []float64{0, 0.5, 0.8} {
		root := mat.NewDense(p, p, nil)
		for i := range p {
			for j := i; j < min(p, i+100); j++ {
				root.Set(i, j, math.Pow(correlation, float64(j-i)))
			}
		}
		m.roots = append(m.roots, root)
	}
	return m
}

// draw returns a sample and its class indicator, scaled to orthonormal columns.
func (m threeClasses) draw(r *simulator) (x, indicator *mat.Dense) {
	k, p := m.means.Dims()
	x, indicator = mat.NewDense(2*p, p, nil), mat.NewDense(2*p, k, nil)
	first := 0
	for a, count := range m.counts {
		for i := first; i < first+count; i++ {
			x.SetRow(i, m.means.RawRowView(a))
			indicator.Set(i, a, 1/math.Sqrt(float64(count)))
		}
		linalg.AddMul(x.Slice(first, first+count, 0, p).(*mat.Dense), 1, r.noise(count, p), m.roots[a])
		first += count
	}
	return x, indicator
}

// resolventError returns the spectral norm of Q − Q̃ at z = 1, with Q averaged over a few draws and
// over the order of each class's samples. Such a matrix is known by what it does to the class
// indicators, and by one eigenvalue a class on the vectors orthogonal to them.
func (r *simulator) resolventError(p int) (float64, error) {
	const k, draws = 3, 12
	m := r.newThreeClasses(p)
	covariances := lists.Map(m.roots, func(root *mat.Dense) *mat.SymDense { return linalg.Gram(1, root.T()) })
	mixture, err := rmt.NewMixture(m.means, covariances, m.counts)
	if err != nil {
		return 0, err
	}
	theory, err := mixture.Resolvents(r.ctx, 1)
	if err != nil {
		return 0, err
	}

	traces, between := make([]float64, k), mat.NewDense(k, k, nil)
	for range draws {
		x, indicator := m.draw(r)
		factor, err := linalg.NewCholesky(gramOf(x), 1)
		if err != nil {
			return 0, err
		}
		q, first := factor.Inverse(), 0
		linalg.AddMul(between, 1.0/draws, indicator.T(), linalg.Mul(q, indicator))
		for a, count := range m.counts {
			traces[a] += mat.Trace(q.SliceSym(first, first+count)) / draws
			first += count
		}
	}

	var within float64
	for a, count := range m.counts {
		d := 1 / (1 + theory[0].Delta[a])
		within = max(within, math.Abs((traces[a]-between.At(a, a))/float64(count-1)-d))
		row := between.RawRowView(a)
		row[a] -= d
		for b := range row {
			row[b] -= math.Sqrt(float64(count*m.counts[b])) * theory[0].Omega.At(a, b) / float64(p)
		}
	}
	norm, err := linalg.Norm(linalg.Sym(between))
	return max(within, norm), err
}
