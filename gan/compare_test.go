package gan

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/features"
)

func TestClassNames(t *testing.T) {
	numbered, named := Info{Classes: []string{"0", "1", "2"}}, Info{Classes: []string{"Dog", "cat", "bird"}, Named: true}
	pets := []string{"bird", "cat", "dog"}
	for _, c := range []struct {
		info           Info
		folders        []string
		classMap, want string
	}{
		{numbered, pets, "", "bird|cat|dog"},
		{named, pets, "", "dog|cat|bird"},
		{numbered, []string{"00", "01", "2"}, "", "00|01|2"},
		{numbered, pets, "dog, cat ,bird,", "dog|cat|bird"},
		{numbered, pets, "2 = cat,\r\n0=dog", "dog||cat"},
		{named, pets, "Dog=bird", "bird||"},
		{numbered, []string{"a,b", "x=1"}, `"a,b",x=1`, "a,b|x=1|"},
		{numbered, pets[:2], "", "don't match"},
		{named, []string{"bird", "cat", "fish"}, "", "don't match"},
		{numbered, pets, "3=cat", `no label "3"`},
		{numbered, pets, "0=cow", `no class "cow"`},
		{numbered, pets, "cat,cat", "repeats"},
	} {
		names, err := classNames(c.info, c.folders, c.classMap)
		if err == nil && strings.Join(names, "|") != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v and %q: got %q, %v; want %q", c.folders, c.classMap, names, err, c.want)
		}
	}
}

// For commuting covariances the Fréchet distance is ‖μ − μ′‖² + Σ(σ − σ′)².
func TestFrechetAndDiversityOfKnownMoments(t *testing.T) {
	cross := func(shift, a, b float64) *moments { // has the deviations a and b
		a, b = a*math.Sqrt(1.5), b*math.Sqrt(1.5)
		c, err := momentsOf(mat.NewDense(4, 2, []float64{shift + a, 0, shift - a, 0, shift, b, shift, -b}))
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	round, flat := cross(0, 2, 2), cross(3, 1, 0)
	distance, err := frechet(round, flat)
	if want := (9 + 1 + 4) / 2.0; err != nil || math.Abs(distance-want) > 1e-6 || math.Abs(round.diversity-2)+math.Abs(flat.diversity-1) > 1e-6 {
		t.Errorf("got %v, %v and the diversities %v and %v; want %v, 2 and 1", distance, err, round.diversity, flat.diversity, want)
	}
}

// separated returns a population with 120 rows a class. draw may change a row, which starts as Gaussian around its class's mean.
func separated(seed uint64, classes []string, draw func(class, i int, row []float32)) population {
	const dimension, perClass = 40, 120
	rng := rand.New(rand.NewPCG(seed, 0))
	k := population{set: &features.Set{Dimension: dimension, Classes: classes}}
	for i := range len(classes) * perClass {
		row := make([]float32, dimension)
		for j := range row {
			row[j] = float32(rng.NormFloat64())
		}
		row[i/perClass] += 8
		draw(i/perClass, i, row)
		k.set.Values, k.set.Labels, k.set.Groups = append(k.set.Values, row...), append(k.set.Labels, i/perClass), append(k.set.Groups, i)
	}
	return k
}

func TestFaultsOfAGeneratorArePlain(t *testing.T) {
	classes := []string{"faithful", "one image", "one direction", "copied", "partly copied", "swapped", "swapped too", "narrow", "scattered", "shifted"}
	genuine := separated(1, classes, func(int, int, []float32) {})
	generated := separated(2, classes, func(class, i int, row []float32) {
		switch {
		case class == 1:
			clear(row)
			row[class] = 8
		case class == 2:
			clear(row[3:])
			row[0] *= 6
		case class == 3 || class == 4 && i%4 == 0:
			copy(row, genuine.set.Row(i))
		case class == 7: // It has 60% of the variance.
			for j := range row {
				row[j] *= 0.775
			}
			row[class] += 8 * (1 - 0.775)
		case class == 8 && i%5 > 1: // Its own class gets 40%, which is the most.
			row[i%5-2] = row[class] + 0.1
		case class == 9:
			row[20] += 5
		case class == 5 || class == 6:
			row[5], row[6] = row[6], row[5]
		}
	})
	result := compare(t, genuine, generated)
	for i, want := range []string{OK, Collapsed, Collapsed, Memorised, Memorised, NotRecognised, NotRecognised, LessVaried, OftenMistaken, UnlikeReal} {
		got := result.ByClass[i]
		if !got.Is(want) || got.MistakenFor == got.Name || got.Is(NotRecognised) && got.RecognisedAs == got.Name {
			t.Errorf("%s is %q and taken for %q, want %q", got.Name, got.Verdict, got.RecognisedAs, want)
		}
	}
	if result.Quality != Poor {
		t.Errorf("the generator is %q", result.Quality)
	}
	faithful := result.ByClass[0]
	for _, f := range []*Measure{faithful.Frechet, faithful.DiversityRatio, faithful.VarianceRatio, faithful.Nearest, faithful.Recognised} {
		if math.Abs(f.Generated/f.Real-1) > 0.15 {
			t.Errorf("a faithful class is far from its floor: %+v", f)
		}
	}
	if got := result.ByClass[5].RecognisedAs; got != "swapped too" {
		t.Errorf("the swapped class is taken for %q", got)
	}
}

func TestQuality(t *testing.T) {
	classes := []string{"a", "b", "c", "d", "e"}
	genuine := separated(1, classes, func(int, int, []float32) {})
	for collapsed, want := range []Quality{Good, Fair, Poor} {
		generated := separated(2, classes, func(class, _ int, row []float32) {
			if class < collapsed {
				clear(row)
				row[class] = 8
			}
		})
		if got := compare(t, genuine, generated).Quality; got != want {
			t.Errorf("with %d classes collapsed the generator is %q, want %q", collapsed, got, want)
		}
	}
}

// compare classifies a row by its largest entry, which is on its class's axis.
func compare(t *testing.T, genuine, generated population) Comparison {
	t.Helper()
	classes := genuine.set.Classes
	sets := Features{Real: genuine.set, Generated: generated.set, Recall: map[string]float64{}}
	for i := range generated.set.Len() {
		row := generated.set.Row(i)[:len(classes)]
		sets.Predicted = append(sets.Predicted, slices.Index(row, slices.Max(row)))
	}
	for _, name := range classes {
		sets.Recall[name] = 1
	}
	result, err := (&Pairing{Classes: classes}).Compare(t.Context(), sets, "", 0)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
