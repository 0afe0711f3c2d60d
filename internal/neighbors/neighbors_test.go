package neighbors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func gaussianRows(n, p int, offset float32, seed uint64) [][]float32 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]float32, n*p)
	for i := range values {
		values[i] = offset + float32(random.NormFloat64())
	}
	return slices.Collect(slices.Chunk(values, p))
}

func unitRows(rows [][]float32, centre []float32) (scaled [][]float32) {
	for _, row := range rows {
		row, length := slices.Clone(row), Distance(row, centre)
		for j := range row {
			row[j] = (row[j] - centre[j]) / length
		}
		scaled = append(scaled, row)
	}
	return scaled
}

func TestNearestEqualsSortingAllDistances(t *testing.T) {
	queries, references := gaussianRows(530, 7, 1000, 1), gaussianRows(600, 7, 1000, 2)
	for _, cosine := range []bool{false, true} {
		search := Search{K: 4, Cosine: cosine, Skip: func(i, j int) bool { return (i+j)%3 == 0 }}
		found, err := search.Nearest(t.Context(), queries, references)
		if err != nil {
			t.Fatal(err)
		}
		from, to := queries, references
		if cosine {
			from, to = unitRows(queries, mean(references)), unitRows(references, mean(references))
		}
		for i, query := range from {
			var want []Neighbor
			for j, reference := range to {
				if !search.Skip(i, j) {
					want = append(want, Neighbor{j, Distance(query, reference)})
				}
			}
			slices.SortFunc(want, func(a, b Neighbor) int { return cmp.Compare(a.Distance, b.Distance) })
			if !slices.EqualFunc(found[i], want[:4], func(a, b Neighbor) bool {
				return a.Index == b.Index && math.Abs(float64(a.Distance-b.Distance)) < 1e-4
			}) {
				t.Fatalf("cosine %v, query %d: got %v, want %v", cosine, i, found[i], want[:4])
			}
		}
	}
}

func TestAmongFindsClosePairsInALargeSet(t *testing.T) {
	t.Run("many rows", func(t *testing.T) { wantClosePairs(t, gaussianRows(2*exactRows, 32, 0, 3)) })
	t.Run("long rows", func(t *testing.T) { wantClosePairs(t, gaussianRows(600, 1000, 0, 3)) })
}

func wantClosePairs(t *testing.T, rows [][]float32) {
	t.Helper()
	n := len(rows)
	for i := 0; i < n; i += 2 {
		for j := range rows[i] {
			rows[i][j] = rows[i+1][j] + 0.2*rows[i][j]
		}
	}
	found, err := Search{K: 2}.Among(t.Context(), rows)
	if err != nil {
		t.Fatal(err)
	}
	missed := 0
	for i, list := range found {
		if list[0].Index == list[1].Index || list[0].Distance != Distance(rows[i], rows[list[0].Index]) {
			t.Fatalf("row %d has the neighbours %v", i, list)
		}
		if list[0].Index != i^1 {
			missed++
		}
	}
	if missed > n/200 {
		t.Errorf("missed %d of %d", missed, n)
	}
}

func TestFewRowsAndCancellation(t *testing.T) {
	found, err := Search{K: 5}.Among(t.Context(), [][]float32{{0}, {3}})
	if got := fmt.Sprint(found, err); got != "[[{1 3}] [{0 3}]] <nil>" {
		t.Error(got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{10, exactRows + 1} {
		if _, err := (Search{K: 1}).Among(ctx, gaussianRows(n, 2, 0, 4)); !errors.Is(err, context.Canceled) {
			t.Errorf("%d rows: got %v", n, err)
		}
	}
}
