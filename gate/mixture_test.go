package gate

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
)

// twoTaps returns the unmixed features of a network whose units have the means that the seed gives.
func twoTaps(network uint64, sha string, shift float32) *features.Set {
	s, random := mixture(1, 64, 4, even(3, 40)...), rand.New(rand.NewPCG(network, 0))
	set := &features.Set{
		Dimension: 64, Values: slices.Concat(s.Rows...), Labels: s.Labels, Classes: s.Classes,
		Model: models.Info{SHA256: sha, Layer: "mix2", LayerFrom: models.FromFlag},
		Taps:  []models.Tap{{Name: "early", Width: 32}, {Name: "late", Offset: 32, Width: 32}},
	}
	for j := range set.Dimension {
		mean := 20*random.Float32() + shift
		for i := range set.Len() {
			set.Row(i)[j] += mean
		}
	}
	return set
}

func TestAMixtureIsPinnedForItsOwnNetwork(t *testing.T) {
	written, _, err := NewBaseline(t.Context(), twoTaps(1, "a", 0), 0, DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "baseline.json")
	if err := written.Write(path); err != nil {
		t.Fatal(err)
	}
	b, err := ReadBaseline(path)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		today  *features.Set
		limits Limits
		pinned bool
	}{
		"same file":             {twoTaps(1, "a", 3), Limits{Retrain: true}, true},
		"shifted":               {twoTaps(1, "b", 3), Limits{}, true},
		"shifted, retrained":    {twoTaps(1, "b", 3), Limits{Retrain: true}, false},
		"unrelated":             {twoTaps(2, "b", 0), Limits{}, false},
		"unrelated, same space": {twoTaps(2, "b", 0), Limits{SameSpace: true}, true},
	} {
		mixed, err := b.mix(t.Context(), c.today, c.limits)
		if err != nil {
			t.Fatal(err)
		}
		// Only a pinned mixture gives a row the same features whatever other rows are there.
		fewer, err := b.mix(t.Context(), c.today.Subset([]int{0, 1, 2, 3, 50, 51, 52, 53, 100, 101, 102, 103}), c.limits)
		if err != nil || slices.Equal(mixed.Row(0), fewer.Row(0)) != c.pinned {
			t.Errorf("%s: the scales should be pinned: %v (%v)", name, c.pinned, err)
		}
	}
	if b.Mixture[1].Scale = b.Mixture[1].Scale[1:]; b.validate() == nil {
		t.Error("a baseline with a short scale is accepted")
	}
}
