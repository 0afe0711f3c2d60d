package transfer

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Optimism returns how much of a probe's accuracy is the luck of having been chosen among rivals on the same samples.
// Rivals that are nil, or were scored on other samples because they lost early, are ignored.
//
// It resamples the groups, chooses by the loss on those that were drawn, and scores that choice on the others
// (Tsamardinos, Greasidou and Borboudakis 2018). So it is 0 for a clear winner.
func Optimism(chosen *Probe, rivals []*Probe, seed uint64) float64 {
	const resamples = 500
	s := chosen.scored
	probes := slices.DeleteFunc(append([]*Probe{chosen}, rivals...), func(p *Probe) bool {
		return p == nil || !slices.Equal(p.scored.Labels, s.Labels)
	})
	type total struct{ loss, hits float64 }
	groups, counts := s.ByGroup(), s.counts()
	weights, totals := make([]float64, len(groups)), make([][]total, len(probes))
	for c, p := range probes {
		right := hits(s.Labels, p.Predicted)
		totals[c] = make([]total, len(groups))
		for g, group := range groups {
			weights[g] = 0
			for _, i := range group {
				weight := 1 / float64(counts[s.Labels[i]])
				weights[g] += weight
				totals[c][g].loss += weight * p.Losses[i]
				totals[c][g].hits += weight * right[i]
			}
		}
	}

	random, drawn := rand.New(rand.NewPCG(seed, 0)), make([]float64, len(groups))
	var lead, weight float64
	for range resamples {
		clear(drawn)
		for range groups {
			drawn[random.IntN(len(groups))]++
		}
		winner, least := 0, math.Inf(1)
		for c := range probes {
			var loss float64
			for g, times := range drawn {
				loss += times * totals[c][g].loss
			}
			if loss < least {
				winner, least = c, loss
			}
		}
		for g, times := range drawn {
			if times == 0 {
				lead += totals[0][g].hits - totals[winner][g].hits
				weight += weights[g]
			}
		}
	}
	return max(0, lead/weight)
}

// Lowered returns the score with its accuracy and interval lower by so much.
func (s Score) Lowered(by float64) Score {
	s.Accuracy = max(0, s.Accuracy-by)
	s.Interval = Interval{max(0, s.Interval[0]-by), max(0, s.Interval[1]-by)}
	return s
}
