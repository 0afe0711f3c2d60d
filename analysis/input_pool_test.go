package analysis

import (
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
)

func TestAnalyzeUsesTheLabelledRowsOfAPool(t *testing.T) {
	set := photosOfObjects(t, 20, 10, 1, 1)
	set.Labels[0], set.Labels[1] = datasets.NoLabel, datasets.NoLabel
	result, err := Analyze(t.Context(), set, AnalyzeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	said := slices.ContainsFunc(result.InputNotes, func(n datasets.Note) bool { return n.Kind == datasets.UnlabelledUnused })
	if result.Samples != set.Len()-2 || !said {
		t.Errorf("used %d of %d rows, with the notes %v", result.Samples, set.Len(), result.InputNotes)
	}
}
