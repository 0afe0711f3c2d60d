// Package rmt predicts the spectrum of the Gram and kernel matrices of a mixture from its class means,
// its class covariances and a scale for each sample.
//
// Samples are the rows of X, which is n×p, with n_a of them in class a. Sample i is μ_a + √τ_i Σ_a^½ z_i, where
// z_i is white noise and the scale τ_i has mean 1 in each class. With every τ_i = 1 that is a Gaussian mixture.
// J is the n×k class indicator, G = XXᵀ/p is the Gram matrix and Q(z) = (G + zI)⁻¹ its resolvent.
//
// Start with [Delta], the fixed point on which all else rests, written as plainly as its formula.
//
// A [Mixture] solves it quickly, from moments that are known ([NewMixture]) or estimated ([Estimate], and
// [Mixture.WithScales] for the τ_i). It gives the [Resolvent], the eigenvalue [Density], the [Spectrum] of spikes,
// and the [Taylor] expansion of a kernel. [Hermite] expands the kernels f(xᵀy/√p)/√p of white data.
//
// [Observe] measures the same things on a sample, and a [HoldOut] sets the two side by side without letting a
// prediction see its sample.
//
// No function changes its arguments.
//
// # Sources
//
// The comments name the source of each formula. Those marked "derived here" are checked by simulation in the tests.
//
//   - Seddik 2019: M. E. A. Seddik, Kernel Random Matrices of Large Concentrated Data, ENS Golosino seminar.
//   - Liao 2024: Z. Liao, Random Matrix Theory for Modern Machine Learning, part 4, Toulouse.
package rmt

import "errors"

var (
	// ErrNoConvergence means that a fixed point wasn't found, so that there is no number to report.
	ErrNoConvergence = errors.New("the solver did not converge")
	// ErrAssumptions means that a kernel is outside the assumptions of its theorem.
	ErrAssumptions = errors.New("outside the theorem's assumptions")
)
