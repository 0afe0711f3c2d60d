package transfer

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// outcomes sum up each sample's held-out scores, as a mean over the probes that scored it.
type outcomes struct {
	hits, own, squares []float64 // whether its class scored highest, that class's score, and the scores' squared norm
	times              []float64 // that it was scored
}

func newOutcomes(n int) *outcomes {
	return &outcomes{make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)}
}

// add takes the scores of sample i for the given classes, and returns whether they make a hit.
func (o *outcomes) add(i, label int, classes []int, scores []float64) (hit float64) {
	var own float64
	for column, a := range classes {
		if a == label {
			own = scores[column]
		}
	}
	if classes[floats.MaxIdx(scores)] == label {
		hit = 1
	}
	o.times[i]++
	o.hits[i] += (hit - o.hits[i]) / o.times[i]
	o.own[i] += (own - o.own[i]) / o.times[i]
	o.squares[i] += (floats.Dot(scores, scores) - o.squares[i]) / o.times[i]
	return hit
}

func (o *outcomes) fit(s Samples) fit {
	k, _ := present(s.counts())
	return fit{s.BalancedMean(o.own).Mean, s.BalancedMean(o.squares).Mean, 1 - 1/float64(k)}
}

// checkpoint describes the probes, which were trained on this many samples.
func (o *outcomes) checkpoint(s Samples, trained float64) Checkpoint {
	const tiny = 1e-9 // keeps the ratios finite for scores that explain nothing, or everything
	f := o.fit(s)
	explained := min(max(f.explained(), tiny), 1-tiny)
	lead := math.Sqrt(explained * max(f.square, tiny*tiny) / f.total)
	return Checkpoint{rmt.RidgeFit{Samples: trained, Lead: lead, Scatter: 1/explained - 1}, s.BalancedMean(o.hits).Mean}
}

// leverageOdds returns δ, for which a sample of weight w has the leverage wδ/(1 + wδ). The leverages sum to the
// degrees of freedom.
func (t *tuned) leverageOdds() float64 {
	var freedom float64
	for _, value := range t.values {
		freedom += value / (value + t.penalty)
	}
	low, high := 1e-12, 1e12
	for range 32 {
		odds, sum := math.Sqrt(low*high), 0.0
		for a, w := range t.weights {
			sum += float64(t.sizes[a]) * w * odds / (1 + w*odds)
		}
		if sum < freedom {
			low = odds
		} else {
			high = odds
		}
	}
	return low
}

// evenHanded returns a function that undoes a fold's bias against the small classes that it takes from.
// The probe shrinks its prediction for a class by 1/(1 + wδ), and a class that has lost a sample has a larger weight w.
// That costs a class of four several points, which the probe of all the samples doesn't lose.
// The function's result is valid until its next call.
func (t *tuned) evenHanded(h Head, odds float64) func(scores []float64) []float64 {
	taken := Samples{Labels: lists.Pick(t.Labels, h.HeldOut), Classes: t.Classes}.counts()
	k := float64(len(h.Classes))
	factors, corrected := make([]float64, len(h.Classes)), make([]float64, len(h.Classes))
	for column, a := range h.Classes {
		weight := float64(t.n-len(h.HeldOut)) / (k * float64(t.sizes[a]-taken[a]))
		factors[column] = (1 + weight*odds) / (1 + t.weights[a]*odds)
	}
	return func(scores []float64) []float64 {
		for column, score := range scores {
			corrected[column] = (score + 1/k) * factors[column]
		}
		floats.AddConst(-floats.Sum(corrected)/k, corrected)
		return corrected
	}
}
