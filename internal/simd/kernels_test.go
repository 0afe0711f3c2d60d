package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func (r Rows[T]) at(i, j int) float64 { return float64(r.Data[i*r.Step+j]) }

func noiseWindows(t *rapid.T, random *rand.Rand, m, taps, depth int) (*Windows[float32], func(i, tap, j int) float64) {
	w := &Windows[float32]{
		Data:   noise[float32](t, random, 3*(m-1)+5*(taps-1)+depth),
		Starts: NewOffsets[float32](m, func(i int) int { return 3 * i }),
		Taps:   NewOffsets[float32](taps, func(i int) int { return 5 * i }),
	}
	return w, func(i, tap, j int) float64 { return float64(w.Data[3*i+5*tap+j]) }
}

func pack(b Matrix[float32], taps, depth, columns int, scale []float32, format Format) *Packed[float32] {
	return &Pack([]Weights[float32]{{b, taps, depth * b.RowStep, depth, columns, scale}}, format)[0]
}

func TestMulOfWindows(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		m, n, taps, depth := 1+random.IntN(14), 1+random.IntN(90), 1+random.IntN(4), 1+random.IntN(1<<random.IntN(11))
		a, element := noiseWindows(t, random, m, taps, depth)
		b, scale, c := noiseMatrix[float32](t, random, taps*depth, n), noise[float32](t, random, n), noiseRows[float32](t, random, m, n)
		finish := Finish[float32]{noise[float32](t, random, n), noiseRows[float32](t, random, m, n), -20, 10}
		if random.IntN(2) == 0 {
			finish.Addend = c
		}
		weights := pack(b, taps, depth, n, scale, []Format{Exact, Deferred}[random.IntN(2)])
		expect(t, m, n, c, 3e-4, func() { new(Sparse).Mul(weights, m, c, a, finish) }, func(i, j int) (sum float64) {
			for l := range taps * depth {
				sum += element(i, l/depth, l%depth) * b.at(l, j) * float64(scale[j])
			}
			return min(max(sum+float64(finish.Bias[j])+finish.Addend.at(i, j), -20), 10)
		})
	})
}

func TestSlide(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		m, n, taps := 1+random.IntN(14), 1+random.IntN(50), 1+random.IntN(9)
		a, element := noiseWindows(t, random, m, taps, n)
		c, weights := noiseRows[float32](t, random, m, n), noiseRows[float32](t, random, taps, n)
		if random.IntN(2) == 0 {
			weights.Data = nil
		}
		finish := Finish[float32]{Bias: noise[float32](t, random, n), Lo: -1, Hi: 2}
		expect(t, m, n, c, 1e-5, func() { Slide(m, n, c, a, weights, finish) }, func(i, j int) float64 {
			sum := float64(finish.Bias[j])
			for tap := range taps {
				if weights.Data == nil {
					sum = max(sum, element(i, tap, j))
				} else {
					sum += element(i, tap, j) * weights.at(tap, j)
				}
			}
			return min(max(sum, -1), 2)
		})
	})
}

func TestSlideAlongALine(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		w := []LineWindow{{3, 1, false}, {3, 2, false}, {5, 1, false}, {5, 2, false}, {7, 1, false}, {3, 2, true}}[random.IntN(6)]
		m, n, inputs, lines, before := 1+random.IntN(33), Lanes()+random.IntN(30), 1+random.IntN(70), 1+random.IntN(3), random.IntN(w.Width)
		line := NewLine(w, n, inputs, m, before)
		if line == nil {
			return
		}
		a, c := noiseRows[float32](t, random, lines*inputs, n), noiseRows[float32](t, random, m, n)
		weights, finish := noiseRows[float32](t, random, lines*w.Width, n), Finish[float32]{Bias: noise[float32](t, random, n), Lo: -3, Hi: 4}
		expect(t, m, n, c, 1e-5, func() { line.Slide(c, a, lines, weights, &finish) }, func(i, j int) float64 {
			sum := float64(finish.Bias[j])
			for tap := range lines * w.Width {
				switch x := i*w.Stride - before + tap%w.Width; {
				case x < 0 || x >= inputs:
				case w.Maximum:
					sum = max(sum, a.at(tap/w.Width*inputs+x, j))
				default:
					sum += a.at(tap/w.Width*inputs+x, j) * weights.at(tap, j)
				}
			}
			return min(max(sum, -3), 4)
		})
	})
}

func TestCopy(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		m, n := 1+random.IntN(40), 1+random.IntN(40)
		z, x := noiseRows[float32](t, random, m, n), noiseMatrix[float32](t, random, m, n)
		expect(t, m, n, z, 0, func() { Copy(m, n, z, x) }, x.at)
	})
}

func TestElementwiseInPlace(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		m, n := 1+random.IntN(4), 1+random.IntN(70)
		fresh := func() Rows[float32] { return noiseRows[float32](t, random, m, n) }
		for op := range Div + 1 {
			x, y := fresh(), fresh()
			expect(t, m, n, x, 1e-6, func() { op.Apply(m, n, x, x, y) }, func(i, j int) float64 { return op.Of(x.at(i, j), y.at(i, j)) })
		}
		for shape := range Erf + 1 {
			x, c := fresh(), Curve{shape, float64(int(1) << random.IntN(3)), 0.25, 0.5, 1, -0.125, 3, random.IntN(2) == 0, true}
			expect(t, m, n, x, 2e-6, func() { c.Apply(m, n, x, x) }, func(i, j int) float64 { return c.Of(x.at(i, j)) })
		}
		x, scale, shift := fresh(), noise[float32](t, random, n), noise[float32](t, random, n)
		expect(t, m, n, x, 1e-6, func() { Affine(m, n, x, x, scale, shift, 0, 2) }, func(i, j int) float64 {
			return min(max(x.at(i, j)*float64(scale[j])+float64(shift[j]), 0), 2)
		})
	})
}

func TestApproximateCurvesAreWithinTheirBound(t *testing.T) {
	EachSet(func(name string) {
		for _, c := range []Curve{{Shape: Sigmoid, InScale: 1, OutScale: 1}, {Shape: Erf, InScale: 1 / math.Sqrt2, OutScale: 0.5, OutShift: 0.5}} {
			c.Gated, c.Approximate = true, true
			x := []float32{float32(math.NaN()), 1e30, -1e5}
			for v := float32(-100); v < 100; v += 1. / 64 {
				x = append(x, v)
			}
			z := make([]float32, len(x))
			c.Apply(1, len(x), Rows[float32]{Data: z}, Rows[float32]{Data: x})
			for i, got := range z {
				if want := c.Of(float64(x[i])); math.Abs(float64(got)-want) > 1e-4 || math.IsNaN(float64(got)) != (i == 0) {
					t.Fatalf("%s, shape %d at %v: got %v, want %v", name, c.Shape, x[i], got, want)
				}
			}
		}
	})
}

func TestCurvesKeepNaNAndSaturate(t *testing.T) {
	EachSet(func(name string) {
		for _, shape := range []Shape{Clamp, Leaky, Sigmoid, Tanh, Erf} {
			c := NewCurve(shape)
			c.Lo = 0
			for _, v := range []float64{math.NaN(), -1e30, 1e30} {
				x := Rows[float32]{Data: slices.Repeat([]float32{float32(v)}, 16)}
				c.Apply(1, 16, x, x)
				got, want := float64(x.Data[0]), c.Of(v)
				if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-6*max(1, want) {
					t.Errorf("%s, shape %d at %v: got %v, want %v", name, shape, v, got, want)
				}
			}
		}
	})
}

func TestRowFunctions(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		m, n := 1+random.IntN(3), Lanes()+random.IntN(70)
		if !Vectorised(n) {
			return
		}
		average := func(x Rows[float32], i int, f func(float64) float64) (sum float64) {
			for j := range n {
				sum += f(x.at(i, j)) / float64(n)
			}
			return sum
		}
		x, means := noiseRows[float32](t, random, m, n), noiseRows[float32](t, random, m, Lanes())
		mean := func(i, _ int) float64 { return average(x, i, func(v float64) float64 { return v }) }
		expect(t, m, Lanes(), means, 1e-6, func() { Mean.Apply(m, n, means, x, 0) }, mean)
		expect(t, m, n, x, 1e-6, func() { Standardise.Apply(m, n, x, x, 0.5) }, func(i, j int) float64 {
			centre := mean(i, j)
			return (x.at(i, j) - centre) / math.Sqrt(0.5+average(x, i, func(v float64) float64 { return (v - centre) * (v - centre) }))
		})
		expect(t, m, n, x, 1e-6, func() { Softmax.Apply(m, n, x, x, 0) }, func(i, j int) float64 {
			return math.Exp(x.at(i, j)) / average(x, i, math.Exp) / float64(n)
		})
	})
}

func TestMeansOfColumns(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		m, n := 1+random.IntN(12), Lanes()+random.IntN(40)
		if !Vectorised(n) {
			return
		}
		x, z := noiseRows[float32](t, random, m, n), noiseRows[float32](t, random, 1, n)
		expect(t, 1, n, z, 1e-5, func() { Mean.ApplyToColumns(m, n, z.Data, x) }, func(_, j int) (sum float64) {
			for i := range m {
				sum += x.at(i, j) / float64(m)
			}
			return sum
		})
	})
}

func TestWiden(t *testing.T) {
	onEachSet(t, func(t *rapid.T, _ *rand.Rand) {
		x := rapid.SliceOfN(rapid.Byte(), 1, 70).Draw(t, "x")
		z := Rows[float32]{guarded[float32](t, len(x)), len(x)}
		expect(t, 1, len(x), z, 0, func() { Widen(z.Data, x) }, func(_, j int) float64 { return float64(x[j]) })
	})
}

func TestSkippingZerosChangesNoBit(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		m, n, taps := 20+random.IntN(14), 32*(1+random.IntN(6))+random.IntN(2), 1+random.IntN(3)
		depth := 32 * (1 + random.IntN(1+18*(random.IntN(8)/7)) + random.IntN(3))
		a, _ := noiseWindows(t, random, m, taps, depth)
		for i, v := range a.Data {
			a.Data[i] = max(v-0.5, 0)
		}
		format := Exact
		if HasInt16() && random.IntN(2) == 0 {
			format, a = Quantized, quantizeWindows(t, m, depth, a)
		}
		weights := pack(noiseMatrix[float32](t, random, taps*depth, n), taps, depth, n, nil, format)
		c, want := noiseRows[float32](t, random, m, n), Rows[float32]{make([]float32, m*n), n}
		finish := Finish[float32]{noise[float32](t, random, n), c, -20, 10}
		weights.Mul(m, want, a, finish)
		expect(t, m, n, c, 0, func() { new(Sparse).Mul(weights, m, c, a, finish) }, want.at)
	})
}
