package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// onEachSet checks a property with every instruction set.
func onEachSet(t *testing.T, property func(t *rapid.T, random *rand.Rand)) {
	t.Helper()
	EachSet(func(name string) {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			property(t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		}))
	})
}

// noise returns normal values that end at a guard page.
func noise[T Float](t *rapid.T, random *rand.Rand, n int) []T {
	values := guarded[T](t, n)
	for i := range values {
		values[i] = T(random.NormFloat64())
	}
	return values
}

func noiseRows[T Float](t *rapid.T, random *rand.Rand, m, n int) Rows[T] {
	step := n + random.IntN(3)
	return Rows[T]{noise[T](t, random, (m-1)*step+n), step}
}

func noiseMatrix[T Float](t *rapid.T, random *rand.Rand, m, n int) Matrix[T] {
	if random.IntN(2) == 0 {
		rows := noiseRows[T](t, random, m, n)
		return Matrix[T]{rows.Data, rows.Step, 1}
	}
	columns := noiseRows[T](t, random, n, m)
	return Matrix[T]{columns.Data, 1, columns.Step}
}

func (m Matrix[T]) at(i, j int) float64 { return float64(m.Data[i*m.RowStep+j*m.ColStep]) }

// expect runs change, and checks that z became want inside m×n and stayed as it was between the rows.
func expect[T Float](t *rapid.T, m, n int, z Rows[T], tolerance float64, change func(), want func(i, j int) float64) {
	wanted := make([]float64, len(z.Data))
	for at, v := range z.Data {
		if wanted[at] = float64(v); at/z.Step < m && at%z.Step < n {
			wanted[at] = want(at/z.Step, at%z.Step)
		}
	}
	change()
	for at, v := range z.Data {
		if !(math.Abs(float64(v)-wanted[at]) <= tolerance*max(1, math.Abs(wanted[at]))) {
			t.Fatalf("%d×%d, at (%d, %d): got %v, want %v", m, n, at/z.Step, at%z.Step, v, wanted[at])
		}
	}
}

func gemmProperty[T Float](tolerance float64) func(*rapid.T, *rand.Rand) {
	return func(t *rapid.T, random *rand.Rand) {
		sizes := [3]int{1 + random.IntN(14), 1 + random.IntN(20), 1 + random.IntN(9)}
		long := random.IntN(3)
		sizes[long] = 1 + random.IntN([]int{300, 2200, 1100}[long])
		m, n, k := sizes[0], sizes[1], sizes[2]
		a, b, c := noiseMatrix[T](t, random, m, k), noiseMatrix[T](t, random, k, n), noiseRows[T](t, random, m, n)
		alpha, accumulate := T(1-2*random.IntN(2)), random.IntN(2) == 0
		expect(t, m, n, c, tolerance, func() { Gemm(m, n, k, alpha, a, b, c, accumulate) }, func(i, j int) (sum float64) {
			for l := range k {
				sum += float64(alpha) * a.at(i, l) * b.at(l, j)
			}
			if accumulate {
				sum += float64(c.Data[i*c.Step+j])
			}
			return sum
		})
	}
}

func TestGemm32(t *testing.T) { onEachSet(t, gemmProperty[float32](2e-4)) }
func TestGemm64(t *testing.T) { onEachSet(t, gemmProperty[float64](1e-12)) }

func benchmarkGemm[T Float](b *testing.B) {
	b.Helper()
	for _, n := range []int{64, 512, 2048} {
		x, y, z := Aligned[T](n*n), Aligned[T](n*n), Aligned[T](n*n)
		for name, a := range map[string]Matrix[T]{"plain": {x, n, 1}, "transposed": {x, 1, n}} {
			b.Run(fmt.Sprint(name, n), func(b *testing.B) {
				for b.Loop() {
					Gemm(n, n, n, 1, a, Matrix[T]{y, n, 1}, Rows[T]{z, n}, false)
				}
				b.ReportMetric(float64(2*n*n*n*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}

func BenchmarkGemm32(b *testing.B) { benchmarkGemm[float32](b) }
func BenchmarkGemm64(b *testing.B) { benchmarkGemm[float64](b) }
