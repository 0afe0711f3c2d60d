package simd

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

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
	data      []T
	deferred  *Weights[T] // in place of data
	depth     int         // of a tap
	quantized bool        // then the elements are pairs of int16, and each pass of a panel ends with a row of scales
	lanes     int
	passes    []pass
	panels    []panel
	kernels   []tileKernel[T]
	sparse    sparseKernel
}

// pass is some whole taps, or a part of one.
type pass struct{ tap, taps, start, depth, offset int }

type panel struct{ column, columns, vectors int }

// Weights is the right-hand matrix of a product as it lies in memory: a Depth×Columns matrix for each tap
// of a convolution, TapStep elements after the one before.
type Weights[T Float] struct {
	Matrix[T]
	Taps, TapStep  int
	Depth, Columns int
	Scale          []float32 // of each column, or nil for ones
}

// Format is a way to pack weights.
type Format int

// The formats.
const (
	Exact     Format = iota
	Quantized        // for a product whose A has been through Quantize, a tap at a time
	Deferred         // exact, but packed anew by each Sparse.Mul, a part at a time: for weights that are used once
)

// Pack packs some matrices of one shape, so that a product with each prefetches the next.
// It is the one function here that uses all cores.
func Pack(weights []Weights[float32], format Format) []Packed[float32] {
	shape := Packed[float32]{quantized: format == Quantized}
	size := shape.plan(&weights[0])
	all := slices.Repeat([]Packed[float32]{shape}, len(weights))
	if format == Deferred {
		for i := range all {
			all[i].deferred = &weights[i]
		}
		return all
	}
	data, panels := Aligned[float32](len(all)*size), len(shape.panels)
	for i := range all {
		all[i].data = data[i*size:]
	}
	parallel.For(len(all)*panels, func(job int) { all[job/panels].fill(&weights[job/panels], shape.panels[job%panels]) })
	return all
}

// repack packs w into p's memory, if that is enough.
func (p *Packed[T]) repack(w *Weights[T]) {
	p.data = atLeast(p.data, p.plan(w))
	for _, panel := range p.panels {
		p.fill(w, panel)
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// plan lays out passes and panels of even sizes, and returns the elements that they take.
func (p *Packed[T]) plan(w *Weights[T]) (size int) {
	taps, depth, columns := w.Taps, w.Depth, w.Columns
	if p.quantized {
		depth = pairs(depth)
	}
	p.depth, p.lanes = depth, active.bytes/sizeOf[T]()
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

// overlaps tells whether the panel's last vector is moved left to end at its last column, rather than padded.
func (p panel) overlaps(lanes int) bool { return p.columns >= lanes }

func (p *Packed[T]) fill(w *Weights[T], panel panel) {
	for _, pass := range p.passes {
		p.fillBlock(p.block(pass, panel), w, pass, panel)
	}
}

func (p *Packed[T]) fillBlock(block Rows[T], w *Weights[T], pass pass, panel panel) {
	if p.quantized {
		quantizeBlock(*any(&block).(*Rows[float32]), any(w).(*Weights[float32]), pass, panel)
		return
	}
	for tap := range pass.taps {
		w.copyRows(block.From(tap*pass.depth, 0), panel, pass.tap+tap, pass.start, pass.depth)
	}
}

// copyRows copies count rows of one tap into a panel.
func (w *Weights[T]) copyRows(to Rows[T], panel panel, tap, first, count int) {
	Copy(count, panel.columns, to, Matrix[T]{w.Data[tap*w.TapStep+first*w.RowStep+panel.column*w.ColStep:], w.RowStep, w.ColStep})
	if w.Scale != nil {
		z := *any(&to).(*Rows[float32])
		Mul.Apply(count, panel.columns, z, z, Rows[float32]{Data: w.Scale[panel.column:]})
	}
	lanes := to.Step / panel.vectors
	for i := 0; i < count && panel.columns < to.Step; i++ {
		if row := to.Data[i*to.Step:][:to.Step]; panel.overlaps(lanes) {
			copy(row[to.Step-lanes:], row[panel.columns-lanes:panel.columns])
		} else {
			clear(row[panel.columns:])
		}
	}
}
