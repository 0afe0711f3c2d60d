// Package collect gathers one result from each fold or class, and averages the results.
package collect

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// Parallel runs do(0) to do(n − 1) on all cores, and returns their results. Of several errors it returns the one
// with the lowest index, so that a report which quotes it doesn't depend on the number of cores.
func Parallel[T any](ctx context.Context, n int, do func(i int) (T, error)) ([]T, error) {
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

// MeanStdDev returns the mean and the standard deviation of one number from each result.
func MeanStdDev[T any](results []T, number func(T) float64) (mean, deviation float64) {
	return stat.MeanStdDev(lists.Map(results, number), nil)
}

// Mean returns the mean of one number from each result.
func Mean[T any](results []T, number func(T) float64) float64 {
	mean, _ := MeanStdDev(results, number)
	return mean
}

// MeanMatrix returns the mean of one matrix from each result, as rows.
func MeanMatrix[T any](results []T, matrix func(T) mat.Matrix) [][]float64 {
	n, m := matrix(results[0]).Dims()
	return lists.Of(n, func(i int) []float64 {
		return lists.Of(m, func(j int) float64 { return Mean(results, func(result T) float64 { return matrix(result).At(i, j) }) })
	})
}

// Float32s rounds values that are only drawn, which keeps them short in JSON. They stay finite.
func Float32s(values []float64) []float32 {
	return lists.Map(values, func(v float64) float32 { return float32(max(-math.MaxFloat32, min(v, math.MaxFloat32))) })
}
