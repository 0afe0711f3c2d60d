package train

import (
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// vectorKernels is gorgonia's engine with its matrix product on our kernels. An engine belongs to one
// machine, where gorgonia.Use would change every other user of gorgonia in the process.
type vectorKernels struct{ G.StandardEngine }

// MatMul sets c to a·b. gorgonia transposes a factor by exchanging its strides.
func (vectorKernels) MatMul(a, b, c tensor.Tensor) error {
	const block = 192 // columns of c
	m, k, n := a.Shape()[0], a.Shape()[1], b.Shape()[1]
	left, right, out := strided(a), strided(b), c.(*tensor.Dense).Float32s()
	parallel.For((n+block-1)/block, func(i int) {
		columns := right
		columns.Data = right.Data[i*block*right.ColStep:]
		simd.Gemm(m, min(block, n-i*block), k, 1, left, columns, simd.Rows[float32]{Data: out[i*block:], Step: n}, false)
	})
	return nil
}

func strided(t tensor.Tensor) simd.Matrix[float32] {
	m := simd.Matrix[float32]{Data: t.(*tensor.Dense).Float32s(), RowStep: t.Shape()[1], ColStep: 1}
	if !t.Shape().IsVector() { // A row or a column has no strides to speak of.
		m.RowStep, m.ColStep = t.Strides()[0], t.Strides()[1]
	}
	return m
}
