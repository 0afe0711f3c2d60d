package main

import "math"

// approximate writes SiLU and GELU to four digits, for networks that round their products anyway.
// Both are x / (1 + 2^(x·slope)), with a slope that is constant or a polynomial in x².
func approximate(t *target) {
	if t.x86() == nil {
		return
	}
	write := func(name string, bound float32, slope ...float64) {
		t.provide(name, t.function(name, "float32", elementwiseSignature, func(k *kernel) {
			k.elementwise(func(reg) {}, k.gatedLogistic(bound, slope))
		}))
	}
	write("approximateSiLU", 40, -math.Log2E)
	// GELU's slope is exact at three points, which spread the error evenly.
	write("approximateGELU", 8, interpolate(func(square float64) float64 {
		x := math.Sqrt(square)
		return math.Log2(math.Erfc(x/math.Sqrt2)/math.Erfc(-x/math.Sqrt2)) / x
	}, 0.9*0.9, 1.7*1.7, 2.6*2.6)...)
}

// gatedLogistic treats the gate as level beyond ±bound.
func (k *kernel) gatedLogistic(bound float32, slope []float64) formula {
	const round = 3<<22 + 127 // as in exp
	var nodes []float64       // Chebyshev's
	for i := range 4 {
		nodes = append(nodes, math.Cos(math.Pi*(float64(i)+0.5)/4)/2)
	}
	numbers := func(values []float64) (all []vec) {
		for _, v := range values {
			all = append(all, k.number(float32(v)))
		}
		return all
	}
	horner := func(sum, x vec, coefficients []vec) {
		k.copy(sum, coefficients[len(coefficients)-1])
		for i := len(coefficients) - 2; i >= 0; i-- {
			k.mulAdd(sum, x, coefficients[i])
		}
	}
	slopes, exp2 := numbers(slope), numbers(interpolate(math.Exp2, nodes...))
	rounder, one := k.number(round), k.number(1)
	return func(x vec, _ func(string) vec) {
		limited, factor, power, rest := k.vec(), k.vec(), k.vec(), k.vec()
		k.copy(limited, x)
		k.with(larger, limited, -bound)
		k.with(smaller, limited, bound)
		if len(slopes) > 1 {
			k.do(times, rest, limited, limited)
		}
		horner(factor, rest, slopes)
		k.copy(power, rounder)
		k.fma(power, limited, factor)
		k.do(minus, rest, rounder, power)
		k.fma(rest, limited, factor)
		horner(factor, rest, exp2)
		k.shift(power, power, 23)
		k.mulAdd(factor, power, one)
		k.do(over, x, x, factor)
	}
}

// interpolate returns the coefficients of the polynomial that equals f at the nodes, by Lagrange's formula.
func interpolate(f func(float64) float64, nodes ...float64) []float64 {
	sum := make([]float64, len(nodes))
	for _, node := range nodes {
		term := make([]float64, len(nodes)+1) // with a zero before the constant
		term[1] = f(node)
		for _, other := range nodes {
			for i := len(nodes); i > 0 && other != node; i-- {
				term[i] = (term[i-1] - other*term[i]) / (node - other)
			}
		}
		for i := range sum {
			sum[i] += term[i+1]
		}
	}
	return sum
}
