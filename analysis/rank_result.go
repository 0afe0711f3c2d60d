package analysis

import (
	"cmp"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Ranking is the result of [Rank]. Package reports writes its sentences: Recommendation, OrderedBy and the first Notes.
type Ranking struct {
	Schema         int             `json:"schema"`
	Recommendation string          `json:"recommendation"` // Choice in words.
	Choice         transfer.Choice `json:"choice,omitzero"`
	// OrderedBy says in words what decides the order, such as "held-out loss" or "forecast accuracy at 3,200 labels".
	OrderedBy string          `json:"ordered_by"`
	Ranking   []Candidate     `json:"ranking"` // Best first or, without labels, as given.
	Pairs     []CandidatePair `json:"pairs"`   // Every pair, the better one first. Empty without labels.
	Failed    []Unranked      `json:"failed"`  // Candidates that could not be run or scored.

	// ByLoss says that the order is by held-out loss, as no number of labels was asked for.
	ByLoss bool `json:"-"`
	// FitCommand, which the caller may set, is shown as the next step.
	FitCommand string `json:"fit_command,omitempty"`
	// Expected is the best candidate's accuracy at TargetN, or at all the images. It is nil without labels.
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
	MaxLatency     float64         `json:"max_latency,omitempty"`
	Seed           uint64          `json:"seed"`
}

// Candidate is one model, layer or feature file of a [Ranking].
type Candidate struct {
	Name string `json:"name"` // Short, and unique within the ranking.
	// Argument names just this candidate, with its layers and size, in Input.Models or Input.Features.
	Argument string `json:"argument,omitempty"`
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
	// CutCost is that of the network as far as Layers.Cut, for the recommended model.
	CutCost *transfer.Cost `json:"cut_cost,omitempty"`

	Dimension int          `json:"dimension"`
	Model     *models.Info `json:"model,omitempty"`
	Seen      []SeenImage  `json:"seen,omitempty"` // An image, whole and as this model saw it.

	origin
}

// CandidatePair is the first candidate's accuracy less the second's, at TargetN if there is one.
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

// origin is where a candidate came from: a model, some files, or neither for a set at hand.
type origin struct {
	name  string
	spec  models.Spec // for files, only the layer that was asked for
	files []string
	set   *features.Set
	layer string // that was ranked: as in spec, or the one that was chosen
}

func (o origin) shortName() string {
	spec := models.ParseSpec(o.name)
	if spec.Layer == models.AutoLayer || spec.Layer == "" && (o.spec.Layer == models.AutoLayer || o.files != nil) {
		spec.Layer = o.layer
	}
	return spec.String()
}

// ArgumentAt returns the candidate's Argument with another layer, or with the one that was asked for if that is empty.
// It is empty if no one argument names the candidate, as for shards.
func (c Candidate) ArgumentAt(layer string) string {
	spec := c.spec
	if len(c.files) == 1 {
		spec.Path = c.files[0]
	}
	if spec.Layer = cmp.Or(layer, spec.Layer); spec.Path == "" {
		return ""
	}
	return spec.String()
}

// Input returns the input that was ranked, narrowed to this candidate. A layer that was to be chosen still is.
func (c Candidate) Input(in Input) Input { return c.inputAt(in, "") }

// ChosenInput is [Candidate.Input] with the layers that the ranking chose.
func (c Candidate) ChosenInput(in Input) Input { return c.inputAt(in, c.layer) }

func (c Candidate) inputAt(in Input, layer string) Input {
	in.Models, in.Layers, in.Sizes, in.Features, in.Sets = nil, nil, nil, nil, nil
	switch {
	case c.spec.Path != "":
		in.Models = []string{c.ArgumentAt(layer)}
	case c.files == nil:
		in.Data, in.Sets = "", []*features.Set{c.set}
	}
	for _, file := range c.files {
		in.Data, in.Features = "", append(in.Features, models.Spec{Path: file, Layer: cmp.Or(layer, c.spec.Layer)}.String())
	}
	return in
}
