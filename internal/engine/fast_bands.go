package engine

import (
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// pixels is a tensor read as a matrix with a row for each pixel of each sample, and a column for each channel.
type pixels struct {
	tensor
	count, channels, step int
}

// asPixels reads t with the given axis as its channels, if its strides allow that.
func asPixels(t tensor, axis int) (pixels, bool) {
	channels := t.dims[axis]
	m, ok := matrixOf(tensor{t.transpose(moveAxesLast(len(t.dims), axis)), t.buffer}, channels)
	count := product(t.dims) / channels
	step := t.size / count
	return pixels{t, count, channels, step}, ok && t.constant == nil && step*count == t.size && (count == 1 || m.strides[0] == step)
}

func (p *planner) pixelsOf(t tensor, axis int) pixels {
	px, ok := asPixels(t, axis)
	if !ok {
		px, _ = asPixels(p.repack(t, moveAxesLast(len(t.dims), axis)), axis)
	}
	return px
}

// pixelResult is result for a step that writes pixels.
func (p *planner) pixelResult(v *value, axis int, spare ...tensor) pixels {
	order := moveAxesLast(v.rank(), axis)
	px, ok := asPixels(p.result(v, order, spare...), axis)
	if !ok {
		px, _ = asPixels(p.allocate(packed(v.dims, order)), axis)
	}
	return px
}

// rows returns the pixels from the start of a sample, or none if px is empty.
func (s *Stream) rows(px pixels, sample int) rows {
	if px.buffer == nil {
		return rows{}
	}
	return rows{Data: s.data(px.buffer, sample)[px.offset:], Step: px.step}
}

// A stage converts m pixels on their way into scratch space. It may use the stream's spare space.
type stage func(m int, to, from rows, spare []float32)

// bands cuts the output of a window into runs of pixels, each some rows of one image or some whole images.
// The input under a band is read in place, or else staged: copied into scratch space with its padding.
type bands struct {
	window
	source         pixels
	height, images int // of a band
	stage          stage
	fill           float32 // of the padding
	step, width    int     // of the staged or unstaged input, whose rows are width pixels long
	imageRows      int
	starts         simd.Offsets[float32]
}

// newBands makes bands of about so many pixels. A stage writes depth elements for each pixel; with none,
// pixels are copied if they need padding.
func (p *planner) newBands(w window, source pixels, target int, stage stage, depth int) *bands {
	if w.pointwise() { // then all pixels of all samples are one column, to be cut anywhere
		w = pointwise(source.count * p.batch)
	}
	b := &bands{window: w, source: source, stage: stage, images: 1}
	b.height = ceilDiv(w.y.out, ceilDiv(w.outPixels(), target))
	for b.height*w.x.out%simd.TileRows != 0 && b.height < w.y.out && b.height*w.x.out < target+target/2 {
		b.height++
	}
	if b.height == w.y.out && !w.pointwise() {
		b.images = min(max(1, target/w.outPixels()), p.batch*source.count/w.inPixels())
	}
	padded := w.y.before+w.x.before > 0 || w.y.reach(w.y.out) > w.y.in || w.x.reach(w.x.out) > w.x.in
	if stage == nil && padded {
		b.stage = func(m int, to, from rows, _ []float32) { copyRows(m, source.channels, to, from) }
	}
	b.step, b.width, b.imageRows = source.step, w.x.in, w.y.in
	if b.stage != nil {
		b.step, b.width, b.imageRows = depth, w.x.reach(w.x.out), w.y.reach(b.height)
		p.needScratch(b.images*b.imageRows, b.width, b.step)
	}
	b.starts = simd.NewOffsets[float32](b.images*b.height*w.x.out, func(i int) int {
		image, y, x := i/w.x.out/b.height, i/w.x.out%b.height, i%w.x.out
		return ((image*b.imageRows+y*w.y.stride)*b.width + x*w.x.stride) * b.step
	})
	return b
}

func (p *planner) needScratch(dims ...int) {
	p.scratchSize = max(p.scratchSize, product(checked(dims)))
}

func copyRows(m, n int, to, from rows) {
	if to.Step == n && from.Step == n {
		m, n = 1, m*n
	}
	simd.Copy(m, n, to, matrix{Data: from.Data, RowStep: from.Step, ColStep: 1})
}

// taps returns the offsets of the window's taps, taking so many neighbours in a row as one.
func (b *bands) taps(together int) simd.Offsets[float32] {
	return simd.NewOffsets[float32](b.window.taps()/together, func(i int) int {
		y, x := i*together/b.x.kernel, i*together%b.x.kernel
		return (y*b.y.dilation*b.width + x*b.x.dilation) * b.step
	})
}

// each calls run for each band of some samples, with its first pixel, its size and its input.
func (b *bands) each(s *Stream, first, count int, run func(pixel, m int, input []float32)) {
	source, images, height := s.rows(b.source, first), count*b.source.count/b.inPixels(), b.y.out
	if b.pointwise() {
		images, height = 1, count*b.source.count
	}
	for image := 0; image < images; image += b.images {
		for y := 0; y < height; y += b.height {
			together, lines := min(b.images, images-image), min(b.height, height-y)
			input := s.scratch
			if b.stage == nil {
				input = source.From(image*b.inPixels()+y*b.y.stride*b.x.in, 0).Data
			}
			for i := 0; i < together && b.stage != nil; i++ {
				b.stageImage(s, i, source.From((image+i)*b.inPixels(), 0), y, lines)
			}
			run((image*b.y.out+y)*b.x.out, together*lines*b.x.out, input)
		}
	}
}

// stageImage stages what some lines of output need of an image, as the band's i-th.
func (b *bands) stageImage(s *Stream, i int, image rows, y, lines int) {
	staged := rows{Data: s.scratch[i*b.imageRows*b.width*b.step:], Step: b.step}
	if b.pointwise() {
		b.stage(lines, staged, image.From(y, 0), s.spare)
		return
	}
	left := min(b.x.before, b.width)
	inside := min(b.x.in, b.width-left)
	for line := range b.y.reach(lines) {
		switch to, at := staged.From(line*b.width, 0), y*b.y.stride+line-b.y.before; {
		case b.y.kernel == 1 && line%b.y.stride != 0: // no window reads it
		case at < 0 || at >= b.y.in || inside == 0:
			fill(to.Data[:b.width*b.step], b.fill)
		default:
			fill(to.Data[:left*b.step], b.fill)
			b.stage(inside, to.From(left, 0), image.From(at*b.x.in, 0), s.spare)
			fill(to.Data[(left+inside)*b.step:b.width*b.step], b.fill)
		}
	}
}

func fill(values []float32, x float32) {
	if x == 0 {
		clear(values)
		return
	}
	for i := range values {
		values[i] = x
	}
}
