package transfer

import (
	"context"
	"fmt"
	"image"

	"github.com/rmtfeat/rmtfeat/models"
)

// A LatencyError says that a model is slower than [Ranker.MaxLatency].
type LatencyError struct{ Milliseconds, Limit float64 }

func (e *LatencyError) Error() string {
	return fmt.Sprintf("it takes %.3g ms for one image, and the limit is %g ms", e.Milliseconds, e.Limit)
}

// fitLatency times the model. If its layers are to be chosen, it keeps the most taps that are within the limit.
func (c *Candidate) fitLatency(ctx context.Context, limit float64) (err error) {
	taps, depth := c.Model.Taps, MixtureDepth(c.Model.Info.Layer)
	chooses := depth == 0 && c.Model.GivesTaps()
	if depth == 0 {
		depth = len(taps)
	}
	c.Cost, err = c.costAt(ctx, depth)
	for err == nil && limit > 0 && c.Milliseconds > limit {
		if !chooses || depth == 1 {
			return &LatencyError{c.Milliseconds, limit}
		}
		depth--
		c.Cost, err = c.costAt(ctx, depth)
	}
	if chooses {
		c.choices = taps[:depth]
	}
	return err
}

// upTo passes the network as far as so many taps to use.
func (c *Candidate) upTo(ctx context.Context, taps int, use func(*models.Model) error) error {
	if taps == len(c.Model.Taps) {
		return use(c.Model)
	}
	cut, err := c.Model.Cut(ctx, taps)
	if err != nil {
		return err
	}
	defer cut.Close()
	return use(cut)
}

// costAt times the network as far as so many taps, once.
func (c *Candidate) costAt(ctx context.Context, taps int) (Cost, error) {
	if cost, known := c.costs[taps]; known {
		return cost, nil
	}
	var cost Cost
	err := c.upTo(ctx, taps, func(m *models.Model) (err error) {
		cost.Parameters = m.Info.Parameters
		cost.Milliseconds, err = m.Milliseconds(ctx)
		return err
	})
	if c.costs == nil {
		c.costs = map[int]Cost{}
	}
	c.costs[taps] = cost
	return cost, err
}

// measure sets the cost of the layers that were ranked. The extraction gives their speed if it ran just them, and for long enough.
func (c *Candidate) measure(ctx context.Context, picture image.Image) (err error) {
	const enoughImages = 100
	taps := len(c.Model.Taps)
	if c.Layer != nil {
		taps = c.Layer.Depth()
	}
	if c.Cost, err = c.costAt(ctx, taps); err != nil || picture == nil {
		return err
	}
	if taps == len(c.Model.Taps) && c.Set.Computed >= enoughImages {
		c.ImagesPerSecond = c.Set.ImagesPerSecond
		return nil
	}
	return c.upTo(ctx, taps, func(m *models.Model) error {
		c.ImagesPerSecond = MeasureSpeed(ctx, m, picture)
		return nil
	})
}
