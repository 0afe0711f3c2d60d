package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// roughDistance is the largest Kolmogorov–Smirnov distance at which a histogram still looks like its density.
const roughDistance = 0.1

func spectrumPanel(title string, s rmt.SpectrumComparison) panel {
	observed := figure.Series{Name: "observed spike", Style: figure.Observed, Mark: figure.Points}
	predicted := figure.Series{Name: "predicted spike", Style: figure.Predicted, Mark: figure.Points}
	for _, spike := range s.Spikes {
		observed.X, predicted.X = append(observed.X, spike.Observed), append(predicted.X, spike.Predicted)
	}
	edge := math.Inf(1)
	if s.Edge != nil {
		edge = *s.Edge
	}
	plot := densityPlot(s.Density, edge, eigenvalues{"observed", figure.Observed, s.Eigenvalues})
	plot.Rugs = []figure.Series{observed, predicted}
	if s.Edge != nil {
		plot.Rules = []figure.Rule{{Name: "end of the bulk", At: edge, Vertical: true}}
	}
	caption := "Each eigenvalue is the variance of the images along one direction. The bulk is noise; the spikes to its right are strong directions."
	if d := s.Density; d != nil {
		caption += " The bars should fill the curve. Here the eigenvalues " + densityFit(d) + "."
		if d.AtomMass > 0 {
			caption += fmt.Sprintf(" The %s of eigenvalues that the theory puts at %s aren't drawn.", percent(d.AtomMass), number(d.Atom))
		}
	}
	return panel{Title: title, Figure: plot, Caption: caption}
}

// eigenvalues are a spectrum, largest first, and the way to draw it.
type eigenvalues struct {
	name   string
	style  figure.Style
	values []float32
}

// densityPlot draws the first spectrum as a histogram and the others as its outline, under a predicted density
// that stops at the edge of the bulk. Spectra that span decades, as real features' do, get a logarithmic axis.
func densityPlot(density *rmt.DensityCurve, edge float64, spectra ...eigenvalues) figure.Plot {
	plot := figure.Plot{X: figure.Axis{Label: "eigenvalue"}, Y: figure.Axis{Label: "density", Zero: true}}
	values := make([][]float64, len(spectra))
	for i, s := range spectra {
		values[i] = withoutAtom(s.values, density)
	}
	all := slices.Concat(values...)
	if len(all) == 0 {
		return plot
	}
	low, high := slices.Min(all), slices.Max(all)
	if plot.X.Log = low > 0 && high > 30*low; plot.X.Log {
		plot.Y.Label = "density, per decade"
	}
	if edge < low { // With no bulk, the curve is that of the spikes.
		edge = high
	}
	bins := plot.X.Bins(low, high, min(60, 10+len(values[0])/8))
	for i, s := range spectra {
		series := bins.Histogram(values[i], len(s.values))
		series.Name, series.Style = s.name, s.style
		if i > 0 {
			series.Mark, series.X = figure.Dashes, bins.Centres()
		}
		plot.Series = append(plot.Series, series)
	}
	if density != nil {
		plot.Y.Cap = 2 * slices.Max(plot.Series[0].Y) // A narrow peak must not flatten the bars.
		plot.Series = append(plot.Series, densitySeries(density, plot.X.Log, low, edge))
	}
	return plot
}

// withoutAtom leaves out the eigenvalues that only rounding keeps from 0 or from the density's atom.
func withoutAtom(spectrum []float32, density *rmt.DensityCurve) []float64 {
	values := floats(spectrum)
	rounding := 1e-6 * figure.Largest([][]float64{values})
	return slices.DeleteFunc(values, func(x float64) bool {
		return math.Abs(x) <= rounding || (density != nil && density.AtomMass > 0 && math.Abs(x-density.Atom) <= rounding)
	})
}

// densitySeries draws a density up to edge; on a logarithmic axis, per decade and from a little under low.
func densitySeries(density *rmt.DensityCurve, log bool, low, edge float64) figure.Series {
	s := figure.Series{Name: "predicted", Style: figure.Predicted, Mark: figure.Line}
	for i, x := range floats(density.X) {
		y := float64(density.Y[i])
		if log {
			y *= x * math.Ln10
		}
		if x <= edge && (!log || x > low/2) {
			s.X, s.Y = append(s.X, x), append(s.Y, y)
		}
	}
	return s
}

func spikePanels(of string, s rmt.SpectrumComparison, labelled bool) []panel {
	if len(s.Spikes) == 0 {
		return nil
	}
	spikes, cut := first(s.Spikes, 10)
	sizes := figure.Rows{Axis: figure.Axis{Label: "eigenvalue", Zero: true}}
	alignments := figure.Rows{Axis: figure.Axis{Label: "share of the eigenvector that the classes explain", Percent: true, Zero: true}}
	for i, spike := range spikes {
		label := fmt.Sprint("spike ", i+1)
		sizes.Add(label,
			figure.Estimate{Name: "observed", Style: figure.Observed, Value: spike.Observed, Interval: around(spike.Observed, spike.ObservedSpread)},
			figure.Estimate{Name: "predicted", Style: figure.Predicted, Value: spike.Predicted})
		if spike.Informative {
			label += " ★"
		}
		alignments.Add(label,
			figure.Estimate{Name: "observed", Style: figure.Observed, Value: spike.AlignmentObserved},
			figure.Estimate{Name: "predicted", Style: figure.Predicted, Value: spike.AlignmentPredicted})
	}
	panels := []panel{{Title: "Spikes" + of, Figure: sizes,
		Caption: "Each spike is a direction along which the images differ far more than noise would make them." + cut}}
	if labelled {
		panels = append(panels, panel{Title: "Which spikes" + of + " carry the classes", Figure: alignments,
			Caption: fmt.Sprintf("★ marks those predicted to carry them beyond chance. Close spikes can trade places, "+
				"so compare all together too: %s predicted, %s observed.", number(s.AlignmentPredicted), number(s.AlignmentObserved))})
	}
	return panels
}
