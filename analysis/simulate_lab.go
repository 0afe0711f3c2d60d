package analysis

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// A lab runs one experiment.
type lab struct {
	ctx context.Context
	rng *rand.Rand
}

// white draws n samples of p standard normal entries.
func (l *lab) white(n, p int) *mat.Dense {
	entries := make([]float64, n*p)
	for i := range entries {
		entries[i] = l.rng.NormFloat64()
	}
	return mat.NewDense(n, p, entries)
}

// twoClasses draws n/2 samples of N(μ, I) and then n/2 of N(−μ, variance·I), with μ on the first axis.
func (l *lab) twoClasses(n, p int, mu, variance float64) (*mat.Dense, []int) {
	x, labels := l.white(n, p), make([]int, n)
	for i := range n {
		row := x.RawRowView(i)
		if i < n/2 {
			row[0] += mu
			continue
		}
		floats.Scale(math.Sqrt(variance), row)
		row[0] -= mu
		labels[i] = 1
	}
	return x, labels
}

// gramOf returns G = xxᵀ/p.
func (*lab) gramOf(x *mat.Dense) *mat.SymDense {
	return linalg.Gram(1/float64(x.RawMatrix().Cols), x)
}

// leading returns the largest eigenvalue of a and its vector, signed so that the first half is the higher.
func (l *lab) leading(a *mat.SymDense) (float64, []float64, error) {
	values, vectors, err := linalg.TopEigen(a, 1, l.rng.Uint64())
	if err != nil {
		return 0, nil, err
	}
	u := mat.Col(nil, 0, vectors)
	if floats.Sum(u[:len(u)/2]) < floats.Sum(u[len(u)/2:]) {
		floats.Scale(-1, u)
	}
	return values[0], u, l.ctx.Err()
}

func (s *Series) add(x, y float64) { s.X, s.Y = append(s.X, x), append(s.Y, y) }

// A plotRange is the part of the x axis that a figure shows.
type plotRange struct{ from, to float64 }

// histogram returns the density of values, of which those out of range count but don't show.
func (r plotRange) histogram(name string, values []float64) Series {
	const bins = 50
	width := (r.to - r.from) / bins
	s := Series{name, SeriesHistogram, floats.Span(make([]float64, bins), r.from+width/2, r.to-width/2), make([]float64, bins)}
	for _, v := range values {
		if v >= r.from && v <= r.to {
			s.Y[min(int((v-r.from)/width), bins-1)] += 1 / (width * float64(len(values)))
		}
	}
	return s
}

func (r plotRange) curve(name string, f func(float64) float64) Series {
	s := Series{Name: name, Kind: SeriesLine}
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
		Title: title, Caption: "The bars are one simulated matrix. The line is the theory, with nothing fitted.",
		XLabel: "eigenvalue", YLabel: "density", Series: []Series{r.histogram("simulated", values), r.law(lawName, law)},
	}
}

// eigenvectorFigure draws a unit vector's entries for two classes of equal size.
func eigenvectorFigure(title, first, second string, u []float64) Figure {
	classes := []Series{{Name: first, Kind: SeriesPoints}, {Name: second, Kind: SeriesPoints}}
	for i, entry := range u {
		classes[2*i/len(u)].add(float64(i+1), entry*math.Sqrt(float64(len(u))))
	}
	return Figure{
		Title: title, Caption: "Each point is one sample. The less the two classes overlap in height, the better they cluster.",
		XLabel: "sample", YLabel: "entry × √n", Series: classes,
	}
}

// decayFigure draws an error against the dimension, beside a rate through its first point, and
// returns the error's slope on those logarithmic axes.
func decayFigure(title, yLabel string, observed Series, rateName string, rate func(p float64) float64) (Figure, float64) {
	expected, logs := Series{Name: rateName, Kind: SeriesLine}, Series{}
	for i, p := range observed.X {
		expected.add(p, observed.Y[0]*rate(p)/rate(observed.X[0]))
		logs.add(math.Log(p), math.Log(observed.Y[i]))
	}
	observed.Name, observed.Kind = "simulated", SeriesPoints
	_, slope := stat.LinearRegression(logs.X, logs.Y, nil, false)
	return Figure{
		Title: title, Caption: "The line is the theory's rate, drawn through the first point. The points should fall at least as fast.",
		XLabel: "dimension p", YLabel: yLabel, LogX: true, LogY: true, Series: []Series{observed, expected},
	}, slope
}
