package analysis

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/collect"
)

const mostClasses = 50

// normalised views a set as a matrix, without a copy: entry (i, j) is value·gains[i] − offsets[j].
type normalised struct {
	set            *features.Set
	gains, offsets []float64
	tau            float64 // the mean of ‖x_i − x_j‖²/p
}

// normalise centres the features and scales them to a mean square of 1, unless the mode is "none".
// With "l2" each row first gets unit length.
func normalise(set *features.Set, mode string) (*normalised, error) {
	n, p := set.Len(), set.Dimension
	x := &normalised{set: set, gains: make([]float64, n), offsets: make([]float64, p)}
	row, mean := make([]float64, p), make([]float64, p)
	for i := range n {
		x.gains[i] = 1
		if x.read(row, i); mode == "l2" {
			if norm := floats.Norm(row, 2); norm > 0 {
				x.gains[i] /= norm
			}
		}
		floats.AddScaled(mean, x.gains[i]/float64(n), row)
	}
	x.offsets = mean
	variance := 0.0
	for i := range n {
		x.read(row, i)
		variance += floats.Dot(row, row) / float64(n*p)
	}
	if !(variance > 1e-15*floats.Dot(mean, mean)/float64(p)) { // Less is the rounding of float32.
		return nil, errors.New("the images all have the same features, so there is nothing to analyse: check the model and its layer")
	}
	if mode == "none" {
		clear(x.offsets)
		x.tau = 2 * variance
		return x, nil
	}
	floats.Scale(1/math.Sqrt(variance), x.gains)
	floats.Scale(1/math.Sqrt(variance), x.offsets)
	x.tau = 2
	return x, nil
}

func (x *normalised) Dims() (n, p int) { return len(x.gains), len(x.offsets) }

func (x *normalised) At(i, j int) float64 {
	return float64(x.set.Values[i*len(x.offsets)+j])*x.gains[i] - x.offsets[j]
}

func (x *normalised) T() mat.Matrix { return mat.Transpose{Matrix: x} }

func (x *normalised) read(dst []float64, i int) {
	for j, value := range x.set.Row(i) {
		dst[j] = float64(value)*x.gains[i] - x.offsets[j]
	}
}

// rows returns a copy of these rows.
func (x *normalised) rows(rows []int) *mat.Dense {
	dense := mat.NewDense(len(rows), len(x.offsets), nil)
	for j, i := range rows {
		x.read(dense.RawRowView(j), i)
	}
	return dense
}

func gather[T any](ctx context.Context, n int, do func(i int) (T, error)) ([]T, error) {
	return collect.Parallel(ctx, n, do)
}

func meanOf[T any](results []T, number func(T) float64) float64 { return collect.Mean(results, number) }

func narrow(values []float64) []float32 { return collect.Float32s(values) }
