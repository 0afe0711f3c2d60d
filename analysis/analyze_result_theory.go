package analysis

// Gram sets the theory of G = XᵀX/p beside observation. The samples are split in four; moments from three
// parts predict the fourth. Numbers are means over the four rotations, except where a field says otherwise.
type Gram struct {
	// Classes names the classes that the theory covers, in the order of every per-class list below.
	// Without labels there is one, "all". Classes that are too small are left out, as are all but 50.
	Classes   []string `json:"classes"`
	Counts    []int    `json:"counts"`    // Held-out samples of each class.
	Estimated []int    `json:"estimated"` // Samples of each class that the moments come from.
	Rotations int      `json:"rotations"`

	Resolvent  []ResolventPoint `json:"resolvent,omitempty"`
	DeltaError *float64         `json:"delta_error,omitempty"` // Mean of |predicted/observed − 1| over classes and z.
	OmegaError *float64         `json:"omega_error,omitempty"` // Relative Frobenius error, averaged over z.

	Spectrum
	// Eigenvectors holds up to four leading eigenvectors of the first rotation's G.
	// Entries are in order of class: Counts[0] of the first, and so on.
	Eigenvectors [][]float32 `json:"eigenvectors"`
	Verdict      string      `json:"verdict"`
}

// ResolventPoint holds δ and Ω at one z. The spreads are standard deviations over the rotations.
type ResolventPoint struct {
	Z                   float64     `json:"z"`
	Delta               []float64   `json:"delta"`
	DeltaSpread         []float64   `json:"delta_spread"`
	DeltaObserved       []float64   `json:"delta_observed"`
	DeltaObservedSpread []float64   `json:"delta_observed_spread"`
	Omega               [][]float64 `json:"omega"`
	OmegaObserved       [][]float64 `json:"omega_observed"`
}

// Spectrum describes the eigenvalues of a Gram or kernel matrix.
type Spectrum struct {
	// Eigenvalues are those of the first rotation, largest first, zeros included.
	Eigenvalues []float32     `json:"eigenvalues"`
	Density     *DensityCurve `json:"density,omitempty"`
	Edge        *float64      `json:"edge,omitempty"` // Where the bulk is predicted to end.
	Spikes      []SpikeMatch  `json:"spikes"`         // Largest first.
	// The alignments of the spikes' whole subspace with the classes, which holds where close spikes mix.
	AlignmentPredicted float64 `json:"alignment_predicted"`
	AlignmentObserved  float64 `json:"alignment_observed"`
}

// DensityCurve is a predicted eigenvalue density: Y[i] per unit of x at X[i], with X ascending.
// The area under the curve and AtomMass add up to Mass, which should be 1.
type DensityCurve struct {
	X        []float32 `json:"x"`
	Y        []float32 `json:"y"`
	Atom     float64   `json:"atom"`      // An eigenvalue that repeats: 0 for a Gram matrix with n > p.
	AtomMass float64   `json:"atom_mass"` // The share of eigenvalues at Atom.
	Mass     float64   `json:"mass"`
	Distance float64   `json:"distance"` // Kolmogorov–Smirnov distance from the observed eigenvalues.
}

// SpikeMatch is an eigenvalue predicted to lie beyond the bulk, and the observed one of the same rank.
// An alignment is the share of the eigenvector that is explained by the classes.
type SpikeMatch struct {
	Predicted          float64 `json:"predicted"`
	Observed           float64 `json:"observed"`
	ObservedSpread     float64 `json:"observed_spread"`
	AlignmentPredicted float64 `json:"alignment_predicted"`
	AlignmentObserved  float64 `json:"alignment_observed"`
	Informative        bool    `json:"informative"` // Whether the predicted alignment is beyond chance.
}

// Taylor is the linearisation K̃ of the chosen kernel. Per-class lists follow Gram.Classes.
type Taylor struct {
	Kernel      string      `json:"kernel"`
	Tau         float64     `json:"tau"`         // The mean of ‖x_i − x_j‖²/p.
	Derivatives [3]float64  `json:"derivatives"` // f, f′ and f″ at τ, or at 0 for an inner-product kernel.
	Kappa       float64     `json:"kappa"`       // The shift of the whole spectrum.
	Traces      []float64   `json:"t"`           // t_a = tr(Σ_a − Σ°)/√p.
	Products    [][]float64 `json:"T"`           // T_ab = tr(Σ_a Σ_b)/p.
	PsiSpread   []float64   `json:"psi_spread"`  // Standard deviation of ψ_i in each class.

	Error          float64 `json:"error"`           // ‖K − K̃‖/‖K‖, both centred, in spectral norm.
	DistanceSpread float64 `json:"distance_spread"` // Standard deviation of ‖x_i − x_j‖²/p over τ.

	Signal   *SignalShares `json:"signal,omitempty"`
	Spectrum *Spectrum     `json:"spectrum,omitempty"` // Of the centred kernel matrix.
}

// SignalShares says where a kernel's class signal comes from. The three add up to 1.
type SignalShares struct {
	Means  float64 `json:"means"`
	Traces float64 `json:"traces"` // The sizes of the covariances.
	Shapes float64 `json:"shapes"` // Their shapes.
}

// Hermite is the linearisation of a kernel f(x_iᵀx_j/√p)/√p: the chosen one if it is of that family, else tanh.
// Its law is for white data, so the features are first whitened with moments from the other parts.
type Hermite struct {
	Kernel    string  `json:"kernel"`
	A0        float64 `json:"a0"`
	A1        float64 `json:"a1"`
	A2        float64 `json:"a2"`
	Nu        float64 `json:"nu"`
	Dimension int     `json:"dimension"` // The principal components that were whitened and kept.

	Eigenvalues []float32    `json:"eigenvalues"` // Largest first.
	Density     DensityCurve `json:"density"`
	// Linear holds the eigenvalues of the equivalent linear model, a₁XᵀX/p + √(ν − a₁²) Z/√p less its diagonal.
	Linear  []float32 `json:"linear"`
	Verdict string    `json:"verdict"`
}

// Concentration answers "do these features behave like a Gaussian mixture?".
type Concentration struct {
	Answer  string          `json:"answer"` // "yes", "roughly" or "no": the worst of the checks.
	Verdict string          `json:"verdict"`
	Checks  []GaussianCheck `json:"checks"`
	Tails   []Tail          `json:"tails"`
}

// GaussianCheck is one measure of the distance from a Gaussian mixture.
type GaussianCheck struct {
	Name    string  `json:"name"`
	Meaning string  `json:"meaning"` // What Value measures, in words.
	Value   float64 `json:"value"`
	Yes     float64 `json:"yes"`     // The answer is "yes" up to this value,
	Roughly float64 `json:"roughly"` // and "roughly" up to this one.
	Answer  string  `json:"answer"`
}

// Tail compares the deviations of a 1-Lipschitz function from its class mean with the Gaussian twin's.
type Tail struct {
	Name string `json:"name"` // "norm", "projection" or "pair distance".
	// Observed[i] and Gaussian[i] are the shares of deviations beyond T[i] of the twin's standard deviations.
	T        []float64 `json:"t"`
	Observed []float64 `json:"observed"`
	Gaussian []float64 `json:"gaussian"`
	// The exponents q of a fit exp(−|t/s|^q): 2 for a Gaussian, less for heavier tails.
	Exponent         float64 `json:"exponent"`
	ExponentGaussian float64 `json:"exponent_gaussian"`
	Spread           float64 `json:"spread"` // The standard deviation over the twin's.
}
