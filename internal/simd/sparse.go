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
// that the row's mask picks. B is neighbouring panels, panelStep apart.
type sparseKernel func(c, a, b, start, addend, ahead *float32, rows *int, masks *uint64,
	numRows, cRow, startRow, addendRow, masksRow, panelStep, aheadStep int, lo, hi float32)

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
	together, data := sparseVectors/len(p.kernels), p.data // panels
	whole := func(panel panel) bool { return panel.columns == len(p.kernels)*p.lanes }
	worthTrying := p.sparse != nil && m >= 4*TileRows && len(p.panels) >= together
	for i, pass := range p.passes {
		f, panels := p.finishOf(i, c, finish), p.panels
		for skips := worthTrying && s.mask(p, m, a, pass); skips && len(panels) >= together; {
			if !whole(panels[0]) || !whole(panels[together-1]) || panels[together-1].column != panels[0].column+(together-1)*panels[0].columns {
				data, panels = p.mulPanels(m, c, a, 1, pass, panels[:1], data, f), panels[1:]
				continue
			}
			data = s.mulPanels(p, m, c.From(0, panels[0].column), a, pass, data, f.from(panels[0].column))
			panels = panels[together:]
		}
		data = p.mulPanels(m, c, a, 1, pass, panels, data, f)
	}
}

// mask finds the nonzeros that a pass reads, unless a few rows show that there are too many.
func (s *Sparse) mask(p *Packed[float32], m int, a *Windows[float32], pass pass) bool {
	if pass.depth%p.lanes != 0 {
		return false
	}
	a.first(m, pass.start+pass.depth-1)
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

// mulPanels runs one pass over the panels that data starts with, a block of their rows at a time.
func (s *Sparse) mulPanels(p *Packed[float32], m int, c Rows[float32], a *Windows[float32], pass pass, data []float32, f Finish[float32]) []float32 {
	n, width, blocks := sparseVectors*p.lanes, len(p.kernels)*p.lanes, ceilDiv(pass.depth, maskBits)
	depth, words := pass.taps*pass.depth, pass.taps*blocks
	if len(s.sums) < m*n {
		s.sums = Aligned[float32](m * n)
	}
	start, sums, rest := Rows[float32]{Data: f.Bias}, Rows[float32]{s.sums, n}, data[depth*n:]
	if f.Bias == nil {
		start.Data = s.zeros[:]
	}
	for word := range words {
		tap, k := word/blocks, word%blocks*maskBits
		row := tap*pass.depth + k
		to, finish, ahead := sums, AsIs[float32](), data[(row+min(maskBits, pass.depth-k))*width:]
		if word == words-1 {
			to, finish, ahead = c, f, rest
		}
		p.sparse(to.first(m, n), &a.Data[a.Taps.bytes[pass.tap+tap]/4+pass.start+k], &data[row*width], start.first(m, n),
			finish.Addend.first(m, n), unsafe.SliceData(ahead), &a.Starts.bytes[0], &s.masks[word],
			m, 4*to.Step, 4*start.Step, 4*finish.Addend.Step, 8*words, 4*depth*width, min(128, ceilDiv(4*maskBits*width, m)), finish.Lo, finish.Hi)
		start = sums
	}
	return rest
}
