package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// RandomEvery is how often a pick is a random one: accuracy on those alone is the pool's.
const RandomEvery = 5

// A large pool is covered in batches, each from a fresh random sample, whose kernel matrix takes 256 MiB.
const (
	coverageSample = 8192
	batchPicks     = coverageSample / 8
)

// The errors of [Select].
var (
	ErrBudget    = errors.New("the number of images to label must be at least 1")
	ErrEmptyPool = errors.New("no image is left to label")
)

// SelectOptions are the choices of [Select]. All but Budget are optional.
type SelectOptions struct {
	Budget   int   // how many rows to pick
	Labelled []int // the rows that have a label
	Excluded []int // other rows not to pick
	Groups   []int // by row; rows with the same number are copies, of which one is enough
	// Predicted and Margins are each row's class under the labels so far, and its lead over the next best class.
	Predicted []int
	Margins   []float64
	Seed      uint64
}

// A Pick is a row to label.
type Pick struct {
	Row    int
	Random bool // It was drawn at random, and not chosen.
}

// Select picks the rows to label, the most useful first and with the random ones spread among them.
// They are fewer than the budget only if no group is left.
//
// The chosen rows S cover the pool: they maximise Σ_i w_i max_{j∈S} exp(cos(x_i, x_j) − 1) over the centred rows, where
// S also holds the labelled and the random ones. That is the objective of MaxHerding (Bae et al. 2024) when every w is 1.
// Margins raise the weight of uncertain rows and of rare classes.
func Select(ctx context.Context, rows [][]float32, o SelectOptions) ([]Pick, error) {
	if err := o.validate(rows); err != nil {
		return nil, err
	}
	source := rand.New(rand.NewPCG(o.Seed, uint64(len(o.Labelled))))
	left := o.candidates(source.Perm(len(rows)))
	if len(left) == 0 {
		return nil, ErrEmptyPool
	}
	budget := min(o.Budget, len(left))
	drawn := budget / RandomEvery
	if len(o.Labelled) == 0 && budget == len(left) {
		drawn = budget // The whole pool is a fair sample of itself.
	}
	origin, weights := linalg.MeanRow(rows), o.weights(len(rows), left)
	random, left := left[:drawn], left[drawn:]
	var chosen []int
	for len(chosen) < budget-drawn {
		sample := left[:min(len(left), coverageSample)]
		c, err := newCoverage(ctx, linalg.UnitRows(lists.Pick(rows, sample), origin), lists.Pick(weights, sample))
		if err != nil {
			return nil, err
		}
		for block := range slices.Chunk(slices.Concat(o.Labelled, random, chosen), batchPicks) {
			if err := c.add(ctx, linalg.UnitRows(lists.Pick(rows, block), origin)); err != nil {
				return nil, err
			}
		}
		batch, err := c.choose(ctx, min(batchPicks, budget-drawn-len(chosen)))
		if err != nil {
			return nil, err
		}
		batch = lists.Pick(sample, batch)
		chosen = append(chosen, batch...)
		left = lists.Without(left, batch)
		source.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
	}
	return interleave(chosen, random), nil
}

func (o SelectOptions) validate(rows [][]float32) error {
	n := len(rows)
	switch {
	case o.Budget < 1:
		return ErrBudget
	case o.Groups != nil && len(o.Groups) != n, o.Margins != nil && len(o.Margins) != n, len(o.Predicted) != len(o.Margins):
		return fmt.Errorf("%d rows have %d groups, %d margins and %d predicted classes", n, len(o.Groups), len(o.Margins), len(o.Predicted))
	case slices.ContainsFunc(slices.Concat(o.Labelled, o.Excluded), func(row int) bool { return row < 0 || row >= n }):
		return fmt.Errorf("a labelled or excluded row is not one of the %d", n)
	case slices.ContainsFunc(rows, func(row []float32) bool { return len(row) == 0 || len(row) != len(rows[0]) }):
		return errors.New("the rows are empty or differ in length")
	}
	return nil
}

// candidates keeps the first row of each group that has no labelled or excluded one.
func (o SelectOptions) candidates(shuffled []int) (rows []int) {
	group := func(row int) int {
		if o.Groups == nil {
			return row
		}
		return o.Groups[row]
	}
	taken := map[int]bool{}
	for _, row := range slices.Concat(o.Labelled, o.Excluded) {
		taken[group(row)] = true
	}
	for _, row := range shuffled {
		if !taken[group(row)] {
			taken[group(row)] = true
			rows = append(rows, row)
		}
	}
	return rows
}

// weights returns exp(−margin/m)/√size for each row, with m the candidates' median margin and size that of the row's
// predicted class.
func (o SelectOptions) weights(n int, candidates []int) []float32 {
	weights := slices.Repeat([]float32{1}, n)
	if o.Margins == nil {
		return weights
	}
	sizes := map[int]float64{}
	for _, row := range candidates {
		sizes[o.Predicted[row]]++
	}
	median := slices.Sorted(slices.Values(lists.Pick(o.Margins, candidates)))[len(candidates)/2]
	for _, row := range candidates {
		weights[row] = float32(math.Exp(-o.Margins[row]/max(median, math.SmallestNonzeroFloat32)) / math.Sqrt(sizes[o.Predicted[row]]))
	}
	return weights
}

// interleave spreads the random picks, so that any start of the list has its share of them.
func interleave(chosen, random []int) (picks []Pick) {
	for len(chosen)+len(random) > 0 {
		if len(chosen) == 0 || len(random) > 0 && (len(picks)+1)%RandomEvery == 0 {
			picks, random = append(picks, Pick{random[0], true}), random[1:]
		} else {
			picks, chosen = append(picks, Pick{chosen[0], false}), chosen[1:]
		}
	}
	return picks
}
