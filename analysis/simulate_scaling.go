package analysis

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/cluster"
)

func (l *lab) scaling() (Experiment, error) {
	const n, draws = 500, 5000
	root := math.Sqrt(n)
	var norm, product, wideNorm, wideProduct []float64
	var gap, meanTanh, meanQuadratic float64
	for range draws {
		x := l.white(1, n).RawRowView(0)
		square, along := floats.Dot(x, x)/n, floats.Sum(x)/n // for x/√n, and y of entries 1/√n
		norm, wideNorm = append(norm, square), append(wideNorm, root*(square-1))
		product, wideProduct = append(product, along), append(wideProduct, root*along)
		gap += math.Abs(math.Tanh(along)-along*along/4) / draws
		meanTanh += math.Tanh(root*along) / draws
		meanQuadratic += (n*along*along - 1) / draws
	}
	normal := func(mean, variance float64) func(float64) float64 {
		return distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.Prob
	}
	figure := func(title, yLabel, caption string, series ...Series) Figure {
		return Figure{Title: title, Caption: caption, XLabel: "t", YLabel: yLabel, Series: series}
	}
	narrow, wide, near, far := plotRange{-0.3, 1.3}, plotRange{-5, 5}, plotRange{-1, 1}, plotRange{-2.5, 2.5}
	scaled := near.histogram("xᵀy (density ÷ 10)", product)
	floats.Scale(0.1, scaled.Y)
	return Experiment{
		Title: "Two scalings: the law of large numbers and the central limit",
		Text: "A random vector x of length about 1, in n = 500 dimensions, is nearly orthogonal to any fixed unit vector y. " +
			"A function of xᵀy is therefore felt only near 0, and Taylor's expansion describes it. " +
			"Times √n, xᵀy is Gaussian: all of the function matters, and Hermite's expansion describes it.",
		Finding: fmt.Sprintf("Unscaled, tanh and t²/4 differ by %.3f on average, because they meet at 0. "+
			"Scaled by √n, tanh and t² − 1 look nothing alike, yet their means are %.3f and %.3f.", gap, meanTanh, meanQuadratic),
		Measures: []Measure{
			{"Variance of √n(‖x‖² − 1)", stat.Variance(wideNorm, nil), new(2.0)},
			{"Variance of √n·xᵀy", stat.Variance(wideProduct, nil), new(1.0)},
			{"Mean of |tanh t − t²/4| for t = xᵀy", gap, new(math.Sqrt(2 / math.Pi / n))},
			{"Mean of tanh t for t = √n·xᵀy", meanTanh, new(0.0)},
			{"Mean of t² − 1 for t = √n·xᵀy", meanQuadratic, new(0.0)},
		},
		Figures: []Figure{
			figure("Law of large numbers", "density", "Both quantities keep close to one value.",
				narrow.histogram("xᵀy", product), narrow.histogram("‖x‖²", norm),
				narrow.curve("N(0, 1/n)", normal(0, 1.0/n)), narrow.curve("N(1, 2/n)", normal(1, 2.0/n))),
			figure("Central limit", "density", "Magnified by √n, both are Gaussian.",
				wide.histogram("√n·xᵀy", wideProduct), wide.histogram("√n(‖x‖² − 1)", wideNorm),
				wide.curve("N(0, 1)", normal(0, 1)), wide.curve("N(0, 2)", normal(0, 2))),
			figure("tanh, unscaled", "f(t), and density", "The samples fall only where the two functions meet.",
				scaled, near.curve("tanh t", math.Tanh), near.curve("t²/4", func(t float64) float64 { return t * t / 4 })),
			figure("tanh, scaled by √n", "f(t), and density", "The samples meet the whole of both functions, which share only their mean.",
				far.histogram("√n·xᵀy", wideProduct), far.curve("tanh t", math.Tanh), far.curve("t² − 1", func(t float64) float64 { return t*t - 1 })),
		},
	}, nil
}

func (l *lab) distances() (Experiment, error) {
	const n, mu = 500, 2.0
	e := Experiment{
		Title: "Distances in low and high dimension",
		Text: "Two classes sit at ±μ, with ‖μ‖ = 2. In 4 dimensions, samples of one class are near each other and far from the rest. " +
			"In 400, all pairs are about equally far apart, so no single distance tells the classes apart. The kernel's leading eigenvector still does.",
	}
	var spreads, accuracies []float64
	for _, p := range []int{4, 400} {
		x, labels := l.twoClasses(n, p, mu, 1)
		squared := cluster.Kernel{Family: cluster.Distance, F: func(t float64) float64 { return t }}.Matrix(x)
		var pairs [2][]float64 // within a class, and between the two
		for i := range n {
			for j := range i {
				pairs[labels[i]^labels[j]] = append(pairs[labels[i]^labels[j]], squared.At(j, i))
			}
		}
		u, accuracy, err := l.split(cluster.Kernel{Family: cluster.Distance, F: gaussianProfile}.Matrix(x), labels)
		if err != nil {
			return e, err
		}
		at, axis := fmt.Sprint(", p = ", p), plotRange{0, 4 + 40/float64(p)}
		law := func(t float64) float64 { return distuv.ChiSquared{K: float64(p)}.Prob(t*float64(p)/2) * float64(p) / 2 }
		e.Figures = append(e.Figures, Figure{
			Title: "Distances" + at, Caption: "The more the two histograms overlap, the less one distance says of the classes.",
			XLabel: "‖x − y‖²/p", YLabel: "density",
			Series: []Series{
				axis.histogram("same class", pairs[0]), axis.histogram("different classes", pairs[1]),
				plotRange{1e-3, axis.to}.curve("theory, same class", law),
			},
		}, eigenvectorFigure("The Gaussian kernel's eigenvector"+at, "class at +μ", "class at −μ", u))
		spread := stat.Mean(pairs[1], nil)/stat.Mean(pairs[0], nil) - 1
		spreads, accuracies = append(spreads, 100*spread), append(accuracies, 100*accuracy)
		e.Measures = append(e.Measures,
			Measure{"Excess of distances between classes over those within" + at, spread, new(2 * mu * mu / float64(p))},
			Measure{Name: "Clustering accuracy" + at, Observed: accuracy})
	}
	e.Finding = fmt.Sprintf("Squared distances between two classes exceed those within by %.0f%% in 4 dimensions and by %.1f%% in 400. "+
		"Clustering is right for %.1f%% and %.1f%% of the samples.", spreads[0], spreads[1], accuracies[0], accuracies[1])
	return e, nil
}

// gaussianProfile is the Gaussian kernel as a function of ‖x − y‖²/p.
func gaussianProfile(t float64) float64 { return math.Exp(-t / 2) }

// split centres a kernel matrix, and returns its leading eigenvector and the accuracy of clustering on it.
func (l *lab) split(k *mat.SymDense, labels []int) ([]float64, float64, error) {
	cluster.Centre(k)
	_, u, err := l.leading(k)
	if err != nil {
		return nil, 0, err
	}
	partition, err := cluster.KMeans(mat.NewDense(len(u), 1, u), 2, l.rng.Uint64())
	if err != nil {
		return nil, 0, err
	}
	return u, cluster.Score(labels, partition.Labels).Accuracy, nil
}
