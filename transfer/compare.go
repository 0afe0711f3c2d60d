package transfer

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// z80 is the normal quantile of a power of four in five.
const z80 = 0.841621

// Difference is one probe's accuracy less another's, on the same images.
type Difference struct {
	Samples    int      `json:"samples"` // the images that both were scored on
	Difference float64  `json:"difference"`
	Interval   Interval `json:"interval"`
	Tied       bool     `json:"tied"` // the interval holds 0
	// ToSettle is, for a tie, about how many images in all would show a difference of this size
	// four times in five, taking it as at least half a point.
	ToSettle int `json:"to_settle,omitempty"`

	stdErr float64
}

// estimateAt returns the accuracy at n labels, or as near to n as is known. For n = 0 it is the measured one.
func (p *Probe) estimateAt(n int) pointEstimate {
	switch {
	case p.fewer != nil && n == p.fewer.N:
		return *p.fewer
	case p.curve != nil && n > p.Samples:
		return p.curve.at(min(n, Horizon*p.Samples))
	}
	return pointEstimate{Point: Point{p.Samples, p.Accuracy, p.Interval}, influence: hits(p.scored.Labels, p.Predicted)}
}

// compare returns p less q at n labels. Both must come from the same images, labels and options.
func (p *Probe) compare(q *Probe, n int) Difference {
	a, b := p.estimateAt(n), q.estimateAt(n)
	paired := p.scored.BalancedMean(floats.SubTo(make([]float64, len(a.influence)), a.influence, b.influence))
	stdErr := math.Sqrt(paired.Variance + a.modelStdErr*a.modelStdErr + b.modelStdErr*b.modelStdErr)
	d := Difference{Samples: p.Samples, Difference: a.Accuracy - b.Accuracy, stdErr: stdErr}
	d.Interval = Interval{max(-1, d.Difference-z95*stdErr), min(1, d.Difference+z95*stdErr)}
	if d.Tied = d.Interval[0] <= 0 && 0 <= d.Interval[1]; d.Tied {
		d.ToSettle = roundUp(float64(p.Samples) * max(1.1, math.Pow((z95+z80)*stdErr/max(math.Abs(d.Difference), 0.005), 2)))
	}
	return d
}
