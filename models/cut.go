package models

import (
	"context"
	"fmt"
)

// EveryStageRule begins the Info.LayerRule of a model with all its taps. The rule of the penultimate features follows.
const EveryStageRule = "every stage, then "

// Cut returns a model that was opened with [AutoLayer], without what follows its first taps. Its file must be unchanged.
func (m *Model) Cut(ctx context.Context, taps int) (*Model, error) {
	s, err := m.reread(ctx)
	if err != nil {
		return nil, err
	}
	own, o := *s, m.options
	own.reload, o.Taps, o.Warn = m.net.source, taps, nil // The caller was warned when it opened the model.
	if err := o.Validate(); err != nil {
		return nil, err
	}
	own.digest = func() string { return m.Info.SHA256 }
	cut, err := own.open(o)
	if err != nil {
		return nil, err
	}
	cut.Info.Name = m.Info.Name
	return cut.with(m.pre, m.Info.PreprocessFrom), nil
}

// reread reads the model's file again, and refuses one that has changed.
func (m *Model) reread(ctx context.Context) (*source, error) {
	s, err := m.net.source(ctx)
	if err != nil {
		return nil, err
	}
	if s.digest() != m.Info.SHA256 {
		return nil, fmt.Errorf("%s has changed since it was opened", m.Info.Name)
	}
	return s, nil
}

// GivesTaps says whether the model was opened with [AutoLayer].
func (m *Model) GivesTaps() bool { return m.options.Layer == AutoLayer }
