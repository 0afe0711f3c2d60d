package main

// reductionVectors is how many vectors a reduction takes at a time, to hide the latency of its sums.
const reductionVectors = 4

// reductions writes kernels that fold blocks of x, or of x·y, into one vector.
func reductions(t *target) {
	write := func(name, element string, join operation, product bool) {
		t.provide(name, t.function(name, element, "result, x, y *T, numBlocks int, start T", func(k *kernel) {
			x, y, sums, a, b := k.fetch("x"), k.fetch("y"), k.vecs(reductionVectors), k.vec(), k.vec()
			for _, sum := range sums {
				k.broadcast(sum, k.param("start"))
			}
			k.repeat("numBlocks", func() {
				for i, sum := range sums {
					k.load(a, at(x, i*k.bytes))
					if product {
						k.load(b, at(y, i*k.bytes))
						k.fma(sum, a, b)
					} else {
						k.do(join, sum, sum, a)
					}
				}
				k.advance(x, reductionVectors*k.bytes)
				k.advance(y, reductionVectors*k.bytes)
			})
			for _, sum := range sums[1:] {
				k.do(join, sums[0], sums[0], sum)
			}
			k.store(at(k.fetch("result"), 0), sums[0])
		}))
	}
	write("dot32", "float32", plus, true)
	write("sum32", "float32", plus, false)
	write("max32", "float32", larger, false)
}
