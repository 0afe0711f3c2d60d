package analysis

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func (l *lab) hermite() (Experiment, error) {
	const n, p = 2048, 512
	h, err := rmt.NewHermite(math.Tanh)
	if err != nil {
		return Experiment{}, err
	}
	axis := plotRange{-3, 3}
	e := Experiment{
		Title: "tanh and its matched quadratic, under the Hermite law",
		Text: "The kernel f(xᵀy/√p)/√p on white noise, with n = 2048 and p = 512, has a spectrum that depends on two numbers alone: " +
			"a₁, the weight of f's linear part, and ν, its variance. Any function that shares them has the same one, and so has a linear kernel plus noise.",
		Measures: []Measure{{Name: "a₁ of tanh", Observed: h.A1}, {Name: "ν of tanh", Observed: h.Nu}},
		Figures: []Figure{{
			Title: "The two functions", Caption: "They look nothing alike, and share only a₁ and ν.", XLabel: "t", YLabel: "f",
			Series: []Series{axis.curve("tanh", math.Tanh), axis.curve("matched quadratic", h.Quadratic)},
		}},
	}
	gram, law := l.gramOf(l.white(n, p)), h.Density(n, p)
	var worst float64
	for _, kernel := range []struct {
		name   string
		matrix *mat.SymDense
	}{
		{"tanh", cluster.Kernel{Family: cluster.Scaled, F: math.Tanh}.FromGram(gram, p)},
		{"matched quadratic", cluster.Kernel{Family: cluster.Scaled, F: h.Quadratic}.FromGram(gram, p)},
		{"linear model", h.Linear(gram, p, l.rng)},
	} {
		values, err := linalg.Eigenvalues(kernel.matrix)
		if err != nil {
			return e, err
		}
		worst = max(worst, law.Distance(values))
		e.Figures = append(e.Figures, plotRange{-1.5, 5.5}.eigenvalueFigure("Eigenvalues, "+kernel.name, values, "Hermite law", law))
		e.Measures = append(e.Measures, Measure{"Kolmogorov–Smirnov distance, " + kernel.name, law.Distance(values), new(0.0)})
	}
	e.Finding = fmt.Sprintf("The spectra of tanh, its matched quadratic and the linear model are all within %.4f of one law, in Kolmogorov–Smirnov distance.", worst)
	return e, nil
}
