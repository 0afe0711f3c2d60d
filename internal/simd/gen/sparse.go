package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	x86 "github.com/mmcloughlin/avo/reg"
)

// sparseVectors is the width of a row of results: enough sums to hide the latency of a multiply-add.
const sparseVectors = 8

const sparseSignature = "c, a, b, start, addend, ahead, scales, bias *T, rows *int, masks *uint64, " +
	"numRows, cRow, startRow, addendRow, masksRow, panelStep, aheadStep, scaleAt int, lo, hi T"

// sparse writes the products that skip the zeros of A. They load a vector of B for each multiply-add,
// which x86 cores keep up with and Arm's don't.
func sparse(t *target) {
	m := t.x86()
	if m == nil {
		return
	}
	t.provide("findNonzeros", t.function("findNonzeros", "float32",
		"masks *uint64, a *T, rows *int, numRows, numVectors, masksRow int", func(k *kernel) { k.findNonzeros(m) }))
	t.provide("sparse32", t.function("sparse32", "float32", sparseSignature, func(k *kernel) { k.sparse(m, false) }))
	t.provide("sparse16", t.function("sparse16", "float32", sparseSignature, func(k *kernel) { k.sparse(m, true) }))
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
func (k *kernel) sparse(m *amd64, quantized bool) {
	const line = 64
	sums, element, lo, hi := k.vecs(sparseVectors), k.vec(), k.spread("lo"), k.spread("hi")
	mask, position, weights, row := k.reg(), k.reg(), k.reg(), k.reg()
	b, panelStep, rows, masks := k.fetch("b"), k.fetch("panelStep"), k.fetch("rows"), k.fetch("masks")
	c, start, addend, ahead := k.fetch("c"), k.fetch("start"), k.fetch("addend"), k.fetch("ahead")
	k.repeat("numRows", func() {
		top, done, limit, store := k.newLabel("nonzero"), k.newLabel("summed"), k.newLabel("limit"), k.newLabel("store")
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
			if weight := m.mem(at(position, j%k.tileVectors*k.bytes)); quantized {
				k.dotPairs(sum, element, weight)
			} else {
				m.c.VFMADD231PS(weight, m.v(element), m.v(sum))
			}
		}
		m.c.BLSRQ(m.r(mask), m.r(mask))
		m.c.JNZ(operand.LabelRef(top))

		k.label(done)
		if quantized { // the sums stay integers until the last block, which is given the scales
			k.get(weights, k.param("scales"))
			k.jumpIfZero(weights, store)
			k.add(row, k.param("scaleAt"))
			k.broadcast(element, at(row, 0))
			k.get(position, k.param("bias"))
			term := k.vec()
			for j, sum := range sums {
				if j > 0 && j%k.tileVectors == 0 {
					m.c.ADDQ(m.r(panelStep), m.r(weights))
				}
				k.load(term, at(weights, j%k.tileVectors*k.bytes))
				k.scaleInteger(sum, term)
				k.load(term, at(position, j*k.bytes))
				k.mulAdd(sum, element, term)
			}
		}
		k.jumpIfZero(addend, limit)
		for j, sum := range sums {
			k.load(element, at(addend, j*k.bytes))
			k.do(plus, sum, sum, element)
		}
		k.add(addend, k.param("addendRow"))
		k.label(limit)
		for _, sum := range sums {
			k.clamp(sum, lo, hi)
		}
		k.label(store)
		for j, sum := range sums {
			k.store(at(c, j*k.bytes), sum)
		}
		k.add(c, k.param("cRow"))
		k.add(start, k.param("startRow"))
		k.add(masks, k.param("masksRow"))
		k.advance(rows, 8)
	})
}
