package gate

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/models"
)

// Model is what a baseline remembers of the model that made it.
type Model struct {
	Name       string `json:"name"` // without its folder
	SHA256     string `json:"sha256"`
	Layer      string `json:"layer"`
	LayerRule  string `json:"layer_rule"`
	Preprocess string `json:"preprocess"`
	Resize     string `json:"resize"`
	Pinned     Pinned `json:"pinned"`
}

// Pinned holds the choices that a later check repeats, unless it is given others.
type Pinned struct {
	Layer      string `json:"layer,omitempty"`
	Preprocess string `json:"preprocess,omitempty"`
	Size       int    `json:"size,omitempty"`
	Fit        string `json:"fit,omitempty"`
	BitDepth   int    `json:"bit_depth,omitempty"` // of 16-bit images
}

// BitDepth returns the depth at which 16-bit images must be read to compare with the baseline, or 0 if it had none.
func (b *Baseline) BitDepth() int {
	switch {
	case b.Format == 1: // That release always used the full range.
		return 16
	case b.Model != nil:
		return b.Model.Pinned.BitDepth
	}
	return 0
}

// modelOf pins what was detected or given, and not what a file beside the model said: a change of that
// file is a change of the model. A layer that a rule found is found again, as exports rename their nodes.
func modelOf(info models.Info) *Model {
	if info.SHA256 == "" {
		return nil
	}
	m := &Model{
		Name: path.Base(filepath.ToSlash(info.Name)), SHA256: info.SHA256, Layer: info.Layer, LayerRule: info.LayerRule,
		Preprocess: info.Preprocess, Resize: info.Resize,
	}
	if info.PreprocessFrom != models.FromFile && slices.Contains(models.Conventions(), info.Preprocess) {
		m.Pinned.Preprocess = info.Preprocess
	}
	if info.LayerFrom == models.FromFlag {
		m.Pinned.Layer = info.Layer
	}
	return m
}

// Cause is something that differs from the baseline, and so can explain a failure.
type Cause string

// The causes, with the likeliest first.
const (
	Normalisation Cause = "normalisation"
	Resizing      Cause = "resizing"
	Layer         Cause = "layer"
	LayerRule     Cause = "layer rule"
	ModelFile     Cause = "model file"
	Images        Cause = "images"          // The model is as it was.
	ImagesOrModel Cause = "images or model" // Most images are new.
)

// ModelChange is a part of the model's record that differs from the baseline's.
type ModelChange struct {
	Part     Cause  `json:"part"`
	Baseline string `json:"baseline"`
	Today    string `json:"today"`
}

// modelChanges lists the differences, with the likeliest cause of a failure first. It is empty if a model is unknown.
func modelChanges(was, is *Model) []ModelChange {
	if was == nil || is == nil {
		return nil
	}
	// Another file names its layers otherwise, so there only another rule shows another layer.
	layer := ModelChange{Layer, was.Layer, is.Layer}
	if was.SHA256 != is.SHA256 {
		layer = ModelChange{LayerRule, currentWording(was.LayerRule), currentWording(is.LayerRule)}
	}
	return slices.DeleteFunc([]ModelChange{
		{Normalisation, was.Preprocess, is.Preprocess},
		{Resizing, was.Resize, is.Resize},
		layer,
		{ModelFile, was.SHA256, is.SHA256},
	}, func(c ModelChange) bool { return c.Baseline == c.Today })
}

// currentWording migrates the rule for a named layer, for which older baselines and feature files name a flag.
func currentWording(rule string) string {
	if strings.HasPrefix(rule, "named by ") {
		return "named by the user"
	}
	return rule
}
