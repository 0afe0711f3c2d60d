package neighbors

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

const (
	// exactRows is the size up to which comparing every pair costs about as much as the trees do.
	exactRows = 6000
	// exactDimension is the length to which longer rows are projected.
	exactDimension = 256
	// trees is the number of random projection trees. A close pair that one tree parts, another keeps.
	trees = 6
)

// Among returns the nearest other rows of each row, in n log n time. It is exact for up to 6,000 rows
// of 256 dimensions. More rows are compared only if they share a leaf in some random projection tree
// (Dasgupta and Freund 2008), and longer ones are first projected. That finds the neighbours that are
// much nearer than the rest, and misses some others. The Euclidean distances returned are always exact.
func (s Search) Among(ctx context.Context, rows [][]float32) ([][]Neighbor, error) {
	skip := s.Skip
	s.Skip = func(i, j int) bool { return i == j || skip != nil && skip(i, j) }
	if len(rows) <= blockRows || len(rows[0]) <= exactDimension || s.Cosine {
		return s.among(ctx, rows)
	}
	found, err := s.among(ctx, project(rows))
	if err != nil {
		return nil, err
	}
	return found, s.finishAll(ctx, found, rows)
}

// project adds each coordinate, with a random sign, to one of fewer. That keeps distances to about 5%.
func project(rows [][]float32) [][]float32 {
	random := rand.New(rand.NewPCG(0, 0))
	signs := lists.Of(len(rows[0]), func(int) float32 { return float32(2*random.IntN(2) - 1) })
	projected := slices.Collect(slices.Chunk(make([]float32, len(rows)*exactDimension), exactDimension))
	parallel.For(len(rows), func(i int) {
		sums := (*[exactDimension]float32)(projected[i])
		for j, v := range rows[i] {
			sums[j%exactDimension] += signs[j] * v
		}
	})
	return projected
}

func (s Search) finishAll(ctx context.Context, found [][]Neighbor, rows [][]float32) error {
	return parallel.Try(ctx, len(rows), func(i int) error {
		s.finish(found[i], rows[i], rows)
		return nil
	})
}

func (s Search) among(ctx context.Context, rows [][]float32) ([][]Neighbor, error) {
	if len(rows) <= exactRows || s.K == 0 {
		return s.Nearest(ctx, rows, rows)
	}
	found, centre := s.emptyLists(len(rows)), mean(rows)
	skip := s.Skip
	s.Skip = func(i, j int) bool { // An earlier tree may have found j already.
		return skip(i, j) || slices.ContainsFunc(found[i], func(n Neighbor) bool { return n.Index == j })
	}
	forest := make([][][]int, trees)
	err := parallel.Try(ctx, trees, func(tree int) (err error) {
		forest[tree], err = s.leaves(ctx, rows, centre, uint64(tree))
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, leaves := range forest {
		err := parallel.Try(ctx, len(leaves), func(leaf int) error {
			w := workspaces.Get().(*workspace)
			defer workspaces.Put(w)
			w.queries.load(rows, leaves[leaf], centre, s.Cosine)
			s.compare(w, &w.queries, &w.queries, found)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, s.finishAll(ctx, found, rows)
}

// leaves halves the rows at the median of one random projection after another, until each part fits a block.
func (s Search) leaves(ctx context.Context, rows [][]float32, centre []float32, seed uint64) ([][]int, error) {
	depth := 0
	for len(rows) > blockRows<<depth {
		depth++
	}
	// The line through two rows follows the directions in which the data varies.
	random, dimension := rand.New(rand.NewPCG(seed, 0)), len(centre)
	directions := make([]float32, 0, depth*dimension)
	for range depth {
		from, to := rows[random.IntN(len(rows))], rows[random.IntN(len(rows))]
		for j := range dimension {
			directions = append(directions, to[j]-from[j])
		}
	}
	projections := make([]float32, len(rows)*depth)
	var part block
	for _, indices := range blocks(len(rows)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		part.load(rows, indices, centre, s.Cosine)
		simd.Gemm(len(indices), depth, dimension, 1,
			simd.Matrix[float32]{Data: part.values, RowStep: dimension, ColStep: 1},
			simd.Matrix[float32]{Data: directions, RowStep: 1, ColStep: dimension},
			simd.Rows[float32]{Data: projections[indices[0]*depth:], Step: depth}, false)
	}
	parts := [][]int{lists.Indices(len(rows))}
	for level := range depth {
		var halves [][]int
		for _, part := range parts {
			slices.SortFunc(part, func(i, j int) int {
				return cmp.Compare(projections[i*depth+level], projections[j*depth+level])
			})
			halves = append(halves, part[:len(part)/2], part[len(part)/2:])
		}
		parts = halves
	}
	return parts, ctx.Err()
}
