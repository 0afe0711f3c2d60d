package simd

import (
	"math"
	"slices"
	"unsafe"
)

// TileRows is the number of rows that the kernels compute at once. Multiples of it waste nothing.
const TileRows = 6

// tileKernel sets one panel of C to clamp(A·B + bias + addend). Row i of A is, for each tap t, depth
// elements aStep apart from a + rows[i] + taps[t]. It prefetches from ahead, aheadStep further at each element.
// For int16 there is one tap, and the row's scale is at a + rows[i] + scaleAt.
type tileKernel[T Float] func(c, a, b, bias, addend, ahead *T, rows, taps *int,
	numRows, numTaps, depth, aStep, cRow, addendRow, last, aheadStep, scaleAt int, lo, hi T)

// Offsets is a table of places in a slice of T.
type Offsets[T Float] struct {
	bytes []int
	limit int // no entry is larger, in elements
}

// NewOffsets returns the table of place(0) to place(n-1), which must not be negative.
func NewOffsets[T Float](n int, place func(i int) int) Offsets[T] {
	return Offsets[T]{}.reset(n, place)
}

// oneTap returns the taps of a plain matrix.
func oneTap[T Float]() Offsets[T] { return Offsets[T]{bytes: zeroOffset} }

var zeroOffset = []int{0}

func (o Offsets[T]) reset(n int, place func(i int) int) Offsets[T] {
	o = Offsets[T]{bytes: slices.Grow(o.bytes[:0], n)[:n]}
	for i := range n {
		at := place(i)
		o.bytes[i], o.limit = at*sizeOf[T](), max(o.limit, at)
	}
	return o
}

// Windows is the left-hand matrix of a product, left where it lies in an image: row i is, for each tap t,
// a run of elements from Data[Starts[i] + Taps[t]]. Starts must ascend.
type Windows[T Float] struct {
	Data         []T
	Starts, Taps Offsets[T]
}

// first returns a pointer to the data, and panics unless m rows with runs of the given reach lie inside it.
func (w *Windows[T]) first(m, reach int) *T {
	_ = w.Data[w.Starts.bytes[m-1]/sizeOf[T]()+w.Taps.limit+reach]
	return &w.Data[0]
}

// Finish is what happens to sums on their way out: a bias for each column and an addend, if they aren't
// nil, then limits.
type Finish[T Float] struct {
	Bias   []T
	Addend Rows[T] // may be the result itself
	Lo, Hi T
}

// AsIs returns the Finish that changes nothing.
func AsIs[T Float]() Finish[T] { return Finish[T]{Lo: T(math.Inf(-1)), Hi: T(math.Inf(1))} }

// Mul sets m rows of c to finish(a·p). A row's result doesn't depend on the other rows.
func (p *Packed[T]) Mul(m int, c Rows[T], a *Windows[T], finish Finish[T]) { p.mul(m, c, a, 1, finish) }

func (p *Packed[T]) mul(m int, c Rows[T], a *Windows[T], aStep int, finish Finish[T]) {
	for i, pass := range p.passes {
		p.mulPanels(m, c, a, aStep, pass, p.panels, p.finishOf(i, c, finish))
	}
}

// finishOf returns the part of a finish that belongs to the i-th pass.
func (p *Packed[T]) finishOf(i int, c Rows[T], f Finish[T]) Finish[T] {
	if i > 0 {
		f.Bias, f.Addend = nil, c
	}
	if i < len(p.passes)-1 {
		f.Lo, f.Hi = AsIs[T]().Lo, AsIs[T]().Hi
	}
	return f
}

// from returns the finish for the columns from one on.
func (f Finish[T]) from(column int) Finish[T] {
	f.Bias, f.Addend = Rows[T]{Data: f.Bias}.From(0, column).Data, f.Addend.From(0, column)
	return f
}

// reach returns the last element that a product reads of each tap of A.
func (p *Packed[T]) reach() int {
	if p.quantized {
		return p.depth // the scale
	}
	return p.depth - 1
}

// mulPanels runs one pass over some panels.
func (p *Packed[T]) mulPanels(m int, c Rows[T], a *Windows[T], aStep int, pass pass, panels []panel, f Finish[T]) {
	const line = 64
	size, tiles, taps := sizeOf[T](), ceilDiv(m, TileRows), a.Taps.bytes[pass.tap:][:pass.taps]
	a.first(m, p.reach()*aStep)
	scaleAt := taps[0] + (p.depth-pass.start)*size
	for _, panel := range panels {
		width := panel.vectors * p.lanes
		b := p.block(pass, panel)
		run := func(row, m int, c Rows[T], f Finish[T]) {
			n := max(panel.columns, p.lanes)
			p.kernels[panel.vectors-1](c.first(m, n), &a.Data[pass.start*aStep], b.first(p.height(pass), width), Rows[T]{Data: f.Bias}.first(1, n),
				f.Addend.first(m, n), unsafe.SliceData(b.From(p.height(pass), 0).Data), &a.Starts.bytes[row], &taps[0], m, pass.taps, pass.depth,
				aStep*size, c.Step*size, f.Addend.Step*size, (n-p.lanes)*size, min(line, ceilDiv(width*size, tiles)), scaleAt, f.Lo, f.Hi)
		}
		if panel.overlaps(p.lanes) {
			run(0, m, c.From(0, panel.column), f.from(panel.column))
		} else {
			p.narrow(m, panel.columns, c.From(0, panel.column), f.from(panel.column), run)
		}
	}
}

// narrow computes a panel of less than one vector, through scratch space.
func (p *Packed[T]) narrow(m, n int, c Rows[T], f Finish[T], run func(row, m int, c Rows[T], f Finish[T])) {
	const chunk = 8 * TileRows
	space := borrow[T]()
	defer space.release()
	space.sums = slices.Grow(space.sums[:0], chunk*p.lanes)[:chunk*p.lanes]
	for i := range m {
		if i%chunk == 0 {
			run(i, min(chunk, m-i), Rows[T]{space.sums, p.lanes}, AsIs[T]())
		}
		for j, sum := range space.sums[i%chunk*p.lanes:][:n] {
			c.Data[i*c.Step+j] = f.apply(sum, i, j)
		}
	}
}

func (f *Finish[T]) apply(sum T, row, column int) T {
	if f.Bias != nil {
		sum += f.Bias[column]
	}
	if f.Addend.Data != nil {
		sum += f.Addend.Data[row*f.Addend.Step+column]
	}
	return min(max(sum, f.Lo), f.Hi)
}

// portableTile is the tileKernel in plain Go, for panels of one vector.
func portableTile[T Float](c, a, b, bias, addend, _ *T, rows, taps *int,
	numRows, numTaps, depth, aStep, cRow, addendRow, _, _, _ int, lo, hi T,
) {
	size := sizeOf[T]()
	lanes := 32 / size
	panel := unsafe.Slice(b, numTaps*depth*lanes)
	f := Finish[T]{Lo: lo, Hi: hi}
	if bias != nil {
		f.Bias = unsafe.Slice(bias, lanes)
	}
	if addend != nil {
		f.Addend = Rows[T]{unsafe.Slice(addend, (numRows-1)*addendRow/size+lanes), addendRow / size}
	}
	for i, start := range unsafe.Slice(rows, numRows) {
		result := unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(c), i*cRow)), lanes)
		for j := 0; j < lanes; j += 4 {
			var s0, s1, s2, s3 T
			for t, tap := range unsafe.Slice(taps, numTaps) {
				for k := range depth {
					x := *(*T)(unsafe.Add(unsafe.Pointer(a), start+tap+k*aStep))
					w := (*[4]T)(panel[(t*depth+k)*lanes+j:])
					s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
				}
			}
			for l, sum := range [4]T{s0, s1, s2, s3} {
				result[j+l] = f.apply(sum, i, j+l)
			}
		}
	}
}
