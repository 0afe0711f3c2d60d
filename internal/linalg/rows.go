package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Centred returns the matrix whose row i is rows[i] − origin. A nil origin is zero.
func Centred[R, O float32 | float64](rows [][]R, origin []O) *mat.Dense {
	a := mat.NewDense(len(rows), len(rows[0]), nil)
	forRanges(len(rows), 128, func(from, to int) {
		for i := from; i < to; i++ {
			row := a.RawRowView(i)
			for j, x := range rows[i] {
				row[j] = float64(x)
			}
			for j, x := range origin {
				row[j] -= float64(x)
			}
		}
	})
	return a
}

// CentreRows subtracts the weighted mean of a's rows from each of them, in place, and returns that mean.
// Nil weights are all equal.
func CentreRows(a *mat.Dense, weights []float64) []float64 {
	rows, columns := a.Dims()
	mean, total := make([]float64, columns), floats.Sum(weights)
	for i := range rows {
		share := 1 / float64(rows)
		if weights != nil {
			share = weights[i] / total
		}
		floats.AddScaled(mean, share, a.RawRowView(i))
	}
	for i := range rows {
		floats.Sub(a.RawRowView(i), mean)
	}
	return mean
}

// ScaleColumns multiplies column j of a by factor(j), in place, and returns a.
func ScaleColumns(a *mat.Dense, factor func(j int) float64) *mat.Dense {
	rows, columns := a.Dims()
	factors := lists.Of(columns, factor)
	for i := range rows {
		floats.Mul(a.RawRowView(i), factors)
	}
	return a
}

// ScaleRows multiplies row i of a by factor(i), in place, and returns a.
func ScaleRows(a *mat.Dense, factor func(i int) float64) *mat.Dense {
	for i := range a.RawMatrix().Rows {
		floats.Scale(factor(i), a.RawRowView(i))
	}
	return a
}

// PickRows copies the given rows of x.
func PickRows(x mat.Matrix, rows []int) *mat.Dense {
	_, p := x.Dims()
	picked := mat.NewDense(len(rows), p, nil)
	for i, row := range rows {
		mat.Row(picked.RawRowView(i), row, x)
	}
	return picked
}

// MeanRow returns the mean of some rows.
func MeanRow(rows [][]float32) []float64 {
	mean := make([]float64, len(rows[0]))
	for _, row := range rows {
		for j, x := range row {
			mean[j] += float64(x)
		}
	}
	for j := range mean {
		mean[j] /= float64(len(rows))
	}
	return mean
}

// UnitRows returns (x − origin)/‖x − origin‖ for each row x, and zeros for one that lies at the origin.
func UnitRows(rows [][]float32, origin []float64) [][]float32 {
	unit := make([][]float32, len(rows))
	for i, row := range rows {
		var square float64
		for j, x := range row {
			square += (float64(x) - origin[j]) * (float64(x) - origin[j])
		}
		unit[i] = make([]float32, len(row))
		if square > 0 {
			scale := 1 / math.Sqrt(square)
			for j, x := range row {
				unit[i][j] = float32((float64(x) - origin[j]) * scale)
			}
		}
	}
	return unit
}
