package transfer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/rmt"
)

// A curve is a probe's learning curve beyond the labels at hand, with what its intervals need.
type curve struct {
	Evidence
	samples    Samples   // without Rows
	now, fewer *outcomes // fewer is nil if Evidence.Fewer is zero
	// noiseShare is the share of the scores' scatter that is training noise. Groups raise it as they raise the variance
	// of any mean.
	noiseShare float64
}

func (t *tuned) newCurve(p *Probe) *curve {
	// Noise passes for a signal once in a thousand times.
	const beyondDoubt = 3.09
	now, share := p.now, 1-1/float64(p.Folds) // of the samples that a fold's probe had
	c := &curve{samples: p.scored, now: now, Evidence: Evidence{
		Path:         rmt.NewRidgePath(t.values, t.n, t.penalty/share), // The same penalty weighs more on fewer samples.
		Classes:      t.k,
		Now:          now.checkpoint(p.scored, float64(t.n)*share),
		Unevenness:   floats.Sum(t.weights) / float64(t.k),
		DesignEffect: t.BalancedMean(now.own).designEffect,
	}}
	for _, group := range t.ByGroup() {
		c.GroupSize += float64(len(group)*len(group)) / float64(t.n)
	}
	c.noiseShare = min(1, c.Path.NoiseShare(c.Now.RidgeFit)*c.DesignEffect)
	accuracy := c.widened(t.BalancedMean(now.hits))
	c.Draws = max(2, accuracy.Draws)
	c.AboveChance = accuracy.Mean-beyondDoubt*math.Sqrt(accuracy.Variance) > 1/float64(t.k)
	return c
}

// anchor measures probes that are trained on a quarter of the groups.
func (c *curve) anchor(ctx context.Context, t *tuned, seed uint64) error {
	const nearlyAll = 0.75
	if !c.AboveChance {
		return nil
	}
	pilots := t.wholeGroupPilots(seed)
	var size float64
	for _, pilot := range pilots {
		size += float64(t.n) * t.Subset(pilot.train).evenSize() / t.evenSize() / float64(len(pilots))
	}
	if size > nearlyAll*c.Now.Samples {
		return nil
	}
	fewer, _, err := t.scorePilots(ctx, pilots, t.penalty*math.Pow(size/c.Now.Samples, 1-FittedConstants().Decay), c.now)
	if err != nil {
		return err
	}
	c.fewer, c.Fewer = fewer, fewer.checkpoint(c.samples, size)
	c.StepError = math.Sqrt(t.BalancedMean(floats.SubTo(make([]float64, len(fewer.hits)), c.now.hits, fewer.hits)).Variance)
	return nil
}

// evenSize returns the number of samples in even classes whose means would be as precise, on average.
func (s Samples) evenSize() float64 {
	var classes, variance float64
	for _, count := range s.counts() {
		if count > 0 {
			classes++
			variance += 1 / float64(count)
		}
	}
	return classes * classes / variance
}

// dependence is the factor by which the variance of a cross-validated mean exceeds that of independent draws.
// Each sample trains the others' probes, which matters the more the scores are training noise.
func (c *curve) dependence() float64 { return 1 + c.noiseShare }

func (c *curve) widened(e Estimate) Estimate { return e.inflated(c.dependence()) }

// withEveryFold raises the accuracy of probes that lacked a fold to that of the probe of all n samples, which matters
// when groups make the folds few.
func (c *curve) withEveryFold(accuracy float64, n int) float64 {
	left := 1 - c.noiseShare*(1-c.Now.Samples/float64(n))
	return max(accuracy, accuracyAt(separation(accuracy, c.Classes)/math.Sqrt(left), c.Classes))
}

// A pointEstimate is an accuracy, with what a paired comparison needs to know of its error.
type pointEstimate struct {
	Point
	influence   []float64 // by sample: the error of their balanced mean is the sampling error of the accuracy
	modelStdErr float64   // the standard error that the samples don't account for
}

// at returns the forecast for n labels. Its sampling error is that of the two measured accuracies, by the delta method.
func (c *curve) at(n int) pointEstimate {
	const leastSlope = 0.5 // Near 100% the forecast hardly moves with the measurement, but the errors left are no better known.
	constants := FittedConstants()
	accuracy, step := c.Accuracy(n, constants), max(0.005, 1/c.Draws)
	lessNow, lessFewer := c.Evidence, c.Evidence
	lessNow.Now.Accuracy -= step
	lessFewer.Fewer.Accuracy -= step
	slope := max(leastSlope, (accuracy-lessNow.Accuracy(n, constants))/step)

	o := pointEstimate{influence: make([]float64, len(c.now.hits)), modelStdErr: constants.GainError * (accuracy - c.Now.Accuracy)}
	floats.AddScaled(o.influence, slope, c.now.hits)
	if c.fewer != nil {
		floats.AddScaled(o.influence, (accuracy-lessFewer.Accuracy(n, constants))/step, c.fewer.hits)
	}
	floats.Scale(math.Sqrt(c.dependence()), o.influence)
	o.Point = o.point(c.samples, n, accuracy)
	return o
}

// point puts the interval around an accuracy.
func (o pointEstimate) point(s Samples, n int, accuracy float64) Point {
	e := s.BalancedMean(o.influence)
	e.Mean = accuracy
	e.Variance += o.modelStdErr * o.modelStdErr
	return Point{n, accuracy, e.Interval()}
}
