package rmt

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// Delta iterates the theory's fixed point at z > 0, for samples with these classes and scales:
//
//	R = (Σ_i τ_i Σ_a(i)/(p(1 + τ_i δ_a(i))) + zI)⁻¹        δ_a = tr(Σ_a R)/p
//
// Then z·Q_ii ≈ 1/(1 + τ_i δ_a(i)) for samples of mean 0. Nil scales are all 1, which gives the theorem of
// Seddik 2019; the scales are derived here, by the same argument.
//
// Each step inverts a p×p matrix. [Mixture.Resolvents] takes only a few such steps, and allows for estimated moments.
func Delta(covariances []*mat.SymDense, labels []int, scales []float64, z float64) ([]float64, error) {
	const (
		maxSteps  = 10_000 // Convergence is linear, and slow only for a tiny z.
		tolerance = 1e-10
	)
	if scales == nil {
		scales = ones(len(labels))
	}
	members, err := classMembers(labels, len(scales), len(covariances))
	if err != nil {
		return nil, err
	}
	if len(covariances) == 0 || !(z > 0) {
		return nil, errors.New("δ needs a covariance and a positive z")
	}
	p := covariances[0].SymmetricDim()
	if slices.ContainsFunc(covariances, func(c *mat.SymDense) bool { return c.SymmetricDim() != p }) {
		return nil, errors.New("the covariances differ in size")
	}

	delta := make([]float64, len(covariances))
	for range maxSteps {
		sum, term := mat.NewSymDense(p, nil), mat.NewSymDense(p, nil)
		for a, covariance := range covariances {
			weight := 0.0
			for _, i := range members[a] {
				weight += scales[i] / (1 + scales[i]*delta[a]) / float64(p)
			}
			term.ScaleSym(weight, covariance)
			sum.AddSym(sum, term)
		}
		inverseOfR, err := linalg.NewCholesky(sum, z)
		if err != nil {
			return nil, err
		}
		next := make([]float64, len(delta))
		for a, covariance := range covariances {
			next[a] = mat.Trace(inverseOfR.Solve(covariance)) / float64(p)
		}
		if withinTolerance(next, delta, tolerance) {
			return next, nil
		}
		delta = next
	}
	return nil, ErrNoConvergence
}
