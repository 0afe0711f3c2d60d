package transfer

import (
	"context"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/neighbors"
)

// The neighbours' vote. Both are round numbers that did well on the tuning sets; bench/mistakes measures them.
const (
	voters     = 10
	voteWeight = 1. / 3 // beside the probe's scores
)

// suspicions returns, for each sample with scores, one less the calibrated probability of its label. To the probe's
// held-out scores it adds the vote of the nearest samples, which see what no linear rule can. Copies share a label,
// right or wrong, so a sample's own group has no vote.
func suspicions(ctx context.Context, s Samples, scores [][]float32) ([]float64, error) {
	scored := lists.Where(len(scores), func(i int) bool { return scores[i] != nil })
	s = s.Subset(scored)
	search := neighbors.Search{K: voters, Cosine: true, Skip: func(i, j int) bool { return s.group(i) == s.group(j) }}
	nearest, err := search.Among(ctx, s.Rows)
	if err != nil {
		return nil, err
	}
	withVotes := func(i int) []float32 {
		sums := slices.Clone(scores[scored[i]])
		for _, neighbour := range nearest[i] {
			sums[s.Labels[neighbour.Index]] += voteWeight / voters
		}
		return sums
	}
	// One temperature needs few samples, and a second copy of all the scores may not fit in memory.
	const enough = 2000
	var some [][]float32
	var labels []int
	for i := 0; i < len(scored); i += 1 + len(scored)/enough {
		some = append(some, withVotes(i))
		labels = append(labels, s.Labels[i])
	}
	temperature, all := Temperature(some, labels), make([]float64, len(scores))
	for i, sample := range scored {
		all[sample] = 1 - Softmax(withVotes(i), temperature)[s.Labels[i]]
	}
	return all, nil
}
