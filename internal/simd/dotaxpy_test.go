package simd

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestDotAxpy(t *testing.T) {
	onEachSet(t, func(t *rapid.T, random *rand.Rand) {
		n := 1 + random.IntN(50)
		a, x, weights := noiseRows[float64](t, random, 4, n), noise[float64](t, random, n), noise[float64](t, random, 4)
		both := Rows[float64]{noise[float64](t, random, 4+n), 4 + n} // the dots, then y
		run := func() { new(DotAxpy).Run(both.Data, both.Data[4:], a, x, weights) }
		expect(t, 1, 4+n, both, 1e-13, run, func(_, j int) float64 {
			sum := both.Data[j]
			if j < 4 {
				for l, v := range x {
					sum += a.at(j, l) * v
				}
				return sum
			}
			for i, weight := range weights {
				sum += weight * a.at(i, j-4)
			}
			return sum
		})
	})
}
