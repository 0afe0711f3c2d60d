package simd

import (
	"math/bits"
	"slices"
	"unsafe"
)

const (
	maskBits      = 64 // elements of a row of A that one call of a sparseKernel takes
	sparseVectors = 8
	maxDensity    = 0.7 // above it the dense kernels are faster
)

// sparseKernel sets sparseVectors of each row of C to clamp(start + A·B + addend), for the elements of A
// that the row's mask picks. B is neighbouring panels, panelStep apart. For int16, start and C are
// integer sums, unless the scales of B are given: then C is finished as by a tileKernel.
type sparseKernel func(c, a, b, start, addend, ahead, scales, bias *float32, rows *int, masks *uint64,
	numRows, cRow, startRow, addendRow, masksRow, panelStep, aheadStep, scaleAt int, lo, hi float32)

// Sparse multiplies matrices that may be largely zeros, as they are after a ReLU, and skips those.
// It adds the rest in the order that Packed.Mul does, so the results are the same to the bit.
// Each goroutine needs its own.
type Sparse struct {
	masks []uint64 // by row, tap and block of maskBits
	sums  []float32
	zeros [sparseVectors * maxLanes]float32
}

// Mul is p.Mul.
func (s *Sparse) Mul(p *Packed[float32], m int, c Rows[float32], a *Windows[float32], finish Finish[float32]) {
	if p.deferred != nil {
		s.mulDeferred(p, m, c, a, finish)
		return
	}
	together := sparseVectors / len(p.kernels) // panels
	whole := func(panel panel) bool { return panel.columns == len(p.kernels)*p.lanes }
	worthTrying := p.sparse != nil && m >= 4*TileRows && len(p.panels) >= together
	for i, pass := range p.passes {
		f, panels := p.finishOf(i, c, finish), p.panels
		for skips := worthTrying && s.mask(p, m, a, pass); skips && len(panels) >= together; {
			if !whole(panels[0]) || !whole(panels[together-1]) || panels[together-1].column != panels[0].column+(together-1)*panels[0].columns {
				p.mulPanels(m, c, a, 1, pass, panels[:1], f)
				panels = panels[1:]
				continue
			}
			s.mulPanels(p, m, c.From(0, panels[0].column), a, pass, p.block(pass, panels[0]), f.from(panels[0].column))
			panels = panels[together:]
		}
		p.mulPanels(m, c, a, 1, pass, panels, f)
	}
}

// mulDeferred packs each block of p just before its use.
func (s *Sparse) mulDeferred(p *Packed[float32], m int, c Rows[float32], a *Windows[float32], finish Finish[float32]) {
	part := *p
	for i, pass := range p.passes {
		for j, panel := range p.panels {
			s.sums = atLeast(s.sums, p.height(pass)*panel.vectors*p.lanes)
			part.data, pass.offset = s.sums, -p.height(pass)*panel.column
			part.fillBlock(part.block(pass, panel), p.deferred, pass, panel)
			part.mulPanels(m, c, a, 1, pass, p.panels[j:j+1], p.finishOf(i, c, finish))
		}
	}
}

// mask finds the nonzeros that a pass reads, unless a few rows show that there are too many.
func (s *Sparse) mask(p *Packed[float32], m int, a *Windows[float32], pass pass) bool {
	if pass.depth%p.lanes != 0 {
		return false
	}
	a.first(m, p.reach())
	blocks := ceilDiv(pass.depth, maskBits)
	words := pass.taps * blocks
	s.masks = slices.Grow(s.masks[:0], m*words)[:m*words]
	clear(s.masks)
	find := func(from, to int) {
		for t, tap := range a.Taps.bytes[pass.tap:][:pass.taps] {
			active.findNonzeros(&s.masks[from*words+t*blocks], &a.Data[tap/4+pass.start], &a.Starts.bytes[from], to-from, pass.depth/p.lanes, 8*words)
		}
	}
	from, to, nonzeros := m/2, m/2+TileRows, 0
	find(from, to)
	for _, mask := range s.masks[from*words : to*words] {
		nonzeros += bits.OnesCount64(mask)
	}
	if float64(nonzeros) > maxDensity*float64(TileRows*pass.taps*pass.depth) {
		return false
	}
	find(0, m)
	return true
}

// mulPanels runs one pass over the panels that b starts with, a block of their rows at a time.
func (s *Sparse) mulPanels(p *Packed[float32], m int, c Rows[float32], a *Windows[float32], pass pass, b Rows[float32], f Finish[float32]) {
	n, blocks, height := sparseVectors*p.lanes, ceilDiv(pass.depth, maskBits), p.height(pass)
	s.sums = atLeast(s.sums, m*n)
	if f.Bias == nil {
		f.Bias = s.zeros[:]
	}
	start, sums, words := Rows[float32]{Data: f.Bias}, Rows[float32]{s.sums, n}, pass.taps*blocks
	if p.quantized {
		start.Data = s.zeros[:]
	}
	for word := range words {
		tap, k := word/blocks, word%blocks*maskBits
		row := tap*pass.depth + k
		to, finish, ahead := sums, AsIs[float32](), b.From(row+min(maskBits, pass.depth-k), 0).Data
		var scales *float32
		if word == words-1 {
			to, finish, scales, ahead = c, f, unsafe.SliceData(ahead), b.Data[height*n:]
		}
		p.sparse(to.first(m, n), &a.Data[a.Taps.bytes[pass.tap+tap]/4+pass.start+k], &b.Data[row*b.Step], start.first(m, n),
			finish.Addend.first(m, n), unsafe.SliceData(ahead), scales, &f.Bias[:n][0], &a.Starts.bytes[0], &s.masks[word],
			m, 4*to.Step, 4*start.Step, 4*finish.Addend.Step, 8*words, 4*height*b.Step, min(128, ceilDiv(4*maskBits*b.Step, m)),
			4*(p.depth-pass.start-k), finish.Lo, finish.Hi)
		start = sums
	}
}
