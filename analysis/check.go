package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// Check compares the features of one model, or of one file, with a baseline. Choices that the baseline
// has pinned apply wherever the input makes none. A check that fails is a result, and not an error.
func Check(ctx context.Context, in Input, baseline *gate.Baseline, limits gate.Limits) (*CheckResult, error) {
	if was := baseline.Model; was != nil {
		in.Assume = cmp.Or(in.Assume, was.Pinned.Preprocess)
		in.Model.Layer, in.Model.Size = cmp.Or(in.Model.Layer, was.Pinned.Layer), cmp.Or(in.Model.Size, was.Pinned.Size)
		in.Model.Fit = cmp.Or(in.Model.Fit, was.Pinned.Fit)
	}
	set, snapshot, err := loadSnapshot(ctx, in)
	if err != nil {
		return nil, err
	}
	verdict, probe, err := gate.Check(ctx, baseline, snapshot, limits)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", set.Name, err)
	}
	return newCheckResult(set, baseline, verdict, probe), nil
}

// NewBaseline makes a baseline for [Check]. It is nil, and the result says why, if the features are under a floor.
func NewBaseline(ctx context.Context, in Input, seed uint64, limits gate.Limits) (*gate.Baseline, *CheckResult, error) {
	set, snapshot, err := loadSnapshot(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	baseline, probe, err := gate.NewBaseline(ctx, snapshot, seed)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", set.Name, err)
	}
	result := newCheckResult(set, baseline, gate.Announce(baseline, probe, limits), probe)
	if result.Outcome != gate.Updated {
		baseline = nil
	}
	return baseline, result, nil
}

func newCheckResult(set *features.Set, baseline *gate.Baseline, verdict *gate.Verdict, probe *transfer.Probe) *CheckResult {
	result := &CheckResult{
		Schema: 1, Verdict: *verdict, Probe: probe, BaselineModel: baseline.Model,
		Samples: set.Len(), Skipped: append([]datasets.Skip{}, set.Skipped...),
	}
	result.Notes = append(result.Notes, set.Notes...)
	if info := set.Model; info != (models.Info{}) {
		result.Model = &info
	}
	return result
}

func loadSnapshot(ctx context.Context, in Input) (*features.Set, gate.Snapshot, error) {
	errMany := errors.New("a baseline is of one model at one layer, or of one file of features; make a baseline for each")
	if len(in.requests())+min(1, len(in.Features)) > 1 {
		return nil, gate.Snapshot{}, errMany
	}
	loaded, err := in.Load(ctx)
	switch {
	case err != nil:
		return nil, gate.Snapshot{}, err
	case len(loaded.Sets) > 1:
		return nil, gate.Snapshot{}, errMany
	case len(loaded.Sets[0].Classes) < 2:
		return nil, gate.Snapshot{}, errors.New("check needs labels of two classes or more: put the images in a folder for each class")
	}
	set := loaded.Sets[0]
	return set, gate.Snapshot{Samples: samplesOf(set), Keys: keysOf(set), Model: rememberModel(set.Model, in.Model)}, nil
}

// keysOf identifies images by their content or, failing that, by their class and path.
func keysOf(set *features.Set) (keys []string) {
	for _, digest := range set.Digests {
		keys = append(keys, digest.String())
	}
	if keys == nil {
		for i, name := range set.Paths {
			keys = append(keys, set.Classes[set.Labels[i]]+"\x00"+name)
		}
	}
	return keys
}

// rememberModel pins what was detected or given, and not what a file beside the model said: a change of that
// file is a change of the model. A layer that a rule found is found again, as exports rename their nodes.
func rememberModel(info models.Info, options models.Options) *gate.Model {
	if info.SHA256 == "" {
		return nil
	}
	m := &gate.Model{
		Name: path.Base(filepath.ToSlash(info.Name)), SHA256: info.SHA256, Layer: info.Layer, LayerRule: info.LayerRule,
		Preprocess: info.Preprocess, Resize: info.Resize, Pinned: gate.Pinned{Size: options.Size, Fit: options.Fit},
	}
	if info.PreprocessFrom != models.FromFile && slices.Contains(models.Conventions(), info.Preprocess) {
		m.Pinned.Preprocess = info.Preprocess
	}
	if info.LayerFrom == models.FromFlag {
		m.Pinned.Layer = info.Layer
	}
	return m
}
