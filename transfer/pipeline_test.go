package transfer

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
	"github.com/rmtfeat/rmtfeat/models"
)

func fitAndOpen(t *testing.T, set *features.Set, backbone *models.Model) (*Pipeline, *Predictor) {
	t.Helper()
	pipeline, err := Fit(t.Context(), set, Options{})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "classifier.onnx")
	file, err := pipeline.ONNX(t.Context(), backbone, pipeline.Probe.Score)
	if err = errors.Join(err, os.WriteFile(path, file, 0o600)); err != nil {
		t.Fatal(err)
	}
	predictor, err := OpenPredictor(t.Context(), path, models.Options{Precision: "float32"})
	if err != nil {
		t.Fatal(err)
	}
	return pipeline, predictor
}

func TestTheFileComputesThePipeline(t *testing.T) {
	source := fashion.Images().Sample(300) // more than a core takes at a time
	for _, layer := range []string{models.AutoLayer, "mix2", models.PenultimateLayer} {
		options := models.Options{Layer: models.AutoLayer, Preprocess: "unit", Precision: "float32"}
		backbone, err := models.Parse("demo", demo.Backbone, options)
		if err != nil {
			t.Fatal(err)
		}
		results, err := features.Extract(t.Context(), source, []*models.Model{backbone}, features.Options{})
		if err != nil {
			t.Fatal(err)
		}
		set, err := WithLayer(results[0].Set, layer)
		if err != nil {
			t.Fatal(err)
		}
		var got []Prediction
		keep := func(p Prediction) error { got = append(got, p); return nil }
		pipeline, predictor := fitAndOpen(t, set, nil)
		if _, err := predictor.PredictSet(t.Context(), results[0].Set, keep); err != nil {
			t.Fatal(err)
		}
		if set.Taps != nil {
			_, predictor = fitAndOpen(t, set, backbone)
			if _, err := predictor.PredictImages(t.Context(), source, nil, keep); err != nil {
				t.Fatal(err)
			}
		}
		rows := pipeline.Mixture.Apply(SamplesOf(set).Rows)
		scores, _ := pipeline.Head.Scores(rows)
		novelty := pipeline.Novelty.Scores(rows)
		for i, p := range got {
			i %= set.Len()
			want := lists.Convert[float32](append(Softmax(lists.Convert[float32](scores[i]), pipeline.Temperature), novelty[i]))
			near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }
			if p.Path != set.Paths[i] || !slices.EqualFunc(append(p.Probabilities, p.Novelty), want, near) {
				t.Fatalf("%s: got %+v, want %v for %s", layer, p, want, set.Paths[i])
			}
		}
	}
}

func TestTemperatureFindsThatOfTheLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, want := range []float64{0.05, 0.3} {
		scores, labels := [][]float32{nil, {0, float32(math.Inf(-1)), 0}}, []int{0, 1}
		for range 3000 {
			row := []float32{random.Float32(), random.Float32(), random.Float32()}
			scores = append(scores, row)
			labels = append(labels, int(distuv.NewCategorical(Softmax(row, want), random).Rand()))
		}
		if got := Temperature(scores, labels); math.Abs(got/want-1) > 0.1 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	// Laplace's rule gives 5/6 after four successes.
	scores := [][]float32{{1, 0}, {1, 0}, {0, 1}, {0, 1}}
	if got := Softmax(scores[0], Temperature(scores, []int{0, 0, 1, 1}))[0]; math.Abs(got-5.0/6) > 1e-3 {
		t.Errorf("four samples without a mistake give the confidence %v", got)
	}
}

func TestNewRowsAreCalibratedAndSeldomUnfamiliarAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-6, 1e6} {
		all := synthetic.Blobs(40, 2, []int{800, 800, 800}, func(row []float64, _ int) {
			for j := range row {
				row[j] *= scale / float64(1+j)
			}
		})
		order := SamplesOf(all).Order(0)
		_, predictor := fitAndOpen(t, all.Subset(order[:400]), nil)
		var confidence float64
		untouched := all.Subset(order[400:])
		tally, err := predictor.PredictSet(t.Context(), untouched, func(p Prediction) error {
			confidence += float64(p.Confidence) / 2000
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(confidence-tally.Score.Accuracy) > 0.04 || tally.Unfamiliar < 10 || tally.Unfamiliar > 80 || tally.TrainedOn > 0 {
			t.Errorf("confidence %.3f, accuracy %.3f, %d unfamiliar, %d trained on", confidence, tally.Score.Accuracy, tally.Unfamiliar, tally.TrainedOn)
		}
		foreign := slices.Clone(untouched.Row(0))
		slices.Reverse(foreign)
		if p, err := predictor.PredictRow(foreign); err != nil || !p.Unfamiliar {
			t.Errorf("a foreign row gives %+v, %v", p, err)
		}
	}
}

func TestTheSmallestSetsGiveAClassifier(t *testing.T) {
	for _, dimensions := range []int{1, 2, 50} {
		set := synthetic.Blobs(dimensions, 30, []int{2, 2}, func(row []float64, class int) { row[0] += 100 * float64(class) })
		_, predictor := fitAndOpen(t, set, nil)
		if p, err := predictor.PredictRow(set.Row(0)); err != nil || p.Label != set.Classes[set.Labels[0]] || p.Confidence > 0.99 {
			t.Errorf("%d dimensions: got %+v, %v", dimensions, p, err)
		}
		if _, err := predictor.PredictRow(make([]float32, dimensions+1)); !errors.Is(err, ErrOtherFeatures) {
			t.Errorf("a longer row gives %v", err)
		}
	}
	_, err := Fit(t.Context(), synthetic.Blobs(5, 3, []int{9, 1, 9}, nil), Options{})
	if small, ok := errors.AsType[*SmallClassError](err); !ok || len(small.Classes) != 1 {
		t.Errorf("a class of one gives %v", err)
	}
}

func TestOptimismTakesOffTheLuckOfAChoice(t *testing.T) {
	const n, rivals, runs, truth = 200, 8, 40, 0.7
	random := rand.New(rand.NewPCG(2, 2))
	draw := func(accuracy float64) *Probe {
		p := &Probe{scored: Samples{Classes: []string{"a", "b"}}}
		for i := range n {
			wrong := 0
			if random.Float64() > accuracy {
				wrong = 1
			}
			p.scored.Labels = append(p.scored.Labels, i%2)
			p.Predicted = append(p.Predicted, (i+wrong)%2)
			p.Losses = append(p.Losses, float64(wrong))
			p.Accuracy += float64(1-wrong) / n
		}
		return p
	}
	var plain, corrected float64
	for run := range uint64(runs) {
		probes := []*Probe{draw(truth)}
		for range rivals - 1 {
			probes = append(probes, draw(truth))
		}
		best := slices.MaxFunc(probes, func(a, b *Probe) int { return int(math.Round(n * (a.Accuracy - b.Accuracy))) })
		plain += best.Accuracy / runs
		corrected += best.Lowered(Optimism(best, probes, run)).Accuracy / runs
	}
	if plain < truth+0.035 || math.Abs(corrected-truth) > 0.015 {
		t.Errorf("the best of equals has %.3f, and %.3f when corrected", plain, corrected)
	}
	if got := Optimism(draw(0.95), []*Probe{draw(0.6), nil}, 0); got != 0 {
		t.Errorf("a clear winner loses %v", got)
	}
}

// The file was written by the first release with classifiers, from 100 rows around (5, 0, 0, 0) and (0, 5, 0, 0).
func TestAFileOfTheFirstFormatOpens(t *testing.T) {
	predictor, err := OpenPredictor(t.Context(), filepath.Join("testdata", "head-1.onnx"), models.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if p, err := predictor.PredictRow([]float32{0, 5, 0, 0}); err != nil || p.Label != "dog" || p.Unfamiliar || predictor.About.Accuracy < 0.9 {
		t.Errorf("got %+v, %v", p, err)
	}
	if _, err := predictor.PredictImages(t.Context(), &datasets.Source{}, nil, nil); !errors.Is(err, ErrTakesFeatures) {
		t.Errorf("got %v", err)
	}
}
