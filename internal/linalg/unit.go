package linalg

import "math"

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
