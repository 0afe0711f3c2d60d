package analysis

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// photosOfObjects gives each object two views, which differ by noise. The classes differ by gap.
func photosOfObjects(t *testing.T, objects, dimension int, gap, noise float64) *features.Set {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	var rows features.Rows
	for object := range objects {
		views := [][]float32{make([]float32, dimension), make([]float32, dimension)}
		for j := range dimension {
			shared := random.NormFloat64() + gap*float64(object%2)
			for _, view := range views {
				view[j] = float32(shared + noise*random.NormFloat64())
			}
		}
		rows.Features = append(rows.Features, views...)
		rows.Labels = append(rows.Labels, fmt.Sprint(object%2), fmt.Sprint(object%2))
	}
	set, err := features.New(t.Context(), rows)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestAnalyzeMeasuresWhatRestsOnClosePairs(t *testing.T) {
	set := photosOfObjects(t, 60, 200, 0, 0.65)
	for row := range set.Groups {
		set.Groups[row] = row // As for photos, which only their pixels can make copies.
	}
	a, _ := analyzed(t, set, AnalyzeOptions{})
	pairs := a.ClosePairs
	if pairs == nil || pairs.Accuracy == nil || pairs.Count < 55 || len(pairs.Closest) != mostPairs {
		t.Fatalf("got %+v", pairs)
	}
	if a.Probe.Accuracy < 0.85 || *pairs.Accuracy > 0.65 || *pairs.AtStake < 0.8 {
		t.Errorf("arbitrary labels score %g, and %g with the pairs together; %g is at stake", a.Probe.Accuracy, *pairs.Accuracy, *pairs.AtStake)
	}
}

func TestAWildRowMovesNoPartOfAnAnalysis(t *testing.T) {
	set := photosOfObjects(t, 100, 40, 3, 3)
	clean, _ := analyzed(t, set, AnalyzeOptions{})
	for j := range set.Row(5) {
		set.Row(5)[j] *= 1000
	}
	before := set.Row(5)[0]
	wild, _ := analyzed(t, set, AnalyzeOptions{})
	if len(wild.Wild) != 1 || wild.Wild[0].Name != "row 5" || set.Row(5)[0] != before {
		t.Errorf("the wild rows are %+v", wild.Wild)
	}
	if math.Abs(*wild.Clustering.Accuracy-*clean.Clustering.Accuracy) > 0.02 || math.Abs(*wild.Gram.DeltaError-*clean.Gram.DeltaError) > 0.02 {
		t.Errorf("clustering went from %g to %g, and the theory's error from %g to %g",
			*clean.Clustering.Accuracy, *wild.Clustering.Accuracy, *clean.Gram.DeltaError, *wild.Gram.DeltaError)
	}
}

func TestAnalyzeChecksLimitsFirst(t *testing.T) {
	set := photosOfObjects(t, 20, 10, 1, 1)
	options := AnalyzeOptions{Progress: func(stage string, _, _ int) { t.Errorf("began %q", stage) }}
	memory.Limit = 2000
	_, err := Analyze(t.Context(), set, options)
	memory.Limit = 0
	if _, ok := errors.AsType[*memory.LimitError](err); !ok {
		t.Errorf("got %v", err)
	}
	set.Classes = make([]string, transfer.MaxClasses+1)
	_, err = Analyze(t.Context(), set, options)
	if _, ok := errors.AsType[*transfer.LimitError](err); !ok {
		t.Errorf("got %v", err)
	}
}
