package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/models"
)

// CheckResult is the result of [Check] and [NewBaseline].
type CheckResult struct {
	Schema int `json:"schema"`
	// Verdict's fields stand beside these in the JSON. Its Tests are the cases of a JUnit file.
	gate.Verdict

	// Summary is the answer in a few sentences. Package reports writes it, and adds to Notes, which tell
	// how the input was read, what else the user should know even if the check passes.
	Summary string   `json:"summary"`
	Notes   []string `json:"notes"`
	// InputNotes say how the input was read. Package reports turns them into the last of Notes.
	InputNotes []datasets.Note `json:"-"`
	// NextCommand is left to the program that runs the check. After an update it checks, and after a failure it updates.
	NextCommand string `json:"-"`

	Model   *models.Info    `json:"model,omitempty"` // Today's.
	Samples int             `json:"samples"`
	Skipped []datasets.Skip `json:"skipped"`
}

// Check compares the features of one model, file or set with a baseline. Choices that the baseline
// has pinned apply wherever the input makes none. A check that fails is a result, and not an error.
func Check(ctx context.Context, in Input, baseline *gate.Baseline, limits gate.Limits) (*CheckResult, error) {
	if was := baseline.Model; was != nil {
		in.Assume = cmp.Or(in.Assume, was.Pinned.Preprocess)
		in.Model.Layer = cmp.Or(in.Model.Layer, was.Pinned.Layer)
		in.Model.Size = cmp.Or(in.Model.Size, was.Pinned.Size)
		in.Model.Fit = cmp.Or(in.Model.Fit, was.Pinned.Fit)
		in.Dataset.BitDepth = cmp.Or(in.Dataset.BitDepth, baseline.BitDepth())
	}
	loaded, err := in.loadForCheck(ctx)
	if errors.Is(err, features.ErrConstant) {
		return newCheckResult(&features.Set{Dimension: 1}, gate.ConstantVerdict(baseline, limits)), nil
	} else if err != nil {
		return nil, err
	}
	verdict, err := gate.Check(ctx, baseline, loaded.Set, limits)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", loaded.Set.Name, err)
	}
	return newCheckResult(loaded.Set, verdict), nil
}

// NewBaseline makes a baseline for [Check]. It is nil, and the result says why, if the features are under a floor.
func NewBaseline(ctx context.Context, in Input, seed uint64, limits gate.Limits) (*gate.Baseline, *CheckResult, error) {
	loaded, err := in.loadForCheck(ctx)
	if err != nil {
		return nil, nil, err
	}
	baseline, verdict, err := gate.NewBaseline(ctx, loaded.Set, seed, limits)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", loaded.Set.Name, err)
	}
	if baseline != nil && baseline.Model != nil {
		baseline.Model.Pinned.Size, baseline.Model.Pinned.Fit = loaded.Spec.Size, in.Model.Fit
	}
	return baseline, newCheckResult(loaded.Set, verdict), nil
}

// loadForCheck leaves the mixing of taps to the baseline. It takes no default model, as a check guards the user's own.
func (in Input) loadForCheck(ctx context.Context) (*Single, error) {
	if len(in.Models) == 0 && in.Data != "" {
		return nil, ErrNoModel
	}
	loaded, err := in.LoadTaps(ctx, gate.CheckLimits)
	if err == nil && loaded.Model != nil {
		loaded.Model.Close()
	}
	return loaded, err
}

func newCheckResult(set *features.Set, verdict *gate.Verdict) *CheckResult {
	result := &CheckResult{
		Schema: 1, Verdict: *verdict, Samples: set.Len(),
		Notes: []string{}, InputNotes: set.Notes, Skipped: append([]datasets.Skip{}, set.Skipped...),
	}
	if info := set.Model; info != (models.Info{}) {
		result.Model = &info
	}
	return result
}
