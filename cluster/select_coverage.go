package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// exchangePasses is how often each greedy pick may give way to a better one nearby.
const exchangePasses = 2

// coverage chooses the rows S of a sample that maximise Σ_i w_i max_{j∈S} k(i, j), with k = exp(cos − 1).
type coverage struct {
	values    []float32 // the sample's unit rows, end to end
	dimension int
	weights   []float32
	kernel    [][]float32
	covered   []float32 // by row, its largest k to a row that was added
}

func newCoverage(ctx context.Context, unit [][]float32, weights []float32) (c *coverage, err error) {
	c = &coverage{values: slices.Concat(unit...), dimension: len(unit[0]), weights: weights, covered: make([]float32, len(unit))}
	c.kernel, err = c.kernelRows(ctx, unit)
	return c, err
}

// kernelRows returns k between each of some unit rows and the sample.
func (c *coverage) kernelRows(ctx context.Context, unit [][]float32) ([][]float32, error) {
	const blockRows = 512
	n, p := len(c.covered), c.dimension
	kernel := make([]float32, len(unit)*n)
	err := parallel.Try(ctx, (len(unit)+blockRows-1)/blockRows, func(b int) error {
		block := unit[b*blockRows : min(len(unit), (b+1)*blockRows)]
		products := kernel[b*blockRows*n:][:len(block)*n]
		simd.Gemm(len(block), n, p, 1,
			simd.Matrix[float32]{Data: slices.Concat(block...), RowStep: p, ColStep: 1},
			simd.Matrix[float32]{Data: c.values, RowStep: 1, ColStep: p},
			simd.Rows[float32]{Data: products, Step: n}, false)
		for i, cosine := range products {
			products[i] = float32(math.Exp(float64(cosine - 1)))
		}
		return nil
	})
	return slices.Collect(slices.Chunk(kernel, n)), err
}

// add puts unit rows from outside the sample into S.
func (c *coverage) add(ctx context.Context, unit [][]float32) error {
	kernel, err := c.kernelRows(ctx, unit)
	for _, row := range kernel {
		raise(c.covered, row)
	}
	return err
}

// raise sets covered to the larger of itself and a row of the kernel, and returns it.
func raise(covered, row []float32) []float32 {
	for i, k := range row {
		if k > covered[i] {
			covered[i] = k
		}
	}
	return covered
}

// gain is what row j adds to the objective, times √w_j: between two rows that cover as much, the uncertain one teaches more.
func (c *coverage) gain(j int, covered []float32) float64 {
	var sum float32
	for i, k := range c.kernel[j] {
		if k > covered[i] {
			sum += c.weights[i] * (k - covered[i])
		}
	}
	return float64(sum) * math.Sqrt(float64(c.weights[j]))
}

// choose returns so many rows of the sample, in order of their gains.
func (c *coverage) choose(ctx context.Context, count int) ([]int, error) {
	picks := c.greedy(ctx, lists.Indices(len(c.kernel)), count)
	for range exchangePasses {
		c.exchange(ctx, picks)
	}
	return c.greedy(ctx, picks, count), ctx.Err()
}

// greedy takes the candidate with the largest gain, again and again. Gains only fall, so an old one is an upper bound,
// and only the leader's is computed afresh (Minoux 1978).
func (c *coverage) greedy(ctx context.Context, candidates []int, count int) (picks []int) {
	type bound struct {
		row  int
		gain float64
	}
	ascending := func(a, b bound) int { return cmp.Or(cmp.Compare(a.gain, b.gain), cmp.Compare(b.row, a.row)) }
	covered, queue := slices.Clone(c.covered), make([]bound, len(candidates))
	parallel.For(len(queue), func(q int) { queue[q] = bound{candidates[q], c.gain(candidates[q], covered)} })
	slices.SortFunc(queue, ascending)
	for len(picks) < count && ctx.Err() == nil {
		leader := queue[len(queue)-1]
		queue, leader.gain = queue[:len(queue)-1], c.gain(leader.row, covered)
		if place, _ := slices.BinarySearchFunc(queue, leader, ascending); place < len(queue) {
			queue = slices.Insert(queue, place, leader)
		} else {
			picks = append(picks, leader.row)
			raise(covered, c.kernel[leader.row])
		}
	}
	return picks
}

// exchange replaces each pick in turn by the best of the rows that it is nearest to. An early greedy pick lies between
// clusters, and moves into one once later picks cover the others.
func (c *coverage) exchange(ctx context.Context, picks []int) {
	later := make([][]float32, len(picks)) // what the picks after each cover
	covered := c.covered
	for q, pick := range slices.Backward(picks) {
		later[q] = covered
		covered = raise(slices.Clone(covered), c.kernel[pick])
	}
	earlier := make([]float32, len(c.covered))
	for q, pick := range picks {
		if ctx.Err() != nil {
			return
		}
		others := raise(slices.Clone(later[q]), earlier)
		best := c.gain(pick, others)
		for j, k := range c.kernel[pick] {
			if k <= others[j] {
				continue
			}
			if gain := c.gain(j, others); gain > best && !slices.Contains(picks, j) {
				picks[q], best = j, gain
			}
		}
		raise(earlier, c.kernel[picks[q]])
	}
}
