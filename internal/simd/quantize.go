package simd

import "math"

// A quantized vector is integers times one scale. That gives a row of A the ℓ₂ norm rowNorm, so that each element fits
// an int16, and a column of B at most columnNorm. One sum has at most 2·maxDepth terms, whose rounding adds at most 16
// to either norm. So by Cauchy–Schwarz it is at most (rowNorm + 16)(columnNorm + 16), which fits an int32.
const (
	rowNorm    = math.MaxInt16
	columnNorm = 64000
)

// MinQuantized is the length of the shortest row that can be quantized, on any instruction set.
const MinQuantized = 2 * maxLanes

// pairs returns how many float32s hold n int16s. Pair j has the elements j and n − pairs + j, so that no
// element changes lanes. If n is odd, the middle one appears twice, and the second time has a weight of zero.
func pairs(n int) int { return ceilDiv(n, 2) }

// QuantizedSize returns how many float32s a quantized row of n elements takes: the pairs, then the scale
// in a vector of its own. A row of zeros stands for zeros.
func QuantizedSize(n int) int { return (ceilDiv(pairs(n), Lanes()) + 1) * Lanes() }

// scaleOf returns the scale of the n elements of x that are step apart, whose squares have the given sum in
// float32. It is NaN if an element isn't finite.
func scaleOf(sumSquares float32, x []float32, n, step int) float32 {
	if sumSquares > 0x1p-80 && sumSquares <= math.MaxFloat32 {
		return float32(math.Sqrt(float64(sumSquares))) * (1. / rowNorm)
	}
	return wideScaleOf(x, n, step)
}

// wideScaleOf is scaleOf for elements whose squares are out of float32's range.
func wideScaleOf(x []float32, n, step int) float32 {
	const smallest = 0x1p-126 // that has an inverse and isn't subnormal
	sum := 0.
	for i := range n {
		sum += float64(x[i*step]) * float64(x[i*step])
	}
	if math.IsInf(sum, 0) {
		sum = math.NaN()
	}
	return float32(max(math.Sqrt(sum)/rowNorm, smallest))
}

// roundPairs sets the m×n matrix z to the pairs of low and high, each times its row's factor and rounded.
func roundPairs(m, n int, z, low, high, factors Rows[float32]) {
	active.roundPairs(z.first(m, n), low.first(m, n), high.first(m, n), factors.first(m, 1),
		4*z.Step, 4*low.Step, 4*high.Step, 4*factors.Step, m, 4*(n-Lanes()), 0, 0, 0, 0, 0, 0)
}

// CachedRows returns how many rows of n elements can be read several times from the first-level cache.
func CachedRows(n int) int { return max(2, 4096/n) }

// Quantize rounds m rows of x, of n ≥ MinQuantized elements, into the rows of z, of QuantizedSize(n).
func Quantize(m, n int, z, x Rows[float32]) {
	half, block := pairs(n), CachedRows(n)
	for first := 0; first < m; first += block {
		count, z, x := min(block, m-first), z.From(first, 0), x.From(first, 0)
		scales := z.From(0, half)
		SumSquares.Apply(count, n, scales, x, 0)
		for i := range count {
			slot := scales.Data[i*scales.Step:][:2]
			scale := scaleOf(slot[0], x.Data[i*x.Step:], n, 1)
			slot[0], slot[1] = scale, 1/scale
		}
		roundPairs(count, half, z, x, x.From(0, n-half), scales.From(0, 1))
	}
}

// quantizeBlock writes the pairs of one panel and pass, and then their columns' scales.
func quantizeBlock(block Rows[float32], w *Weights[float32], pass pass, panel panel) {
	m, n, second := pass.depth, block.Step, w.Depth-pairs(w.Depth)
	space := borrow[float32]()
	defer space.release()
	space.sums = atLeast(space.sums, (2*m+1)*n+1)
	low := Rows[float32]{space.sums, n}
	high, inverses, one := low.From(m, 0), space.sums[2*m*n:][:n], space.sums[(2*m+1)*n:]
	w.copyRows(low, panel, pass.tap, pass.start, m)
	w.copyRows(high, panel, pass.tap, second+pass.start, m)
	if pass.start == 0 && w.Depth%2 == 1 {
		clear(high.Data[:n])
	}
	scales := block.From(m, 0).Data[:n]
	SumSquares.ApplyToColumns(2*m, n, scales, low)
	active.columnPeaks(&inverses[0], low.first(2*m, n), 4*n, 2*m/4, 2*m%4, 4*(n-Lanes()))
	for j, sumSquares := range scales {
		// A column takes the larger norm as far as its largest element still fits an int16.
		sumSquares = max(sumSquares*(float32(rowNorm*rowNorm)/(columnNorm*columnNorm)), inverses[j])
		scales[j] = scaleOf(sumSquares, low.Data[j:], 2*m, n)
		inverses[j] = 1 / scales[j]
	}
	Mul.Apply(2*m, n, low, low, Rows[float32]{Data: inverses})
	one[0] = 1
	roundPairs(1, m*n, block, low, high, Rows[float32]{Data: one})
}
