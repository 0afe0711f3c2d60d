package gate

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// A pinnedTap is one part of a baseline's mixture, with the centre and scale that its images gave.
type pinnedTap struct {
	Name   string  `json:"name"`
	Weight float32 `json:"weight"`
	Centre vector  `json:"centre"`
	Scale  vector  `json:"scale"`
}

func pinTaps(m *transfer.Mixture) (taps []pinnedTap) {
	if m != nil && transfer.MixtureDepth(m.Name) > 0 {
		for _, c := range m.Parts {
			taps = append(taps, pinnedTap{c.Name, c.Weight, c.Centre, c.Scale})
		}
	}
	return taps
}

// mixtureFits says whether the pinned taps, if there are any, are finite and add up to the dimension.
func (b *Baseline) mixtureFits() bool {
	width := 0
	for _, tap := range b.Mixture {
		if width += len(tap.Centre); !tap.Centre.finiteOfLength(len(tap.Scale)) || !tap.Scale.finiteOfLength(len(tap.Centre)) {
			return false
		}
	}
	return b.Mixture == nil || b.Model != nil && width == b.Dimension
}

// mix turns today's taps into features by the baseline's mixture, so that they don't depend on today's other images.
// The baseline's centres and scales mean nothing to an unrelated network, which gets its own.
func (b *Baseline) mix(ctx context.Context, today *features.Set, limits Limits) (_ *features.Set, err error) {
	if transfer.Chooses(today) {
		layer := models.PenultimateLayer
		if b.Model != nil {
			layer = cmp.Or(b.Model.Pinned.Layer, layer)
		}
		if today, err = transfer.WithLayer(today, layer); err != nil {
			return nil, err
		}
	}
	mixed, own, err := transfer.MixSet(ctx, today, b.Seed)
	sameWidth := func(c transfer.Component, tap pinnedTap) bool { return c.Width == len(tap.Centre) }
	if own == nil || b.Mixture == nil || own.Name != b.Model.Layer || !slices.EqualFunc(own.Parts, b.Mixture, sameWidth) {
		return mixed, err
	}
	sameFile := today.Model.SHA256 == b.Model.SHA256
	if !sameFile && !limits.SameSpace && (limits.Retrain || !b.hasUnitsOf(own)) {
		return mixed, nil
	}
	for i, tap := range b.Mixture {
		own.Parts[i].Weight, own.Parts[i].Centre, own.Parts[i].Scale = tap.Weight, tap.Centre, tap.Scale
	}
	return own.MixSet(today), nil
}

// hasUnitsOf says whether the means of the units go with the baseline's, as they do after quantising or fine-tuning.
// Between networks that were trained apart, their correlation is about 0.
func (b *Baseline) hasUnitsOf(m *transfer.Mixture) bool {
	var related int
	for i, tap := range b.Mixture {
		was, is := lists.Convert[float64](tap.Centre), lists.Convert[float64](m.Parts[i].Centre)
		if stat.Correlation(was, is, nil) > 0.5 {
			related++
		}
	}
	return 2*related >= len(b.Mixture)
}
