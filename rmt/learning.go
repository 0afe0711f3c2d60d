package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A RidgeFit says how the held-out scores s of a ridge regression relate to their centred targets y:
// s = Lead·y + e, where e is uncorrelated with y and E‖e‖² = Scatter·Lead²·E‖y‖².
type RidgeFit struct {
	Samples float64 // that it was trained on
	Lead    float64
	Scatter float64 // 1/R² − 1, for the share R² of the targets that the scores explain
}

// A RidgePath is what the spectrum of n samples says of ridge regression at each penalty λ. With B = (XXᵀ + λI)⁻¹ less
// the constant direction, the regression acts as the population's would at the effective penalty κ = 1/tr B, plus
// training noise that makes up the share γ = 1 − (tr B)²/((n − 1) tr B²) of its held-out residuals' variance.
// At one κ, nγ is the same for every n.
type RidgePath struct {
	LogKappa []float64 // ascending, less that of the penalty in use
	LogNoise []float64 // log nγ
}

// NewRidgePath takes the nonzero eigenvalues of XXᵀ, for n centred samples, and the penalty in use.
func NewRidgePath(eigenvalues []float64, n int, penalty float64) RidgePath {
	inverse := make([]float64, max(n-1, len(eigenvalues))) // the eigenvalues of B
	at := func(penalty float64) (logKappa, logNoise float64) {
		for i := range inverse {
			inverse[i] = 1 / penalty
		}
		for i, value := range eigenvalues {
			inverse[i] = 1 / (value + penalty)
		}
		mean, variance := stat.PopMeanVariance(inverse, nil)
		return -math.Log(mean), math.Log(float64(n) * max(variance/(variance+mean*mean), 1e-30))
	}
	var path RidgePath
	inUse, _ := at(penalty)
	for octaves := -12.0; octaves <= 6; octaves += 0.5 {
		logKappa, logNoise := at(penalty * math.Exp2(octaves))
		path.LogKappa = append(path.LogKappa, logKappa-inUse)
		path.LogNoise = append(path.LogNoise, logNoise)
	}
	return path
}

// gamma returns γ for n samples at a log κ, which is 0 for the penalty in use.
func (p RidgePath) gamma(n, logKappa float64) float64 {
	i, _ := slices.BinarySearch(p.LogKappa, logKappa)
	i = min(max(i, 1), len(p.LogKappa)-1)
	along := min(max((logKappa-p.LogKappa[i-1])/max(p.LogKappa[i]-p.LogKappa[i-1], 1e-12), 0), 1)
	return min(math.Exp(p.LogNoise[i-1]+along*(p.LogNoise[i]-p.LogNoise[i-1]))/n, 0.9)
}

// residual returns E‖y − s‖²/E‖y‖².
func (f RidgeFit) residual() float64 { return (1-f.Lead)*(1-f.Lead) + f.Lead*f.Lead*f.Scatter }

// noiseShare returns the share of the scatter that is training noise, if that is the share gamma of the residuals.
func (f RidgeFit) noiseShare(gamma float64) float64 {
	return gamma * f.residual() / (f.Lead * f.Lead * f.Scatter)
}

// NoiseShare returns the share of a fit's scatter that is training noise, at the penalty in use.
func (p RidgePath) NoiseShare(f RidgeFit) float64 { return f.noiseShare(p.gamma(f.Samples, 0)) }

// A LearningCurve follows a ridge regression to other numbers of samples, with its penalty chosen anew for each.
//
// At the best penalty a change of κ does nothing to first order, so the scatter u falls just as the training noise does.
// With c the lead and ν = Noise·γ·E‖y − s‖²/(c²u E‖y‖²) the noise's share of u (derived here),
//
//	d log u / d log n = −ν/(1 − γ)        d log c / d log κ = −1 + c (1 + (1 − ν) u)
//
// The second says how the bias goes: a smaller κ shrinks the scores less. It also raises γ, so that u keeps falling
// for longer than it would at one κ.
type LearningCurve struct {
	RidgePath
	Start RidgeFit // at the penalty in use
	// Noise is the training noise over what the theory gives for independent Gaussian samples of equal weight.
	Noise float64
	// Decay is the power of n by which the best κ falls.
	Decay float64
	// Margin keeps κ this many times above the least that the samples at hand can show, which is that of λ = 0.
	Margin float64
}

// At returns the fit for n samples, which may be fewer than those of Start.
func (c LearningCurve) At(n float64) RidgeFit {
	const steps = 16
	lowest := min(0, c.LogKappa[0]+math.Log(c.Margin))
	logKappa := func(n float64) float64 { return max(lowest, -c.Decay*math.Log(n/c.Start.Samples)) }
	// advance moves f by a step in log n, at the rates of another fit.
	advance := func(f, rates RidgeFit, step float64) RidgeFit {
		gamma := c.gamma(rates.Samples, logKappa(rates.Samples))
		share := min(1, rates.noiseShare(c.Noise*gamma))
		bias := max(0, 1-rates.Lead*(1+(1-share)*rates.Scatter))
		next := f.Samples * math.Exp(step)
		return RidgeFit{
			Samples: next,
			Lead:    f.Lead * math.Exp(-bias*(logKappa(next)-logKappa(f.Samples))),
			Scatter: f.Scatter * math.Exp(-step*min(1, share/(1-gamma))), // Averaging n samples can do no better than 1/n.
		}
	}
	f, step := c.Start, math.Log(n/c.Start.Samples)/steps
	for range steps {
		f = advance(f, advance(f, f, step/2), step)
	}
	return f
}

// Anchored returns c with the Noise, from low to high, at which it passes nearest to a fit on fewer samples.
func (c LearningCurve) Anchored(fewer RidgeFit, low, high float64) LearningCurve {
	for range 16 {
		if c.Noise = math.Sqrt(low * high); c.At(fewer.Samples).Scatter > fewer.Scatter {
			high = c.Noise
		} else {
			low = c.Noise
		}
	}
	return c
}
