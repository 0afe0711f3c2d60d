// Package neighbors finds the nearest neighbours of vectors by blocked matrix products, so that no
// n×n matrix is ever held. Results don't depend on the number of cores.
package neighbors

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// A Neighbor is a row and its Euclidean distance from the query.
type Neighbor struct {
	Index    int
	Distance float32
}

// Search says which neighbours to find.
type Search struct {
	K int // The most neighbours to return for a query.
	// Cosine scales each vector to unit length, after the mean of the references is taken from it.
	// A distance d then stands for the cosine 1 − d²/2.
	Cosine bool
	// Skip, if set, rules out a reference for a query. It is called from many goroutines at once.
	Skip func(query, reference int) bool
}

// blockRows is the side of a block of products. A block takes a few milliseconds, and 1 MB.
const blockRows = 512

// Nearest returns the nearest references of each query, nearest first. Of equally near ones the
// earlier comes first. It compares every pair; the only error is that of the context.
func (s Search) Nearest(ctx context.Context, queries, references [][]float32) ([][]Neighbor, error) {
	found := s.emptyLists(len(queries))
	if len(references) == 0 || s.K == 0 {
		return found, nil
	}
	centre := mean(references)
	queryBlocks, referenceBlocks := blocks(len(queries)), blocks(len(references))
	err := parallel.Try(ctx, len(queryBlocks), func(q int) error {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		w.queries.load(queries, queryBlocks[q], centre, s.Cosine)
		for _, indices := range referenceBlocks {
			if err := ctx.Err(); err != nil {
				return err
			}
			w.references.load(references, indices, centre, s.Cosine)
			s.compare(w, &w.queries, &w.references, found)
		}
		for _, i := range queryBlocks[q] {
			s.finish(found[i], queries[i], references)
		}
		return nil
	})
	return found, err
}

func (s Search) emptyLists(n int) [][]Neighbor {
	all := make([]Neighbor, n*s.K)
	return lists.Of(n, func(i int) []Neighbor { return all[i*s.K:][:0:s.K] })
}

// compare offers each reference of a block to each query of another. Until finish, the lists hold
// the squared distances ‖a‖² + ‖b‖² − 2a·b.
func (s Search) compare(w *workspace, queries, references *block, found [][]Neighbor) {
	width := len(references.indices)
	w.products = slices.Grow(w.products[:0], len(queries.indices)*width)[:len(queries.indices)*width]
	simd.Gemm(len(queries.indices), width, queries.dimension, -2,
		simd.Matrix[float32]{Data: queries.values, RowStep: queries.dimension, ColStep: 1},
		simd.Matrix[float32]{Data: references.values, RowStep: 1, ColStep: references.dimension},
		simd.Rows[float32]{Data: w.products, Step: width}, false)
	for row, i := range queries.indices {
		bound, own := s.bound(found[i]), queries.squares[row]
		squares := references.squares[:width]
		for column, product := range w.products[row*width:][:width] {
			square := product + squares[column] + own
			if square >= bound {
				continue
			}
			if j := references.indices[column]; s.Skip == nil || !s.Skip(i, j) {
				found[i] = insert(found[i], Neighbor{j, square})
				bound = s.bound(found[i])
			}
		}
	}
}

// bound returns the distance that a reference must be under to enter a list.
func (s Search) bound(list []Neighbor) float32 {
	if len(list) < s.K {
		return float32(math.Inf(1))
	}
	return list[s.K-1].Distance
}

// insert adds a neighbour to a sorted list. A full list loses its last.
func insert(list []Neighbor, neighbor Neighbor) []Neighbor {
	list = list[:min(len(list)+1, cap(list))]
	at := len(list) - 1
	for ; at > 0 && list[at-1].Distance > neighbor.Distance; at-- {
		list[at] = list[at-1]
	}
	list[at] = neighbor
	return list
}

// finish turns squares into distances. Euclidean ones are computed afresh from the differences,
// since the products lose the small distances to rounding.
func (s Search) finish(list []Neighbor, query []float32, references [][]float32) {
	for i, neighbor := range list {
		if s.Cosine {
			list[i].Distance = float32(math.Sqrt(float64(max(neighbor.Distance, 0))))
		} else {
			list[i].Distance = Distance(query, references[neighbor.Index])
		}
	}
	slices.SortFunc(list, func(a, b Neighbor) int {
		return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.Index, b.Index))
	})
}

// Distance returns ‖a − b‖.
func Distance(a, b []float32) float32 {
	var sum float64
	for j, v := range b[:len(a)] {
		difference := float64(a[j] - v)
		sum += difference * difference
	}
	return float32(math.Sqrt(sum))
}

// A block is a centred copy of some rows, laid out for a product.
type block struct {
	indices   []int
	dimension int
	values    []float32
	squares   []float32 // The squared length of each row.
}

func (b *block) load(rows [][]float32, indices []int, centre []float32, unit bool) {
	b.indices, b.dimension = indices, len(centre)
	b.values = slices.Grow(b.values[:0], len(indices)*b.dimension)[:len(indices)*b.dimension]
	b.squares = b.squares[:0]
	for at, i := range indices {
		row := b.values[at*b.dimension:][:b.dimension]
		var square float32
		for j, v := range rows[i][:len(row)] {
			v -= centre[j]
			row[j] = v
			square += v * v
		}
		if unit && square > 0 {
			scale := float32(1 / math.Sqrt(float64(square)))
			for j := range row {
				row[j] *= scale
			}
		}
		if unit {
			square = 1 // A row at the centre has the cosine 0 with every other.
		}
		b.squares = append(b.squares, square)
	}
}

// A workspace is the memory that one goroutine reuses from block to block.
type workspace struct {
	queries, references block
	products            []float32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func blocks(n int) [][]int { return slices.Collect(slices.Chunk(lists.Indices(n), blockRows)) }

func mean(rows [][]float32) []float32 { return lists.Convert[float32](linalg.MeanRow(rows)) }
