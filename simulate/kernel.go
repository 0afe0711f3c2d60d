package simulate

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// matchedQuadratic has the value, slope and curvature of gaussianProfile at τ = 2.
func matchedQuadratic(t float64) float64 { return (1 - (t-2)/2 + (t-2)*(t-2)/8) / math.E }

// A kernelPair is the Gaussian kernel and its matched quadratic on one sample of two classes.
type kernelPair struct {
	values   [2][]float64 // of PKP, less the κ = f(0) − f(τ) + τf′(τ) that the diagonal adds
	vectors  [2][]float64
	accuracy [2]float64
}

var pairNames = [2]string{"Gaussian", "matched quadratic"}

func (r *simulator) comparePair(x *mat.Dense, labels []int) (pair kernelPair, err error) {
	gram := gramOf(x)
	for i, f := range []func(float64) float64{gaussianProfile, matchedQuadratic} {
		k := cluster.Kernel{Family: cluster.Distance, F: f}.FromGram(gram, x.RawMatrix().Cols)
		for j := range labels {
			k.SetSym(j, j, 2/math.E) // f(0) − κ
		}
		if pair.vectors[i], pair.accuracy[i], err = r.clusterInTwo(k, labels); err != nil {
			return pair, err
		}
		if pair.values[i], err = linalg.Eigenvalues(k); err != nil {
			return pair, err
		}
	}
	return pair, nil
}

// agreement compares the two kernels' leading eigenvectors.
func (pair kernelPair) agreement() (Figure, []Measure) {
	u, v := pair.vectors[0], pair.vectors[1]
	cosine, root := math.Abs(floats.Dot(u, v)), math.Sqrt(float64(len(u)))
	samples := Series{Name: "samples", Kind: Points}
	for i := 0; i < len(u); i += 2 {
		samples.add(root*u[i], root*v[i])
	}
	ends := []float64{floats.Min(samples.X), floats.Max(samples.X)}
	figure := Figure{
		Title:  "The two leading eigenvectors",
		XLabel: "entry × √n, " + pairNames[0], YLabel: "entry × √n, " + pairNames[1], Series: []Series{samples, {"equal", Line, ends, ends}},
	}
	measures := []Measure{{"Cosine of the leading eigenvectors", cosine, new(1.0)}}
	for i, name := range pairNames {
		measures = append(measures, Measure{Name: "Clustering accuracy, " + name, Observed: pair.accuracy[i]})
	}
	return figure, measures
}

func (r *simulator) taylor() (Experiment, error) {
	const n, p = 2048, 4096
	pair, err := r.comparePair(r.twoClasses(n, p, 2, 1))
	if err != nil {
		return Experiment{}, err
	}
	decay, err := r.taylorErrors()
	if err != nil {
		return Experiment{}, err
	}
	errorFigure, slope := decayFigure("The error of the expansion, n = p", "‖K − K̃‖", decay, "1/√p", func(p float64) float64 { return 1 / math.Sqrt(p) })
	vectors, measures := pair.agreement()
	axis := plotRange{0, 4}
	e := Experiment{
		Measures: append(measures, Measure{"Slope of ‖K − K̃‖, log against log", slope, new(-0.5)}),
		Figures: []Figure{{
			Title: "The two functions", XLabel: "‖x − y‖²/p", YLabel: "f",
			Series: []Series{axis.curve(pairNames[0], gaussianProfile), axis.curve(pairNames[1], matchedQuadratic)},
		}, vectors},
	}
	law := rmt.MarchenkoPastur(n, p).Affine(1/math.E, 0) // −2f′(τ) = 1/e
	for i, name := range pairNames {
		values := pair.values[i]
		e.Figures = append(e.Figures, plotRange{0, 1.05 * values[0]}.eigenvalueFigure("Eigenvalues less κ, "+name, values, "−2f′(τ) × Marčenko–Pastur", law))
		e.Measures = append(e.Measures, Measure{"Kolmogorov–Smirnov distance, " + name, law.Distance(values), new(0.0)})
	}
	e.Figures = append(e.Figures, errorFigure)
	return e, nil
}

// taylorErrors returns ‖K − K̃‖ as p grows, for classes that differ in mean and in variance.
func (r *simulator) taylorErrors() (decay Series, err error) {
	const mu = 1.0
	for p := 64; p <= 1024; p *= 2 {
		variance := 1 + 2/math.Sqrt(float64(p))
		means, covariances := mat.NewDense(2, p, nil), []*mat.SymDense{mat.NewSymDense(p, nil), mat.NewSymDense(p, nil)}
		means.SetCol(0, []float64{mu, -mu})
		for i := range p {
			covariances[0].SetSym(i, i, 1)
			covariances[1].SetSym(i, i, variance)
		}
		mixture, err := rmt.NewMixture(means, covariances, []int{p / 2, p / 2})
		if err != nil {
			return decay, err
		}
		expansion, err := mixture.Taylor(gaussianProfile)
		if err != nil {
			return decay, err
		}
		draws, sum := max(3, 2048/p), 0.0
		for range draws {
			x, labels := r.twoClasses(p, p, mu, variance)
			gram := gramOf(x)
			difference := expansion.Matrix(gram, labels)
			difference.ScaleSym(-1, difference)
			difference.AddSym(difference, cluster.Kernel{Family: cluster.Distance, F: gaussianProfile}.FromGram(gram, p))
			norm, err := linalg.Norm(difference)
			if err != nil {
				return decay, err
			}
			sum += norm
		}
		decay.add(float64(p), sum/float64(draws))
	}
	return decay, nil
}

func (r *simulator) pixels() (Experiment, error) {
	source := fashion.Images()
	var entries []float64
	var labels []int
	for _, item := range lists.Filter(source.Items, func(item datasets.Item) bool { return item.Label < 2 }) {
		picture, err := item.Image()
		if err != nil {
			return Experiment{}, err
		}
		entries = append(entries, lists.Convert[float64](picture.(*image.Gray).Pix)...)
		labels = append(labels, item.Label)
	}
	x := mat.NewDense(len(labels), len(entries)/len(labels), entries)
	x.Scale(math.Sqrt(2/cluster.MeanDistance(x)), x)
	pair, err := r.comparePair(x, labels)
	if err != nil {
		return Experiment{}, err
	}
	vectors, measures := pair.agreement()
	spectra := Figure{Title: "The 30 largest eigenvalues, less κ", XLabel: "rank", YLabel: "eigenvalue", LogY: true}
	for i, kind := range []SeriesKind{Points, Line} {
		spectra.Series = append(spectra.Series, Series{pairNames[i], kind, floats.Span(make([]float64, 30), 1, 30), slices.Clone(pair.values[i][:30])})
	}
	return Experiment{
		Measures: measures,
		Figures:  []Figure{spectra, vectors, eigenvectorFigure("The Gaussian kernel's eigenvector", source.Classes[0], source.Classes[1], pair.vectors[0])},
	}, nil
}
