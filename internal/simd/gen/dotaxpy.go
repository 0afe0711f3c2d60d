package main

// dotAxpy writes the kernel of DotAxpy. It leaves each row's dot product as one vector of lanes.
func dotAxpy(t *target) {
	const rows, element = 4, 8
	signature := "lanes, y, a, x, weights *T, step, numVectors int"
	t.provide("dotAxpy", t.function("dotAxpy", "float64", signature, func(k *kernel) {
		y, x, weights, offset := k.fetch("y"), k.fetch("x"), k.fetch("weights"), k.reg()
		dots, scales, entry, xs, ys := k.vecs(rows), k.vecs(rows), k.vec(), k.vec(), k.vec()
		starts := make([]reg, rows)
		for i := range starts {
			starts[i] = k.fetch("a")
			k.bump("a", "step")
			k.zero(dots[i])
			k.broadcast(scales[i], at(weights, i*element))
		}
		k.set(offset, 0)
		k.repeat("numVectors", func() {
			k.load(xs, indexed(x, offset))
			k.load(ys, indexed(y, offset))
			for i, start := range starts {
				k.load(entry, indexed(start, offset))
				k.fma(dots[i], entry, xs)
				k.fma(ys, entry, scales[i])
			}
			k.store(indexed(y, offset), ys)
			k.advance(offset, k.bytes)
		})
		lanes := k.fetch("lanes")
		for i, dot := range dots {
			k.store(at(lanes, i*k.bytes), dot)
		}
	}))
}
