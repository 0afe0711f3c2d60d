package simd

import "github.com/rmtfeat/rmtfeat/internal/parallel"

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
	data                 []T
	taps, depth, columns int
	quantized            bool // then the elements are pairs of int16, and each pass of a panel ends with a row of scales
	lanes                int
	passes               []pass
	panels               []panel
	kernels              []tileKernel[T]
	sparse               sparseKernel
}

// pass is some whole taps, or a part of one.
type pass struct{ tap, taps, start, depth, offset int }

type panel struct{ column, columns, vectors int }

// Taps is a matrix for each tap of a convolution, Step elements after the one before.
type Taps[T Float] struct {
	Matrix[T]
	Count, Step int
}

// Pack copies the depth×columns matrices b, with each column times its scale (nil for ones).
// Like QuantizeWeights, and unlike the rest of this package, it uses all cores.
func Pack(depth, columns int, b Taps[float32], scale []float32) Packed[float32] {
	var p Packed[float32]
	p.data = Aligned[float32](p.plan(b.Count, depth, columns))
	parallel.For(len(p.panels), func(i int) { p.fill(p.panels[i], b, 1, scale) })
	return p
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// plan lays out passes and panels of even sizes, and returns the elements that they take.
func (p *Packed[T]) plan(taps, depth, columns int) (size int) {
	p.taps, p.depth, p.columns, p.lanes = taps, depth, columns, active.bytes/sizeOf[T]()
	together, parts := max(1, maxDepth/depth), ceilDiv(depth, maxDepth)
	switch kernels, single := any(&p.kernels).(*[]tileKernel[float32]); {
	case p.quantized: // each tap reads another pixel, which has another scale
		*kernels, p.sparse, together = active.tile16, active.sparse16, 1
	case single:
		*kernels, p.sparse = active.tile32, active.sparse32
	default:
		p.kernels = *any(&active.tile64).(*[]tileKernel[T])
	}
	p.passes, p.panels = p.passes[:0], p.panels[:0]
	vectors := ceilDiv(columns, p.lanes)
	for tap := 0; tap < taps; tap += together {
		for start, part := 0, ceilDiv(depth, parts*maskBits)*maskBits; start < depth; start += part {
			next := pass{tap, min(together, taps-tap), start, min(part, depth-start), size}
			p.passes = append(p.passes, next)
			size += p.height(next) * vectors * p.lanes
		}
	}
	count := ceilDiv(vectors, len(p.kernels))
	for i := range count { // the last panel is never the narrower, as its last vector may need another to overlap
		from, to := i*vectors/count, (i+1)*vectors/count
		p.panels = append(p.panels, panel{from * p.lanes, min(to*p.lanes, columns) - from*p.lanes, to - from})
	}
	return size
}

// height returns the number of rows that each panel stores for a pass.
func (p *Packed[T]) height(pass pass) int {
	if p.quantized {
		return pass.depth + 1
	}
	return pass.taps * pass.depth
}

// block returns a panel's rows for a pass. Its data goes on into the blocks that follow.
func (p *Packed[T]) block(pass pass, panel panel) Rows[T] {
	return Rows[T]{p.data[pass.offset+p.height(pass)*panel.column:], panel.vectors * p.lanes}
}

// overlaps tells whether a panel's last vector is moved left to end at its last column, rather than padded.
func (p *Packed[T]) overlaps(panel panel) bool { return panel.columns >= p.lanes }

func (p *Packed[T]) fill(panel panel, b Taps[T], alpha T, scale []float32) {
	width := panel.vectors * p.lanes
	for _, pass := range p.passes {
		rows := pass.taps * pass.depth
		part := p.block(pass, panel)
		for tap := range pass.taps {
			source := b.Data[(pass.tap+tap)*b.Step+pass.start*b.RowStep+panel.column*b.ColStep:]
			Copy(pass.depth, panel.columns, part.From(tap*pass.depth, 0), Matrix[T]{source, b.RowStep, b.ColStep})
		}
		if scale != nil {
			z := any(part).(Rows[float32])
			Mul.Apply(rows, panel.columns, z, z, Rows[float32]{Data: scale[panel.column:]})
		}
		if alpha != 1 {
			for i := range rows * width {
				part.Data[i] *= alpha
			}
		}
		for i := 0; i < rows && panel.columns < width; i++ {
			if row := part.Data[i*width:][:width]; p.overlaps(panel) {
				copy(row[width-p.lanes:], row[panel.columns-p.lanes:panel.columns])
			} else {
				clear(row[panel.columns:])
			}
		}
	}
}

func (p *Packed[T]) fillAll(b Matrix[T], alpha T, scale []float32) {
	for _, panel := range p.panels {
		p.fill(panel, Taps[T]{Matrix: b}, alpha, scale)
	}
}
