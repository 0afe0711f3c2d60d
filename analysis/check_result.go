package analysis

import (
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// CheckResult is the result of [Check].
type CheckResult struct {
	Schema int `json:"schema"`
	// Verdict's fields stand beside these in the JSON. Its Tests are the cases of a JUnit file.
	gate.Verdict

	Probe         *transfer.Probe `json:"probe"`                    // On all of today's images.
	Model         *models.Info    `json:"model,omitempty"`          // Today's.
	BaselineModel *gate.Model     `json:"baseline_model,omitempty"` // What the baseline was made with.
	Samples       int             `json:"samples"`
	Skipped       []datasets.Skip `json:"skipped"`
}
