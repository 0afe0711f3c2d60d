package transfer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Horizon is how many times the labels at hand a forecast reaches. It was validated no further.
const Horizon = 8

// The smallest pilot that a forecast is made from.
const (
	MinPilot    = 100 // labelled images
	MinPerClass = 4   // on average
)

// Point is the accuracy of a probe that is trained on N labelled images.
type Point struct {
	N        int      `json:"n"`
	Accuracy float64  `json:"accuracy"`
	Interval Interval `json:"interval"`
}

// Needed is the number of labelled images that an accuracy takes.
type Needed struct {
	Accuracy float64 `json:"accuracy"`
	N        int     `json:"n,omitempty"`       // 0 if it is beyond what can be forecast
	Reached  bool    `json:"reached,omitempty"` // the N labels at hand reach it already
	Text     string  `json:"text"`              // written by package reports
}

// A curve forecasts accuracy from the share of the scores' variance that is training noise.
//
// At a fixed effective penalty, random matrix theory says that a share γ of the held-out residual variance is
// training noise, and that γ falls as 1/n. Less noise widens the separation d between a sample's own score and
// the others, in units of their deviation, and k classes turn a separation into an accuracy.
type curve struct {
	k, n    int
	trained float64 // samples that the probe had when a fold was held out
	gamma   float64
	ratio   float64 // of the residuals' variance to that of the scores within a class
	uneven  float64 // the mean squared weight of a sample: 1 for even classes
	tail    float64 // 1 for a spectrum that falls as real features' does, and 0 for a white one, where the theory is exact

	designEffect float64 // of the groups on the scores: 1 for independent samples

	soft        []float64 // by sample, a smoothed hit
	start       Estimate  // their balanced mean
	aboveChance bool      // it is clearly above chance
}

func newCurve(t *tuned, folds int, soft []float64, designEffect float64) *curve {
	// γ = 1 − (tr B)²/(n tr B²), for B = (AAᵀ + λI)⁻¹ less the constant direction.
	nulls := float64(max(0, t.n-1-len(t.values)))
	trace, squares := nulls/t.penalty, nulls/(t.penalty*t.penalty)
	for _, value := range t.values {
		trace += 1 / (value + t.penalty)
		squares += 1 / ((value + t.penalty) * (value + t.penalty))
	}
	c := &curve{
		k: t.k, n: t.n, trained: float64(t.n) * (1 - 1/float64(folds)),
		gamma: max(0, 1-trace*trace/(float64(t.n-1)*squares)), ratio: (t.fit.total - 2*t.fit.cross + t.fit.square) / t.fit.within(),
		designEffect: designEffect, soft: soft, start: t.BalancedMean(soft),
	}
	n, p := float64(t.n), float64(len(t.mean))
	c.uneven = floats.Sum(t.weights) / float64(t.k)
	flatness := math.Pow(floats.Sum(t.values), 2) / floats.Dot(t.values, t.values) * (1/n + 1/p)
	c.tail = min(max((0.7-flatness)/0.25, 0), 1)
	c.aboveChance = c.widened(c.start).Interval()[0] > 1/float64(t.k)
	return c
}

// dependence is the factor by which the variance of a cross-validated mean exceeds that of independent draws.
// Each sample trains the others' probes, which matters the more the scores are training noise.
// Groups raise that noise as they raise the variance of any mean.
func (c *curve) dependence() float64 { return 1 + min(1, c.gamma*c.ratio*c.designEffect) }

func (c *curve) widened(e Estimate) Estimate { return e.inflated(c.dependence()) }

// softHit is a less noisy stand-in for a hit: the chance of one after a small part of the scores' own noise
// is swapped for fresh Gumbel noise. The part shrinks as samples grow, since its bias doesn't.
func (t *tuned) softHit(scores []float64, label int) float64 {
	const gumbelDeviation = 1.2825
	if math.IsInf(scores[label], -1) {
		return 0
	}
	swapped := 0.3 * min(1, math.Sqrt(400/float64(t.n)))
	kept := math.Sqrt(1 - 0.7*swapped*swapped) // Gumbel noise costs less accuracy than its variance says.
	lead := max(0, t.fit.cross/t.fit.total)    // of the right class's score, on average
	deviation := math.Sqrt(t.fit.within() / float64(t.k-1))
	var sum float64
	for a, score := range scores {
		if a != label {
			margin := kept*(scores[label]-score) + (1-kept)*lead
			sum += math.Exp(-margin * gumbelDeviation / (swapped * deviation))
		}
	}
	return 1 / (1 + sum)
}

// gain returns the theory's rise in log d² at n labels, from the share of the scores' variance that is gone by then.
func (c *curve) gain(n int) float64 {
	later := c.gamma * c.trained / float64(n)
	return -math.Log1p(-min((c.gamma-later)/(1-later)*c.ratio, 0.75))
}

// withEveryFold raises the accuracy of probes that lacked a fold to that of the probe of all the samples, which matters
// when groups make the folds few. At the most, d² grows in proportion to the samples.
func (c *curve) withEveryFold(accuracy float64) float64 {
	gain := min(c.gain(c.n)*c.designEffect, math.Log(float64(c.n)/c.trained))
	return max(accuracy, accuracyAt(separation(accuracy, c.k)*math.Exp(gain/2), c.k))
}

// pace corrects the theory's gain at a separation d. The theory keeps the penalty fixed and the scores Gaussian;
// real features gain more when they start low or have rare classes, and less when the errors left are hard ones.
// The exponents were fitted on photographs of flowers and on CIFAR-10, and the bounds are about the edges
// of what those covered.
func (c *curve) pace(d float64, n int) float64 {
	fitted := math.Pow(max(d, 1)/2, -1.1) * math.Pow(max(c.gain(Horizon*c.n), 0.18)/0.3, -0.55) *
		math.Pow(float64(n)/float64(Horizon*c.n), 0.33) * math.Pow(min(c.uneven, 2), 0.4)
	return math.Pow(fitted, c.tail)
}

// advance maps today's accuracy to that at n labels. A probe that has learnt nothing has nothing to extend.
func (c *curve) advance(accuracy float64, n int) float64 {
	if !c.aboveChance {
		return accuracy
	}
	d := separation(accuracy, c.k)
	return max(accuracy, accuracyAt(d*math.Exp(c.pace(d, n)*c.gain(n)/2), c.k))
}

// A pointEstimate is an accuracy, with what a paired comparison needs to know of its error.
type pointEstimate struct {
	Point
	influence   []float64 // by sample: the error of their balanced mean is the sampling error of the accuracy
	modelStdErr float64   // the standard error that the samples don't account for
}

func (c *curve) at(n int) pointEstimate {
	const gainError, step = 0.15, 0.005
	accuracy := c.advance(c.start.Mean, n)
	slope := max(0.5, (accuracy-c.advance(c.start.Mean-step, n))/step)
	o := pointEstimate{influence: slices.Clone(c.soft), modelStdErr: gainError * (accuracy - c.start.Mean)}
	floats.Scale(slope*math.Sqrt(c.dependence()), o.influence)

	ends := c.widened(c.start).Interval()
	below := math.Hypot(accuracy-c.advance(ends[0], n), z95*o.modelStdErr)
	above := math.Hypot(c.advance(ends[1], n)-accuracy, z95*o.modelStdErr)
	o.Point = Point{n, accuracy, Interval{max(0, accuracy-below), min(1, accuracy+above)}}
	return o
}

// accuracyAt returns the chance that the first of k standard normal scores, with d added, is the largest.
func accuracyAt(d float64, k int) float64 {
	const step = 0.25
	var sum float64
	for u := -7.0; u <= 7; u += step {
		sum += step * distuv.UnitNormal.Prob(u) * math.Pow(distuv.UnitNormal.CDF(u+d), float64(k-1))
	}
	return min(sum, 1)
}

// separation inverts accuracyAt. Below chance it returns a negative number, so that nothing is gained.
func separation(accuracy float64, k int) float64 {
	low, high := -10.0, 10.0
	for range 40 {
		if middle := (low + high) / 2; accuracyAt(middle, k) < accuracy {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// forecast fills in the learning curve, and the points that o asks for at or beyond the labels at hand.
func (p *Probe) forecast(o Options) {
	p.Forecast = []Point{}
	if p.AtTarget != nil {
		p.Forecast = append(p.Forecast, *p.AtTarget)
	}
	if o.TargetAccuracy > 0 {
		p.LabelsNeeded = p.needed(o.TargetAccuracy)
	}
	if p.curve == nil {
		p.Missing = append(p.Missing, Missing{Part: NoForecast})
		return
	}
	var sizes []int
	for _, times := range []float64{1, 1.5, 2, 3, 4, 6, Horizon} {
		sizes = append(sizes, int(times*float64(p.Samples)))
	}
	if o.TargetN > Horizon*p.Samples {
		p.Missing = append(p.Missing, Missing{BeyondHorizon, o.TargetN})
	} else if o.TargetN >= p.Samples {
		sizes = append(sizes, o.TargetN)
		p.AtTarget = new(p.curve.at(o.TargetN).Point)
	}
	slices.Sort(sizes)
	for _, n := range slices.Compact(sizes) {
		p.Forecast = append(p.Forecast, p.curve.at(n).Point)
	}
}

func (p *Probe) needed(accuracy float64) *Needed {
	if p.Accuracy >= accuracy {
		return &Needed{Accuracy: accuracy, N: p.Samples, Reached: true}
	}
	for n := p.Samples; p.curve != nil && n < Horizon*p.Samples; {
		n = min(roundUp(float64(n+1)), Horizon*p.Samples)
		if p.curve.advance(p.curve.start.Mean, n) >= accuracy {
			return &Needed{Accuracy: accuracy, N: n}
		}
	}
	return &Needed{Accuracy: accuracy}
}

// roundUp rounds a count up to two significant digits.
func roundUp(count float64) int {
	unit := math.Pow10(max(0, int(math.Log10(count))-1))
	return int(math.Ceil(count/unit) * unit)
}

// GainAt forecasts by how much the accuracy would rise with n labels. It is 0 if n is no more than the probe had,
// or if its samples are too few to forecast from.
func (p *Probe) GainAt(n int) float64 {
	if p.curve == nil || n <= p.Samples {
		return 0
	}
	return p.estimateAt(n).Accuracy - p.curve.at(p.Samples).Accuracy
}
