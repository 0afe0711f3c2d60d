package main

import "fmt"

const rowSignature = "z, x, fresh *T, zRow, xRow, numRows, last int, inverseCount, epsilon T"

// row is a kernel that needs totals over each row. The row's last vector stays in a register; "fresh" is
// 1 in those of its lanes that don't overlap the vector before.
type row struct {
	*kernel
	z, x, last  reg
	tail, fresh vec
}

func rows(t *target) {
	var names string
	for _, kind := range []struct {
		name string
		body func(row)
	}{{"Mean", row.mean}, {"SumSquares", row.sumSquares}, {"Softmax", row.softmax}, {"Standardise", row.standardise}} {
		name := t.function("row"+kind.name, "float32", rowSignature, func(k *kernel) {
			r := row{k, k.fetch("z"), k.fetch("x"), k.fetch("last"), k.vec(), k.vec()}
			k.load(r.fresh, at(k.fetch("fresh"), 0))
			k.repeat("numRows", func() {
				k.load(r.tail, indexed(r.x, r.last))
				kind.body(r)
				k.add(r.x, k.param("xRow"))
				k.add(r.z, k.param("zRow"))
			})
		})
		names += fmt.Sprintf("%s: %s,\n", kind.name, name)
	}
	t.provide("rows", "[]rowKernel{\n"+names+"}")
	for _, name := range []string{"columnSums", "columnSquares", "columnPeaks"} {
		t.provide(name, t.function(name, "float32", "z, x *T, xRow, numFours, numRest, last int", func(k *kernel) {
			k.reduceColumns(name != "columnSums", map[bool]operation{false: plus, true: larger}[name == "columnPeaks"])
		}))
	}
	t.provide("widen", t.function("widen", "float32", "z *T, x *byte, numVectors int", func(k *kernel) {
		z, x, v := k.fetch("z"), k.fetch("x"), k.vec()
		k.repeat("numVectors", func() {
			k.widen(v, at(x, 0))
			k.store(at(z, 0), v)
			k.advance(x, k.bytes/4)
			k.advance(z, k.bytes)
		})
	}))
}

// reduceColumns takes the rows four at a time, so that the operations don't wait for each other.
func (k *kernel) reduceColumns(squares bool, op operation) {
	k.eachVector(func(column reg) {
		sums, x, v := k.vecs(4), k.fetch("x"), k.vec()
		for _, sum := range sums {
			k.zero(sum)
		}
		add := func(count string, sums ...vec) {
			k.unlessNil(count, func(reg) {
				k.repeat(count, func() {
					for _, sum := range sums {
						if k.load(v, indexed(x, column)); squares {
							k.do(times, v, v, v)
						}
						k.do(op, sum, sum, v)
						k.add(x, k.param("xRow"))
					}
				})
			})
		}
		add("numFours", sums...)
		add("numRest", sums[0])
		for _, sum := range sums[1:] {
			k.do(op, sums[0], sums[0], sum)
		}
		k.store(indexed(k.fetch("z"), column), sums[0])
	})
}

// each runs body on the vectors of a row before the last.
func (r row) each(from reg, body func(v vec, offset reg)) {
	r.scope(func() {
		offset, v, done := r.reg(), r.vec(), r.newLabel("done")
		r.jumpIfZero(r.last, done)
		r.set(offset, 0)
		top := r.here("vector")
		r.load(v, indexed(from, offset))
		body(v, offset)
		r.advance(offset, r.bytes)
		r.jumpIfLess(offset, r.last, top)
		r.label(done)
	})
}

// across leaves the total of v's lanes in each of them.
func (r row) across(op operation, v vec) {
	r.scope(func() {
		other := r.vec()
		for bytes := r.bytes / 2; bytes >= 4; bytes /= 2 {
			r.rotate(other, v, bytes)
			r.do(op, v, v, other)
		}
	})
}

// sum returns the total of what term makes of each vector of x, the tail included.
func (r row) sum(term func(v vec, offset reg)) vec {
	total := r.vec()
	r.zero(total)
	r.each(r.x, func(v vec, offset reg) {
		term(v, offset)
		r.do(plus, total, total, v)
	})
	r.scope(func() {
		v := r.vec()
		r.copy(v, r.tail)
		term(v, r.last)
		r.fma(total, v, r.fresh)
	})
	r.across(plus, total)
	return total
}

func (r row) average(term func(v vec, offset reg)) vec {
	total := r.sum(term)
	r.do(times, total, total, r.spread("inverseCount"))
	return total
}

func (r row) mean() { r.store(at(r.z, 0), r.average(func(vec, reg) {})) }

func (r row) sumSquares() {
	r.store(at(r.z, 0), r.sum(func(v vec, _ reg) { r.do(times, v, v, v) }))
}

// write stores what change makes of each vector of a row.
func (r row) write(from reg, change func(v vec)) {
	r.each(from, func(v vec, offset reg) {
		change(v)
		r.store(indexed(r.z, offset), v)
	})
	change(r.tail)
	r.store(indexed(r.z, r.last), r.tail)
}

func (r row) softmax() {
	top := r.vec()
	r.copy(top, r.tail)
	r.each(r.x, func(v vec, _ reg) { r.do(larger, top, top, v) })
	r.across(larger, top)
	scale := r.sum(func(v vec, offset reg) {
		r.do(minus, v, v, top)
		r.exp(v)
		if offset == r.last {
			r.copy(r.tail, v)
		} else {
			r.store(indexed(r.z, offset), v)
		}
	})
	r.do(over, scale, r.number(1), scale)
	r.write(r.z, func(v vec) { r.do(times, v, v, scale) })
}

func (r row) standardise() {
	centre := r.average(func(vec, reg) {})
	scale := r.average(func(v vec, _ reg) {
		r.do(minus, v, v, centre)
		r.do(times, v, v, v)
	})
	r.do(plus, scale, scale, r.spread("epsilon"))
	r.root(scale)
	r.do(over, scale, r.number(1), scale)
	r.write(r.x, func(v vec) {
		r.do(minus, v, v, centre)
		r.do(times, v, v, scale)
	})
}
