package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/models"
)

// ErrNoTaps means that a layer was asked of features that hold only one.
var ErrNoTaps = errors.New("the features are those of one layer, so no other can be taken from them")

// OpenModel opens the model of a spec, whose layer may be a mixture. The model then gives all its taps, so that every
// mixture shares one cache, and its Info.Layer tells [Extract] which are wanted.
func OpenModel(ctx context.Context, spec models.Spec, o models.Options) (*models.Model, error) {
	o.Layer, o.Size = spec.Layer, spec.Size
	if MixtureDepth(spec.Layer) == 0 {
		return models.Open(ctx, spec.Pinned(), o)
	}
	o.Layer = models.AutoLayer
	m, err := models.Open(ctx, spec.Pinned(), o)
	if err != nil {
		return nil, err
	}
	if err := CheckLayer(spec.Layer, m.Taps); err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Path, err)
	}
	m.Info.Layer = spec.Layer
	return m, nil
}

// Extract is [features.Extract] for models from [OpenModel]. The mixtures of one model share one run of it.
func Extract(ctx context.Context, source *datasets.Source, all []*models.Model, o features.Options) ([]features.Result, error) {
	var distinct []*models.Model
	places := make([]int, len(all))
	for i, m := range all {
		places[i] = slices.IndexFunc(distinct, func(other *models.Model) bool { return other.GivesTaps() && m.GivesTaps() && other.Key() == m.Key() })
		if places[i] < 0 {
			places[i], distinct = len(distinct), append(distinct, m)
		}
	}
	shared, err := features.Extract(ctx, source, distinct, o)
	if err != nil {
		return nil, err
	}
	results := lists.Pick(shared, places)
	for i, m := range all {
		if results[i].Err == nil && m.GivesTaps() {
			own := *results[i].Set
			own.Name, own.Model = m.Info.Name, m.Info
			results[i].Set, results[i].Err = WithLayer(&own, m.Info.Layer)
		}
	}
	return results, nil
}

// Chooses says whether a set holds taps among which the layers are still to be chosen.
func Chooses(set *features.Set) bool { return set.Taps != nil && MixtureDepth(set.Model.Layer) == 0 }

// WithLayer returns the set with only what a tap, a mixture or [models.AutoLayer] needs of its taps.
//
// A mixture's taps stay as the model gave them, and the set's Model.Layer names it. So each row still depends on its
// own image alone, and the set can be saved or be a shard. [MixSet] scales the taps.
func WithLayer(set *features.Set, layer string) (*features.Set, error) {
	switch {
	case set.Taps == nil && layer == set.Model.Layer:
		return set, nil
	case set.Taps == nil:
		return nil, fmt.Errorf("%s: %w", set.Name, ErrNoTaps)
	}
	depth, narrowed := MixtureDepth(layer), *set
	if layer == models.AutoLayer {
		narrowed.Model.Layer = layer
		return &narrowed, nil
	}
	if err := CheckLayer(layer, set.Taps); err != nil {
		return nil, fmt.Errorf("%s: %w", set.Name, err)
	}
	if depth == 0 {
		m, _ := FitMixture(layer, set.Taps, nil)
		return m.MixSet(set), nil
	}
	if depth < len(set.Taps) {
		narrowed = *(&Mixture{Parts: plainComponents(set.Taps)[:depth]}).MixSet(set)
	}
	narrowed.Taps, narrowed.Model.Layer, narrowed.Model.LayerRule = set.Taps[:depth], layer, mixtureRule(depth)
	return &narrowed, nil
}

// MixSet returns the features that a set with taps stands for, with their mixture, which is fitted to its rows.
// If the set names no mixture, one is chosen by its labels, or the last tap is taken if those are too few.
// A set without taps is returned as it is, with a nil mixture.
func MixSet(ctx context.Context, set *features.Set, seed uint64) (*features.Set, *Mixture, error) {
	if set.Taps == nil {
		return set, nil, nil
	}
	s, name := SamplesOf(set), set.Model.Layer
	if Chooses(set) {
		name = set.Taps[len(set.Taps)-1].Name
	}
	if Chooses(set) && set.Labels != nil {
		if layers, err := ChooseLayers(ctx, s, set.Taps, seed); err == nil {
			return layers.Mixture.MixSet(set), layers.Mixture, nil
		} else if !errors.Is(err, ErrTooFew) {
			return nil, nil, err
		}
	}
	m, err := FitMixture(name, set.Taps, s.Rows)
	if err != nil {
		return nil, nil, err
	}
	return m.MixSet(set), m, nil
}

// MixSet returns a copy of the set with the mixture of each row in its place.
func (m *Mixture) MixSet(set *features.Set) *features.Set {
	mixed := *set
	mixed.Values, mixed.Dimension, mixed.Taps = m.values(slices.Collect(slices.Chunk(set.Values, set.Dimension))), m.Dimension(), nil
	mixed.Model = m.Describe(set.Model)
	return &mixed
}

// Describe returns the description of a model with all its taps, changed to that of the mixture.
func (m *Mixture) Describe(info models.Info) models.Info {
	info.Layer, info.Dimension = m.Name, m.Dimension()
	if rule, ok := strings.CutPrefix(info.LayerRule, models.EveryStageRule); ok && m.Name == models.PenultimateLayer {
		info.LayerRule = rule
	} else if info.LayerRule = "one of the taps"; MixtureDepth(m.Name) > 0 {
		info.LayerRule = mixtureRule(m.Depth())
	}
	return info
}

func mixtureRule(depth int) string { return fmt.Sprintf("a mixture of the first %d taps", depth) }

// CrossValidateSet is [CrossValidate] for a set, or [CrossValidateLayers] if its layers are still to be chosen.
func CrossValidateSet(ctx context.Context, set *features.Set, o Options) (*Probe, error) {
	if Chooses(set) {
		return CrossValidateLayers(ctx, SamplesOf(set), set.Taps, o)
	}
	mixed, _, err := MixSet(ctx, set, o.Seed)
	if err != nil {
		return nil, err
	}
	return CrossValidate(ctx, SamplesOf(mixed), o)
}
