package rmt

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	// differenceStep is the step of finite differences, as a share of τ: about the fourth root of the precision.
	differenceStep = 1e-4
	// A smooth f gives the same derivatives at twice that step, to within this share.
	smoothTolerance = 0.01
	// Rounding leaves this share of f in its differences, and this share of the derivatives in a linear f's second.
	valueRounding, curvatureRounding = 1e-3, 1e-5
)

// Taylor is the second-order expansion of a kernel on a mixture (Seddik 2019, Liao 2024). In high dimension all
// distances are near τ and all inner products near 0, so that little else of f matters. As in those sources, τ with
// no index is the mean distance here, and not a sample's scale.
type Taylor struct {
	Tau         float64    // the mean of ‖x_i − x_j‖²/p
	Derivatives [3]float64 // f, f′ and f″ at τ, or at 0 for a kernel of inner products
	Kappa       float64    // what the diagonal adds to every eigenvalue
	Slope       float64    // the weight of G in the kernel: as p grows, its bulk tends to Slope times G's, plus Kappa

	Traces   []float64  // t_a = tr(Σ_a − Σ°)/√p, with Σ° the mean of the covariances
	Products *mat.Dense // T_ab = tr(Σ_aΣ_b)/p
	Psi      []float64  // each class's standard deviation of ψ_i = ‖x_i − μ_a‖²/p − tr Σ_a/p

	mixture *Mixture
	f       func(float64) float64
	// The weights of u_iu_j, with u_i = ‖x_i‖²/p − τ/2, and of (x_iᵀx_j/p)².
	normWeight, squareWeight float64
	ofDistances              bool
}

// Taylor expands K_ij = f(‖x_i − x_j‖²/p) around τ.
func (m *Mixture) Taylor(f func(float64) float64) (*Taylor, error) {
	t := m.newTaylor(f)
	if err := t.differentiate(t.Tau); err != nil {
		return nil, err
	}
	d := t.Derivatives
	t.Kappa, t.Slope = f(0)-d[0]+t.Tau*d[1], -2*d[1]
	t.normWeight, t.squareWeight, t.ofDistances = d[2], 2*d[2], true
	return t, nil
}

// TaylorInner expands K_ij = f(x_iᵀx_j/p) around 0, which suits centred features.
func (m *Mixture) TaylorInner(f func(float64) float64) (*Taylor, error) {
	t := m.newTaylor(f)
	if err := t.differentiate(0); err != nil {
		return nil, err
	}
	d := t.Derivatives
	t.Kappa, t.Slope, t.squareWeight = f(t.Tau/2)-d[0]-t.Tau/2*d[1], d[1], d[2]/2
	return t, nil
}

func (m *Mixture) newTaylor(f func(float64) float64) *Taylor {
	products := m.products()
	t := &Taylor{
		Traces: slices.Clone(products.traces), Products: mat.DenseCopyOf(products.covariance), Psi: slices.Clone(products.psi),
		mixture: m, f: f,
	}
	floats.AddConst(-stat.Mean(t.Traces, m.counts), t.Traces)
	floats.Scale(math.Sqrt(m.p), t.Traces)
	t.Tau = 2 * stat.Mean(m.classNorms(), m.counts)
	return t
}

// classNorms returns each class's mean of ‖x‖²/p, around the overall mean.
func (m *Mixture) classNorms() []float64 {
	means, norms := m.centredMeans(), slices.Clone(m.products().traces)
	for a := range norms {
		if m.fitted != nil {
			norms[a] *= 1 - 1/m.fitted[a] // The estimated mean holds that much of the trace.
		}
		norms[a] += squaredNorm(means.RawRowView(a)) / m.p
	}
	return norms
}

// differentiate sets the derivatives at a point, by differences at two step sizes, which disagree at a kink.
func (t *Taylor) differentiate(at float64) error {
	differences := func(step float64) (float64, float64) {
		return fd.Derivative(t.f, at, &fd.Settings{Formula: fd.Central, Step: step * t.Tau}),
			fd.Derivative(t.f, at, &fd.Settings{Formula: fd.Central2nd, Step: step * t.Tau})
	}
	first, second := differences(differenceStep)
	coarseFirst, coarseSecond := differences(2 * differenceStep)
	size := math.Abs(first) + t.Tau*math.Abs(second) + valueRounding*math.Abs(t.f(at))/t.Tau
	if !(math.Abs(first-coarseFirst)+t.Tau*math.Abs(second-coarseSecond) < smoothTolerance*size) {
		return fmt.Errorf("%w: the kernel must be smooth and not zero at %.3g", ErrAssumptions, at)
	}
	if t.Tau*math.Abs(second) < curvatureRounding*size {
		second = 0
	}
	t.Derivatives = [3]float64{t.f(at), first, second}
	return nil
}

// slopeAt returns f′ at a positive distance.
func (t *Taylor) slopeAt(distance float64) float64 {
	return fd.Derivative(t.f, distance, &fd.Settings{Formula: fd.Central, Step: differenceStep * distance})
}

// Matrix returns K̃ for a sample of the mixture, from its Gram matrix XXᵀ/p and its classes.
// For distances, with E their matrix and T taken between second moments,
//
//	K̃ = (f − τf′)11ᵀ + f′E + (f″/2)({(u_i + u_j)²} + 4JTJᵀ/p) + κI
//
// and for inner products K̃ = f·11ᵀ + f′G + (f″/2)JTJᵀ/p + κI.
func (t *Taylor) Matrix(gram *mat.SymDense, labels []int) *mat.SymDense {
	n, d, second := len(labels), t.Derivatives, t.mixture.products().second
	linear := mat.NewSymDense(n, nil)
	if t.ofDistances {
		gram = centredGram(gram)
	}
	for i, a := range labels {
		for j := i; j < n; j++ {
			entry := d[0] + t.Slope*gram.At(i, j) + t.squareWeight*second.At(a, labels[j])/t.mixture.p
			if t.ofDistances {
				u := gram.At(i, i) + gram.At(j, j) - t.Tau
				entry += d[1]*u + d[2]/2*u*u
			}
			linear.SetSym(i, j, entry)
		}
		linear.SetSym(i, i, linear.At(i, i)+t.Kappa)
	}
	return linear
}

// Signal returns the shares of the class signal in K̃ that come from the means, from the traces of the
// covariances and from their shapes. The signal is the trace of the centred matrix of class averages,
// less what the noise of estimated moments adds. It reports false where none is left.
func (t *Taylor) Signal() (means, traces, shapes float64, ok bool) {
	m := t.mixture
	products, centred := m.products(), m.centredMeans()
	shape, n := centreBoth(products.covariance, m.counts), floats.Sum(m.counts)
	for a, count := range m.counts {
		mean, trace := squaredNorm(centred.RawRowView(a)), t.Traces[a]*t.Traces[a]
		if m.fitted != nil {
			noise := m.p / m.fitted[a] * (1 - count/n)
			mean, trace = mean-noise*products.traces[a], trace-noise*t.Psi[a]*t.Psi[a]
		}
		means, traces, shapes = means+count*mean, traces+count*trace, shapes+count*shape.At(a, a)
	}
	means = math.Abs(t.Slope) * max(means, 0)
	traces, shapes = math.Abs(t.normWeight)*max(traces, 0), math.Abs(t.squareWeight)*max(shapes, 0)
	total := means + traces + shapes
	if !(total > 0) {
		return 0, 0, 0, false
	}
	return means / total, traces / total, shapes / total, true
}
