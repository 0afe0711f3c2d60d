package main

import (
	"fmt"
	"math"
	"strings"
)

const elementwiseSignature = "z, x, y, w *T, zRow, xRow, yRow, wRow, numRows, last int, " +
	"inScale, inShift, outScale, outShift, lo, hi T"

// formula turns the vector x into the result. It may load the matching vector of the operand y or w.
type formula func(x vec, operand func(name string) vec)

func elementwise(t *target) {
	write := func(name string, prepare func(k *kernel) formula) string {
		return t.function(name, "float32", elementwiseSignature, func(k *kernel) { k.elementwise(func(reg) {}, prepare(k)) })
	}
	var binary, curves []string
	for op, name := range []string{plus: "Add", minus: "Sub", times: "Mul", over: "Div"} {
		binary = append(binary, name+": "+write("binary"+name, func(k *kernel) formula {
			return func(x vec, operand func(string) vec) { k.do(operation(op), x, x, operand("y")) }
		}))
	}
	for _, shape := range shapes {
		curves = append(curves, fmt.Sprintf("%s: {%s, %s}", shape.name,
			write("curve"+shape.name, func(k *kernel) formula { return k.curve(shape.apply, false) }),
			write("gated"+shape.name, func(k *kernel) formula { return k.curve(shape.apply, true) })))
	}
	t.provide("binary", "[]elementwiseKernel{\n"+strings.Join(binary, ",\n")+",\n}")
	t.provide("curves", "[][2]elementwiseKernel{\n"+strings.Join(curves, ",\n")+",\n}")
	t.provide("affine", write("affine", (*kernel).affine))
}

// elementwise applies a formula along rows. Each row's last vector overlaps the one before, so it is
// read first and written last: z may then be x. Each row starts with startRow, which is given w's row.
func (k *kernel) elementwise(startRow func(w reg), f formula) {
	pointers := map[string]reg{}
	names := []string{"z", "x", "y", "w"}
	for _, name := range names {
		pointers[name] = k.fetch(name)
	}
	last, offset, result, lastResult := k.fetch("last"), k.reg(), k.vec(), k.vec()
	compute := func(x vec, offset reg) {
		k.scope(func() {
			k.load(x, indexed(pointers["x"], offset))
			f(x, func(name string) vec {
				v := k.vec()
				k.load(v, indexed(pointers[name], offset))
				return v
			})
		})
	}
	k.repeat("numRows", func() {
		startRow(pointers["w"])
		compute(lastResult, last)
		k.set(offset, 0)
		ahead := k.reg() // rows with gaps between them defeat the hardware's prefetcher
		k.move(ahead, pointers["x"])
		for range 4 {
			k.add(ahead, k.param("xRow"))
		}
		k.prefetch(indexed(ahead, last))
		top := k.here("vector")
		compute(result, offset)
		k.prefetch(indexed(ahead, offset))
		k.store(indexed(pointers["z"], offset), result)
		k.advance(offset, k.bytes)
		k.jumpIfLess(offset, last, top)
		k.store(indexed(pointers["z"], last), lastResult)
		for _, name := range names {
			k.add(pointers[name], k.param(name+"Row"))
		}
	})
}

func (k *kernel) affine() formula {
	lo, hi := k.spread("lo"), k.spread("hi")
	return func(x vec, operand func(string) vec) {
		sum := operand("w")
		k.fma(sum, x, operand("y"))
		k.clamp(sum, lo, hi)
		k.copy(x, sum)
	}
}

func (k *kernel) curve(shape func(k *kernel, x, lo, hi vec), gated bool) formula {
	inScale, inShift, outScale, outShift := k.spread("inScale"), k.spread("inShift"), k.spread("outScale"), k.spread("outShift")
	lo, hi := k.spread("lo"), k.spread("hi")
	return func(x vec, _ func(string) vec) {
		inner := k.vec()
		k.copy(inner, inShift)
		k.fma(inner, inScale, x)
		k.scope(func() { shape(k, inner, lo, hi) })
		outer := k.vec()
		k.copy(outer, outShift)
		k.fma(outer, outScale, inner)
		if gated {
			k.do(times, x, x, outer)
		} else {
			k.copy(x, outer)
		}
	}
}

var shapes = []struct {
	name  string
	apply func(k *kernel, x, lo, hi vec)
}{
	{"Clamp", (*kernel).clamp},
	{"Leaky", func(k *kernel, x, slope, _ vec) {
		negative := k.number(0)
		k.do(smaller, negative, negative, x)
		k.do(larger, x, k.number(0), x)
		k.fma(x, slope, negative)
	}},
	{"Exp", func(k *kernel, x, _, _ vec) { k.exp(x) }},
	{"Sigmoid", func(k *kernel, x, _, _ vec) {
		k.with(times, x, -1)
		k.exp(x)
		k.with(plus, x, 1)
		k.do(over, x, k.number(1), x)
	}},
	{"Tanh", func(k *kernel, x, _, _ vec) { k.tanh(x) }},
	{"Erf", func(k *kernel, x, _, _ vec) { k.erf(x) }},
}

// readsConstants returns the machine if its arithmetic should take constants straight from memory. AVX2 cores
// run out of registers to rename when each constant of a long formula takes one.
func (k *kernel) readsConstants() (*amd64, bool) {
	return k.x86(), k.name == "AVX2"
}

// with sets x to x op value.
func (k *kernel) with(op operation, x vec, value float32) {
	if m, ok := k.readsConstants(); ok {
		m.instruction(op)(m.wide(value), m.v(x), m.v(x))
		return
	}
	k.scope(func() { k.do(op, x, x, k.number(value)) })
}

func (k *kernel) limit(x vec, bound float32) {
	k.scope(func() { k.clamp(x, k.number(-bound), k.number(bound)) })
}

// polynomial returns Σ c[i] xⁱ in a new vector.
func (k *kernel) polynomial(x vec, c ...float64) vec {
	sum, next := k.number(float32(c[len(c)-1])), k.vec()
	for i := len(c) - 2; i >= 0; i-- {
		if m, ok := k.readsConstants(); ok {
			m.c.VFMADD213PS(m.wide(float32(c[i])), m.v(x), m.v(sum))
			continue
		}
		k.constant(next, math.Float32bits(float32(c[i])))
		k.fma(next, sum, x)
		sum, next = next, sum
	}
	k.usedVecs[next] = false
	return sum
}

// exp writes x as n ln 2 + r, and e^x as 2ⁿ e^r. It saturates at |x| = 60, well short of the slow subnormals.
func (k *kernel) exp(x vec) {
	const round = 3<<22 + 127 // adding it leaves n + 127, the bits of 2ⁿ's exponent, at the end of the mantissa
	const ln2High = 0.693359375
	k.limit(x, 60)
	k.scope(func() {
		power := k.number(round)
		k.scope(func() {
			n := k.number(math.Log2E)
			k.fma(power, n, x)
			k.copy(n, power)
			k.with(minus, n, round)
			k.fma(x, n, k.number(-ln2High))
			k.fma(x, n, k.number(ln2High-math.Ln2))
		})
		k.shift(power, power, 23)
		k.do(times, x, power, k.polynomial(x, 1, 1, 1./2, 1./6, 1./24, 1./120, 1./720))
	})
}

// tanh is Lambert's continued fraction x/(1 + x²/(3 + x²/(5 + …))), multiplied out.
func (k *kernel) tanh(x vec) {
	const terms = 14
	numerator, denominator := []float64{1}, []float64{2*terms - 1}
	for n := terms - 1.; n > 0; n-- {
		next := append([]float64{0}, numerator...)
		for i, c := range denominator {
			next[i] += (2*n - 1) * c
		}
		numerator, denominator = denominator, next
	}
	scale := denominator[0]
	for _, c := range [][]float64{numerator, denominator} {
		for i := range c {
			c[i] /= scale
		}
	}
	k.limit(x, 9)
	square := k.vec()
	k.do(times, square, x, x)
	k.scope(func() { k.do(times, x, x, k.polynomial(square, numerator...)) })
	k.do(over, x, x, k.polynomial(square, denominator...))
	k.limit(x, 1)
}

// erf is Abramowitz and Stegun's 7.1.28: 1 − p(|x|)⁻¹⁶.
func (k *kernel) erf(x vec) {
	k.limit(x, 5)
	sign := k.vec()
	k.constant(sign, 1<<31)
	k.do(and, sign, sign, x)
	k.do(xor, x, x, sign)
	p := k.polynomial(x, 1, 0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638)
	for range 4 {
		k.do(times, p, p, p)
	}
	one := k.number(1)
	k.do(over, p, one, p)
	k.do(minus, x, one, p)
	k.do(xor, x, x, sign)
}
