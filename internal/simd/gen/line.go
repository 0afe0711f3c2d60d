package main

import (
	"fmt"
	"strings"
)

const lineSignature = "c, a, weights, bias *T, masks *uint64, " +
	"start, numTiles, windowRows, aStep, aRow, aTile, cStep, cTile, weightsStep, last int, lo, hi T"

// lines writes the kernels that slide a common window along one line of an image, over each channel apart.
// Each input is loaded once for all the outputs that it reaches, and the padding is skipped.
func lines(t *target) {
	outputs := t.vectors * 7 / 16 // the sides of most maps are multiples of 7
	var entries []string
	for _, w := range []struct {
		width, stride int
		maximum       bool
	}{{3, 1, false}, {3, 2, false}, {5, 1, false}, {5, 2, false}, {7, 1, false}, {3, 2, true}} {
		name := fmt.Sprintf("line%s%dBy%d", map[bool]string{false: "Sum", true: "Max"}[w.maximum], w.width, w.stride)
		name = t.function(name, "float32", lineSignature, func(k *kernel) { k.line(outputs, w.width, w.stride, w.maximum) })
		entries = append(entries, fmt.Sprintf("{%d, %d, %t}: %s,\n", w.width, w.stride, w.maximum, name))
	}
	t.provide("lineTile", fmt.Sprint(outputs))
	t.provide("lines", "map[LineWindow]lineKernel{\n"+strings.Join(entries, "")+"}")
}

func (k *kernel) line(outputs, width, stride int, maximum bool) {
	sums, masks, mask, pixel := k.vecs(outputs), k.fetch("masks"), k.reg(), k.reg()
	k.repeat("numTiles", func() {
		k.eachVector(func(channel reg) {
			k.load(sums[0], indexed(k.fetch("bias"), channel))
			for _, sum := range sums[1:] {
				k.copy(sum, sums[0])
			}
			k.get(mask, at(masks, 0))
			k.scope(func() {
				row, weights, taps, element := k.fetch("a"), k.fetch("weights"), k.vecs(width), k.vec()
				k.add(row, k.param("start"))
				k.repeat("windowRows", func() {
					for i := 0; i < width && !maximum; i++ {
						k.load(taps[i], indexed(weights, channel))
						k.add(weights, k.param("weightsStep"))
					}
					k.move(pixel, row)
					for column := range (outputs-1)*stride + width {
						outside := k.newLabel("outside")
						k.jumpIfClear(mask, column, outside)
						k.load(element, indexed(pixel, channel))
						k.addColumn(sums, taps, element, column, stride, maximum)
						k.label(outside)
						k.add(pixel, k.param("aStep"))
					}
					k.add(row, k.param("aRow"))
				})
			})
			lo, hi, done := k.spread("lo"), k.spread("hi"), k.newLabel("stored")
			k.get(mask, at(masks, 8))
			k.get(pixel, k.param("c"))
			for i, sum := range sums {
				k.jumpIfClear(mask, i, done)
				k.clamp(sum, lo, hi)
				k.store(indexed(pixel, channel), sum)
				k.add(pixel, k.param("cStep"))
			}
			k.label(done)
		})
		k.advance(masks, 16)
		k.bump("start", "aTile")
		k.bump("c", "cTile")
	})
}

// addColumn adds the element in one column of the input to each sum whose window covers it.
func (k *kernel) addColumn(sums, taps []vec, element vec, column, stride int, maximum bool) {
	for i, sum := range sums {
		switch tap := column - i*stride; {
		case tap < 0 || tap >= len(taps):
		case maximum:
			k.do(larger, sum, sum, element)
		default:
			k.fma(sum, element, taps[tap])
		}
	}
}
