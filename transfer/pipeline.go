package transfer

import (
	"context"
	"errors"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/models"
)

// ErrNoLabels means that the images have fewer than two classes.
var ErrNoLabels = errors.New("a classifier needs images of two or more classes")

// SmallClassError lists the classes that have one image, or only copies and pictures of one object.
type SmallClassError struct{ Classes []string }

func (e *SmallClassError) Error() string {
	return "every class needs two or more different images, to learn from one and test on another; there is only one, or one group of copies, in " +
		words.List(e.Classes)
}

// CheckClasses returns [ErrNoLabels] or a [*SmallClassError] unless a classifier could be trained and scored on every
// class that has samples. Of samples that are partly labelled it asks that of two classes only. It doesn't read Rows.
func (s Samples) CheckClasses() error {
	if len(s.Classes) < 2 {
		return ErrNoLabels
	}
	var small []string
	scorable := 0
	for a, groups := range s.splitter().GroupsByClass() {
		if groups == 1 {
			small = append(small, s.Classes[a])
		} else if groups > 1 {
			scorable++
		}
	}
	if small != nil && (scorable < 2 || !s.PartlyLabelled()) {
		return &SmallClassError{small}
	}
	return nil
}

// A Pipeline is all that turns a backbone's features into calibrated probabilities.
type Pipeline struct {
	Classes     []string // by column of the probabilities
	Mixture     *Mixture
	Head        *Classifier
	Temperature float64
	Novelty     *Novelty
	// Probe is the cross-validation of the whole, choice of layers included.
	Probe *Probe

	about About
}

// Fit trains a pipeline on the labelled rows of a set, and calibrates it on held-out scores.
// If the set holds a model's taps and names no mixture, one is chosen.
func Fit(ctx context.Context, set *features.Set, o Options) (*Pipeline, error) {
	s := SamplesOf(set)
	if err := s.CheckClasses(); err != nil {
		return nil, err
	}
	o.KeepScores = true
	probe, err := CrossValidateSet(ctx, set, o)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{Temperature: Temperature(probe.Scores, s.Labels), Probe: probe, about: aboutSet(set)}
	switch {
	case probe.Layers != nil:
		p.Mixture = probe.Layers.Mixture
	case set.Taps != nil:
		if p.Mixture, err = FitMixture(set.Model.Layer, set.Taps, s.Rows); err != nil {
			return nil, err
		}
	default:
		tap := models.Tap{Name: p.about.Input.Layer, Width: set.Dimension, Share: 1}
		p.Mixture = &Mixture{tap.Name, plainComponents([]models.Tap{tap})}
	}
	if set.Taps != nil {
		s = p.Mixture.Mix(s)
	}
	if p.Head, err = probe.train(ctx, s); err != nil {
		return nil, err
	}
	p.Classes = lists.Pick(s.Classes, p.Head.Classes)
	p.Novelty, err = FitNovelty(ctx, s, o.Seed)
	return p, err
}
