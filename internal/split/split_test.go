package split

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomSamples has 2 to 12 classes of 2 to 50 samples, in groups that are pure or mixed, and some unlabelled samples.
func randomSamples(seed uint64) (s Samples, pure bool) {
	random := rand.New(rand.NewPCG(seed, 9))
	pure, groups := random.IntN(2) == 0, 2+random.IntN(60)
	for class := -1; class < 2+int(seed%11); class++ {
		for range 2 + random.IntN(49) {
			group := random.IntN(groups)
			if pure {
				group += class * groups
			}
			s.Labels = append(s.Labels, class)
			s.Groups = append(s.Groups, group)
		}
	}
	return s, pure
}

func (s Samples) subset(samples []int) (subset Samples) {
	for _, i := range samples {
		subset.Labels = append(subset.Labels, s.Labels[i])
		subset.Groups = append(subset.Groups, s.Groups[i])
	}
	return subset
}

func sorted(lists ...[]int) []int { return slices.Sorted(slices.Values(slices.Concat(lists...))) }

func TestFoldsKeepGroupsWholeAndSpreadClasses(t *testing.T) {
	for seed := range uint64(200) {
		s, pure := randomSamples(seed)
		folds := s.Folds(max(2, s.MaxFolds()), seed)
		if !slices.Equal(sorted(folds...), sorted(s.Members()...)) {
			t.Fatalf("seed %d: the folds are not the labelled samples, each once", seed)
		}
		var groups int
		for _, fold := range folds {
			if len(fold) == 0 {
				t.Fatalf("seed %d: a fold is empty", seed)
			}
			groups += len(s.subset(fold).Members())
		}
		if groups != len(s.Members()) {
			t.Fatalf("seed %d: a group lies in two folds", seed)
		}
		for class, parts := range s.Parts(len(folds), seed) {
			holding := len(slices.DeleteFunc(parts, func(part []int) bool { return len(part) == 0 }))
			if want := min(len(folds), s.GroupsByClass()[class]); pure && holding != want {
				t.Fatalf("seed %d: class %d is in %d folds, want %d", seed, class, holding, want)
			}
		}
	}
}

func TestThreeGroupsAClassMakeThreeEvenFolds(t *testing.T) {
	var s Samples
	for i := range 20 * 24 {
		s.Labels = append(s.Labels, i/24)
		s.Groups = append(s.Groups, i/24*3+i%3)
	}
	for class, parts := range s.Parts(s.MaxFolds(), 1) {
		if len(parts) != 3 || len(parts[0]) != 8 || len(parts[1]) != 8 {
			t.Fatalf("class %d has the parts %v", class, parts)
		}
	}
}

func TestEveryPilotHoldsEveryClassThatItCan(t *testing.T) {
	for seed := range uint64(200) {
		s, _ := randomSamples(seed)
		all, order := s.GroupsByClass(), s.Order(seed)
		if !slices.Equal(sorted(order), sorted(s.Members()...)) {
			t.Fatalf("seed %d: the order is not the labelled samples, each once", seed)
		}
		if first := sorted(s.subset(order[:len(all)]).Labels); len(slices.Compact(first)) != len(all) {
			t.Fatalf("seed %d: the order starts with the classes %v", seed, first)
		}
		for class, groups := range s.subset(s.Pilot(2*len(all), seed)).GroupsByClass() {
			if groups != min(2, all[class]) {
				t.Fatalf("seed %d: class %d has %d of its %d groups in the smallest pilot", seed, class, groups, all[class])
			}
		}
	}
}

func TestPilotsKeepProportions(t *testing.T) {
	// Class 0 has groups of 600 and 300, class 1 one of 95, and class 2 one of 5.
	var s Samples
	for group, size := range []int{600, 300, 95, 5} {
		s.Labels = append(s.Labels, slices.Repeat([]int{max(0, group-1)}, size)...)
		s.Groups = append(s.Groups, slices.Repeat([]int{group}, size)...)
	}
	pilot := s.subset(s.Pilot(100, 1)).Members()
	for group, want := range []int{59, 30, 9, 2} {
		if got := len(pilot[group]); got < want-1 || got > want+1 {
			t.Errorf("group %d has %d samples in the pilot, want about %d", group, got, want)
		}
	}
}

func TestUnion(t *testing.T) {
	got := Union(6, []int{7, 1, 2, 7, 4, 5}, nil, []int{0, 1, 9, 3, 9, 3})
	if want := []int{0, 1, 2, 0, 2, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
