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
	Clustering    *Clustering                `json:"clustering,omitempty"`
	Gram          *rmt.GramComparison        `json:"gram,omitempty"`
	Taylor        *cluster.TaylorComparison  `json:"taylor,omitempty"`
	Hermite       *cluster.HermiteComparison `json:"hermite,omitempty"`
	Kernels       *cluster.KernelTable       `json:"kernels,omitempty"`
	Concentration *rmt.Concentration         `json:"concentration,omitempty"`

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

// Failures says why parts of an [Analysis] are missing. Without Gram, none of those after it is tried.
type Failures struct {
	Probe, ClosePairs, Clustering                          error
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

// Thumbnail is a small picture of an image.
type Thumbnail = datasets.Thumbnail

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
