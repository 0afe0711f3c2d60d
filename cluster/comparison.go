package cluster

import "github.com/rmtfeat/rmtfeat/rmt"

// A KernelComparison is the result of [CompareKernels]. A part that can't be computed is nil, with its error.
type KernelComparison struct {
	Taylor    *TaylorComparison
	TaylorErr error

	HeldOut    *HeldOut
	HeldOutErr error

	Table    *KernelTable
	TableErr error
}

// An Estimate names one way to predict the accuracy of clustering, by its key in JSON.
type Estimate string

// The estimates.
const (
	ByTheory       Estimate = "predicted"
	ByTwin         Estimate = "twin"
	ByGaussianTwin Estimate = "gaussian" // Only stored reports lead with it.
)

// HeldOut compares predicted and observed clustering accuracy on samples that the prediction never saw.
// Each accuracy is a mean over the folds, and its spread is a standard deviation.
type HeldOut struct {
	Counts []int `json:"counts"` // Samples of each class of the [rmt.HoldOut].
	KernelAccuracy
	Chance  float64  `json:"chance"`  // The accuracy with the labels shuffled.
	Lead    Estimate `json:"lead"`    // The estimate to show first.
	Verdict string   `json:"verdict"` // Package reports writes it.

	PredictionErr error `json:"-"` // Why Predicted is nil.
}

// KernelAccuracy is the accuracy of spectral clustering with one kernel on held-out samples.
type KernelAccuracy struct {
	Observed        float64  `json:"observed"`
	ObservedSpread  float64  `json:"observed_spread"`
	Predicted       *float64 `json:"predicted,omitempty"` // Nil outside the theory.
	PredictedSpread *float64 `json:"predicted_spread,omitempty"`
	Gaussian        *float64 `json:"gaussian,omitempty"` // The Gaussian twin's; for the chosen kernel only.
	GaussianSpread  *float64 `json:"gaussian_spread,omitempty"`
	Twin            *float64 `json:"twin,omitempty"` // That of [rmt.Mixture.Twins]; for the chosen kernel only.
	TwinSpread      *float64 `json:"twin_spread,omitempty"`
}

// KernelTable ranks kernels and bandwidths by predicted accuracy.
type KernelTable struct {
	Rows           []KernelRow `json:"rows"` // Best first; those with no prediction last.
	Recommended    string      `json:"recommended,omitempty"`
	Recommendation string      `json:"recommendation"` // Package reports writes it.

	Failed map[string]error `json:"-"` // Why a kernel has no row, by its name.
}

// KernelRow is one kernel of a [KernelTable].
type KernelRow struct {
	Kernel string `json:"kernel"` // As [ParseKernel] reads it.
	Chosen bool   `json:"chosen"` // Whether the rest of the analysis uses it.
	KernelAccuracy
	TaylorError *float64 `json:"taylor_error,omitempty"` // ‖K − K̃‖/‖K‖.
	Reason      string   `json:"reason,omitempty"`       // PredictionErr in words. Package reports writes it.

	PredictionErr error `json:"-"` // Why there is no prediction.
}

// A TaylorComparison is the linearisation K̃ of the chosen kernel. Per-class lists follow the classes of the [rmt.HoldOut].
type TaylorComparison struct {
	Kernel      string      `json:"kernel"`
	Tau         float64     `json:"tau"`         // The mean of ‖x_i − x_j‖²/p.
	Derivatives [3]float64  `json:"derivatives"` // f, f′ and f″ at τ, or at 0 for an inner-product kernel.
	Kappa       float64     `json:"kappa"`       // The shift of the whole spectrum.
	Traces      []float64   `json:"t"`           // t_a = tr(Σ_a − Σ°)/√p.
	Products    [][]float64 `json:"T"`           // T_ab = tr(Σ_a Σ_b)/p.
	PsiSpread   []float64   `json:"psi_spread"`  // Standard deviation of ψ_i in each class.

	Error          float64 `json:"error"`           // ‖K − K̃‖/‖K‖, both centred, in spectral norm.
	DistanceSpread float64 `json:"distance_spread"` // Standard deviation of ‖x_i − x_j‖²/p over τ.

	Signal   *SignalShares           `json:"signal,omitempty"`
	Spectrum *rmt.SpectrumComparison `json:"spectrum,omitempty"` // Of the centred kernel matrix.

	// Why those two are missing.
	SignalErr   error `json:"-"`
	SpectrumErr error `json:"-"`
}

// SignalShares says where a kernel's class signal comes from. The three add up to 1.
type SignalShares struct {
	Means  float64 `json:"means"`
	Traces float64 `json:"traces"` // The sizes of the covariances.
	Shapes float64 `json:"shapes"` // Their shapes.
}

// A HermiteComparison is the linearisation of a kernel f(x_iᵀx_j/√p)/√p: the chosen one if it is of that family, else tanh.
// Its law is for white data, so the features are first whitened with moments from the other parts.
type HermiteComparison struct {
	Kernel    string  `json:"kernel"`
	A0        float64 `json:"a0"`
	A1        float64 `json:"a1"`
	A2        float64 `json:"a2"`
	Nu        float64 `json:"nu"`
	Dimension int     `json:"dimension"` // The principal components that were whitened and kept.

	Eigenvalues []float32        `json:"eigenvalues"` // Largest first.
	Density     rmt.DensityCurve `json:"density"`
	// Linear holds the eigenvalues of the equivalent linear model, a₁G + √(ν − a₁²) Z/√p less its diagonal.
	Linear  []float32 `json:"linear"`
	Verdict string    `json:"verdict"` // Package reports writes it.
}
