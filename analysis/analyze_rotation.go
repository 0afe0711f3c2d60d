package analysis

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// twinDraws is the number of Gaussian twins in each rotation.
const twinDraws = 3

// A rotation is one turn of the split. The mixture and the twins come from three parts and never see the fourth.
type rotation struct {
	index int
	seed  uint64

	mixture  *rmt.Mixture
	held     sample
	twins    []sample
	observed *rmt.Observation // of held
}

// A sample has the split's labels.
type sample struct {
	gram *mat.SymDense
	axes *mat.Dense // coordinates on the mixture's principal axes
}

func (a *analyzer) newRotation(held int) (*rotation, error) {
	rows, labels := a.split.others(held)
	others := a.x.rows(rows)
	mixture, err := rmt.Estimate(others, labels, a.split.counts)
	if err != nil {
		return nil, err
	}
	newSample := func(x *mat.Dense, axes int) sample {
		return sample{linalg.Gram(1/float64(a.set.Dimension), x), mixture.Project(x, axes)}
	}
	r := &rotation{index: held, seed: (a.Seed*parts + uint64(held)) << 8, mixture: mixture}
	r.held = newSample(a.x.rows(a.split.rows[held]), max(len(rows)/8, projections))
	for draw := range uint64(twinDraws) {
		twin, err := cluster.Twin(others, labels, a.split.counts, r.seed+draw)
		if err != nil {
			return nil, err
		}
		r.twins = append(r.twins, newSample(twin, projections))
	}
	r.observed, err = rmt.Observe(r.held.gram, a.set.Dimension, a.split.labels)
	return r, err
}

var errNoTheory = errors.New("this rests on the moments of the classes, which couldn't be estimated")

// gather runs do(0) to do(n − 1) in parallel, and returns their results or the first one's error.
func gather[T any](ctx context.Context, n int, do func(i int) (T, error)) ([]T, error) {
	results, errs := make([]T, n), make([]error, n)
	parallel.For(n, func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			results[i], errs[i] = do(i)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return results, nil
}

// eachRotation gathers a result from every rotation.
func eachRotation[T any](ctx context.Context, a *analyzer, do func(*rotation) (T, error)) ([]T, error) {
	if a.rotations == nil {
		return nil, errNoTheory
	}
	return gather(ctx, parts, func(i int) (T, error) { return do(a.rotations[i]) })
}

// spreadOf returns the mean and the standard deviation of one number from each result.
func spreadOf[T any](results []T, number func(T) float64) (mean, deviation float64) {
	numbers := make([]float64, len(results))
	for i, result := range results {
		numbers[i] = number(result)
	}
	return stat.MeanStdDev(numbers, nil)
}

func meanOf[T any](results []T, number func(T) float64) float64 {
	mean, _ := spreadOf(results, number)
	return mean
}

// meanMatrix returns the mean of one matrix from each result, as rows.
func meanMatrix[T any](results []T, matrix func(T) mat.Matrix) [][]float64 {
	n, m := matrix(results[0]).Dims()
	rows := make([][]float64, n)
	for i := range rows {
		for j := range m {
			rows[i] = append(rows[i], meanOf(results, func(result T) float64 { return matrix(result).At(i, j) }))
		}
	}
	return rows
}

// narrow keeps what is only drawn short in the JSON.
func narrow(values []float64) []float32 {
	short := make([]float32, len(values))
	for i, v := range values {
		short[i] = float32(max(-math.MaxFloat32, min(v, math.MaxFloat32)))
	}
	return short
}
