package simulate

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// imageScale sets the Gaussian mixture beside one with a scale for each sample, on noise that has such scales.
func (r *simulator) imageScale() (Experiment, error) {
	const n, p, z = 400, 600, 1.0
	x, scales := r.scaledNoise(n, p)
	others, _ := r.scaledNoise(3*n, p)
	gaussian, err := rmt.Estimate(others, make([]int, 3*n), []int{n})
	if err != nil {
		return Experiment{}, err
	}
	observed, err := rmt.Observe(gramOf(x), p, make([]int, n))
	if err != nil {
		return Experiment{}, err
	}
	var densities [2]rmt.Density
	for i, mixture := range []*rmt.Mixture{gaussian, gaussian.WithScales()} {
		if densities[i], err = mixture.Density(); err != nil {
			return Experiment{}, err
		}
	}
	axis := plotRange{0, 5}
	spectrum := axis.eigenvalueFigure("Eigenvalues of noise with scales", observed.Values, "a scale for each sample", densities[1])
	spectrum.Series = append(spectrum.Series, axis.law("Gaussian mixture", densities[0]))

	_, own, err := observed.Resolvent(z)
	if err != nil {
		return Experiment{}, err
	}
	white := mat.NewSymDense(p, nil)
	for i := range p {
		white.SetSym(i, i, 1)
	}
	delta, err := rmt.Delta([]*mat.SymDense{white}, make([]int, n), scales, z)
	if err != nil {
		return Experiment{}, err
	}
	points, ratio := Series{Name: "simulated", Kind: Points}, 0.0
	for i, scale := range scales {
		points.add(scale, own[i])
		ratio += own[i] / scale / n
	}
	return Experiment{
		Measures: []Measure{
			{Name: "Distance of the Gaussian density", Observed: densities[0].Distance(observed.Values)},
			{"Distance of the density with scales", densities[1].Distance(observed.Values), new(0.0)},
			{"Mean of δᵢ/τᵢ at z = 1", ratio, &delta[0]},
		},
		Figures: []Figure{spectrum, {
			Title: "Each sample's own δ", XLabel: "scale τᵢ", YLabel: "δᵢ at z = 1",
			Series: []Series{points, plotRange{0, 4}.curve("theory, τδ", func(scale float64) float64 { return scale * delta[0] })},
		}},
	}, r.ctx.Err()
}

// scaledNoise draws samples of noise, each times the root of its own log-normal scale of mean 1.
func (r *simulator) scaledNoise(n, p int) (*mat.Dense, []float64) {
	const spread = 0.5 // of log τ, as in real features that are far from Gaussian
	scales := lists.Of(n, func(int) float64 { return math.Exp(spread*r.rng.NormFloat64() - spread*spread/2) })
	return linalg.ScaleRows(r.noise(n, p), func(i int) float64 { return math.Sqrt(scales[i]) }), scales
}
