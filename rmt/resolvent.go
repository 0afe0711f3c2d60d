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

// A Resolvent is the deterministic equivalent of Q(z), with its diagonal averaged over each class:
//
//	E Q(z) ≈ diag(1/(1 + δ_class(i)))/z + JΩJᵀ/(pz)
type Resolvent struct {
	Z     float64
	Delta []float64 // 1/(1 + Delta[a]) is the class's mean of 1/(1 + τδ_a), so that with τ = 1 it is δ_a
	Omega *mat.Dense
}

// Resolvents solves the fixed point of [Delta] for each z > 0, and gives Ω after Seddik 2019:
//
//	Ω = −DW(I + diag(n_a/p) DW)⁻¹D        W = MRMᵀ, D = diag(E 1/(1 + τδ_a))
//
// A class's mean takes one of its samples, so R counts n_a − 1 of them. It is fastest with z in order.
//
// The diagonals of the moments give a first δ. Each exact step, which factors one matrix,
// then measures how far off their traces are, and the diagonal problem is solved again with that correction.
func (m *Mixture) Resolvents(ctx context.Context, zs ...float64) ([]Resolvent, error) {
	approximate := m.diagonal
	approximate.q, approximate.counts = m.sampleRatios(1), slices.Clone(m.counts)
	floats.AddConst(-1, approximate.counts)
	exact := m.newExactStep()
	correction, previous := ones(len(m.counts)), ones(len(m.counts))
	resolvents := make([]Resolvent, len(zs))
	for i, z := range slices.Backward(zs) {
		if !(z > 0) {
			return nil, fmt.Errorf("z is %g and must be positive", z)
		}
		// The correction changes steadily along a grid of z, so its trend often saves an exact step.
		for a, last := range correction {
			if i < len(zs)-2 && previous[a] > 0 {
				correction[a] *= last / previous[a]
			}
			previous[a] = last
		}
		delta, w, err := m.refine(ctx, approximate, exact, z, correction)
		if err == nil {
			resolvents[i], err = m.resolvent(z, delta, w)
		}
		if err != nil {
			return nil, fmt.Errorf("δ at z = %.3g: %w", z, err)
		}
	}
	return resolvents, nil
}

// refine returns the exact δ and MRMᵀ at z, and updates the correction of the approximate traces.
func (m *Mixture) refine(ctx context.Context, approximate diagonal, exact exactStep, z float64, correction []float64) ([]float64, *mat.Dense, error) {
	const (
		maxSteps       = 50 // Three are usual.
		knownTolerance = 1e-7
		// The last step's change is several times the error that is left, which is then below the moments' own.
		estimatedTolerance = 0.025
		rounding           = 1e-12
	)
	tolerance, bessel := knownTolerance, ones(len(m.counts))
	for a, fitted := range m.fitted {
		tolerance, bessel[a] = estimatedTolerance, fitted/(fitted-1)
	}
	weights := make([]float64, m.start[len(m.counts)])
	delta, err := approximate.solve(z, correction)
	for step := 0; step < maxSteps && err == nil; step++ {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		for a, count := range approximate.counts {
			for i := m.start[a]; i < m.start[a+1]; i++ {
				weights[i] = bessel[a] * count / m.p / (1 + (1-approximate.q[a])*m.scaleOf(i)*delta[a])
			}
		}
		forms, w, stepErr := exact(weights, z)
		if stepErr != nil {
			break
		}
		for a, rough := range approximate.traces(delta, z) {
			if rough > 0 {
				correction[a] = max(floats.Sum(forms[m.start[a]:m.start[a+1]]), 0) * bessel[a] / m.p / rough
			}
		}
		last := slices.Clone(delta)
		if delta, err = approximate.solve(z, correction); err != nil {
			break
		}
		if floats.EqualApprox(delta, last, rounding) || withinTolerance(delta, last, tolerance) {
			return delta, w, nil
		}
	}
	return nil, nil, ErrNoConvergence
}

// resolvent takes the noise of estimated means out of w, averages δ over the scales, and forms Ω.
func (m *Mixture) resolvent(z float64, delta []float64, w *mat.Dense) (Resolvent, error) {
	for a, fitted := range m.fitted {
		w.Set(a, a, w.At(a, a)-m.p*delta[a]/fitted)
		u, _ := m.diagonal.scales[a].response(delta[a])
		delta[a] = delta[a] * u / (1 - delta[a]*u) // E 1/(1 + τδ) = 1 − δu
	}
	// Ω is symmetric, and its transpose is −(D⁻¹ + W diag(n_a/p))⁻¹ W D.
	system := mat.DenseCopyOf(w)
	linalg.ScaleColumns(system, func(b int) float64 { return m.counts[b] / m.p })
	for a := range delta {
		system.Set(a, a, system.At(a, a)+1+delta[a])
	}
	linalg.ScaleColumns(w, func(b int) float64 { return -1 / (1 + delta[b]) })
	var omega mat.Dense
	if omega.Solve(system, w) != nil {
		return Resolvent{}, ErrNoConvergence
	}
	return Resolvent{z, delta, &omega}, nil
}

// An exactStep returns y_iᵀRy_i for each row of the factor, and MRMᵀ, for R = (Σ_i weights[i] y_iy_iᵀ + zI)⁻¹.
type exactStep func(weights []float64, z float64) (forms []float64, w *mat.Dense, err error)

func (m *Mixture) newExactStep() exactStep {
	if m.inner != nil {
		return m.sampleStep()
	}
	return m.featureStep
}

func (m *Mixture) featureStep(weights []float64, z float64) ([]float64, *mat.Dense, error) {
	weighted := mat.DenseCopyOf(m.factor)
	for i, weight := range weights {
		floats.Scale(math.Sqrt(weight), weighted.RawRowView(i))
	}
	cholesky, err := linalg.NewCholesky(linalg.Gram(1, weighted.T()), z)
	if err != nil {
		return nil, nil, err
	}
	white, forms := cholesky.Whiten(m.factor), make([]float64, len(weights))
	for i := range forms {
		forms[i] = squaredNorm(white.RawRowView(i))
	}
	return forms, linalg.Full(linalg.Gram(1, cholesky.Whiten(m.means))), nil
}

// sampleStep uses Woodbury's identity: with B = (YYᵀ + diag(z/weight))⁻¹, zR = I − YᵀBY.
func (m *Mixture) sampleStep() exactStep {
	gram, cross := linalg.Sym(mat.DenseCopyOf(m.inner)), linalg.Mul(m.means, m.factor.T())
	norms := make([]float64, gram.SymmetricDim())
	for i := range norms {
		norms[i] = gram.At(i, i)
	}
	return func(weights []float64, z float64) ([]float64, *mat.Dense, error) {
		for i, weight := range weights {
			gram.SetSym(i, i, norms[i]+z/weight)
		}
		cholesky, err := linalg.NewCholesky(gram, 0)
		if err != nil {
			return nil, nil, err
		}
		forms := cholesky.InverseDiagonal()
		for i, weight := range weights {
			forms[i] = (1 - z/weight*forms[i]) / weight
		}
		w, white := linalg.Full(linalg.Gram(1/z, m.means)), cholesky.Whiten(cross)
		linalg.AddMul(w, -1/z, white, white.T())
		return forms, w, nil
	}
}
