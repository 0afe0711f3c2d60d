package main

import "math"

// winograd writes the transforms of F(4×4, 3×3), at the points 0, ±1, ±2 and ∞ (Lavin and Gray, 2016).
// Each is applied down the columns into scratch, then along the rows.
func winograd(t *target) {
	t.provide("winogradInput", t.function("winogradInput", "float32",
		"planes, scratch *T, pixels *uintptr, planeStep, last, ahead int", (*kernel).winogradInput))
	t.provide("winogradOutput", t.function("winogradOutput", "float32",
		"planes, scratch, bias *T, pixels, addends *uintptr, planeStep, last, ahead, addendAhead int, lo, hi T", (*kernel).winogradOutput))
}

func (k *kernel) number(value float32) vec {
	v := k.vec()
	k.constant(v, math.Float32bits(value))
	return v
}

// pixel addresses a channel of entry i in a table of pointers.
func (k *kernel) pixel(table reg, i int, pointer, channel reg) address {
	k.get(pointer, at(table, 8*i))
	return indexed(pointer, channel)
}

// prefetchAhead moves a pointer on by a parameter, and prefetches from there.
func (k *kernel) prefetchAhead(pointer, offset reg, distance string) {
	k.add(pointer, k.param(distance))
	k.prefetch(indexed(pointer, offset))
}

func (k *kernel) winogradInput() {
	four, minusFour, two := k.number(4), k.number(-4), k.number(2)
	d, t := k.vecs(6), k.vecs(4)
	// transform returns Bᵀd.
	transform := func() []vec {
		k.do(minus, t[0], d[4], d[2])
		k.do(minus, t[1], d[3], d[1])
		k.do(minus, d[0], d[0], d[2])
		k.do(minus, d[5], d[5], d[3])
		k.copy(t[2], t[0])
		k.fma(t[2], four, d[0])      // 4d₀ − 5d₂ + d₄
		k.fma(d[5], minusFour, t[1]) // 4d₁ − 5d₃ + d₅
		k.fma(d[4], minusFour, d[2])
		k.fma(d[3], minusFour, d[1])
		k.do(plus, d[1], d[4], d[3])
		k.do(minus, d[2], d[4], d[3])
		k.do(times, t[1], t[1], two)
		k.do(plus, d[3], t[0], t[1])
		k.do(minus, d[4], t[0], t[1])
		return []vec{t[2], d[1], d[2], d[3], d[4], d[5]}
	}
	scratch, pixels, pointer := k.fetch("scratch"), k.fetch("pixels"), k.reg()
	k.eachVector(func(channel reg) {
		for x := range 6 {
			for y, v := range d {
				k.load(v, k.pixel(pixels, 6*y+x, pointer, channel))
				if x >= 2 { // the next tile shares the other columns
					k.prefetchAhead(pointer, channel, "ahead")
				}
			}
			for y, v := range transform() {
				k.store(at(scratch, (6*y+x)*k.bytes), v)
			}
		}
		plane := k.fetch("planes")
		for y := range 6 {
			for x, v := range d {
				k.load(v, at(scratch, (6*y+x)*k.bytes))
			}
			for _, v := range transform() {
				k.store(indexed(plane, channel), v)
				k.add(plane, k.param("planeStep"))
			}
		}
	})
}

func (k *kernel) winogradOutput() {
	two, four, eight, lo, hi := k.number(2), k.number(4), k.number(8), k.spread("lo"), k.spread("hi")
	m, t, bias := k.vecs(6), k.vecs(2), k.vec()
	// transform returns Aᵀm.
	transform := func() []vec {
		k.do(plus, t[0], m[1], m[2])
		k.do(minus, m[1], m[1], m[2])
		k.do(plus, t[1], m[3], m[4])
		k.do(minus, m[3], m[3], m[4])
		k.do(plus, m[0], m[0], t[0])
		k.do(plus, m[0], m[0], t[1])
		k.do(plus, m[5], m[5], m[1])
		k.fma(m[1], two, m[3])
		k.fma(t[0], four, t[1])
		k.fma(m[5], eight, m[3])
		return []vec{m[0], m[1], t[0], m[5]}
	}
	scratch, pixels, addends, pointer := k.fetch("scratch"), k.fetch("pixels"), k.fetch("addends"), k.reg()
	k.eachVector(func(channel reg) {
		k.load(bias, indexed(k.fetch("bias"), channel))
		plane := k.fetch("planes")
		for y := range 6 {
			for _, v := range m {
				k.load(v, indexed(plane, channel))
				k.add(plane, k.param("planeStep"))
			}
			for x, v := range transform() {
				k.store(at(scratch, (4*y+x)*k.bytes), v)
			}
		}
		for x := range 4 {
			for y, v := range m {
				k.load(v, at(scratch, (4*y+x)*k.bytes))
			}
			for y, v := range transform() {
				k.load(t[1], k.pixel(addends, 4*y+x, pointer, channel))
				k.prefetchAhead(pointer, channel, "addendAhead")
				k.do(plus, v, v, bias)
				k.do(plus, v, v, t[1])
				k.clamp(v, lo, hi)
				k.store(k.pixel(pixels, 4*y+x, pointer, channel), v)
				k.prefetchAhead(pointer, channel, "ahead")
			}
		}
	})
}
