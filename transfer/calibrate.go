package transfer

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Softmax returns the probabilities exp(s/T)/Σ exp(s/T) of the scores s at the temperature T.
func Softmax(scores []float32, temperature float64) []float64 {
	p := make([]float64, len(scores))
	for a, score := range scores {
		p[a] = float64(score) / temperature
	}
	total := floats.LogSumExp(p)
	for a := range p {
		p[a] = math.Exp(p[a] - total)
	}
	return p
}

// Temperature returns the one at which the [Softmax] of held-out scores, as in [Probe.Scores], makes the labels
// likeliest (Guo et al. 2017). A sample without a score for its label is ignored.
//
// Each of the n labels counts as 1/(n+2) in doubt, as in Platt's scaling, so that a few samples without a mistake
// don't make the classifier certain.
func Temperature(scores [][]float32, labels []int) float64 {
	const lowest, highest, steps = 1e-3, 1e3, 20
	var scored []int
	for i, row := range scores {
		if row != nil && labels[i] >= 0 && !math.IsInf(float64(row[labels[i]]), -1) {
			scored = append(scored, i)
		}
	}
	doubt := 1 / float64(len(scored)+2)
	// The loss is convex in 1/T. Its slope is the score that the probabilities expect, less that which the labels give.
	overconfident := func(temperature float64) bool {
		var slope float64
		for _, i := range scored {
			var sum, others float64
			for a, p := range Softmax(scores[i], temperature) {
				if score := float64(scores[i][a]); !math.IsInf(score, -1) {
					slope += p * score
					if a != labels[i] {
						sum += score
						others++
					}
				}
			}
			slope -= (1-doubt)*float64(scores[i][labels[i]]) + doubt*sum/max(others, 1)
		}
		return slope > 0
	}
	low, high := lowest, highest
	for range steps {
		if middle := math.Sqrt(low * high); overconfident(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Sqrt(low * high)
}
