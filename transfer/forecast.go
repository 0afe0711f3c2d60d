package transfer

import (
	"math"
	"slices"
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
	Reached  bool    `json:"reached,omitempty"` // the labels at hand reach it already, and N was measured
	AtMost   bool    `json:"at_most,omitempty"` // N is the fewest that were tried, so that fewer may do
	Bound    *Point  `json:"bound,omitempty"`   // if N is 0, the most labels that an accuracy is known for
	Text     string  `json:"text"`              // written by package reports
}

// forecast fills in the learning curve, and the points that o asks for at or beyond the labels at hand.
func (p *Probe) forecast(o Options) {
	p.Forecast = []Point{}
	if p.fewer != nil {
		p.AtTarget = &p.fewer.Point
		p.Forecast = append(p.Forecast, *p.AtTarget)
	}
	if o.TargetAccuracy > 0 {
		p.LabelsNeeded = p.needed(o.TargetAccuracy)
	}
	if p.curve == nil {
		p.Missing = append(p.Missing, Missing{Part: NoForecast})
		return
	}
	p.splitPairs(o.chooser != nil)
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
		return p.neededBelow(accuracy)
	}
	for n := p.Samples; p.curve != nil && n < Horizon*p.Samples; {
		n = min(roundUp(float64(n+1)), Horizon*p.Samples)
		if p.curve.Accuracy(n, FittedConstants()) >= accuracy {
			return &Needed{Accuracy: accuracy, N: n}
		}
	}
	return &Needed{Accuracy: accuracy, Bound: new(p.estimateAt(Horizon * p.Samples).Point)}
}

// neededBelow finds where the measured curve, straight between its points on a logarithmic axis, last rises past an accuracy.
func (p *Probe) neededBelow(accuracy float64) *Needed {
	above := p.estimateAt(0).Point
	for _, below := range slices.Backward(p.Measured) {
		if below.Accuracy < accuracy {
			n := float64(below.N) * math.Pow(float64(above.N)/float64(below.N), (accuracy-below.Accuracy)/(above.Accuracy-below.Accuracy))
			return &Needed{Accuracy: accuracy, N: min(roundUp(n), above.N), Reached: true}
		}
		above = below
	}
	return &Needed{Accuracy: accuracy, N: above.N, Reached: true, AtMost: true}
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

// Evidence returns what the forecast was made from, or nil if there is none.
func (p *Probe) Evidence() *Evidence {
	if p.curve == nil {
		return nil
	}
	return new(p.curve.Evidence)
}
