package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// quantizeWindows returns a's rows with each tap quantized.
func quantizeWindows(t *rapid.T, m, depth int, a *Windows[float32]) *Windows[float32] {
	taps, size := len(a.Taps.bytes), QuantizedSize(depth)
	z := Rows[float32]{guarded[float32](t, m*taps*size), size}
	for i := range m * taps {
		Quantize(1, depth, z.From(i, 0), Rows[float32]{Data: a.Data[(a.Starts.bytes[i/taps]+a.Taps.bytes[i%taps])/4:]})
	}
	return &Windows[float32]{
		z.Data, NewOffsets[float32](m, func(i int) int { return i * taps * size }), NewOffsets[float32](taps, func(i int) int { return i * size }),
	}
}

func onEachSetWithInt16(t *testing.T, property func(t *rapid.T, random *rand.Rand)) {
	t.Helper()
	if !HasInt16() {
		t.Skip("this CPU has no int16 kernels")
	}
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		if HasInt16() {
			property(t, random)
		}
	})
}

func TestMulOfQuantizedWindows(t *testing.T) {
	onEachSetWithInt16(t, func(t *rapid.T, random *rand.Rand) {
		m, n, taps, depth := 1+random.IntN(14), 1+random.IntN(90), 1+random.IntN(3), MinQuantized+random.IntN(1<<random.IntN(12))
		a, element := noiseWindows(t, random, m, taps, depth)
		b, c := noiseMatrix[float32](t, random, taps*depth, n), noiseRows[float32](t, random, m, n)
		finish := Finish[float32]{noise[float32](t, random, n), c, -20, 10}
		weights := pack(b, taps, depth, n, nil, Quantized)
		// Each term is off by about √(depth/6)/32767, and the tolerance is some seven deviations of their sum.
		tolerance := 3 * float64(depth) * math.Sqrt(float64(taps)) / rowNorm
		expect(t, m, n, c, tolerance, func() { weights.Mul(m, c, quantizeWindows(t, m, depth, a), finish) }, func(i, j int) (sum float64) {
			for l := range taps * depth {
				sum += element(i, l/depth, l%depth) * b.at(l, j)
			}
			return min(max(sum+float64(finish.Bias[j])+c.at(i, j), -20), 10)
		})
	})
}

// hardRow returns elements of about the given size: one alone, equal ones, ones that all round up, or noise.
func hardRow(random *rand.Rand, n int, size float64) []float32 {
	row, kind := make([]float32, n), random.IntN(4)
	for i := range row {
		row[i] = float32(size * [...]float64{0, 1, 0.51 / rowNorm, 2*random.Float64() - 1}[kind])
	}
	row[random.IntN(n)] = float32(size)
	return row
}

// multiplyQuantized returns the products of some rows with one column, in int16.
func multiplyQuantized(t *rapid.T, rows, column []float32) []float32 {
	n := len(column)
	m, size := len(rows)/n, QuantizedSize(n)
	a := &Windows[float32]{guarded[float32](t, m*size), NewOffsets[float32](m, func(i int) int { return i * size }), oneTap[float32]()}
	Quantize(m, n, Rows[float32]{a.Data, size}, Rows[float32]{rows, n})
	weights := pack(Matrix[float32]{column, 1, 1}, 1, n, 1, nil, Quantized)
	products := make([]float32, m)
	weights.Mul(m, Rows[float32]{products, 1}, a, AsIs[float32]())
	return products
}

// The largest sums come from a row that is parallel to the column. An overflow would be off by all of ‖x‖‖w‖.
func TestNoRowOverflowsASum(t *testing.T) {
	onEachSetWithInt16(t, func(t *rapid.T, random *rand.Rand) {
		n, exponent := MinQuantized+random.IntN(1<<random.IntN(15)), random.IntN(238)-110
		column := hardRow(random, n, math.Ldexp(1, -exponent/2-20*max(exponent, 0)/127))
		rows := append(hardRow(random, n, math.Ldexp(1, exponent)), make([]float32, 3*n)...)
		for j, w := range column {
			rows[n+j] = float32(math.Ldexp(float64(w), exponent+exponent/2+20*max(exponent, 0)/127))
			rows[2*n+j] = -rows[n+j]
		}
		for i, got := range multiplyQuantized(t, rows, column) {
			var want, xx, ww float64
			for j, w := range column {
				x, w := float64(rows[i*n+j]), float64(w)
				want, xx, ww = want+x*w, xx+x*x, ww+w*w
			}
			// Rounding moves each vector by at most √n/2 in rowNorm. The last row is zeros, and must give 0.
			if bound := 1.1 * math.Sqrt(float64(n)*xx*ww) / rowNorm; !(math.Abs(float64(got)-want) <= bound) {
				t.Fatalf("row %d of %d elements near 2^%d: got %g, want %g ± %g", i, n, exponent, got, want, bound)
			}
		}
	})
}

func TestARowThatIsNotFiniteGivesNaNAndSparesTheOthers(t *testing.T) {
	onEachSetWithInt16(t, func(t *rapid.T, random *rand.Rand) {
		n := MinQuantized + random.IntN(100)
		rows, column := noise[float32](t, random, 3*n), noise[float32](t, random, n)
		want := multiplyQuantized(t, rows, column)
		bad := float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[random.IntN(3)])
		rows[n+random.IntN(n)] = bad
		if got := multiplyQuantized(t, rows, column); got[0] != want[0] || !math.IsNaN(float64(got[1])) || got[2] != want[2] {
			t.Fatalf("with %v: got %v, want %v around a NaN", bad, got, want)
		}
		column[random.IntN(n)] = bad
		if got := multiplyQuantized(t, rows, column)[0]; !math.IsNaN(float64(got)) {
			t.Fatalf("with a weight of %v: got %v", bad, got)
		}
	})
}
