package features

import (
	"cmp"
	"context"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/neighbors"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

const (
	// A row's usual distance is that to its tenth nearest row of another group.
	usualRank = 10
	// closeRatio is the [Pair.Ratio] under which a pair is close.
	closeRatio = 0.7
)

// A Pair is two rows of different groups whose features are unusually close, as those of two photos of one object are.
type Pair struct {
	A, B int
	// Ratio is their distance over the smaller of their usual distances, which are to their tenth nearest rows.
	Ratio float64
}

// ClosePairs returns the close pairs, closest first. They depend on the model and prove nothing, so
// they don't share a group by default. A set needs some 40 rows to have any.
func (s *Set) ClosePairs(ctx context.Context) ([]Pair, error) {
	if s.Len() < 4*usualRank {
		return nil, nil
	}
	search := neighbors.Search{K: usualRank, Skip: func(i, j int) bool { return s.Groups[i] == s.Groups[j] }}
	found, err := search.Among(ctx, s.rows())
	if err != nil {
		return nil, err
	}
	usual := func(i int) float64 {
		if len(found[i]) < usualRank {
			return 0
		}
		return float64(found[i][usualRank-1].Distance)
	}
	var pairs []Pair
	for i, list := range found {
		for _, neighbor := range list {
			j := neighbor.Index
			if ratio := float64(neighbor.Distance) / min(usual(i), usual(j)); ratio < closeRatio {
				pairs = append(pairs, Pair{min(i, j), max(i, j), ratio})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Ratio, b.Ratio), cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B))
	})
	return slices.Compact(pairs), nil
}

// GroupsWith returns what Groups would be if the two rows of each pair shared a group.
func (s *Set) GroupsWith(pairs []Pair) []int {
	groups := split.NewPartition(len(s.Groups), s.Groups)
	for _, pair := range pairs {
		groups.Join(pair.A, pair.B)
	}
	return groups.Groups()
}
