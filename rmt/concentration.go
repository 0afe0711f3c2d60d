package rmt

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// An Answer says whether features behave like a Gaussian mixture.
type Answer string

// The answers, best first.
const (
	Yes     Answer = "yes"
	Roughly Answer = "roughly"
	No      Answer = "no"
)

// A CheckName says what a [GaussianCheck] measures.
type CheckName string

// The checks.
const (
	CheckDelta       CheckName = "class averages"
	CheckScale       CheckName = "spread of single images"
	CheckTails       CheckName = "heavy tails"
	CheckSubclusters CheckName = "sub-clusters"
	CheckClustering  CheckName = "clustering"
)

// Concentration answers "do these features behave like a Gaussian mixture?".
type Concentration struct {
	Answer  Answer          `json:"answer"`  // The worst of the checks.
	Verdict string          `json:"verdict"` // Package reports writes it.
	Checks  []GaussianCheck `json:"checks"`
	Tails   []Tail          `json:"tails"`
}

// GaussianCheck is one measure of the distance from a Gaussian mixture.
type GaussianCheck struct {
	Name    CheckName `json:"name"`
	Meaning string    `json:"meaning"` // What Value measures, in words. Package reports writes it.
	Value   float64   `json:"value"`
	Yes     float64   `json:"yes"`     // The answer is "yes" up to this value,
	Roughly float64   `json:"roughly"` // and "roughly" up to this one.
	Answer  Answer    `json:"answer"`
}

// Concentration measures how far the held-out samples are from their Gaussian twin, at a z of their mean square.
// Each check is the size of an error, not a p-value, which any large sample would fail. deltaError may be nil.
func (h *HoldOut) Concentration(ctx context.Context, z float64, deltaError *float64) (*Concentration, error) {
	observed, twin, err := h.pooledDeviations(ctx, z)
	if err != nil {
		return nil, err
	}
	if len(observed.norms) < 100 {
		return nil, errors.New("telling whether features are Gaussian needs 100 images, in classes of 20 or more")
	}
	if rootMeanSquare(twin.pairs) < 1e-6*math.Sqrt(2*z) {
		return nil, errors.New("the features don't vary within a class")
	}
	c := &Concentration{Answer: Yes, Tails: []Tail{
		newTail("norm", observed.norms, twin.norms),
		newTail("projection", slices.Concat(observed.axes...), slices.Concat(twin.axes...)),
		newTail("pair distance", observed.pairs, twin.pairs),
	}}
	// A limit is widened by what sampling noise alone could add.
	noise := 1 / math.Sqrt(float64(len(observed.norms)))
	if deltaError != nil {
		margin := noise + collect.Mean(h.Counts, func(count int) float64 { return 0.3 / float64(count) })
		c.Add(CheckDelta, *deltaError, 0.03+margin, 0.15+margin)
	}
	c.Add(CheckScale, rootMeanSquare(observed.deltas)/rootMeanSquare(twin.deltas), 1.2+5*noise, 6)
	heaviest := 0.0
	for _, tail := range c.Tails {
		heaviest = max(heaviest, min(tail.ExponentGaussian, 2)/tail.Exponent)
	}
	c.Add(CheckTails, heaviest, 1.2+10*noise, 1.8+10*noise)
	return c, nil
}

// Add records a check whose answer is yes up to one value and roughly up to another.
func (c *Concentration) Add(name CheckName, value, yes, roughly float64) {
	answer := No
	switch {
	case value <= yes:
		answer = Yes
	case value <= roughly:
		answer = Roughly
	}
	c.Checks = append(c.Checks, GaussianCheck{Name: name, Value: value, Yes: yes, Roughly: roughly, Answer: answer})
	if c.Answer == Yes || answer == No {
		c.Answer = answer
	}
}

// pooledDeviations measures every fold's held-out sample and its first twin.
func (h *HoldOut) pooledDeviations(ctx context.Context, z float64) (observed, twin deviations, err error) {
	pairs, err := EachFold(ctx, h, func(f *Fold) (pair [2]deviations, err error) {
		if pair[0], err = h.measure(f.Gram, f.Mixture.Project(f.held, tailAxes), f.Observed, z); err != nil {
			return pair, err
		}
		x, err := h.GaussianTwin(f, 0)
		if err != nil {
			return pair, err
		}
		gram := linalg.Gram(1/float64(h.Dimension), x)
		seen, err := Observe(gram, h.Dimension, h.Labels)
		if err != nil {
			return pair, err
		}
		pair[1], err = h.measure(gram, f.Mixture.Project(x, tailAxes), seen, z)
		return pair, err
	})
	for _, pair := range pairs {
		observed.add(pair[0], pair[1])
		twin.add(pair[1], pair[1])
	}
	return observed, twin, err
}
