package analysis

import (
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Ranking is the result of [Rank]. Package reports writes its sentences: Recommendation, OrderedBy and the first Notes.
type Ranking struct {
	Schema         int             `json:"schema"`
	Recommendation string          `json:"recommendation"` // Choice in words.
	Choice         transfer.Choice `json:"choice,omitzero"`
	// OrderedBy says in words what decides the order, such as "probe accuracy" or "forecast accuracy at 3,200 labels".
	OrderedBy string          `json:"ordered_by"`
	Ranking   []Candidate     `json:"ranking"` // Best first or, without labels, as given.
	Pairs     []CandidatePair `json:"pairs"`   // Every pair, the better one first. Empty without labels.
	Failed    []Unranked      `json:"failed"`  // Candidates that could not be run or scored.

	// Expected is the best candidate's figure by that order. It is nil without labels.
	Expected *transfer.Point `json:"expected,omitempty"`
	// MeasuredOn is how many images, the same for every candidate, LogME and the other measures were taken on.
	MeasuredOn int `json:"measured_on"`

	Samples  int             `json:"samples"`            // The images at hand; a candidate may have needed fewer.
	Unshared int             `json:"unshared,omitempty"` // Images left out because some feature file lacks them.
	Classes  []ClassCount    `json:"classes"`            // Empty without labels.
	Skipped  []datasets.Skip `json:"skipped"`
	Notes    []string        `json:"notes"` // Early drops, wild rows, and how the input was read.
	// InputNotes say how the input was read. Package reports turns them into the last of Notes.
	InputNotes     []datasets.Note `json:"-"`
	TargetN        int             `json:"target_n,omitempty"`
	TargetAccuracy float64         `json:"target_accuracy,omitempty"`
	Seed           uint64          `json:"seed"`
}

// Candidate is one model, layer or feature file of a [Ranking].
type Candidate struct {
	Name string `json:"name"` // Unique within the ranking.
	// Probe, whose fields stand beside these in the JSON, is nil without labels. Its Samples may be fewer than
	// the ranking's: accuracies from different numbers of images don't compare, but Behind always does.
	*transfer.Probe
	TiedWithBest bool                 `json:"tied_with_best"`   // True for the best itself; false without labels.
	Behind       *transfer.Difference `json:"behind,omitempty"` // The best less this one. Nil for the best.
	Dropped      bool                 `json:"dropped"`          // It lost clearly before the others were finished.
	Recommended  bool                 `json:"recommended"`      // The best, or a much cheaper one that ties with it.

	transfer.Measures
	transfer.Wildness
	transfer.Cost // The speed is measured in this run, so a feature file has none.

	Dimension int          `json:"dimension"`
	Model     *models.Info `json:"model,omitempty"`
	Seen      []SeenImage  `json:"seen,omitempty"` // An image, whole and as this model saw it.
}

// CandidatePair is the first candidate's accuracy less the second's, by the measure that orders the ranking.
type CandidatePair struct {
	First  string `json:"first"`
	Second string `json:"second"`
	transfer.Difference
}

// Unranked is a candidate that could not be run or scored.
type Unranked struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}
