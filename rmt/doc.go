// Package rmt predicts the spectrum of the Gram and kernel matrices of a mixture from its class means
// and covariances alone.
//
// Samples are the rows of X, which is n×p, with n_a of them in class a. J is the n×k class indicator,
// μ_a a class's mean and Σ_a its centred covariance. G = XXᵀ/p is the Gram matrix and Q(z) = (G + zI)⁻¹
// its resolvent.
//
// A [Mixture] holds the moments, either known ([NewMixture]) or estimated ([Estimate]), and the sizes
// of the sample to predict. It gives the [Resolvent], the eigenvalue [Density], the [Spectrum] of spikes,
// and the [Taylor] linearisation of a kernel. [Observe] measures the same things on a sample.
// [Hermite] linearises the kernels f(xᵀy/√p)/√p of white data.
//
// No function changes its arguments.
package rmt

import "errors"

var (
	// ErrNoConvergence means that a fixed point wasn't found, so that there is no number to report.
	ErrNoConvergence = errors.New("the solver did not converge")
	// ErrAssumptions means that a kernel is outside the assumptions of its theorem.
	ErrAssumptions = errors.New("outside the theorem's assumptions")
)
