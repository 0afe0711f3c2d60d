package analysis

import (
	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/rmt"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Analysis is the result of [Analyze]. A part that can't be computed is nil, and Failures says why.
type Analysis struct {
	Schema            int             `json:"schema"`
	Summary           []string        `json:"summary"` // The answer, in plain sentences. Package reports writes it.
	Samples           int             `json:"samples"`
	Dimension         int             `json:"dimension"`
	Classes           []ClassCount    `json:"classes"` // Empty without labels.
	Skipped           []datasets.Skip `json:"skipped"`
	Notes             []string        `json:"notes"` // How the input was read.
	Model             *models.Info    `json:"model,omitempty"`
	Normalize         string          `json:"normalize"`
	Seed              uint64          `json:"seed"`
	transfer.Wildness                 // The rows that lie far from all others.

	Probe         *transfer.Probe            `json:"probe,omitempty"` // With the learning curve and the given split's score.
	Mistakes      *transfer.Mistakes         `json:"mistakes,omitempty"`
	Reduction     *transfer.Reduction        `json:"reduction,omitempty"`
	Clustering    *Clustering                `json:"clustering,omitempty"`
	Gram          *rmt.GramComparison        `json:"gram,omitempty"`
	Taylor        *cluster.TaylorComparison  `json:"taylor,omitempty"`
	Hermite       *cluster.HermiteComparison `json:"hermite,omitempty"`
	Kernels       *cluster.KernelTable       `json:"kernels,omitempty"`
	Concentration *rmt.Concentration         `json:"concentration,omitempty"`

	// Commands are left to the program that runs the analysis.
	Commands Commands `json:"commands,omitzero"`
	// InputNotes say how the input was read. Package reports turns them into the last of Notes.
	InputNotes []datasets.Note `json:"-"`
	// ClosePairs is nil when there are none.
	ClosePairs *ClosePairs `json:"close_pairs,omitempty"`
	// Seen holds a few images, whole and as the model saw them.
	Seen []SeenImage `json:"seen,omitempty"`
	// Omitted maps the JSON path of each missing part to a sentence that says why. Package reports writes it.
	Omitted  map[string]string `json:"omitted"`
	Failures Failures          `json:"-"`
	// Assignments gives each image's cluster. It goes to a CSV file, not into the JSON.
	Assignments []Assignment `json:"-"`
}

// Commands are what a reader can paste to go on with the same input. The report shows those that suit the result.
type Commands struct {
	Fit       string `json:"fit,omitempty"`       // It saves the classifier.
	Select    string `json:"select,omitempty"`    // It picks images to label.
	Layers    string `json:"layers,omitempty"`    // It tries the model's other layers.
	Backbones string `json:"backbones,omitempty"` // It tries other models.
	Own       string `json:"own,omitempty"`       // After a demonstration, it analyses the reader's own images.
}

// Failures says why parts of an [Analysis] are missing. Without Gram, none of those after it is tried.
type Failures struct {
	Probe, Mistakes, Reduction, ClosePairs, Clustering     error
	Gram, Taylor, HeldOut, Kernels, Hermite, Concentration error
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

// Clustering is kernel spectral clustering of all the samples.
type Clustering struct {
	Kernel    string `json:"kernel"`
	Count     int    `json:"count"`    // The number of clusters.
	Proposed  bool   `json:"proposed"` // Whether Count was chosen from the spectrum.
	Landmarks int    `json:"-"`        // As in [cluster.Embedding].

	cluster.Agreement // Empty without labels.

	Clusters  []ClusterSummary `json:"clusters"`
	Embedding []EmbeddedPoint  `json:"embedding"` // At most 2,000 images, in order of class.
	HeldOut   *cluster.HeldOut `json:"held_out,omitempty"`
}

// ClusterSummary describes one cluster. Only the first 60 clusters have thumbnails.
type ClusterSummary struct {
	Size  int `json:"size"`
	Class int `json:"class"` // The class that it is matched with, or -1 if none is or it has no image of that one.
	// Commonest is the class of which it has most images, and their number. It is nil without labels.
	Commonest *ClassCount          `json:"commonest,omitempty"`
	Typical   []datasets.Thumbnail `json:"typical,omitempty"` // The images nearest to its centre.
	Strays    []datasets.Thumbnail `json:"strays,omitempty"`  // Images of other classes. Only stored reports have them.
}

// EmbeddedPoint is one image's row of the kernel's leading eigenvectors.
type EmbeddedPoint struct {
	Path    string    `json:"path"`
	Class   int       `json:"class"` // -1 without labels.
	Cluster int       `json:"cluster"`
	At      []float32 `json:"at"` // Two coordinates.
}
