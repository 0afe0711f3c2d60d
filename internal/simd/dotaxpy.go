package simd

type dotAxpyKernel func(lanes, y, a, x, weights *float64, step, numVectors int)

// DotAxpy is the step of a product with a symmetric matrix, which memory bounds: it reads four
// rows once for two products. Each goroutine needs its own.
type DotAxpy struct {
	lanes [4 * 8]float64
}

// Run adds a·x to the first four dots, and the four rows of a, times the first four weights, to y.
func (k *DotAxpy) Run(dots, y []float64, a Rows[float64], x, weights []float64) {
	n, width := len(y), active.bytes/8
	if n == 0 {
		return
	}
	head := n % width // the odd elements go first, as rows that shrink from the left keep their end
	if active.dotAxpy == nil {
		head = n
	}
	r0, r1, r2, r3 := a.Data[:n], a.Data[a.Step:][:n], a.Data[2*a.Step:][:n], a.Data[3*a.Step:][:n]
	w := (*[4]float64)(weights)
	var d0, d1, d2, d3 float64
	for j, v := range x[:n][:head] {
		d0, d1, d2, d3 = d0+r0[j]*v, d1+r1[j]*v, d2+r2[j]*v, d3+r3[j]*v
		y[j] += w[0]*r0[j] + w[1]*r1[j] + w[2]*r2[j] + w[3]*r3[j]
	}
	if head < n {
		active.dotAxpy(&k.lanes[0], &y[head], &r0[head], &x[head], &w[0], 8*a.Step, n/width)
		for j := range width {
			d0, d1, d2, d3 = d0+k.lanes[j], d1+k.lanes[width+j], d2+k.lanes[2*width+j], d3+k.lanes[3*width+j]
		}
	}
	dots[0], dots[1], dots[2], dots[3] = dots[0]+d0, dots[1]+d1, dots[2]+d2, dots[3]+d3
}
