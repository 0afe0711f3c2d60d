package main

import "github.com/mmcloughlin/avo/operand"

// quantize writes the kernel that rounds rows to int16. NEON multiplies those no faster than float32, so it has none.
func quantize(t *target) {
	if t.x86() == nil {
		return
	}
	t.provide("roundPairs", t.function("roundPairs", "float32", elementwiseSignature, func(k *kernel) {
		// Adding 1.5·2²³ rounds to the nearest integer, and leaves it in the last bits.
		round, low, factor := k.number(3<<22), k.vec(), k.vec()
		k.constant(low, 0xffff)
		k.elementwise(func(w reg) { k.broadcast(factor, at(w, 0)) }, func(x vec, operand func(string) vec) {
			y := operand("y")
			k.mulAdd(x, factor, round)
			k.mulAdd(y, factor, round)
			k.do(and, x, x, low)
			k.shift(y, y, 16)
			k.do(xor, x, x, y)
		})
	}))
}

// dotPairs adds to each int32 of sum the two products of the int16 in the same lane of a and b.
func (k *kernel) dotPairs(sum, a vec, b operand.Op) {
	m := k.x86()
	if k.name == "AVX512" {
		m.c.VPDPWSSD(b, m.v(a), m.v(sum))
		return
	}
	k.scope(func() {
		products := k.vec()
		m.c.VPMADDWD(b, m.v(a), m.v(products))
		k.do(plusInt, sum, sum, products)
	})
}

// scaleInteger converts x from int32, and multiplies it by scale.
func (k *kernel) scaleInteger(x, scale vec) {
	m := k.x86()
	m.c.VCVTDQ2PS(m.v(x), m.v(x))
	k.do(times, x, x, scale)
}

// mulAdd sets x to x·a + b.
func (k *kernel) mulAdd(x, a, b vec) {
	m := k.x86()
	m.c.VFMADD213PS(m.v(b), m.v(a), m.v(x))
}
