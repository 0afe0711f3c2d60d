package transfer

import (
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/models"
)

func TestRaceWithGroupsSeesEveryClass(t *testing.T) {
	// The first candidate knows only the first four classes, and the second knows those least.
	s := withGroups(mixture(1, 12, 4, even(10, 400)...), func(i int) int { return i / 100 })
	candidates := make([]Samples, 2)
	for c, loss := range [][2]float32{{0, 4}, {2.5, 0}} {
		candidates[c] = changed(s, func(i int, row []float32) []float32 {
			row[s.Labels[i]] -= loss[min(s.Labels[i]/4, 1)]
			return row
		})
	}
	order := s.Order(0)
	standings, err := Race{Candidates: 2, Images: 4000, Classes: 10}.Run(t.Context(), func(running []int, size int) (samples []Samples, _ []error) {
		for _, c := range running {
			samples = append(samples, candidates[c].Subset(order[:size]))
		}
		return samples, make([]error, len(running))
	})
	if err != nil {
		t.Fatal(err)
	}
	if best, loser := standings[0], standings[1]; best.Candidate != 1 || best.Probe.Samples != 4000 || !loser.Dropped || len(loser.Probe.Classes) != 10 {
		t.Errorf("%d wins on %d images, and the other has %+v", best.Candidate, best.Probe.Samples, loser.Probe.Score)
	}
}

func TestDropsAllowForRepeatedLooks(t *testing.T) {
	// A lead of 13 images in 400, on 33 that differ, is 2.2 standard errors.
	s := mixture(1, 1, 0, 200, 200)
	wrongOn := func(from, to int) Standing {
		p := &Probe{Score: Score{Accuracy: 1 - float64(to-from)/400, Samples: 400}, Predicted: slices.Clone(s.Labels), scored: s}
		for i := from; i < to; i++ {
			p.Predicted[i] = 1
		}
		return Standing{Probe: p, rounds: []*Probe{p}}
	}
	if leader, other := wrongOn(0, 10), wrongOn(10, 33); !leader.beats(other, 1) || leader.beats(other, 3) {
		t.Errorf("%+v must count at one look and not at three", leader.Compare(other))
	}
}

func TestRecommendPrefersACheapTie(t *testing.T) {
	s := mixture(1, 6, 3, even(3, 60)...)
	var standings []Standing
	for c, samples := range []Samples{s, s, weakened(s, 2)} {
		p := probeOf(t, samples, Options{})
		standings = append(standings, Standing{Candidate: c, Probe: p, rounds: []*Probe{p}})
	}
	for want, costs := range map[Choice][]Cost{
		{1, Faster, 3}:  {{1, 30, 0}, {9, 10, 0}, {1, 1, 0}},
		{1, Smaller, 4}: {{8, 10, 0}, {2, 0, 0}, {1, 0, 0}},
		{0, Best, 0}:    {{9, 19, 0}, {1, 10, 0}, {1, 1, 0}},
	} {
		if got := Recommend(standings, costs); got != want {
			t.Errorf("%v: got %+v, want %+v", costs, got, want)
		}
	}
}

func TestATieOnFewImagesIsNoReasonToGoCheap(t *testing.T) {
	s := mixture(1, 6, 3, even(3, 10)...)
	p := probeOf(t, s, Options{})
	standings := []Standing{{Candidate: 0, Probe: p, rounds: []*Probe{p}}, {Candidate: 1, Probe: p, rounds: []*Probe{p}}}
	if got := Recommend(standings, []Cost{{Milliseconds: 9}, {Milliseconds: 1}}); got.Reason != Best {
		t.Errorf("got %+v", got)
	}
}

func TestAlignJoinsTheGroupsOfEverySet(t *testing.T) {
	plain := &features.Set{Dimension: 1, Values: []float32{0, 1, 2, 3}, Paths: []string{"a", "b", "c", "d"}, Groups: []int{0, 0, 1, 2}}
	labelled := &features.Set{
		Dimension: 1, Values: []float32{3, 2, 1, 0}, Paths: []string{"d", "c", "b", "a"}, Groups: []int{0, 1, 1, 2},
		Labels: []int{1, 0, 0, 0}, Classes: []string{"x", "y"},
	}
	for _, sets := range [][]*features.Set{{plain, labelled}, {labelled, plain}} {
		aligned, err := Align(sets)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range aligned {
			if !slices.Equal(s.Groups, []int{0, 1, 1, 1}) || !slices.Equal(s.Labels, labelled.Labels) || !slices.Equal(slices.Concat(s.Rows...), labelled.Values) {
				t.Errorf("got %+v", s)
			}
		}
	}
}

func TestACollapsedSetLeavesTheGroupsOfTheOthersAlone(t *testing.T) {
	s := mixture(1, 8, 3, even(3, 60)...)
	withCopy := slices.Clone(s.Rows)
	withCopy[1] = withCopy[0]
	collapse := func(i int, row []float32) []float32 {
		if i%3 == 2 {
			return s.Rows[2]
		}
		return row
	}
	var sets []*features.Set
	for _, rows := range [][][]float32{changed(s, collapse).Rows, withCopy, s.Rows} {
		var labels []string
		for _, a := range s.Labels {
			labels = append(labels, s.Classes[a])
		}
		set, err := features.New(t.Context(), features.Rows{Features: rows, Labels: labels})
		if err != nil {
			t.Fatal(err)
		}
		sets = append(sets, set)
	}
	aligned, err := Align(sets)
	if err != nil {
		t.Fatal(err)
	}
	if own, shared := len(SamplesOf(sets[0]).ByGroup()), len(aligned[2].ByGroup()); own > 125 || shared != 179 {
		t.Errorf("the collapsed set has %d groups, and all share %d; want one for each row but the copy", own, shared)
	}
}

func TestOrderGoesByLossUnlessAccuracyClearlyDiffers(t *testing.T) {
	s := mixture(1, 1, 0, 200, 200)
	standing := func(candidate, wrong int, loss float64) Standing {
		p := &Probe{Score: Score{Accuracy: 1 - float64(wrong)/400, Samples: 400}, Loss: loss, Predicted: slices.Clone(s.Labels), scored: s}
		for i := range wrong {
			p.Predicted[i] = 1
		}
		return Standing{Candidate: candidate, Probe: p, rounds: []*Probe{p}}
	}
	for wrong, first := range map[int]int{11: 1, 60: 0} {
		standings := []Standing{standing(0, 10, 0.3), standing(1, wrong, 0.2)}
		if (Race{}).sort(standings); standings[0].Candidate != first {
			t.Errorf("with %d mistakes against 10, candidate %d is first", wrong, standings[0].Candidate)
		}
	}
}

func TestAModelIsCutToFitTheLatency(t *testing.T) {
	m, err := models.Parse("demo", demo.Backbone, models.Options{Layer: models.AutoLayer, Preprocess: "unit"})
	if err != nil {
		t.Fatal(err)
	}
	c := &Candidate{Model: m, costs: map[int]Cost{}}
	for i := range m.Taps {
		c.costs[i+1] = Cost{Milliseconds: float64(i + 1)} // in place of timing
	}
	ranked, err := Ranker{Source: fashion.Images().Sample(100), MaxLatency: 2.5}.Rank(t.Context(), []*Candidate{c})
	if err != nil || len(ranked.Standings) != 1 {
		t.Fatal(err, c.Err)
	}
	tried := ranked.Standings[0].Probe.Layers.Tried
	if tried[len(tried)-1].Depth != 2 || c.Layer.Depth() > 2 || c.Milliseconds != float64(c.Layer.Depth()) || c.ImagesPerSecond <= 0 {
		t.Errorf("tried %+v, and chose %s at %+v", tried, c.Layer.Name, c.Cost)
	}
}
