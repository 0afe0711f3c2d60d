package simd

import "slices"

type rowKernel func(z, x, fresh *float32, zRow, xRow, numRows, last int, inverseCount, epsilon float32)

// RowFunction is a function of a whole row.
type RowFunction int

// The row functions.
const (
	Mean        RowFunction = iota // in each of one vector's lanes
	SumSquares                     // likewise
	Softmax                        // z may be x
	Standardise                    // (x − mean)/√(variance + ε); z may be x
)

// ramp is a vector of zeros and then one of ones, for the widest vectors.
var ramp = append(make([]float32, maxLanes), slices.Repeat([]float32{1}, maxLanes)...)

// Apply sets each of m rows of z to f of n elements of x. Vectorised(n) must hold.
func (f RowFunction) Apply(m, n int, z, x Rows[float32], epsilon float32) {
	written, overlap := n, -n&(Lanes()-1)
	if f == Mean || f == SumSquares {
		written = Lanes()
	}
	active.rows[f](z.first(m, written), x.first(m, n), &ramp[maxLanes-overlap], 4*z.Step, 4*x.Step, m, 4*(n-Lanes()), 1/float32(n), epsilon)
}

type columnKernel func(z, x *float32, xRow, numFours, numRest, last int)

// ApplyToColumns sets z to the Mean or the SumSquares of each of the n columns of x. Vectorised(n) must hold.
func (f RowFunction) ApplyToColumns(m, n int, z []float32, x Rows[float32]) {
	kernel := active.columnSums
	if f == SumSquares {
		kernel = active.columnSquares
	}
	if kernel(&z[:n][0], x.first(m, n), 4*x.Step, m/4, m%4, 4*(n-Lanes())); f == Mean {
		scale := NewCurve(Clamp)
		scale.InScale = 1 / float64(m)
		scale.Apply(1, n, Rows[float32]{Data: z}, Rows[float32]{Data: z})
	}
}

// Widen converts bytes to as many floats.
func Widen(z []float32, x []byte) {
	z, done := z[:len(x)], 0
	if Vectorised(len(x)) {
		active.widen(&z[0], &x[0], len(x)/Lanes())
		done = len(x) - len(x)%Lanes()
	}
	for i := done; i < len(x); i++ {
		z[i] = float32(x[i])
	}
}
