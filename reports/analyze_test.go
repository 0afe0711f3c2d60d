package reports

import (
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	vector "gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
)

// analyzed returns an analysis in words. It has been through JSON, which can't hold NaN or an infinity, and the page.
func analyzed(t *testing.T, set *features.Set, options analysis.AnalyzeOptions) *analysis.Analysis {
	t.Helper()
	result, err := analysis.Analyze(t.Context(), set, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, write := range []func(io.Writer, any) error{JSON, HTML} {
		if err := write(io.Discard, result); err != nil {
			t.Fatal(err)
		}
	}
	return result
}

func TestAnalyzeFindsNothingInNoise(t *testing.T) {
	r := analyzed(t, synthetic.Blobs(64, 0, []int{120, 120, 120}, nil), analysis.AnalyzeOptions{})
	summary := strings.Join(r.Summary, " ")
	for _, want := range []string{"no sign of the classes", "not clearly better than chance", "No strong direction"} {
		if !strings.Contains(summary, want) {
			t.Errorf("%q isn't in: %s", want, summary)
		}
	}
	if held := r.Clustering.HeldOut; math.Abs(*held.Predicted-held.Chance) > 0.03 || r.Kernels.Recommended != "" {
		t.Errorf("predicted %.3f, chance %.3f, recommended %q", *held.Predicted, held.Chance, r.Kernels.Recommended)
	}
}

func TestAnalyzeCopesWithAwkwardFeatures(t *testing.T) {
	unlabelled := synthetic.Blobs(24, 6, []int{60, 60, 60}, nil)
	unlabelled.Labels, unlabelled.Classes = nil, nil
	three := []int{40, 40, 40}
	const noAccuracy = "clustering.accuracy clustering.held_out kernels probe taylor.signal"
	const noTheory = "clustering.held_out concentration gram gram.resolvent hermite kernels taylor"
	for name, c := range map[string]struct {
		set     *features.Set
		options analysis.AnalyzeOptions
		omitted string // apart from the Hermite law, which needs a larger sample
	}{
		"no labels":            {set: unlabelled, omitted: noAccuracy},
		"one class":            {set: synthetic.Blobs(24, 0, []int{120}, nil), omitted: noAccuracy},
		"classes of 1 and 2":   {set: synthetic.Blobs(24, 5, []int{60, 1, 2, 60}, nil)},
		"only tiny classes":    {set: synthetic.Blobs(24, 5, []int{2, 2, 1}, nil), omitted: noTheory},
		"two images":           {set: synthetic.Blobs(24, 5, []int{1, 1}, nil), omitted: noTheory + " probe"},
		"eight a class":        {set: synthetic.Blobs(24, 5, []int{8, 8}, nil), omitted: "concentration"},
		"100 to 1":             {set: synthetic.Blobs(24, 5, []int{800, 8}, nil)},
		"fewer samples than p": {set: synthetic.Blobs(500, 8, three, nil)},
		"one dimension":        {set: synthetic.Blobs(1, 5, three, nil)},
		"rank 1":               {set: synthetic.Blobs(24, 9, three, func(row []float64, _ int) { vector.Span(row, row[0], 2*row[0]) })},
		"dead dimensions":      {set: synthetic.Blobs(24, 5, three, func(row []float64, _ int) { clear(row[8:]); copy(row[16:], row) })},
		"a constant class":     {set: synthetic.Blobs(24, 5, three, func(row []float64, class int) { vector.Scale(float64(class), row) })},
		"constant classes":     {set: synthetic.Blobs(24, 5, three, func(row []float64, class int) { clear(row); row[class] = 1 }), omitted: "concentration"},
		"l2 with a zero row":   {synthetic.Blobs(24, 5, three, func(row []float64, _ int) { vector.Scale(max(row[0]+2, 0), row) }), analysis.AnalyzeOptions{Normalize: "l2"}, ""},
		"as given, off centre": {synthetic.Blobs(24, 5, three, func(row []float64, _ int) { vector.AddConst(10, row) }), analysis.AnalyzeOptions{Normalize: "none"}, "kernels.sigmoid"},
		"as given, tiny":       {synthetic.Blobs(24, 5, three, func(row []float64, _ int) { vector.Scale(1e-6, row) }), analysis.AnalyzeOptions{Normalize: "none"}, ""},
		"as given, huge":       {synthetic.Blobs(24, 5, three, func(row []float64, _ int) { vector.Scale(1e6, row) }), analysis.AnalyzeOptions{Normalize: "none"}, ""},
		"one cluster":          {synthetic.Blobs(24, 5, three, nil), analysis.AnalyzeOptions{Clusters: 1}, ""},
		"a scaled kernel":      {synthetic.Blobs(24, 5, three, nil), analysis.AnalyzeOptions{Kernel: "relu"}, "clustering.held_out.predicted taylor"},
	} {
		t.Run(name, func(t *testing.T) {
			r := analyzed(t, c.set, c.options)
			want := slices.DeleteFunc(strings.Fields(c.omitted), func(path string) bool { return path == "hermite" })
			delete(r.Omitted, "hermite")
			if slices.Sort(want); !slices.Equal(slices.Sorted(maps.Keys(r.Omitted)), want) {
				t.Errorf("omitted %q, want %v", r.Omitted, want)
			}
			if len(r.Assignments) != c.set.Len() || len(r.Summary) == 0 {
				t.Errorf("%d assignments, summary %q", len(r.Assignments), r.Summary)
			}
			if g := r.Gram; g != nil && g.DeltaError != nil && *g.DeltaError > 0.2 {
				t.Errorf("δ is %.2f off", *g.DeltaError)
			}
		})
	}
}

func TestAMissIsSaidInTheText(t *testing.T) {
	r := analyzed(t, synthetic.Blobs(32, 4, []int{80, 80}, nil), analysis.AnalyzeOptions{})
	r.Taylor.Spectrum.Density.Distance = 0.64
	if text := strings.Join(kernelSection(r).Text, " "); !strings.Contains(text, "don't follow the predicted curve, which misplaces up to 64.0%") {
		t.Errorf("the kernel's section says: %s", text)
	}
	r.Clustering.HeldOut.Predicted, r.Clustering.HeldOut.Observed = new(0.5004), 0.5996
	if verdict := heldOutVerdict(r); !strings.Contains(verdict, "50.0%. It was 60.0%, a clear miss of 10.0 points") {
		t.Errorf("the verdict is: %s", verdict)
	}
	if row := gaussianSection(r.Concentration).Panels[0].Table.Rows[1]; row[0] != "Heavy tails" || row[1] != "none" {
		t.Errorf("Gaussian features have %q", row)
	}
}
