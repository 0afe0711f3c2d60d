package analysis

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
	"github.com/rmtfeat/rmtfeat/rmt"
)

var blobs = synthetic.Blobs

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
		"δ": *r.Gram.DeltaError, "Ω": *r.Gram.OmegaError, "density": r.Gram.Density.Distance, "Hermite law": r.Hermite.Density.Distance,
		"spike": top.Predicted/top.Observed - 1, "alignment": top.AlignmentPredicted - top.AlignmentObserved,
		"kernel's spike": r.Taylor.Spectrum.Spikes[0].Predicted/r.Taylor.Spectrum.Spikes[0].Observed - 1,
		"prediction":     *held.Predicted - held.Observed, "twin": *held.Twin - held.Observed, "Gaussian twin": *held.Gaussian - held.Observed,
		"kernel's density": r.Taylor.Spectrum.Density.Distance, "spread of the scales": r.Gram.Scale.Spread, "means' share": r.Taylor.Signal.Means - 1,
	} {
		if math.Abs(gap) > 0.04 {
			t.Errorf("%s is off by %.3f", what, gap)
		}
	}
	if !slices.Equal(r.Gram.Counts, []int{40, 60, 100}) || (r.Failures != Failures{}) || held.Lead != "predicted" || r.Concentration.Answer != "yes" {
		t.Errorf("counts %v, failures %v, lead %s, checks %+v", r.Gram.Counts, r.Failures, held.Lead, r.Concentration.Checks)
	}
	for class, row := range r.Clustering.Confusion {
		if row[class] != slices.Max(row) {
			t.Errorf("class %d isn't on the diagonal: %v", class, row)
		}
	}
}

func TestAnalyzeRejectsWhatIsNotGaussian(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, edit := range map[rmt.CheckName]func([]float64, int){
		"heavy tails":  func(row []float64, _ int) { floats.Scale(math.Sqrt(3/distuv.ChiSquared{K: 3, Src: rng}.Rand()), row) },
		"sub-clusters": func(row []float64, class int) { row[rng.IntN(3)] += 15 * float64(class) },
	} {
		r, _ := analyzed(t, blobs(64, 4, []int{300, 300}, edit), AnalyzeOptions{})
		failed := func(check rmt.GaussianCheck) bool { return check.Name == name && check.Answer == rmt.No }
		if r.Concentration.Answer != rmt.No || !slices.ContainsFunc(r.Concentration.Checks, failed) {
			t.Errorf("%s: %+v", name, r.Concentration.Checks)
		}
	}
}

func TestAnalyzeMeasuresTheScalesWhateverTheSeed(t *testing.T) {
	class := synthetic.Class{Norm: 5, Scale: 1, Correlation: 0.3, ScaleSpread: 0.8}
	set := synthetic.Set(synthetic.New(300, 1, class, class).Draw([]int{320, 320}, 1, 1))
	r, _ := analyzed(t, set, AnalyzeOptions{})
	if scale := r.Gram.Scale; math.Abs(scale.Spread-0.8) > 0.1 || scale.Explained == nil || *scale.Explained < 0.4 || r.Concentration.Answer != rmt.No {
		t.Errorf("spread %.2f, density %.3f against %.3f, answer %s", scale.Spread, r.Gram.Density.Distance, scale.GaussianDensity.Distance, r.Concentration.Answer)
	}
	if other, _ := analyzed(t, set, AnalyzeOptions{Seed: 5}); !reflect.DeepEqual(other.Concentration, r.Concentration) {
		t.Errorf("the checks are %+v with one seed and %+v with another", r.Concentration.Checks, other.Concentration.Checks)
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
		if got.Clustering.HeldOut.Observed != want.Clustering.HeldOut.Observed || got.Probe.Accuracy != want.Probe.Accuracy ||
			!floats.EqualApprox(got.Gram.Resolvent[0].Delta, want.Gram.Resolvent[0].Delta, 1e-5) {
			t.Errorf("times %g: %+v, want %+v", scale, got.Gram.Resolvent[0], want.Gram.Resolvent[0])
		}
	}
}

func TestAClusterIsNotMatchedWithAClassThatItLacks(t *testing.T) {
	set, summary := blobs(8, 1, []int{3, 3}, nil), ClusterSummary{Class: -1}
	summary.countClasses(set, []int{slices.Index(set.Labels, 1)}, 0)
	if summary.Class != -1 || *summary.Commonest != (ClassCount{set.Classes[1], 1}) {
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
	if config, err := jpeg.DecodeConfig(bytes.NewReader(first.Typical[0].JPEG)); err != nil || config.Width != 112 || config.Height != 56 {
		t.Errorf("thumbnail %+v: %v", config, err)
	}
	if first.Typical[0].Class != 0 || r.Mistakes.Suspects[0].JPEG == nil || r.Mistakes.Pairs[0].Examples[0][0].JPEG == nil || r.Probe.Split.Samples != 30 {
		t.Errorf("typical %s, mistakes %+v, split %+v", first.Typical[0].Path, r.Mistakes, r.Probe.Split)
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
