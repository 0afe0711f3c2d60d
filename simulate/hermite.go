package simulate

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func (r *simulator) hermite() (Experiment, error) {
	const n, p = 2048, 512
	h, err := rmt.NewHermite(math.Tanh)
	if err != nil {
		return Experiment{}, err
	}
	axis := plotRange{-3, 3}
	e := Experiment{
		Measures: []Measure{{Name: "a₁ of tanh", Observed: h.A1}, {Name: "ν of tanh", Observed: h.Nu}},
		Figures: []Figure{{
			Title: "The two functions", XLabel: "t", YLabel: "f",
			Series: []Series{axis.curve("tanh", math.Tanh), axis.curve("matched quadratic", h.Quadratic)},
		}},
	}
	gram, law := gramOf(r.noise(n, p)), h.Density(n, p)
	for _, kernel := range []struct {
		name   string
		matrix *mat.SymDense
	}{
		{"tanh", cluster.Kernel{Family: cluster.Scaled, F: math.Tanh}.FromGram(gram, p)},
		{"matched quadratic", cluster.Kernel{Family: cluster.Scaled, F: h.Quadratic}.FromGram(gram, p)},
		{"linear model", h.Linear(gram, p, r.rng)},
	} {
		values, err := linalg.Eigenvalues(kernel.matrix)
		if err != nil {
			return e, err
		}
		e.Figures = append(e.Figures, plotRange{-1.5, 5.5}.eigenvalueFigure("Eigenvalues, "+kernel.name, values, "Hermite law", law))
		e.Measures = append(e.Measures, Measure{"Kolmogorov–Smirnov distance, " + kernel.name, law.Distance(values), new(0.0)})
	}
	return e, nil
}
