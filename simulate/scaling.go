package simulate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/cluster"
)

func (r *simulator) scaling() (Experiment, error) {
	const n, draws = 500, 5000
	root := math.Sqrt(n)
	norm, product := make([]float64, draws), make([]float64, draws)
	wideNorm, wideProduct := make([]float64, draws), make([]float64, draws) // The same, magnified by √n.
	var gap, meanTanh, meanQuadratic float64
	for i := range draws {
		x := r.noise(1, n).RawRowView(0)
		square, along := floats.Dot(x, x)/n, floats.Sum(x)/n // for x/√n, and y of entries 1/√n
		norm[i], wideNorm[i] = square, root*(square-1)
		product[i], wideProduct[i] = along, root*along
		gap += math.Abs(math.Tanh(along)-along*along/4) / draws
		meanTanh += math.Tanh(root*along) / draws
		meanQuadratic += (n*along*along - 1) / draws
	}
	normal := func(mean, variance float64) func(float64) float64 {
		return distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.Prob
	}
	figure := func(title, yLabel string, series ...Series) Figure {
		return Figure{Title: title, XLabel: "t", YLabel: yLabel, Series: series}
	}
	narrow, wide, near, far := plotRange{-0.3, 1.3}, plotRange{-5, 5}, plotRange{-1, 1}, plotRange{-2.5, 2.5}
	scaled := near.histogram("xᵀy (density ÷ 10)", product)
	floats.Scale(0.1, scaled.Y)
	return Experiment{
		Measures: []Measure{
			{"Variance of √n(‖x‖² − 1)", stat.Variance(wideNorm, nil), new(2.0)},
			{"Variance of √n·xᵀy", stat.Variance(wideProduct, nil), new(1.0)},
			{"Mean of |tanh t − t²/4| for t = xᵀy", gap, new(math.Sqrt(2 / math.Pi / n))},
			{"Mean of tanh t for t = √n·xᵀy", meanTanh, new(0.0)},
			{"Mean of t² − 1 for t = √n·xᵀy", meanQuadratic, new(0.0)},
		},
		Figures: []Figure{
			figure("Law of large numbers", "density",
				narrow.histogram("xᵀy", product), narrow.histogram("‖x‖²", norm),
				narrow.curve("N(0, 1/n)", normal(0, 1.0/n)), narrow.curve("N(1, 2/n)", normal(1, 2.0/n))),
			figure("Central limit", "density",
				wide.histogram("√n·xᵀy", wideProduct), wide.histogram("√n(‖x‖² − 1)", wideNorm),
				wide.curve("N(0, 1)", normal(0, 1)), wide.curve("N(0, 2)", normal(0, 2))),
			figure("tanh, unscaled", "f(t), and density",
				scaled, near.curve("tanh t", math.Tanh), near.curve("t²/4", func(t float64) float64 { return t * t / 4 })),
			figure("tanh, scaled by √n", "f(t), and density",
				far.histogram("√n·xᵀy", wideProduct), far.curve("tanh t", math.Tanh), far.curve("t² − 1", func(t float64) float64 { return t*t - 1 })),
		},
	}, nil
}

func (r *simulator) distances() (Experiment, error) {
	const n, mu = 500, 2.0
	var e Experiment
	for _, p := range []int{4, 400} {
		x, labels := r.twoClasses(n, p, mu, 1)
		squared := cluster.Kernel{Family: cluster.Distance, F: func(t float64) float64 { return t }}.Matrix(x)
		var pairs [2][]float64 // within a class, and between the two
		for i := range n {
			for j := range i {
				pairs[labels[i]^labels[j]] = append(pairs[labels[i]^labels[j]], squared.At(j, i))
			}
		}
		u, accuracy, err := r.clusterInTwo(cluster.Kernel{Family: cluster.Distance, F: gaussianProfile}.Matrix(x), labels)
		if err != nil {
			return e, err
		}
		at, axis := fmt.Sprint(", p = ", p), plotRange{0, 4 + 40/float64(p)}
		law := func(t float64) float64 { return distuv.ChiSquared{K: float64(p)}.Prob(t*float64(p)/2) * float64(p) / 2 }
		e.Figures = append(e.Figures, Figure{
			Title: "Distances" + at, XLabel: "‖x − y‖²/p", YLabel: "density",
			Series: []Series{
				axis.histogram("same class", pairs[0]), axis.histogram("different classes", pairs[1]),
				plotRange{1e-3, axis.to}.curve("theory, same class", law),
			},
		}, eigenvectorFigure("The Gaussian kernel's eigenvector"+at, "class at +μ", "class at −μ", u))
		spread := stat.Mean(pairs[1], nil)/stat.Mean(pairs[0], nil) - 1
		e.Measures = append(e.Measures,
			Measure{"Excess of distances between classes over those within" + at, spread, new(2 * mu * mu / float64(p))},
			Measure{Name: "Clustering accuracy" + at, Observed: accuracy})
	}
	return e, nil
}
