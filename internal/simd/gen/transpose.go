package main

import (
	"github.com/mmcloughlin/avo/operand"
	x86 "github.com/mmcloughlin/avo/reg"
)

// transpose writes the kernel that turns a vector's worth of rows of x into columns of z, four elements at a time.
func transpose(t *target) {
	m := t.x86()
	if m == nil {
		return
	}
	t.provide("transpose", t.function("transpose", "float32", "z, x *T, zRow, xRow, numBlocks int", func(k *kernel) {
		z, x, row, rows, mixed := k.fetch("z"), k.fetch("x"), k.reg(), k.vecs(4), k.vecs(4)
		k.repeat("numBlocks", func() {
			k.move(row, x)
			for i := range k.bytes / 4 {
				v, from := m.v(rows[i%4]), m.mem(at(row, 0))
				switch {
				case i < 4:
					m.c.VMOVUPS(from, x86.Vector.Lookup(x86.Index(rows[i]), x86.S128))
				case k.name == "AVX512":
					m.c.VINSERTF32X4(operand.U8(i/4), from, v, v)
				default:
					m.c.VINSERTF128(operand.U8(1), from, v, v)
				}
				k.add(row, k.param("xRow"))
			}
			interleave := func(to, from []vec) {
				for i := range 2 {
					m.c.VUNPCKLPS(m.v(from[i+2]), m.v(from[i]), m.v(to[2*i]))
					m.c.VUNPCKHPS(m.v(from[i+2]), m.v(from[i]), m.v(to[2*i+1]))
				}
			}
			interleave(mixed, rows)
			interleave(rows, mixed)
			for _, v := range rows {
				k.store(at(z, 0), v)
				k.add(z, k.param("zRow"))
			}
			k.advance(x, 16)
		})
	}))
}
