package linalg

import "gonum.org/v1/gonum/mat"

// PickRows copies the given rows of x.
func PickRows(x mat.Matrix, rows []int) *mat.Dense {
	_, p := x.Dims()
	picked := mat.NewDense(len(rows), p, nil)
	for i, row := range rows {
		mat.Row(picked.RawRowView(i), row, x)
	}
	return picked
}
