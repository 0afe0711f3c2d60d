package simulate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/rmt"
)

func (s *Series) add(x, y float64) {
	s.X = append(s.X, x)
	s.Y = append(s.Y, y)
}

// A plotRange is the part of the x axis that a figure shows.
type plotRange struct{ from, to float64 }

// histogram returns the density of values, of which those out of range count but don't show.
func (r plotRange) histogram(name string, values []float64) Series {
	const bins = 50
	width := (r.to - r.from) / bins
	s := Series{name, Histogram, floats.Span(make([]float64, bins), r.from+width/2, r.to-width/2), make([]float64, bins)}
	for _, v := range values {
		if v >= r.from && v <= r.to {
			s.Y[min(int((v-r.from)/width), bins-1)] += 1 / (width * float64(len(values)))
		}
	}
	return s
}

func (r plotRange) curve(name string, f func(float64) float64) Series {
	s := Series{Name: name, Kind: Line}
	for _, x := range floats.Span(make([]float64, 201), r.from, r.to) {
		s.add(x, f(x))
	}
	return s
}

// law draws a density from the middle of the first bin on, as it may be infinite at its left edge.
func (r plotRange) law(name string, d rmt.Density) Series {
	return plotRange{r.from + (r.to-r.from)/100, r.to}.curve(name, func(x float64) float64 {
		i, _ := slices.BinarySearch(d.X, x)
		if i == 0 || i == len(d.X) {
			return 0
		}
		return d.Y[i-1] + (d.Y[i]-d.Y[i-1])*(x-d.X[i-1])/(d.X[i]-d.X[i-1])
	})
}

// eigenvalueFigure draws eigenvalues under their law.
func (r plotRange) eigenvalueFigure(title string, values []float64, lawName string, law rmt.Density) Figure {
	return Figure{
		Title: title, XLabel: "eigenvalue", YLabel: "density", Series: []Series{r.histogram("simulated", values), r.law(lawName, law)},
	}
}

// eigenvectorFigure draws a unit vector's entries for two classes of equal size.
func eigenvectorFigure(title, first, second string, u []float64) Figure {
	classes := []Series{{Name: first, Kind: Points}, {Name: second, Kind: Points}}
	for i, entry := range u {
		classes[2*i/len(u)].add(float64(i+1), entry*math.Sqrt(float64(len(u))))
	}
	return Figure{
		Title: title, XLabel: "sample", YLabel: "entry × √n", Series: classes,
	}
}

// decayFigure draws an error against the dimension, beside a rate through its first point, and
// returns the error's slope on those logarithmic axes.
func decayFigure(title, yLabel string, observed Series, rateName string, rate func(p float64) float64) (Figure, float64) {
	expected, logs := Series{Name: rateName, Kind: Line}, Series{}
	for i, p := range observed.X {
		expected.add(p, observed.Y[0]*rate(p)/rate(observed.X[0]))
		logs.add(math.Log(p), math.Log(observed.Y[i]))
	}
	observed.Name, observed.Kind = "simulated", Points
	_, slope := stat.LinearRegression(logs.X, logs.Y, nil, false)
	return Figure{
		Title: title, XLabel: "dimension p", YLabel: yLabel, LogX: true, LogY: true, Series: []Series{observed, expected},
	}, slope
}
