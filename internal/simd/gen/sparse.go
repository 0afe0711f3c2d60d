package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	x86 "github.com/mmcloughlin/avo/reg"
)

// sparseVectors is the width of a row of results: enough sums to hide the latency of a multiply-add.
const sparseVectors = 8

const sparseSignature = "c, a, b, start, addend, ahead *T, rows *int, masks *uint64, " +
	"numRows, cRow, startRow, addendRow, masksRow, panelStep, aheadStep int, lo, hi T"

// sparse writes the products that skip the zeros of A. They load a vector of B for each multiply-add,
// which x86 cores keep up with and Arm's don't.
func sparse(t *target) {
	m, ok := t.machine.(*amd64)
	if !ok {
		return
	}
	t.provide("findNonzeros", t.function("findNonzeros", "float32",
		"masks *uint64, a *T, rows *int, numRows, numVectors, masksRow int", func(k *kernel) { k.findNonzeros(m) }))
	write := func(name string, multiply func(sum, a vec, b address)) {
		t.provide(name, t.function(name, "float32", sparseSignature, func(k *kernel) { k.sparse(m, multiply) }))
	}
	write("sparse32", func(sum, a vec, b address) { m.c.VFMADD231PS(m.mem(b), m.v(a), m.v(sum)) })
	if t.name == "AVX512" {
		write("sparseBF16", m.dotPairsFrom)
	}
}

// findNonzeros writes a bit for each element of each row.
func (k *kernel) findNonzeros(m *amd64) {
	found, rows, row, mask, x, zero := k.reg(), k.fetch("rows"), k.reg(), k.reg(), k.vec(), k.vec()
	k.zero(zero)
	k.repeat("numRows", func() {
		k.get(mask, k.param("masks"))
		k.get(row, k.param("a"))
		k.add(row, at(rows, 0))
		k.repeat("numVectors", func() {
			k.load(x, at(row, 0))
			if k.name == "AVX512" {
				m.c.VPTESTMD(m.v(x), m.v(x), x86.K1)
				m.c.KMOVW(x86.K1, m.mem(at(mask, 0)))
			} else {
				narrow := m.r(found).(x86.GP)
				m.c.VPCMPEQD(m.v(zero), m.v(x), m.v(x))
				m.c.VMOVMSKPS(m.v(x), narrow.As32())
				m.c.NOTL(narrow.As32())
				m.c.MOVB(narrow.As8(), m.mem(at(mask, 0)))
			}
			k.advance(row, k.bytes)
			k.advance(mask, k.bytes/32)
		})
		k.advance(rows, 8)
		k.bump("masks", "masksRow")
	})
}

// sparse adds up, for each row of A, the rows of B that its 64-bit mask picks. B is some neighbouring
// panels, few enough to stay in the first-level cache.
func (k *kernel) sparse(m *amd64, multiply func(sum, a vec, b address)) {
	const line = 64
	sums, element, lo, hi := k.vecs(sparseVectors), k.vec(), k.spread("lo"), k.spread("hi")
	mask, position, weights, row := k.reg(), k.reg(), k.reg(), k.reg()
	b, panelStep, rows, masks := k.fetch("b"), k.fetch("panelStep"), k.fetch("rows"), k.fetch("masks")
	c, start, addend, ahead := k.fetch("c"), k.fetch("start"), k.fetch("addend"), k.fetch("ahead")
	k.repeat("numRows", func() {
		top, done, store := k.newLabel("nonzero"), k.newLabel("summed"), k.newLabel("store")
		k.get(mask, at(masks, 0))
		k.get(row, k.param("a"))
		k.add(row, at(rows, 0))
		for j, sum := range sums {
			k.load(sum, at(start, j*k.bytes))
		}
		k.move(weights, ahead)
		for range sparseVectors / k.tileVectors {
			k.prefetch(at(weights, 0))
			k.prefetch(at(weights, line))
			m.c.ADDQ(m.r(panelStep), m.r(weights))
		}
		k.add(ahead, k.param("aheadStep"))
		k.jumpIfZero(mask, done)

		k.label(top)
		m.c.TZCNTQ(m.r(mask), m.r(position))
		m.c.VBROADCASTSS(operand.Mem{Base: m.r(row), Index: m.r(position), Scale: 4}, m.v(element))
		m.c.SHLQ(operand.U8(bits.TrailingZeros(uint(k.tileVectors*k.bytes))), m.r(position))
		m.c.ADDQ(m.r(b), m.r(position))
		for j, sum := range sums {
			if j > 0 && j%k.tileVectors == 0 {
				m.c.ADDQ(m.r(panelStep), m.r(position))
			}
			multiply(sum, element, at(position, j%k.tileVectors*k.bytes))
		}
		m.c.BLSRQ(m.r(mask), m.r(mask))
		m.c.JNZ(operand.LabelRef(top))

		k.label(done)
		k.jumpIfZero(addend, store)
		for j, sum := range sums {
			k.load(element, at(addend, j*k.bytes))
			k.do(plus, sum, sum, element)
		}
		k.add(addend, k.param("addendRow"))
		k.label(store)
		for j, sum := range sums {
			k.clamp(sum, lo, hi)
			k.store(at(c, j*k.bytes), sum)
		}
		k.add(c, k.param("cRow"))
		k.add(start, k.param("startRow"))
		k.add(masks, k.param("masksRow"))
		k.advance(rows, 8)
	})
}
