package transfer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/neighbors"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// smoothOverNeighbors returns the centred unit rows U after some steps of F ← (1 − α)U + αGF, at unit length again.
// G is D^(−1/2) A D^(−1/2), where A_ij counts which of i and j has the other among its nearest (Zhou et al. 2004).
func smoothOverNeighbors(ctx context.Context, rows [][]float32) ([][]float32, error) {
	origin := linalg.MeanRow(rows)
	unit := linalg.UnitRows(rows, origin)
	// In a small pool the usual number of neighbours would reach across the classes.
	nearest, err := neighbors.Search{K: min(graphNeighbors, len(rows)/rowsPerNeighbor), Cosine: true}.Among(ctx, rows)
	if err != nil {
		return nil, err
	}
	edges := make([][]int, len(rows))
	for i, list := range nearest {
		for _, neighbor := range list {
			edges[i] = append(edges[i], neighbor.Index)
			edges[neighbor.Index] = append(edges[neighbor.Index], i)
		}
	}
	smoothed := unit
	for range smoothingSteps {
		next := make([][]float32, len(rows))
		err := parallel.Try(ctx, len(rows), func(i int) error {
			next[i] = slices.Clone(unit[i])
			blas32.Scal(1-neighborsShare, vector(next[i]))
			for _, j := range edges[i] {
				weight := neighborsShare / math.Sqrt(float64(len(edges[i])*len(edges[j])))
				blas32.Axpy(float32(weight), vector(smoothed[j]), vector(next[i]))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		smoothed = next
	}
	return linalg.UnitRows(smoothed, make([]float64, len(origin))), nil
}

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}
