package rmt

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrConstant means that all the samples are equal.
var ErrConstant = errors.New("the images all have the same features, so there is nothing to analyse: check the model and its layer")

// A Normalisation says how features are prepared for the theory.
type Normalisation string

// The normalisations. The empty one is Centre.
const (
	Centre  Normalisation = "center" // Take away the mean, and scale to a mean square of 1.
	UnitL2  Normalisation = "l2"     // Give each row length 1, and then do as Centre does.
	AsGiven Normalisation = "none"
)

// Validate reports an unknown normalisation.
func (n Normalisation) Validate() error {
	if n != "" && n != Centre && n != UnitL2 && n != AsGiven {
		return fmt.Errorf("unknown normalisation %q: use center, l2 or none", string(n))
	}
	return nil
}

// Normalised views rows of float32 as a [mat.Matrix], without a copy: entry (i, j) is value·gains[i] − offsets[j].
type Normalised struct {
	MeanDistance float64 // the mean of ‖x_i − x_j‖²/p

	values         []float32
	gains, offsets []float64
}

// Normalise prepares rows of p values each. It is done once, before any split.
func Normalise(values []float32, p int, how Normalisation) (*Normalised, error) {
	const rounding = 1e-15 // float32 leaves this much variance in a constant, over its square.
	if err := how.Validate(); err != nil {
		return nil, err
	}
	n := len(values) / max(p, 1)
	x := &Normalised{values: values, gains: ones(n), offsets: make([]float64, p)}
	row, mean := make([]float64, p), make([]float64, p)
	for i := range n {
		if x.read(row, i); how == UnitL2 {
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
		variance += squaredNorm(row) / float64(n*p)
	}
	if !(variance > rounding*squaredNorm(mean)/float64(p)) {
		return nil, ErrConstant
	}
	if how == AsGiven {
		clear(x.offsets)
		x.MeanDistance = 2 * variance
		return x, nil
	}
	floats.Scale(1/math.Sqrt(variance), x.gains)
	floats.Scale(1/math.Sqrt(variance), x.offsets)
	x.MeanDistance = 2
	return x, nil
}

// Dims returns the numbers of samples and of features.
func (x *Normalised) Dims() (n, p int) { return len(x.gains), len(x.offsets) }

// At returns feature j of sample i.
func (x *Normalised) At(i, j int) float64 {
	return float64(x.values[i*len(x.offsets)+j])*x.gains[i] - x.offsets[j]
}

// T returns the transpose.
func (x *Normalised) T() mat.Matrix { return mat.Transpose{Matrix: x} }

func (x *Normalised) read(dst []float64, i int) {
	for j := range dst {
		dst[j] = x.At(i, j)
	}
}
