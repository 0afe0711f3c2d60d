package rmt

// A GramComparison sets the theory of G beside observation, on a [HoldOut].
// Numbers are means over the folds, except where a field says otherwise.
type GramComparison struct {
	// Classes names the classes that the theory covers, in the order of every per-class list below.
	// Without labels there is one, "all". Classes that are too small are left out, as are all but 50.
	Classes   []string `json:"classes"`
	Counts    []int    `json:"counts"`    // Held-out samples of each class.
	Estimated []int    `json:"estimated"` // Samples of each class that the moments come from.
	Folds     int      `json:"rotations"`

	Resolvent  []ResolventPoint `json:"resolvent,omitempty"`
	DeltaError *float64         `json:"delta_error,omitempty"` // Mean of |predicted/observed − 1| over classes and z.
	OmegaError *float64         `json:"omega_error,omitempty"` // Relative Frobenius error, averaged over z.

	SpectrumComparison
	// Eigenvectors holds up to four leading eigenvectors of the first fold's G.
	// Entries are in order of class: Counts[0] of the first, and so on.
	Eigenvectors [][]float32 `json:"eigenvectors"`
	Verdict      string      `json:"verdict"` // Package reports writes it.

	Scale *ScaleComparison `json:"scale,omitempty"` // Nil in a report from before there were scales.

	// Why the spikes or the resolvent are missing.
	SpikesErr    error `json:"-"`
	ResolventErr error `json:"-"`
}

// ResolventPoint holds δ and Ω at one z. The spreads are standard deviations over the folds.
type ResolventPoint struct {
	Z                   float64     `json:"z"`
	Delta               []float64   `json:"delta"`
	DeltaSpread         []float64   `json:"delta_spread"`
	DeltaObserved       []float64   `json:"delta_observed"`
	DeltaObservedSpread []float64   `json:"delta_observed_spread"`
	Omega               [][]float64 `json:"omega"`
	OmegaObserved       [][]float64 `json:"omega_observed"`
}

// A SpectrumComparison describes the eigenvalues of a Gram or kernel matrix.
type SpectrumComparison struct {
	// Eigenvalues are those of the first fold, largest first, zeros included.
	Eigenvalues []float32     `json:"eigenvalues"`
	Density     *DensityCurve `json:"density,omitempty"`
	Edge        *float64      `json:"edge,omitempty"` // Where the bulk is predicted to end.
	Spikes      []SpikeMatch  `json:"spikes"`         // Largest first.
	// The alignments of the spikes' whole subspace with the classes, which holds where close spikes mix.
	AlignmentPredicted float64 `json:"alignment_predicted"`
	AlignmentObserved  float64 `json:"alignment_observed"`

	DensityErr error `json:"-"` // Why the density is missing.
}

// A ScaleComparison says what a scale for each sample adds to the Gaussian mixture.
type ScaleComparison struct {
	Spread float64 `json:"spread"` // The standard deviation of log τ within a class.
	// GaussianDensity is the first fold's density with every scale taken as 1.
	GaussianDensity *DensityCurve `json:"gaussian_density,omitempty"`
	// Explained is the share of that density's distance from the eigenvalues which the scales remove.
	// It is nil where the Gaussian density is already close.
	Explained *float64 `json:"explained,omitempty"`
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
