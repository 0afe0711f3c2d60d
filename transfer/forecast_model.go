package transfer

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/rmt"
)

// ForecastConstants are the parts of a forecast that the theory doesn't give.
type ForecastConstants struct {
	Decay, Margin float64 // those of an [rmt.LearningCurve]
	// Unevenness is the power of [Evidence.Unevenness] by which the gain is raised. The probe shrinks the scores of rare
	// classes more than the others', and further labels undo that too.
	Unevenness float64
	// Elasticity is the usual rise of log d² for a fall of 1 in the log of the scatter. It is 1 for Gaussian scores, and
	// less where some samples are much harder than others.
	Elasticity float64
	GainError  float64 // the standard error of a gain, as a share of it, that the sampling error leaves out
}

// FittedConstants returns the constants in use. They come from `go run ./bench/forecast fit`.
func FittedConstants() ForecastConstants {
	return ForecastConstants{Decay: 0.85, Margin: 1.8, Unevenness: 0.2, Elasticity: 0.95, GainError: 0.08}
}

// A Checkpoint is what held-out scores show of a probe of one size.
type Checkpoint struct {
	rmt.RidgeFit
	Accuracy float64
}

// Evidence is all that a forecast is made from. The theory gives the shape of the curve of the scores' scatter.
// The step from Fewer to Now sets its height, and says how much accuracy a fall in the scatter buys.
type Evidence struct {
	Path       rmt.RidgePath
	Classes    int
	Now, Fewer Checkpoint // Fewer is zero if the groups are too few to train on less.
	StepError  float64    // the standard error of Now.Accuracy − Fewer.Accuracy
	Draws      float64    // the independent samples that an accuracy is worth

	Unevenness   float64 // the mean squared weight of a sample: 1 for even classes
	GroupSize    float64 // of a sample's group, on average
	DesignEffect float64 // of the groups on the scores: 1 for independent samples
	AboveChance  bool    // beyond doubt; a probe that has learnt nothing has nothing to extend
}

// scatterFall returns by how much the log of the scatter falls on the way to n labels.
func (e Evidence) scatterFall(n int, c ForecastConstants) float64 {
	// The bounds keep one noisy measurement from overruling the theory. At the worst, a group is worth one sample.
	const tolerance, mostNoise = 2.5, 0.9
	if !e.AboveChance {
		return 0
	}
	curve := rmt.LearningCurve{RidgePath: e.Path, Start: e.Now.RidgeFit, Decay: c.Decay, Margin: c.Margin}
	high := min(tolerance*e.GroupSize, mostNoise/e.Path.NoiseShare(curve.Start))
	if curve.Noise = min(e.DesignEffect, high); e.Fewer.Samples > 0 {
		curve = curve.Anchored(e.Fewer.RidgeFit, min(1/tolerance, high), high)
	}
	fall := math.Log(curve.Start.Scatter/curve.At(float64(n)).Scatter) * math.Pow(e.Unevenness, c.Unevenness)
	return min(fall, math.Log(float64(n)/curve.Start.Samples))
}

// elasticity weighs the one that was measured against the usual one, each by its precision.
func (e Evidence) elasticity(c ForecastConstants) float64 {
	const spread, low, high = 0.25, 0.25, 1.1 // Elasticities lie from about a half to 1.
	if e.Fewer.Scatter <= e.Now.Scatter {
		return c.Elasticity
	}
	logSquare := func(accuracy float64) float64 { return 2 * math.Log(max(e.separation(accuracy), 0.01)) }
	fall, middle := math.Log(e.Fewer.Scatter/e.Now.Scatter), (e.Now.Accuracy+e.Fewer.Accuracy)/2
	measured := (logSquare(e.Now.Accuracy) - logSquare(e.Fewer.Accuracy)) / fall
	stdErr := (logSquare(middle) - logSquare(middle-e.StepError)) / fall
	weight := spread * spread / (spread*spread + stdErr*stdErr)
	return min(max(c.Elasticity+weight*(measured-c.Elasticity), low), high)
}

// separation takes half an error to be left however few were seen, since none would make it infinite.
func (e Evidence) separation(accuracy float64) float64 {
	return separation(min(accuracy, 1-0.5/e.Draws), e.Classes)
}

// Accuracy returns the forecast for n labels.
func (e Evidence) Accuracy(n int, c ForecastConstants) float64 {
	if !e.AboveChance {
		return e.Now.Accuracy
	}
	d := e.separation(e.Now.Accuracy) * math.Exp(e.elasticity(c)*e.scatterFall(n, c)/2)
	return max(e.Now.Accuracy, accuracyAt(d, e.Classes))
}

// accuracyAt returns the chance that the first of k standard normal scores, with the separation d added, is the largest.
func accuracyAt(d float64, k int) float64 {
	const step = 0.25
	var sum float64
	for u := -7.0; u <= 7; u += step {
		sum += step * distuv.UnitNormal.Prob(u) * math.Pow(distuv.UnitNormal.CDF(u+d), float64(k-1))
	}
	return min(sum, 1)
}

// separation inverts accuracyAt. Below chance it is negative. The probit of the accuracy is nearly straight in d,
// so the secant method needs few steps.
func separation(accuracy float64, k int) float64 {
	probit := func(p float64) float64 { return distuv.UnitNormal.Quantile(min(max(p, 1e-100), 1-1e-11)) }
	goal := probit(min(max(accuracy, 1e-9), 1-1e-9))
	last, lastMiss, d := 0.0, probit(1/float64(k))-goal, 2.0
	for range 12 {
		miss := probit(accuracyAt(d, k)) - goal
		if math.Abs(miss) < 1e-9 || miss == lastMiss {
			break
		}
		next := d - miss*(d-last)/(miss-lastMiss)
		last, lastMiss, d = d, miss, next
	}
	return d
}
