package simd

import "math"

// Matrix is a matrix with any steps between its rows and columns, so that a transpose costs nothing.
type Matrix[T Float] struct {
	Data             []T
	RowStep, ColStep int
}

// maxDepth bounds the rows of B that one pass takes, so that a panel stays in the second-level cache.
const maxDepth = 512

// Packed is the right-hand matrix of a product, in the order in which the kernels read it: by passes
// over its rows, then by panels of columns. Its rows come in taps of equal depth, as a convolution's do.
type Packed[T Float] struct {
	data    []T
	columns int
	lanes   int
	passes  []pass
	panels  []panel
	kernels []tileKernel[T]
	sparse  sparseKernel
}

// pass is some whole taps, or a part of one.
type pass struct{ tap, taps, start, depth int }

type panel struct{ column, columns, vectors int }

// Pack copies b, which has taps·depth rows, with each column times its scale (nil for ones).
func Pack[T Float](taps, depth, columns int, b Matrix[T], scale []T) *Packed[T] {
	p := &Packed[T]{}
	p.plan(taps, depth, columns)
	p.fill(depth, b, 1, scale)
	return p
}

// PackBF16 is Pack for a product in bfloat16, whose A must have gone through PairBF16, a tap at a time.
// The depth must be even.
func PackBF16(taps, depth, columns int, b Matrix[float32], scale []float32) *Packed[float32] {
	half := depth / 2
	pairs := make([]float32, taps*half*columns)
	for column := range columns {
		round := func(row int) uint32 {
			v := b.Data[row*b.RowStep+column*b.ColStep]
			if scale != nil {
				v *= scale[column]
			}
			return roundBF16(v)
		}
		for i := range taps * half {
			row := i/half*depth + i%half
			pairs[column*taps*half+i] = math.Float32frombits(round(row)>>16 | round(row+half))
		}
	}
	p := Pack(taps, half, columns, Matrix[float32]{pairs, 1, taps * half}, nil)
	p.kernels, p.sparse = active.tileBF16, active.sparseBF16
	return p
}

func roundBF16(v float32) uint32 { return (math.Float32bits(v) + 0x8000) &^ 0xffff }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// plan lays out passes and panels of even sizes, and keeps p's memory if it is enough.
func (p *Packed[T]) plan(taps, depth, columns int) {
	p.columns, p.lanes = columns, active.bytes/sizeOf[T]()
	if kernels, ok := any(&active.tile32).(*[]tileKernel[T]); ok {
		p.kernels, p.sparse = *kernels, active.sparse32
	} else {
		p.kernels = *any(&active.tile64).(*[]tileKernel[T])
	}
	p.passes, p.panels = p.passes[:0], p.panels[:0]
	together, parts := max(1, maxDepth/depth), ceilDiv(depth, maxDepth)
	for tap := 0; tap < taps; tap += together {
		for start, part := 0, ceilDiv(depth, parts*maskBits)*maskBits; start < depth; start += part {
			p.passes = append(p.passes, pass{tap, min(together, taps-tap), start, min(part, depth-start)})
		}
	}
	vectors := ceilDiv(columns, p.lanes)
	count := ceilDiv(vectors, len(p.kernels))
	for i := range count { // the last panel is never the narrower, as its last vector may need another to overlap
		from, to := i*vectors/count, (i+1)*vectors/count
		p.panels = append(p.panels, panel{from * p.lanes, min(to*p.lanes, columns) - from*p.lanes, to - from})
	}
	size := taps * depth * vectors * p.lanes
	if cap(p.data) < size {
		p.data = Aligned[T](size)
	}
	p.data = p.data[:size]
}

// overlaps tells whether a panel's last vector is moved left to end at its last column, rather than padded.
func (p *Packed[T]) overlaps(panel panel) bool { return panel.columns >= p.lanes }

func (p *Packed[T]) fill(depth int, b Matrix[T], alpha T, scale []T) {
	data := p.data
	for _, pass := range p.passes {
		rows := pass.taps * pass.depth
		source := b.Data[(pass.tap*depth+pass.start)*b.RowStep:]
		for _, panel := range p.panels {
			width := panel.vectors * p.lanes
			part := Rows[T]{data[:rows*width], width}
			data = data[rows*width:]
			Copy(rows, panel.columns, part, Matrix[T]{source[panel.column*b.ColStep:], b.RowStep, b.ColStep})
			if alpha == 1 && scale == nil && panel.columns == width {
				continue
			}
			for i := range rows {
				row := part.Data[i*width:][:width]
				if alpha != 1 {
					for j := range row {
						row[j] *= alpha
					}
				}
				if scale != nil {
					for j, s := range scale[panel.column:][:panel.columns] {
						row[j] *= s
					}
				}
				if p.overlaps(panel) {
					copy(row[width-p.lanes:], row[panel.columns-p.lanes:panel.columns])
				} else {
					clear(row[panel.columns:])
				}
			}
		}
	}
}

// Copy copies an m×n matrix.
func Copy[T Float](m, n int, to Rows[T], from Matrix[T]) {
	if from.ColStep == 1 {
		for i := range m {
			copy(to.Data[i*to.Step:][:n], from.Data[i*from.RowStep:][:n])
		}
		return
	}
	j := 0
	for ; j+4 <= n; j += 4 { // four columns at a time, so that each line of a transpose is visited less often
		a, b, c, d := from.Data[j*from.ColStep:], from.Data[(j+1)*from.ColStep:], from.Data[(j+2)*from.ColStep:], from.Data[(j+3)*from.ColStep:]
		for i := range m {
			row, at := (*[4]T)(to.Data[i*to.Step+j:]), i*from.RowStep
			row[0], row[1], row[2], row[3] = a[at], b[at], c[at], d[at]
		}
	}
	for ; j < n; j++ {
		for i := range m {
			to.Data[i*to.Step+j] = from.Data[i*from.RowStep+j*from.ColStep]
		}
	}
}
