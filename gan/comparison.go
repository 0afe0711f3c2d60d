package gan

import "github.com/rmtfeat/rmtfeat/datasets"

// Comparison is the result of [Pairing.Compare].
type Comparison struct {
	// Sides are "real" (if there are real images), "generated" and "twin": Gaussian vectors with the class means
	// and covariances of the generated features. All have the same counts, and are on the first one's scale.
	Sides []Side `json:"sides"`

	// The rest is there only with real images.

	// Quality is the verdict on the generator as a whole. It is empty if no class has enough images to be judged.
	Quality Quality           `json:"quality,omitempty"`
	ByClass []ClassComparison `json:"by_class,omitempty"` // One row, "all", unless both kinds have classes.
	// Recognised is the share of generated images that a probe trained on real ones puts in the class that
	// was asked for, averaged over classes. Its Real is the probe's own cross-validated accuracy.
	Recognised *Measure `json:"recognised,omitempty"`
	// Coverage is for a generator without classes: how the probe shares its images out among the real ones.
	Coverage []ClassShare `json:"coverage,omitempty"`
}

// Side is one kind of data in the side-by-side view, which shows at most 50 classes.
type Side struct {
	Name    string   `json:"name"`
	Classes []string `json:"classes"` // "all" without labels.
	Counts  []int    `json:"counts"`  // The lists of samples below are in order of class: Counts[0] of the first, and so on.
	// Pictures holds a few JPEG images of each class, or of the first ten. The twin has none.
	Pictures     []datasets.Thumbnail `json:"pictures,omitempty"`
	Eigenvalues  []float32            `json:"eigenvalues"`  // Of the Gram matrix, largest first, without its structural zeros.
	Eigenvectors [][]float32          `json:"eigenvectors"` // Its leading ones, up to three, with signs that agree across sides.
	// Accuracy and NMI score spectral clustering against the classes. They are nil without classes.
	Accuracy *float64 `json:"accuracy,omitempty"`
	NMI      *float64 `json:"nmi,omitempty"`
}

// A Measure compares generated images with real ones. Beside it stands the same measure of other real images.
type Measure struct {
	Generated float64 `json:"generated"`
	Real      float64 `json:"real"`
}

// ClassComparison sets one class's generated features against its real ones. Distances are in units where the
// real features have a mean squared entry of 1, and are per entry. A class too small to measure has only a Verdict.
// Diversity is the exponential of the entropy of the covariance's eigenvalues.
type ClassComparison struct {
	Name  string `json:"name"`
	Label *int   `json:"label,omitempty"` // The generator's index for this class.
	Count int    `json:"count"`           // Images in each of the three samples: real, other real and generated.

	Frechet        *Measure `json:"frechet,omitempty"`        // Squared Fréchet distance from the real sample.
	DiversityRatio *Measure `json:"rank_ratio,omitempty"`     // Diversity, over the real sample's.
	VarianceRatio  *Measure `json:"variance_ratio,omitempty"` // Total variance, over the real sample's.
	Nearest        *Measure `json:"nearest,omitempty"`        // Median distance to the nearest real image of the class.
	Copies         *Measure `json:"copies,omitempty"`         // Share nearer to one than a third of the real median.
	// FrechetExcess is the Fréchet distance less that of other real images, over the real class's variance.
	FrechetExcess *float64 `json:"frechet_excess,omitempty"`
	// Closest holds the generated image that is nearest to a real one, then that one, for up to 20 classes.
	Closest []datasets.Thumbnail `json:"closest,omitempty"`

	Recognised   *Measure `json:"recognised,omitempty"`    // Share that the probe puts in this class.
	RecognisedAs string   `json:"recognised_as,omitempty"` // The class that it gives generated images most often.
	MistakenFor  string   `json:"mistaken_for,omitempty"`  // The same among the other classes, if it gives any.

	// Verdict is [OK], [TooFewImages], or the class's faults, joined by commas.
	Verdict string `json:"verdict"`
}

// ClassShare is the share of images in a class.
type ClassShare struct {
	Name    string  `json:"name"`
	Share   Measure `json:"share"`
	Dropped bool    `json:"dropped,omitempty"` // Whether it is made under a quarter as often as it occurs.
}
