package simulate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func (r *simulator) marchenkoPastur() (Experiment, error) {
	var e Experiment
	for _, size := range [][2]int{{1000, 1000}, {2048, 512}} {
		n, p := size[0], size[1]
		values, err := linalg.Eigenvalues(linalg.Gram(1/float64(p), r.noise(n, p).T()))
		if err != nil {
			return e, err
		}
		law, sizes := rmt.MarchenkoPastur(n, p), fmt.Sprintf("n = %d, p = %d", n, p)
		values = append(values, make([]float64, n-p)...) // G has the eigenvalues of xᵀx/p, and zeros
		figure := plotRange{law.X[0] / 2, 1.05 * values[0]}.eigenvalueFigure("Eigenvalues of G, "+sizes, values, "Marčenko–Pastur", law)
		e.Figures = append(e.Figures, figure)
		e.Measures = append(e.Measures, Measure{"Kolmogorov–Smirnov distance, " + sizes, law.Distance(values), new(0.0)})
	}
	return e, nil
}

func (r *simulator) spike() (Experiment, error) {
	const n, s = 1000, 3.0
	x, labels := r.twoClasses(n, n, math.Sqrt(s), 1)
	values, vectors, err := linalg.Eigen(gramOf(x))
	if err != nil {
		return Experiment{}, err
	}
	sweep, err := r.phaseTransition()
	u := mat.Col(nil, 0, vectors)
	value, alignment, _ := rmt.TwoClasses(s, 1)
	spectrum := plotRange{0, 1.1 * value}.eigenvalueFigure("Eigenvalues of G, n = p = 1000", values, "Marčenko–Pastur", rmt.MarchenkoPastur(n, n))
	spectrum.Series = append(spectrum.Series,
		Series{"simulated spike", Points, values[:1], []float64{0}},
		Series{"predicted spike", Line, []float64{value, value}, []float64{0, 0.2}})
	return Experiment{
		Measures: []Measure{{"Largest eigenvalue", values[0], &value}, {"Alignment with the classes", rmt.Alignment(u, labels), &alignment}},
		Figures:  append([]Figure{spectrum, eigenvectorFigure("The spike's eigenvector", "one class", "the other", u)}, sweep...),
	}, err
}

// phaseTransition draws the largest eigenvalue and its alignment as the classes move apart.
func (r *simulator) phaseTransition() ([]Figure, error) {
	const n, p, draws = 900, 300, 3
	figures := []Figure{{Title: "The largest eigenvalue", YLabel: "eigenvalue"}, {Title: "Its alignment with the classes", YLabel: "alignment |ûᵀy|²/n"}}
	var seen [2]Series
	for _, s := range floats.Span(make([]float64, 16), 0, 3) {
		var sums [2]float64
		for range draws {
			x, labels := r.twoClasses(n, p, math.Sqrt(s), 1)
			value, axis, err := r.leading(linalg.Gram(1.0/p, x.T()))
			if err != nil {
				return nil, err
			}
			u := linalg.Mul(x, mat.NewVecDense(p, axis)).RawMatrix().Data // of squared norm p·value
			sums[0] += value
			sums[1] += rmt.Alignment(u, labels) / (p * value)
		}
		for i, sum := range sums {
			seen[i].add(s, sum/draws)
		}
	}
	for i := range figures {
		theory := plotRange{0, 3}.curve("theory", func(s float64) float64 {
			value, alignment, _ := rmt.TwoClasses(s, 1.0/3)
			return []float64{value, alignment}[i]
		})
		figures[i].Series = []Series{{"simulated", Points, seen[i].X, seen[i].Y}, theory}
		figures[i].XLabel = "‖μ‖²"
	}
	return figures, nil
}
