package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func gramSection(g *rmt.GramComparison, classes int) section {
	s := section{Name: "Spectrum", Title: "Does the theory explain how the images vary?"}
	if g == nil {
		return s
	}
	s.say(g.Verdict, classesLeftOut(len(g.Classes), classes), scaleSentence(g))
	s.show(spectrumPanel("Eigenvalues of the features", g.SpectrumComparison))
	if g.Scale != nil && g.Scale.GaussianDensity != nil {
		s.show(scalePanel(g))
	}
	if len(g.Resolvent) > 0 {
		s.show(deltaPanel(g))
	}
	s.show(spikePanels("", g.SpectrumComparison, len(g.Classes) > 1)...)
	if len(g.Classes) > 1 {
		if len(g.Resolvent) > 0 {
			s.show(omegaPanels(g)...)
		}
		for i, vector := range g.Eigenvectors {
			s.show(eigenvectorPanel(i, vector, g))
		}
	}
	return s
}

// scalePanel draws the densities with the scales and without, over the same eigenvalues.
func scalePanel(g *rmt.GramComparison) panel {
	plot := densityPlot(g.Density, math.Inf(1), eigenvalues{"observed", figure.Observed, g.Eigenvalues})
	if len(plot.Series) > 0 {
		scaled := &plot.Series[len(plot.Series)-1]
		scaled.Name = "with a scale for each image"
		gaussian := densitySeries(g.Scale.GaussianDensity, plot.X.Log, slices.Min(withoutAtom(g.Eigenvalues, g.Density)), math.Inf(1))
		gaussian.Name, gaussian.Style, gaussian.Mark = "Gaussian mixture", figure.Twin, figure.Dashes
		plot.Series = append(plot.Series, gaussian)
	}
	return panel{Title: "What the scale explains", Figure: plot,
		Caption: "The same eigenvalues under both predictions. The curves part where images differ in how far they lie from their class's centre."}
}

func deltaPanel(g *rmt.GramComparison) panel {
	plot := figure.Plot{X: figure.Axis{Label: "penalty: smaller looks at finer detail", Log: true}, Y: figure.Axis{Label: "variety, δ", Log: true}}
	var observations []figure.Series
	classes, cut := first(g.Classes, 10)
	for a, class := range classes {
		predicted := figure.Series{Name: "predicted", Style: figure.Predicted, Mark: figure.Line}
		observed := figure.Series{Name: "observed", Style: figure.Observed, Mark: figure.Points}
		for _, point := range g.Resolvent {
			predicted.X = append(predicted.X, point.Z)
			predicted.Y = append(predicted.Y, point.Delta[a])
			predicted.Tips = append(predicted.Tips, class)
			observed.Y = append(observed.Y, point.DeltaObserved[a])
			predicted.Range = append(predicted.Range, around(point.Delta[a], point.DeltaSpread[a]))
			observed.Range = append(observed.Range, around(point.DeltaObserved[a], point.DeltaObservedSpread[a]))
		}
		observed.X, observed.Tips = predicted.X, predicted.Tips
		plot.Series, observations = append(plot.Series, predicted), append(observations, observed)
	}
	plot.Series = append(plot.Series, observations...)
	return panel{Title: "How varied each class is", Figure: plot,
		Caption: "One line a class: δ is how much of an image the other images can't account for. " +
			"Points on the lines mean that the theory holds; the mean error is " + optional(g.DeltaError, percent) + "." + cut}
}

// omegaPanels shows Ω at the z nearest to 1, predicted and observed on one scale.
func omegaPanels(g *rmt.GramComparison) []panel {
	point := slices.MinFunc(g.Resolvent, func(a, b rmt.ResolventPoint) int {
		return cmp.Compare(math.Abs(math.Log(a.Z)), math.Abs(math.Log(b.Z)))
	})
	matrix := func(values [][]float64) figure.Matrix {
		return figure.Matrix{RowTitle: "class", ColumnTitle: "class", Rows: g.Classes, Columns: g.Classes,
			Values: values, Limit: figure.Largest(point.Omega, point.OmegaObserved)}
	}
	return []panel{
		{Title: "The classes' imprint, predicted", Figure: matrix(point.Omega), Caption: "The imprint Ω of the classes on the images' similarities, here at a penalty of " +
			number(point.Z) + ". The stronger a cell of the diagonal, the more that class stands apart."},
		{Title: "The classes' imprint, observed", Figure: matrix(point.OmegaObserved), Caption: "The two should look alike. Over all penalties they differ by " +
			optional(g.OmegaError, percent) + "."},
	}
}

func eigenvectorPanel(rank int, vector []float32, g *rmt.GramComparison) panel {
	positions := make([]float64, len(vector))
	for i := range positions {
		positions[i] = float64(i)
	}
	return panel{Title: fmt.Sprint("Eigenvector ", rank+1, " by class"),
		Figure: figure.Plot{
			X:      figure.Axis{Label: "held-out images, in order of class", Whole: true},
			Y:      figure.Axis{Label: "entry"},
			Series: classClouds(g.Classes, g.Counts, positions, floats(vector)),
		},
		Caption: "Steps from one class to the next mean that this direction tells them apart."}
}

// classClouds makes a series for each class from samples that are in order of class, thinned to keep the page small.
func classClouds(classes []string, counts []int, x, y []float64) (clouds []figure.Series) {
	const maxPoints = 600
	start := 0
	for a, size := range counts {
		s := figure.Series{Name: classes[a], Style: figure.Nth(a), Mark: figure.Cloud}
		for i := start; i < start+size; i += 1 + len(x)/maxPoints {
			s.X, s.Y = append(s.X, x[i]), append(s.Y, y[i])
		}
		clouds, start = append(clouds, s), start+size
	}
	return clouds
}
