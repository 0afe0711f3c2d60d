package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// slidingBands returns bands for a window that treats each channel apart. They are as tall as the cache
// allows, as neighbours stage the same rows twice.
func (p *planner) slidingBands(w window, x pixels) *bands {
	const elements = 1 << 16
	return p.newBands(w, x, max(elements/x.channels/w.y.stride/w.x.stride, w.y.kernel*w.x.out), nil, x.channels)
}

func (l *layerPlan) slide(p *planner) step {
	b, n := p.slidingBands(l.window, l.in), l.out.channels
	taps, weights := b.taps(1), rows{Data: simd.Aligned[float32](l.taps() * n), Step: n}
	l.weights.transpose([]int{1, 2, 3, 0}).each(func(i, place int) { weights.Data[i] = l.weights.floats[place] * l.after.scale[i%n] })
	l.weights = nil
	return func(s *Stream, first, count int) {
		b.each(s, first, count, func(pixel, m int, input []float32) {
			z, finish := s.rows(l.out, first).From(pixel, 0), l.finish(s, first, pixel, 0)
			s.windows = simd.Windows[float32]{Data: input, Starts: b.starts, Taps: taps}
			simd.Slide(m, n, z, &s.windows, weights, finish)
			l.activate(m, z)
		})
	}
}

func (pl pooling) fast(p *planner, v *value) (tensor, bool) {
	if pl.place != nil {
		return tensor{}, false
	}
	x, z := p.pixelsOf(p.tensor(v.inputs[0]), 1), p.pixelResult(v, 1)
	b, n := p.slidingBands(pl.window, x), z.channels
	taps, finish := b.taps(1), simd.AsIs[float32]()
	var weights rows
	var corrections []simd.Curve // for means of windows that count fewer than all their taps
	if pl.mean {
		weights.Data = slices.Repeat([]float32{1 / float32(pl.taps())}, n)
		for pixel := range pl.outPixels() {
			c := simd.NewCurve(simd.Clamp)
			c.InScale = float64(pl.taps()) / pl.divisor(pixel)
			corrections = append(corrections, c)
		}
	} else {
		b.fill = float32(math.Inf(-1))
	}
	finish.Bias = slices.Repeat([]float32{b.fill}, n)
	p.add(func(s *Stream, first, count int) {
		b.each(s, first, count, func(pixel, m int, input []float32) {
			out := s.rows(z, first).From(pixel, 0)
			s.windows = simd.Windows[float32]{Data: input, Starts: b.starts, Taps: taps}
			simd.Slide(m, n, out, &s.windows, weights, finish)
			for i := 0; i < m && pl.mean; i++ {
				if c := &corrections[(pixel+i)%len(corrections)]; c.InScale != 1 {
					c.Apply(1, n, out.From(i, 0), out.From(i, 0))
				}
			}
		})
	}, x.tensor, z.tensor)
	return z.tensor, true
}
