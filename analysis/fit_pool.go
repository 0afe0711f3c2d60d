package analysis

import (
	"context"
	"encoding/json"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// withPool makes the input keep as many unlabelled images as a classifier learns from.
func (in Input) withPool() Input {
	in.Dataset.KeepUnlabelled, in.Dataset.MaxUnlabelled = true, transfer.MaxUnlabelled
	return in
}

// train fits the pipeline, and sets the score to expect of it.
func (c *Classifier) train(ctx context.Context, set *features.Set, seed uint64) (p *transfer.Pipeline, err error) {
	o := transfer.Options{Seed: seed, Test: testSplit(set)}
	if transfer.SamplesOf(set).PartlyLabelled() {
		p, c.Unlabelled, err = transfer.FitPool(ctx, set, o)
	} else {
		p, err = transfer.Fit(ctx, set, o)
	}
	if err != nil {
		return nil, err
	}
	c.Score, c.Split = p.Probe.Lowered(c.Optimism), p.Probe.Split
	if pool := p.Probe.Pool; pool != nil {
		onPicks := c.Score
		c.OnPicks, c.Split = &onPicks, nil
		c.Score = transfer.Score{Interval: pool.Interval, Chance: c.Chance, Samples: pool.Random, Classes: []transfer.ClassScore{}, Unscored: c.Unscored}
		if pool.Accuracy != nil {
			c.Accuracy = *pool.Accuracy
			c.Score = c.Lowered(c.Optimism)
		}
	}
	return p, nil
}

// MarshalJSON writes null for an accuracy that no image was scored for.
func (c *Classifier) MarshalJSON() ([]byte, error) {
	type fields Classifier
	if c.Samples > 0 {
		return json.Marshal((*fields)(c))
	}
	return json.Marshal(struct {
		*fields
		Accuracy *float64 `json:"accuracy"`
	}{fields: (*fields)(c)})
}
