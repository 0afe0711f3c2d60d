package analysis

import (
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Analysis is the result of [Analyze]. A part that can't be computed is nil, and Omitted says why.
type Analysis struct {
	Schema            int             `json:"schema"`
	Summary           []string        `json:"summary"` // The answer, in plain sentences.
	Samples           int             `json:"samples"`
	Dimension         int             `json:"dimension"`
	Classes           []ClassCount    `json:"classes"` // Empty without labels.
	Skipped           []datasets.Skip `json:"skipped"`
	Notes             []string        `json:"notes"` // How the input was read.
	Model             *models.Info    `json:"model,omitempty"`
	Normalize         string          `json:"normalize"`
	Seed              uint64          `json:"seed"`
	transfer.Wildness                 // The rows that lie far from all others.

	Probe         *transfer.Probe `json:"probe,omitempty"` // With the learning curve and the given split's score.
	Clustering    *Clustering     `json:"clustering,omitempty"`
	Gram          *Gram           `json:"gram,omitempty"`
	Taylor        *Taylor         `json:"taylor,omitempty"`
	Hermite       *Hermite        `json:"hermite,omitempty"`
	Kernels       *KernelTable    `json:"kernels,omitempty"`
	Concentration *Concentration  `json:"concentration,omitempty"`

	// InputNotes say how the input was read. Package reports turns them into the last of Notes.
	InputNotes []datasets.Note `json:"-"`
	// ClosePairs is nil when there are none.
	ClosePairs *ClosePairs `json:"close_pairs,omitempty"`
	// Seen holds a few images, whole and as the model saw them.
	Seen []SeenImage `json:"seen,omitempty"`
	// Omitted maps the JSON path of each missing part, such as "gram" or "clustering.held_out.predicted",
	// to a sentence that says why it is missing.
	Omitted map[string]string `json:"omitted"`
	// Assignments gives each image's cluster. It goes to a CSV file, not into the JSON.
	Assignments []Assignment `json:"-"`
}

// ClassCount is a class and its number of images.
type ClassCount struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Assignment is the cluster of one image.
type Assignment struct {
	Path    string // The row's number when the features have no paths.
	Class   string // Empty without labels.
	Cluster int
}

// SeenImage shows what resizing and cropping did to an image. Both pictures are JPEG.
type SeenImage struct {
	Path  string `json:"path"`
	Whole []byte `json:"whole"`
	Input []byte `json:"input"`
}

// Thumbnail is a small picture of an image.
type Thumbnail struct {
	Path  string `json:"path"`
	Class int    `json:"class"`          // Index into the classes; -1 without labels.
	JPEG  []byte `json:"jpeg,omitempty"` // Nil when only features were given.
}

// Clustering is kernel spectral clustering of all the samples.
type Clustering struct {
	Kernel   string `json:"kernel"`
	Count    int    `json:"count"`    // The number of clusters.
	Proposed bool   `json:"proposed"` // Whether Count was chosen from the spectrum.

	// The scores are nil without labels. Accuracy is under the best matching of clusters to classes,
	// and Chance is the same with the labels shuffled.
	Accuracy *float64 `json:"accuracy,omitempty"`
	Chance   *float64 `json:"chance,omitempty"`
	NMI      *float64 `json:"nmi,omitempty"`
	ARI      *float64 `json:"ari,omitempty"`
	// Confusion[class][cluster] counts images. Clusters are numbered in the order of their classes,
	// so that agreement lies on the diagonal. It is nil above 100 classes or clusters.
	Confusion [][]int `json:"confusion,omitempty"`

	Clusters  []ClusterSummary `json:"clusters"`
	Embedding []EmbeddedPoint  `json:"embedding"` // At most 2,000 images, in order of class.
	HeldOut   *HeldOut         `json:"held_out,omitempty"`
}

// ClusterSummary describes one cluster. Only the first 24 clusters have thumbnails.
type ClusterSummary struct {
	Size    int         `json:"size"`
	Class   int         `json:"class"`             // The class that it is matched with, or -1.
	Typical []Thumbnail `json:"typical,omitempty"` // The images nearest to its centre.
	Strays  []Thumbnail `json:"strays,omitempty"`  // The nearest of those that belong to another class.
}

// EmbeddedPoint is one image's row of the kernel's leading eigenvectors.
type EmbeddedPoint struct {
	Path    string    `json:"path"`
	Class   int       `json:"class"` // -1 without labels.
	Cluster int       `json:"cluster"`
	At      []float32 `json:"at"` // Two coordinates.
}

// HeldOut compares predicted and observed clustering accuracy on samples that the prediction never saw.
// Each accuracy is a mean over the rotations of the split, and its spread is a standard deviation.
type HeldOut struct {
	Counts []int `json:"counts"` // Samples of each of Gram.Classes.
	KernelAccuracy
	Chance float64 `json:"chance"` // The accuracy with the labels shuffled.
	// Lead names the estimate to show first: "predicted", or "gaussian" where the prediction's assumptions fail.
	Lead    string `json:"lead"`
	Verdict string `json:"verdict"`
}

// KernelAccuracy is the accuracy of spectral clustering with one kernel on held-out samples.
type KernelAccuracy struct {
	Observed        float64  `json:"observed"`
	ObservedSpread  float64  `json:"observed_spread"`
	Predicted       *float64 `json:"predicted,omitempty"` // Nil outside the theory.
	PredictedSpread *float64 `json:"predicted_spread,omitempty"`
	Gaussian        *float64 `json:"gaussian,omitempty"` // The Gaussian twin's; for the chosen kernel only.
	GaussianSpread  *float64 `json:"gaussian_spread,omitempty"`
}

// KernelTable ranks kernels and bandwidths by predicted accuracy.
type KernelTable struct {
	Rows           []KernelRow `json:"rows"` // Best first; those with no prediction last.
	Recommended    string      `json:"recommended,omitempty"`
	Recommendation string      `json:"recommendation"`
}

// KernelRow is one kernel of a [KernelTable].
type KernelRow struct {
	Kernel string `json:"kernel"` // As cluster.ParseKernel reads it.
	Chosen bool   `json:"chosen"` // Whether the rest of the analysis uses it.
	KernelAccuracy
	TaylorError *float64 `json:"taylor_error,omitempty"` // ‖K − K̃‖/‖K‖.
	Reason      string   `json:"reason,omitempty"`       // Why there is no prediction.
}
