package transfer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/models"
)

// A cut network is as good as the chosen one if it is at most CutMargin less accurate, with 95% confidence.
// It is worth mentioning if it needs at most cutShare of the chosen one's multiplications.
const (
	CutMargin = 0.02
	cutShare  = 0.85
)

// Layers is the choice among a model's taps and their mixtures.
type Layers struct {
	Chosen  string        `json:"chosen"`        // the name of Mixture
	Mixture *Mixture      `json:"-"`             // fitted to all the rows
	Samples int           `json:"samples"`       // that the choice was made on
	Tried   []LayerOption `json:"tried"`         // the shallowest first, and the last tap alone at the end
	Cut     *LayerOption  `json:"cut,omitempty"` // the shallowest that is as good as the chosen one and faster
}

// A LayerOption is a tap or a mixture that was tried. Its figures are for comparing it with the others: they come from
// [Layers.Samples] samples, and don't allow for the choosing.
type LayerOption struct {
	Name     string   `json:"name"`
	Last     string   `json:"last"`  // the deepest tap that it reads
	Depth    int      `json:"depth"` // that tap's number, from 1
	Share    float64  `json:"share"` // of the whole network's multiplications
	Accuracy float64  `json:"accuracy"`
	Interval Interval `json:"interval"`
	Loss     float64  `json:"loss"`
}

// CrossValidateLayers is [CrossValidate] for rows that hold a model's taps side by side. It chooses the last tap or a
// mixture by held-out loss, and says which in [Probe.Layers]. Each fold is scored with a choice that was made
// without it, so the accuracy allows for the choosing. The folds may then differ in their features, so no Heads are kept.
func CrossValidateLayers(ctx context.Context, s Samples, taps []models.Tap, o Options) (*Probe, error) {
	return untilDone(ctx, func() (*Probe, error) {
		c, err := newChooser(s, taps, o.Seed)
		if err != nil {
			return nil, err
		}
		c.nest(o)
		if err := c.run(ctx, taps); err != nil {
			return nil, err
		}
		o.KeepHeads, o.chooser = false, c
		p, err := crossValidate(ctx, c.mixtures[c.all.mixture].Mix(s), o)
		if err != nil {
			return nil, err
		}
		p.Layers = c.layers()
		return p, nil
	})
}

// ChooseLayers makes the choice of [CrossValidateLayers], without the cost of scoring it.
func ChooseLayers(ctx context.Context, s Samples, taps []models.Tap, seed uint64) (*Layers, error) {
	return untilDone(ctx, func() (*Layers, error) {
		c, err := newChooser(s, taps, seed)
		if err == nil {
			err = c.run(ctx, taps)
		}
		if err != nil {
			return nil, err
		}
		return c.layers(), nil
	})
}

func (c *chooser) layers() *Layers {
	chosen := c.mixtures[c.all.mixture]
	l := &Layers{Chosen: chosen.Name, Mixture: chosen, Samples: len(c.pilot)}
	for m, t := range c.trials {
		last, accuracy := c.mixtures[m].Parts[len(c.mixtures[m].Parts)-1], c.probe.BalancedMean(t.hits)
		l.Tried = append(l.Tried, LayerOption{c.mixtures[m].Name, last.Name, last.Index + 1, last.Share, accuracy.Mean, accuracy.Interval(), t.loss})
	}
	best := l.Tried[c.all.mixture]
	for m, option := range l.Tried {
		behind := c.probe.BalancedMean(floats.SubTo(make([]float64, l.Samples), c.trials[c.all.mixture].hits, c.trials[m].hits))
		if option.Share <= cutShare*best.Share && behind.Mean+oneSided95*math.Sqrt(behind.Variance) <= CutMargin {
			l.Cut = &option
			break
		}
	}
	return l
}
