package main

const windowSignature = "c, a, weights, bias *T, rows, taps *int, numRows, numTaps, weightsRow, cRow, last int, lo, hi T"

// windows writes the kernels that slide a window over each channel apart.
func windows(t *target) {
	for _, name := range []string{"windowSum", "windowMax"} {
		t.provide(name, t.function(name, "float32", windowSignature, func(k *kernel) { k.window(name == "windowMax") }))
	}
}

func (k *kernel) window(maximum bool) {
	sums, lo, hi := k.vecs(tileRows), k.spread("lo"), k.spread("hi")
	k.eachTile(func(rows []reg) {
		k.eachVector(func(channel reg) {
			k.scope(func() {
				bias := k.fetch("bias")
				for _, sum := range sums {
					k.load(sum, indexed(bias, channel))
				}
			})
			weights, taps, offset := k.fetch("weights"), k.fetch("taps"), k.reg()
			weight, element := k.vec(), k.vec()
			k.repeat("numTaps", func() {
				k.move(offset, channel)
				k.add(offset, at(taps, 0))
				k.advance(taps, 8)
				if !maximum {
					k.load(weight, indexed(weights, channel))
					k.add(weights, k.param("weightsRow"))
				}
				for i, row := range rows {
					k.load(element, indexed(row, offset))
					if maximum {
						k.do(larger, sums[i], sums[i], element)
					} else {
						k.fma(sums[i], element, weight)
					}
				}
			})
			c := k.fetch("c")
			k.eachRow(func(i int) {
				k.clamp(sums[i], lo, hi)
				k.store(indexed(c, channel), sums[i])
				k.add(c, k.param("cRow"))
			})
		})
		c := k.fetch("c")
		for range tileRows {
			k.add(c, k.param("cRow"))
		}
		k.put(k.param("c"), c)
	})
}
