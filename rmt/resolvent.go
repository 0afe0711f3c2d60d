package rmt

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A Resolvent is the deterministic equivalent of Q(z):
//
//	E Q(z) ≈ diag(1/(1 + δ_class(i)))/z + JΩJᵀ/(pz)
type Resolvent struct {
	Z     float64
	Delta []float64
	Omega *mat.Dense
}

// Resolvents solves, for each z > 0,
//
//	R = (Σ_a (n_a − 1)/p · Σ_a/(1 + δ_a) + zI)⁻¹    δ_a = tr(Σ_a R)/p
//	Ω = −DW(I + diag(n_a/p) DW)⁻¹D                  W = MRMᵀ, D = diag(1/(1 + δ_a))
//
// A class's mean takes one of its samples, hence n_a − 1. It is fastest with z in order.
//
// The diagonals of the moments give a first δ. Each exact step, which factors one matrix,
// then measures how far off their traces are, and the diagonal problem is solved again with that correction.
func (m *Mixture) Resolvents(ctx context.Context, zs ...float64) ([]Resolvent, error) {
	guide := m.bulk
	guide.q, guide.counts = m.shares(1), slices.Clone(m.counts)
	floats.AddConst(-1, guide.counts)
	exact := m.newExactStep()
	correction := ones(len(m.counts))
	resolvents := make([]Resolvent, len(zs))
	for i, z := range slices.Backward(zs) {
		if !(z > 0) {
			return nil, fmt.Errorf("z is %g and must be positive", z)
		}
		delta, w, err := m.refine(ctx, guide, exact, z, correction)
		if err == nil {
			resolvents[i], err = m.resolvent(z, delta, w)
		}
		if err != nil {
			return nil, fmt.Errorf("δ at z = %.3g: %w", z, err)
		}
	}
	return resolvents, nil
}

// refine returns the exact δ and MRMᵀ at z, and updates the correction of the guide's traces.
func (m *Mixture) refine(ctx context.Context, guide diagonal, exact exactStep, z float64, correction []float64) ([]float64, *mat.Dense, error) {
	// The last step's change is several times the error that is left.
	tolerance, unbias := 1e-7, ones(len(m.counts))
	for a, fitted := range m.fitted {
		tolerance, unbias[a] = 0.01, fitted/(fitted-1)
	}
	delta, err := guide.solve(z, correction)
	for step := 0; step < 50 && err == nil; step++ {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		weights := guide.weights(delta)
		floats.Mul(weights, unbias)
		traces, w, stepErr := exact(weights, z)
		if stepErr != nil {
			break
		}
		for a, rough := range guide.traces(delta, z) {
			if rough > 0 {
				correction[a] = max(traces[a], 0) * unbias[a] / m.p / rough
			}
		}
		last := slices.Clone(delta)
		if delta, err = guide.solve(z, correction); err != nil {
			break
		}
		if floats.EqualApprox(delta, last, 1e-12) || settled(delta, last, tolerance) {
			return delta, w, nil
		}
	}
	return nil, nil, ErrNoConvergence
}

// resolvent takes the noise of estimated means out of w, and forms Ω.
func (m *Mixture) resolvent(z float64, delta []float64, w *mat.Dense) (Resolvent, error) {
	for a, fitted := range m.fitted {
		w.Set(a, a, w.At(a, a)-m.p*delta[a]/fitted)
	}
	// Ω is symmetric, and its transpose is −(D⁻¹ + W diag(n_a/p))⁻¹ W D.
	system := mat.DenseCopyOf(w)
	scaleColumns(system, func(b int) float64 { return m.counts[b] / m.p })
	for a := range delta {
		system.Set(a, a, system.At(a, a)+1+delta[a])
	}
	scaleColumns(w, func(b int) float64 { return -1 / (1 + delta[b]) })
	var omega mat.Dense
	if omega.Solve(system, w) != nil {
		return Resolvent{}, ErrNoConvergence
	}
	return Resolvent{z, delta, &omega}, nil
}

// An exactStep returns each tr(Y_aᵀY_a R) and MRMᵀ, for R = (Σ_a weights[a] Y_aᵀY_a + zI)⁻¹.
type exactStep func(weights []float64, z float64) (traces []float64, w *mat.Dense, err error)

func (m *Mixture) newExactStep() exactStep {
	if m.inner != nil {
		return m.sampleStep()
	}
	return m.featureStep
}

func (m *Mixture) featureStep(weights []float64, z float64) ([]float64, *mat.Dense, error) {
	weighted := mat.DenseCopyOf(m.factor)
	for a, weight := range weights {
		for i := m.start[a]; i < m.start[a+1]; i++ {
			floats.Scale(math.Sqrt(weight), weighted.RawRowView(i))
		}
	}
	cholesky, err := linalg.NewCholesky(linalg.Gram(1, weighted.T()), z)
	if err != nil {
		return nil, nil, err
	}
	white, traces := cholesky.Whiten(m.factor), make([]float64, len(weights))
	for a := range traces {
		for i := m.start[a]; i < m.start[a+1]; i++ {
			traces[a] += squaredNorm(white.RawRowView(i))
		}
	}
	return traces, linalg.Full(linalg.Gram(1, cholesky.Whiten(m.means))), nil
}

// sampleStep uses Woodbury's identity: with B = (YYᵀ + diag(z/weight))⁻¹, zR = I − YᵀBY.
func (m *Mixture) sampleStep() exactStep {
	gram, cross := linalg.Sym(mat.DenseCopyOf(m.inner)), linalg.Mul(m.means, m.factor.T())
	norms := make([]float64, gram.SymmetricDim())
	for i := range norms {
		norms[i] = gram.At(i, i)
	}
	return func(weights []float64, z float64) ([]float64, *mat.Dense, error) {
		for a, weight := range weights {
			for i := m.start[a]; i < m.start[a+1]; i++ {
				gram.SetSym(i, i, norms[i]+z/weight)
			}
		}
		cholesky, err := linalg.NewCholesky(gram, 0)
		if err != nil {
			return nil, nil, err
		}
		inverse, traces := cholesky.InverseDiagonal(), make([]float64, len(weights))
		for a, weight := range weights {
			for i := m.start[a]; i < m.start[a+1]; i++ {
				traces[a] += (1 - z/weight*inverse[i]) / weight
			}
		}
		w, white := linalg.Full(linalg.Gram(1/z, m.means)), cholesky.Whiten(cross)
		linalg.AddMul(w, -1/z, white, white.T())
		return traces, w, nil
	}
}
