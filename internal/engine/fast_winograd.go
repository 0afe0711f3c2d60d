package engine

import (
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

func (w window) tiles() (down, across int) {
	return ceilDiv(w.y.out, simd.WinogradTile), ceilDiv(w.x.out, simd.WinogradTile)
}

// suitsWinograd tells whether the layer is a plain 3×3 convolution for which tiles at least halve the multiplications.
func (l layer) suitsWinograd() bool {
	plain := func(s sweep) bool { return s.kernel == 3 && s.stride == 1 && s.dilation == 1 }
	down, across := l.tiles()
	if down*across <= 4 && l.inChannels*l.outChannels >= 1<<18 && simd.SkipsZeros() {
		return false // The last layers' inputs are mostly zeros: skipping those is as fast, with a quarter of the weights.
	}
	return plain(l.y) && plain(l.x) && l.groups == 1 && !l.transposed && simd.Vectorised(min(l.inChannels, l.outChannels)) &&
		2*down*across*simd.WinogradPlanes <= l.taps()*l.outPixels()
}

// winograd transforms a block of tiles, multiplies each plane by its weights, and transforms back.
func (l *layerPlan) winograd(p *planner) step {
	in, out := l.inChannels, l.outChannels
	down, across := l.tiles()
	perImage := down * across
	perSample := perImage * l.out.count / l.outPixels()
	p.batchIfHeavy(simd.WinogradPlanes*in*out, perSample)
	// A block takes about as much memory as the weights, which are read once for each, and stays in cache.
	block := min(max(in*out/(in+out), 4*simd.TileRows), 8*simd.TileRows, perSample*p.batch)
	block = ceilDiv(block, simd.TileRows) * simd.TileRows
	const skew = 16 // keeps the planes out of each other's cache sets
	inRow, quantized := in, l.format == simd.Quantized
	if quantized {
		inRow, p.spareSize = simd.QuantizedSize(in), max(p.spareSize, simd.WinogradPlanes*(in+skew))
	}
	inPlane, outPlane := block*inRow+skew, block*out+skew
	p.needScratch(simd.WinogradPlanes, inPlane+outPlane)
	p.winogradChannels = max(p.winogradChannels, in, out)

	starts, taps := simd.NewOffsets[float32](block, func(i int) int { return i * inRow }), simd.NewOffsets[float32](1, func(int) int { return 0 })
	l.pack(p, func() []simd.Packed[float32] {
		return simd.PackWinograd(in, out, l.weights.compactFloats(), l.after.scale, l.format)
	})
	place := func(tile int) (image, top, left int) {
		return tile / perImage, tile % perImage / across * simd.WinogradTile, tile % across * simd.WinogradTile
	}
	return func(s *Stream, first, count int) {
		x, z := s.rows(l.in, first), s.rows(l.out, first)
		inputs, products := rows{Data: s.scratch, Step: inPlane}, rows{Data: s.scratch[simd.WinogradPlanes*inPlane:], Step: outPlane}
		for start := 0; start < count*perSample; start += block {
			m := min(block, count*perSample-start)
			for i := range m {
				image, top, left := place(start + i)
				source := simd.Image{Rows: x.From(image*l.inPixels(), 0), Height: l.y.in, Width: l.x.in}
				planes := inputs.From(0, i*inRow)
				if quantized {
					planes = rows{Data: s.spare, Step: in + skew}
				}
				s.winograd.Input(planes, &source, in, top-l.y.before, left-l.x.before)
				if quantized {
					simd.Quantize(simd.WinogradPlanes, in, inputs.From(0, i*inRow), planes)
				}
			}
			for plane := range l.matrices {
				s.windows = simd.Windows[float32]{Data: inputs.From(plane, 0).Data, Starts: starts, Taps: taps}
				l.matrices[plane].Mul(m, rows{Data: products.From(plane, 0).Data, Step: out}, &s.windows, simd.AsIs[float32]())
			}
			for i := range m {
				image, top, left := place(start + i)
				target := simd.Image{Rows: z.From(image*l.outPixels(), 0), Height: l.y.out, Width: l.x.out}
				finish := l.finish(s, first, image*l.outPixels(), 0)
				s.winograd.Output(&target, products.From(0, i*out), out, top, left, &finish)
			}
		}
		l.activate(count*l.out.count, z)
	}
}
