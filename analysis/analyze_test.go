package analysis

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/jpeg"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
)

// blobs draws classes of these sizes around means of this norm, and lets edit change each row.
func blobs(p int, norm float64, counts []int, edit func(row []float64, class int)) *features.Set {
	law := synthetic.New(p, 1, slices.Repeat([]synthetic.Class{{Norm: norm, Scale: 1, Correlation: 0.3}}, len(counts))...)
	x, labels := law.Draw(counts, 1, 1)
	for i := 0; edit != nil && i < len(labels); i++ {
		edit(x.RawRowView(i), labels[i])
	}
	return synthetic.Set(x, labels)
}

// analyzed also returns the JSON, which can't hold NaN or an infinity.
func analyzed(t *testing.T, set *features.Set, options AnalyzeOptions) (*Analysis, []byte) {
	t.Helper()
	result, err := Analyze(t.Context(), set, options)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return result, encoded
}

func TestAnalyzeExplainsAGaussianMixture(t *testing.T) {
	r, _ := analyzed(t, blobs(96, 3.2, []int{160, 240, 400}, nil), AnalyzeOptions{})
	held, top := r.Clustering.HeldOut, r.Gram.Spikes[0]
	for what, gap := range map[string]float64{
		"δ": *r.Gram.DeltaError, "Ω": *r.Gram.OmegaError, "density": r.Gram.Density.Distance, "Hermite law": r.Hermite.Density.Distance / 2,
		"spike": top.Predicted/top.Observed - 1, "alignment": top.AlignmentPredicted - top.AlignmentObserved,
		"kernel's spike": r.Taylor.Spectrum.Spikes[0].Predicted/r.Taylor.Spectrum.Spikes[0].Observed - 1,
		"prediction":     *held.Predicted - held.Observed, "twin": *held.Gaussian - held.Observed, "means' share": r.Taylor.Signal.Means - 1,
	} {
		if math.Abs(gap) > 0.04 {
			t.Errorf("%s is off by %.3f", what, gap)
		}
	}
	if !slices.Equal(r.Gram.Counts, []int{40, 60, 100}) || len(r.Omitted) > 0 || held.Lead != "predicted" || r.Concentration.Answer != "yes" {
		t.Errorf("counts %v, omitted %v, lead %s, checks %+v", r.Gram.Counts, r.Omitted, held.Lead, r.Concentration.Checks)
	}
	for class, row := range r.Clustering.Confusion {
		if row[class] != slices.Max(row) {
			t.Errorf("class %d isn't on the diagonal: %v", class, row)
		}
	}
}

func TestAnalyzeFindsNothingInNoise(t *testing.T) {
	r, _ := analyzed(t, blobs(64, 0, []int{120, 120, 120}, nil), AnalyzeOptions{})
	summary := strings.Join(r.Summary, " ")
	for _, want := range []string{"no sign of the classes", "not clearly better than chance", "no informative spike"} {
		if !strings.Contains(summary, want) {
			t.Errorf("%q isn't in: %s", want, summary)
		}
	}
	if held := r.Clustering.HeldOut; math.Abs(*held.Predicted-held.Chance) > 0.03 || r.Kernels.Recommended != "" {
		t.Errorf("predicted %.3f, chance %.3f, recommended %q", *held.Predicted, held.Chance, r.Kernels.Recommended)
	}
}

func TestAnalyzeRejectsWhatIsNotGaussian(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, edit := range map[string]func([]float64, int){
		"heavy tails":  func(row []float64, _ int) { floats.Scale(math.Sqrt(3/distuv.ChiSquared{K: 3, Src: rng}.Rand()), row) },
		"sub-clusters": func(row []float64, class int) { row[rng.IntN(3)] += 15 * float64(class) },
	} {
		r, _ := analyzed(t, blobs(64, 4, []int{300, 300}, edit), AnalyzeOptions{})
		if r.Concentration.Answer != "no" || !strings.Contains(r.Concentration.Verdict, name) || r.Clustering.HeldOut.Lead != "gaussian" {
			t.Errorf("%s: %+v", name, r.Concentration.Checks)
		}
	}
}

func TestAnalyzeCopesWithAwkwardFeatures(t *testing.T) {
	unlabelled := blobs(24, 6, []int{60, 60, 60}, nil)
	unlabelled.Labels, unlabelled.Classes = nil, nil
	three := []int{40, 40, 40}
	const noAccuracy = "clustering.accuracy clustering.held_out kernels probe taylor.signal"
	const noTheory = "clustering.held_out concentration gram gram.resolvent hermite kernels taylor"
	for name, c := range map[string]struct {
		set     *features.Set
		options AnalyzeOptions
		omitted string // apart from the Hermite law, which needs a larger sample
	}{
		"no labels":            {set: unlabelled, omitted: noAccuracy},
		"one class":            {set: blobs(24, 0, []int{120}, nil), omitted: noAccuracy},
		"classes of 1 and 2":   {set: blobs(24, 5, []int{60, 1, 2, 60}, nil)},
		"only tiny classes":    {set: blobs(24, 5, []int{2, 2, 1}, nil), omitted: noTheory},
		"two images":           {set: blobs(24, 5, []int{1, 1}, nil), omitted: noTheory + " probe"},
		"eight a class":        {set: blobs(24, 5, []int{8, 8}, nil), omitted: "concentration"},
		"100 to 1":             {set: blobs(24, 5, []int{800, 8}, nil)},
		"fewer samples than p": {set: blobs(500, 8, three, nil)},
		"one dimension":        {set: blobs(1, 5, three, nil)},
		"rank 1":               {set: blobs(24, 9, three, func(row []float64, _ int) { floats.Span(row, row[0], 2*row[0]) })},
		"dead dimensions":      {set: blobs(24, 5, three, func(row []float64, _ int) { clear(row[8:]); copy(row[16:], row) })},
		"a constant class":     {set: blobs(24, 5, three, func(row []float64, class int) { floats.Scale(float64(class), row) })},
		"constant classes":     {set: blobs(24, 5, three, func(row []float64, class int) { clear(row); row[class] = 1 }), omitted: "concentration"},
		"l2 with a zero row":   {blobs(24, 5, three, func(row []float64, _ int) { floats.Scale(max(row[0]+2, 0), row) }), AnalyzeOptions{Normalize: "l2"}, ""},
		"as given, off centre": {blobs(24, 5, three, func(row []float64, _ int) { floats.AddConst(10, row) }), AnalyzeOptions{Normalize: "none"}, "kernels.sigmoid"},
		"as given, tiny":       {blobs(24, 5, three, func(row []float64, _ int) { floats.Scale(1e-6, row) }), AnalyzeOptions{Normalize: "none"}, ""},
		"as given, huge":       {blobs(24, 5, three, func(row []float64, _ int) { floats.Scale(1e6, row) }), AnalyzeOptions{Normalize: "none"}, ""},
		"one cluster":          {blobs(24, 5, three, nil), AnalyzeOptions{Clusters: 1}, ""},
		"a scaled kernel":      {blobs(24, 5, three, nil), AnalyzeOptions{Kernel: "relu"}, "clustering.held_out.predicted taylor"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := analyzed(t, c.set, c.options)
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

func TestAnalyzeIgnoresCoresAndScale(t *testing.T) {
	scaled := func(scale float64) *features.Set {
		return blobs(40, 3, []int{60, 100}, func(row []float64, _ int) { floats.Scale(scale, row) })
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want, one := analyzed(t, scaled(1), AnalyzeOptions{})
	runtime.GOMAXPROCS(5)
	if _, five := analyzed(t, scaled(1), AnalyzeOptions{}); !bytes.Equal(one, five) {
		t.Error("one core and five give different results")
	}
	for _, scale := range []float64{1e-6, 1e6} {
		got, _ := analyzed(t, scaled(scale), AnalyzeOptions{})
		if !slices.Equal(got.Summary, want.Summary) || !floats.EqualApprox(got.Gram.Resolvent[0].Delta, want.Gram.Resolvent[0].Delta, 1e-5) {
			t.Errorf("times %g: %q, want %q", scale, got.Summary, want.Summary)
		}
	}
}

func TestSplitKeepsGroupsApart(t *testing.T) {
	set := blobs(2, 1, []int{200, 90}, nil)
	for i := range set.Groups {
		set.Groups[i] = i / 7 // One group holds both classes.
	}
	s, err := newSplit(set, 0)
	if err != nil {
		t.Fatal(err)
	}
	partOf := map[int]int{}
	for part, rows := range s.rows {
		for i, row := range rows {
			if other, ok := partOf[set.Groups[row]]; ok && other != part || set.Labels[row] != s.labels[i] {
				t.Fatalf("row %d is misplaced in part %d", row, part)
			}
			partOf[set.Groups[row]] = part
		}
	}
	if s.counts[0] < 40 || s.counts[1] < 15 {
		t.Errorf("counts %v", s.counts)
	}
}

func TestSplitKeepsTheLargestClasses(t *testing.T) {
	counts := slices.Repeat([]int{9}, 1000)
	counts[777] = 5000
	s, err := newSplit(blobs(1, 1, counts, nil), 0)
	if err != nil || len(s.names) != mostClasses || !slices.Contains(s.names, "class 777") || len(s.labels) > 1100 || s.leftOut(1000) == "" {
		t.Errorf("%+v: %v", s, err)
	}
}

// Changing a held-out part must leave what is predicted for it alone.
func TestPredictionsNeverSeeTheirSample(t *testing.T) {
	a, err := newAnalyzer(blobs(24, 4, []int{40, 40}, nil), AnalyzeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	a.split, _ = newSplit(a.set, 0)
	try := func() (*rotation, *kernelTrial) {
		r, err := a.newRotation(2)
		if err != nil {
			t.Fatal(err)
		}
		trial, err := a.tryKernel(r, a.kernel, true)
		if err != nil {
			t.Fatal(err)
		}
		return r, trial
	}
	before, want := try()
	for _, row := range a.split.rows[2] {
		a.set.Row(row)[0] = float32(row)
	}
	after, got := try()
	if mat.Equal(before.held.gram, after.held.gram) || !slices.Equal(got.predicted, want.predicted) || !slices.Equal(got.twins, want.twins) ||
		!slices.Equal(got.spectrum.predicted.Spikes, want.spectrum.predicted.Spikes) {
		t.Errorf("predicted %v and then %v", want.predicted, got.predicted)
	}
}

func TestTypicalImagesAreTheNearestWhateverTheirClass(t *testing.T) {
	a, summary := &analyzer{set: blobs(8, 1, []int{3, 3}, nil)}, ClusterSummary{Class: 0}
	rows := []int{slices.Index(a.set.Labels, 1), slices.Index(a.set.Labels, 0)}
	if a.pickThumbnails(&summary, rows, 3); len(summary.Typical) != 2 || summary.Typical[0].Class != 1 || len(summary.Strays) != 1 {
		t.Errorf("%+v", summary)
	}
}

func TestAnalyzeShowsThumbnailsAndTheGivenSplit(t *testing.T) {
	set, source := blobs(8, 1.5, []int{30, 30}, nil), &datasets.Source{}
	for i := range set.Len() {
		set.Paths, set.Splits = append(set.Paths, strconv.Itoa(i)+".png"), append(set.Splits, []string{datasets.Train, datasets.Test}[i%2])
		source.Items = append(source.Items, datasets.Item{Path: set.Paths[i], Read: func() (datasets.Content, error) {
			return datasets.Content{Decode: func() (image.Image, error) { return image.NewGray(image.Rect(0, 0, 400, 200)), nil }}, nil
		}})
	}
	r, _ := analyzed(t, set, AnalyzeOptions{Images: source})
	first := r.Clustering.Clusters[0]
	if config, err := jpeg.DecodeConfig(bytes.NewReader(first.Typical[0].JPEG)); err != nil || config.Width != 96 || config.Height != 48 {
		t.Errorf("thumbnail %+v: %v", config, err)
	}
	if first.Typical[0].Class != 0 || first.Strays[0].Class != 1 || r.Probe.Split.Samples != 30 {
		t.Errorf("typical %s, stray %s, split %+v", first.Typical[0].Path, first.Strays[0].Path, r.Probe.Split)
	}
}

func TestAnalyzeRefusals(t *testing.T) {
	set := blobs(4, 1, []int{5, 5}, nil)
	for want, options := range map[string]AnalyzeOptions{"center, l2 or none": {Normalize: "unit"}, "gaussian": {Kernel: "rbf2"}, "ask for fewer": {Clusters: 11}} {
		if _, err := Analyze(t.Context(), set, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", options, err)
		}
	}
	constant := blobs(4, 1, []int{5, 5}, func(row []float64, _ int) { floats.Span(row, 0.1, 0.7) })
	if _, err := Analyze(t.Context(), constant, AnalyzeOptions{}); err == nil {
		t.Error("constant features were analysed")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Analyze(ctx, set, AnalyzeOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}
