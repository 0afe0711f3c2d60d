package main

import (
	"fmt"
	"slices"
	"strings"
)

// tileRows is the height of a tile of results held in registers.
const tileRows = 6

const tileSignature = "c, a, b, bias, addend, ahead *T, rows, taps *int, " +
	"numRows, numTaps, depth, aStep, cRow, addendRow, last, aheadStep, scaleAt int, lo, hi T"

func tiles(t *target) {
	family := func(name, element string, quantized bool) {
		var names []string
		for width := 1; width <= t.tileVectors; width++ {
			names = append(names, t.function(fmt.Sprintf("%sx%d", name, width), element, tileSignature, func(k *kernel) {
				k.tile(width, quantized)
			}))
		}
		t.provide(name, fmt.Sprintf("[]tileKernel[%s]{%s}", element, strings.Join(names, ", ")))
	}
	family("tile32", "float32", false)
	family("tile64", "float64", false)
	if t.x86() != nil {
		family("tile16", "float32", true)
	}
}

// tile multiplies rows of A by one packed panel of B, width vectors wide, and meanwhile prefetches the next panel.
// If they are quantized, their elements are pairs of int16.
func (k *kernel) tile(width int, quantized bool) {
	sums := make([][]vec, tileRows)
	for i := range sums {
		sums[i] = k.vecs(width)
	}
	ahead := k.fetch("ahead")
	k.eachTile(func(rows []reg) {
		k.prefetchRows("c", "cRow", width)
		k.prefetchRows("addend", "addendRow", width)
		if quantized {
			for _, sum := range slices.Concat(sums...) {
				k.zero(sum)
			}
		} else {
			k.startFromBias(sums)
		}
		b := k.fetch("b")
		k.scope(func() { k.accumulate(sums, rows, b, ahead, quantized) })
		if quantized {
			k.dequantizeTile(sums, rows, b)
		}
		last := k.fetch("last")
		k.unlessNil("addend", func(addend reg) {
			term := k.vec()
			k.eachRow(func(i int) {
				for j, sum := range sums[i] {
					k.load(term, k.column(addend, last, j, width))
					k.do(plus, sum, sum, term)
				}
				k.add(addend, k.param("addendRow"))
			})
			k.put(k.param("addend"), addend)
		})
		c, lo, hi := k.fetch("c"), k.spread("lo"), k.spread("hi")
		k.eachRow(func(i int) {
			for j, sum := range sums[i] {
				k.clamp(sum, lo, hi)
				k.store(k.column(c, last, j, width), sum)
			}
			k.add(c, k.param("cRow"))
		})
		k.put(k.param("c"), c)
	})
}

// accumulate adds the products of the rows of A with the panel at b, and leaves b after that.
func (k *kernel) accumulate(sums [][]vec, rows []reg, b, ahead reg, quantized bool) {
	multiply := k.fma
	if quantized {
		multiply = func(sum, a, b vec) { k.dotPairs(sum, a, k.x86().v(b)) }
	}
	taps, offset := k.fetch("taps"), k.reg()
	column, element := k.vecs(len(sums[0])), k.vec()
	k.repeat("numTaps", func() {
		k.get(offset, at(taps, 0))
		k.advance(taps, 8)
		k.repeat("depth", func() {
			for j, v := range column {
				k.load(v, at(b, j*k.bytes))
			}
			for i, row := range rows {
				k.broadcast(element, indexed(row, offset))
				for j, v := range column {
					multiply(sums[i][j], element, v)
				}
			}
			k.prefetch(at(ahead, 0))
			k.add(ahead, k.param("aheadStep"))
			k.advance(b, len(column)*k.bytes)
			k.add(offset, k.param("aStep"))
		})
	})
}

// column addresses vector j of a row of the tile. The last may overlap the one before.
func (k *kernel) column(row, last reg, j, width int) address {
	if j == width-1 {
		return indexed(row, last)
	}
	return at(row, j*k.bytes)
}

// loadBias loads a row of the bias, or zeros if there is none.
func (k *kernel) loadBias(row []vec) {
	for _, v := range row {
		k.zero(v)
	}
	k.unlessNil("bias", func(bias reg) {
		last := k.fetch("last")
		for j, v := range row {
			k.load(v, k.column(bias, last, j, len(row)))
		}
	})
}

// dequantizeTile turns integer sums into sum · column's scale · row's scale + bias.
func (k *kernel) dequantizeTile(sums [][]vec, rows []reg, columnScales reg) {
	k.scope(func() {
		scale, bias, scaleAt := k.vec(), k.vecs(len(sums[0])), k.fetch("scaleAt")
		for j := range bias {
			k.load(scale, at(columnScales, j*k.bytes))
			for _, row := range sums {
				k.scaleInteger(row[j], scale)
			}
		}
		k.loadBias(bias)
		for i, row := range rows {
			k.broadcast(scale, indexed(row, scaleAt))
			for j, sum := range sums[i] {
				k.mulAdd(sum, scale, bias[j])
			}
		}
	})
}

func (k *kernel) startFromBias(sums [][]vec) {
	k.loadBias(sums[0])
	for _, row := range sums[1:] {
		for j, sum := range row {
			k.copy(sum, sums[0][j])
		}
	}
}

func (k *kernel) prefetchRows(matrix, step string, width int) {
	const line = 64
	k.unlessNil(matrix, func(row reg) {
		for range tileRows {
			for offset := 0; offset < width*k.bytes; offset += line {
				k.prefetch(at(row, offset))
			}
			k.add(row, k.param(step))
		}
	})
}

// eachTile runs body with pointers to each six rows of A. Those past the last row point at the tile's first.
func (k *kernel) eachTile(body func(rows []reg)) {
	rows := make([]reg, tileRows)
	for i := range rows {
		rows[i] = k.reg()
	}
	top := k.here("tile")
	k.scope(func() {
		table := k.fetch("rows")
		k.eachRow(func(i int) {
			k.get(rows[i], k.param("a"))
			k.add(rows[i], at(table, 8*i))
			if i == 0 {
				for _, other := range rows[1:] {
					k.move(other, rows[0])
				}
			}
		})
		k.advance(table, 8*tileRows)
		k.put(k.param("rows"), table)
	})
	k.scope(func() { body(rows) })
	left, none := k.fetch("numRows"), k.reg()
	k.advance(left, -tileRows)
	k.put(k.param("numRows"), left)
	k.set(none, 0)
	k.jumpIfLess(none, left, top)
}

// eachRow runs body for the rows of the tile that exist.
func (k *kernel) eachRow(body func(i int)) {
	k.scope(func() {
		left, done := k.fetch("numRows"), k.newLabel("rows")
		for i := range tileRows {
			if i > 0 {
				k.advance(left, -1)
				k.jumpIfZero(left, done)
			}
			body(i)
		}
		k.label(done)
	})
}
