package transfer

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/internal/words"
)

// Horizon is how many times the labels at hand a forecast reaches. It was validated no further.
const Horizon = 8

// The smallest pilot that a forecast is made from.
const minPilot, minPerClass = 100, 4

// Point is the accuracy of a probe that is trained on N labelled images.
type Point struct {
	N        int      `json:"n"`
	Accuracy float64  `json:"accuracy"`
	Interval Interval `json:"interval"`
}

// Needed is the number of labelled images that an accuracy takes.
type Needed struct {
	Accuracy float64 `json:"accuracy"`
	N        int     `json:"n,omitempty"` // 0 if it is beyond what can be forecast
	Text     string  `json:"text"`        // such as "about 1,200", "400 or fewer" or "beyond what can be forecast"
}

// A curve forecasts accuracy from the share of the scores' variance that is training noise.
//
// At a fixed effective penalty, random matrix theory says that a share γ of the held-out residual variance is
// training noise, and that γ falls as 1/n. Less noise widens the separation d between a sample's own score and
// the others, in units of their deviation, and k classes turn a separation into an accuracy.
type curve struct {
	k       int
	trained float64 // samples that the probe had when a fold was held out
	gamma   float64
	ratio   float64 // of the residuals' variance to that of the scores within a class
	pace    float64 // corrects the theory's gain in log d², as fitted on real features

	soft  []float64 // by sample, a smoothed hit
	start estimate  // their balanced mean
}

func newCurve(t *tuned, folds int, soft []float64) *curve {
	n, f := float64(t.n-1), t.fit
	trace, squares := t.traces(t.penalty)
	c := &curve{
		k: t.k, trained: float64(t.n) * (1 - 1/float64(folds)),
		gamma: max(0, 1-trace*trace/(n*squares)), ratio: (f.total - 2*f.cross + f.square) / f.within(),
		soft: soft, start: t.balancedMean(soft),
	}
	if f.cross <= 0 || c.widened(c.start).wilson()[0] <= 1/float64(t.k) {
		return c // nothing was learnt that could be extended
	}
	// A signal spread evenly over the features' directions would have the ratio even to the noise, if this
	// penalty suited it. One that does better lies in the leading directions, where it is learnt early.
	penalty := t.penalty * min(1, f.square/f.cross)
	trace, _ = t.traces(penalty)
	even := max((penalty+floats.Sum(t.values)/n)*trace/n-1, 1e-9)
	head := min(max(math.Log(f.cross*f.cross/f.total/f.within()/even), -3), 2)
	c.pace = math.Exp(-0.09*head) * math.Pow(float64(min(t.k, 100))/10, -0.16)
	return c
}

// traces returns tr B and tr B² for B = (AAᵀ + λI)⁻¹, less the constant direction. The effective penalty is 1/tr B.
func (r *ridge) traces(penalty float64) (trace, squares float64) {
	nulls := float64(max(0, r.n-1-len(r.values)))
	trace, squares = nulls/penalty, nulls/(penalty*penalty)
	for _, value := range r.values {
		trace += 1 / (value + penalty)
		squares += 1 / ((value + penalty) * (value + penalty))
	}
	return trace, squares
}

// dependence is the factor by which the variance of a cross-validated mean exceeds that of independent draws.
// Each sample trains the others' probes, which matters the more the scores are training noise.
func (c *curve) dependence() float64 { return 1 + min(1, c.gamma*c.ratio) }

func (c *curve) widened(e estimate) estimate {
	e.variance *= c.dependence()
	return e
}

// softHit is a less noisy stand-in for a hit: the chance of one after a small part of the scores' own noise
// is swapped for fresh Gumbel noise. The part shrinks as samples grow, since its bias doesn't.
func (t *tuned) softHit(scores []float64, label int) float64 {
	const gumbelDeviation = 1.2825
	swapped := 0.3 * min(1, math.Sqrt(400/float64(t.n)))
	kept := math.Sqrt(1 - 0.7*swapped*swapped) // Gumbel noise costs less accuracy than its variance says.
	lead := max(0, t.fit.cross/t.fit.total) // of the right class's score, on average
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

// noise returns the share of the scores' within-class variance that is gone at n labels.
func (c *curve) noise(n int) float64 {
	later := c.gamma * c.trained / float64(n)
	return min((c.gamma-later)/(1-later)*c.ratio, 0.75)
}

// advance maps today's accuracy to that at n labels.
func (c *curve) advance(accuracy float64, n int) float64 {
	d := separation(accuracy, c.k) * math.Pow(1-c.noise(n), -c.pace/2)
	return max(accuracy, accuracyAt(d, c.k))
}

// An outlook is an accuracy, with what a paired comparison needs to know of its error.
type outlook struct {
	Point
	influence []float64 // by sample: the error of their balanced mean is the sampling error of the accuracy
	doubt     float64   // the deviation of the rest of its error
}

func (c *curve) at(n int) outlook {
	const gainError, step = 0.12, 0.005
	accuracy := c.advance(c.start.mean, n)
	slope := (accuracy - c.advance(c.start.mean-step, n)) / step
	o := outlook{influence: slices.Clone(c.soft), doubt: gainError * (accuracy - c.start.mean)}
	floats.Scale(slope*math.Sqrt(c.dependence()), o.influence)

	ends := c.widened(c.start).wilson()
	below := math.Hypot(accuracy-c.advance(ends[0], n), z95*o.doubt)
	above := math.Hypot(c.advance(ends[1], n)-accuracy, z95*o.doubt)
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
		p.Notes = append(p.Notes, fmt.Sprintf("A forecast needs %d labelled images, and %d a class on average.", minPilot, minPerClass))
		return
	}
	var sizes []int
	for _, times := range []float64{1, 1.5, 2, 3, 4, 6, Horizon} {
		sizes = append(sizes, int(times*float64(p.Samples)))
	}
	if o.TargetN > Horizon*p.Samples {
		p.Notes = append(p.Notes, fmt.Sprintf("%s labels are beyond what can be forecast from %s, which reach to %s.",
			words.Count(o.TargetN), words.Count(p.Samples), words.Count(Horizon*p.Samples)))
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
		return &Needed{accuracy, p.Samples, words.Count(p.Samples) + " or fewer"}
	}
	for n := p.Samples; p.curve != nil && n < Horizon*p.Samples; {
		n = min(roundUp(float64(n+1)), Horizon*p.Samples)
		if p.curve.advance(p.curve.start.mean, n) >= accuracy {
			return &Needed{accuracy, n, "about " + words.Count(n)}
		}
	}
	return &Needed{Accuracy: accuracy, Text: "beyond what can be forecast"}
}

// roundUp rounds a count up to two significant digits.
func roundUp(count float64) int {
	unit := math.Pow10(max(0, int(math.Log10(count))-1))
	return int(math.Ceil(count/unit) * unit)
}
