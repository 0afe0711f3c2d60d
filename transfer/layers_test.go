package transfer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/models"
)

// tapped draws three classes. Each tap has its own scale, offset and strength of signal.
func tapped(seed uint64, n int, signals ...float64) (Samples, []models.Tap) {
	const width = 12
	random := rand.New(rand.NewPCG(seed, 0))
	s := Samples{Classes: []string{"a", "b", "c"}}
	var taps []models.Tap
	for i := range signals {
		taps = append(taps, models.Tap{Name: fmt.Sprint("stage", i+1), Offset: i * width, Width: width, Share: float64(i+1) / float64(len(signals))})
	}
	for i := range n {
		var row []float32
		for tap, signal := range signals {
			for j := range width {
				x := random.NormFloat64() + 5
				if j == i%3 {
					x += signal
				}
				row = append(row, float32(x*math.Pow(10, float64(tap))))
			}
		}
		s.Rows, s.Labels = append(s.Rows, row), append(s.Labels, i%3)
	}
	return s, taps
}

func TestAMixtureIsRebuiltFromItsName(t *testing.T) {
	s, taps := tapped(1, 150, 1, 1, 1, 1)
	layers, err := ChooseLayers(t.Context(), s, taps, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, option := range layers.Tried {
		m, err := FitMixture(option.Name, taps, s.Rows)
		if err != nil || m.Name != option.Name || m.Depth() != option.Depth {
			t.Fatalf("%s gives %+v, %v", option.Name, m, err)
		}
		row := m.Apply(s.Rows)[7]
		if option.Name == layers.Chosen && !slices.Equal(row, layers.Mixture.Apply(s.Rows)[7]) {
			t.Errorf("%s is not the mixture that was chosen", option.Name)
		}
		var square float64
		for _, x := range row {
			square += float64(x * x)
		}
		if MixtureDepth(m.Name) > 0 && math.Abs(square-1) > 1e-5 || MixtureDepth(m.Name) == 0 && !slices.Equal(row, s.Rows[7][36:]) {
			t.Errorf("%s gives %v", m.Name, row)
		}
		// The shared kernels stand for the same probe as the mixed rows do.
		if loss, err := Loss(t.Context(), m.Mix(s), 0); err != nil || math.Abs(loss-option.Loss) > 0.01 {
			t.Errorf("%s has the loss %.4f from its kernel and %.4f from its rows (%v)", m.Name, option.Loss, loss, err)
		}
	}
	for _, name := range []string{"mix5", "mix0", "mix1-50", "mix4-100", "stage9"} {
		if _, err := FitMixture(name, taps, s.Rows); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestLayersFollowTheSignal(t *testing.T) {
	for _, c := range []struct {
		signals []float64
		depth   int
		cut     string
	}{
		{[]float64{1.5, 1.5, 0, 0}, 2, ""},
		{[]float64{0, 0, 0, 2}, 4, ""},
		{[]float64{7, 7, 7, 7}, 4, "mix1"},
	} {
		s, taps := tapped(2, 300, c.signals...)
		p, err := CrossValidateLayers(t.Context(), s, taps, Options{})
		if err != nil {
			t.Fatal(err)
		}
		cut := ""
		if p.Layers.Cut != nil {
			cut = p.Layers.Cut.Name
		}
		if p.Layers.Mixture.Depth() != c.depth || cut != c.cut || p.Accuracy < 0.75 {
			t.Errorf("signals %v: chose %s with the accuracy %.3f and the cut %q", c.signals, p.Layers.Chosen, p.Accuracy, cut)
		}
	}
}

func TestAccuracyAllowsForTheChoosing(t *testing.T) {
	var nested, plain []float64
	for seed := range uint64(60) {
		s, taps := tapped(seed, 45, 0, 0, 0, 0, 0, 0)
		p, err := CrossValidateLayers(t.Context(), s, taps, Options{})
		if err != nil {
			t.Fatal(err)
		}
		q, err := CrossValidate(t.Context(), p.Layers.Mixture.Mix(s), Options{})
		if err != nil {
			t.Fatal(err)
		}
		nested, plain = append(nested, p.Accuracy), append(plain, q.Accuracy)
	}
	allowed, flattered := floats.Sum(nested)/60, floats.Sum(plain)/60
	if allowed > 1./3+0.035 || flattered < allowed+0.04 {
		t.Errorf("on noise the accuracy is %.3f, and %.3f without allowing for the choosing; chance is 0.333", allowed, flattered)
	}
}

func TestAConstantOrWildTapDoesNoHarm(t *testing.T) {
	s, taps := tapped(3, 150, 0, 3, 3)
	for _, row := range s.Rows {
		copy(row, slices.Repeat([]float32{0.1}, taps[0].Width))
	}
	s.Rows[4][taps[1].Offset] = 1e30
	if p, err := CrossValidateLayers(t.Context(), s, taps, Options{}); err != nil || p.Accuracy < 0.95 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func BenchmarkLayers(b *testing.B) {
	const taps, width = 7, 384
	for _, n := range []int{600, 2000} {
		s := mixture(1, taps*width, 3, even(5, n/5)...)
		var all []models.Tap
		for i := range taps {
			all = append(all, models.Tap{Name: fmt.Sprint(i), Offset: i * width, Width: width, Share: 1})
		}
		b.Run(fmt.Sprint("auto/", n), func(b *testing.B) {
			for b.Loop() {
				if _, err := CrossValidateLayers(b.Context(), s, all, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("last/", n), func(b *testing.B) {
			for b.Loop() {
				if _, err := CrossValidate(b.Context(), lastAlone(all).Mix(s), Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
