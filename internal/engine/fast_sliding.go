package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// sliding is a window that treats each channel apart, with the weights and the finish of simd.Slide.
type sliding struct {
	window
	in, out pixels
	weights rows
	finish  simd.Finish[float32]
	after   func(pixel, m int, z rows) // is called on each part of the output, while that is in cache
}

func (w sliding) plan(p *planner) step {
	kind := simd.LineWindow{Width: w.x.kernel, Stride: w.x.stride, Maximum: w.weights.Data == nil}
	line := simd.NewLine(kind, w.in.channels, w.x.in, w.x.out, w.x.before)
	if line == nil || w.y.dilation*w.x.dilation > 1 || max(w.y.before, w.y.after) >= w.y.kernel {
		return w.byBands(p)
	}
	return func(s *Stream, first, count int) {
		for i := range count * w.out.count / w.x.out {
			image, top := i/w.y.out, i%w.y.out*w.y.stride-w.y.before
			from, to := max(top, 0), min(top+w.y.kernel, w.y.in)
			x, z := s.rows(w.in, first).From(image*w.inPixels()+from*w.x.in, 0), s.rows(w.out, first).From(i*w.x.out, 0)
			line.Slide(z, x, to-from, w.weights.From((from-top)*w.x.kernel, 0), &w.finish)
			w.after(i*w.x.out, w.x.out, z)
		}
	}
}

// byBands runs any window. Its bands are as tall as the cache allows, as neighbours stage the same rows twice.
func (w sliding) byBands(p *planner) step {
	const elements = 1 << 16
	n := w.in.channels
	b := p.newBands(w.window, w.in, max(elements/n/w.y.stride/w.x.stride, w.y.kernel*w.x.out), nil, n)
	if w.weights.Data == nil {
		b.fill = float32(math.Inf(-1))
	}
	taps := b.taps(1)
	return func(s *Stream, first, count int) {
		b.each(s, first, count, func(pixel, m int, input []float32) {
			z := s.rows(w.out, first).From(pixel, 0)
			s.windows = simd.Windows[float32]{Data: input, Starts: b.starts, Taps: taps}
			simd.Slide(m, n, z, &s.windows, w.weights, w.finish)
			w.after(pixel, m, z)
		})
	}
}

func (l *layerPlan) slide(p *planner) step {
	n := l.out.channels
	weights := rows{Data: simd.Aligned[float32](l.taps() * n), Step: n}
	l.weights.transpose([]int{1, 2, 3, 0}).each(func(i, place int) { weights.Data[i] = l.weights.floats[place] * l.after.scale[i%n] })
	l.weights = nil
	finish := simd.Finish[float32]{Bias: l.after.shift, Lo: l.after.lo, Hi: l.after.hi}
	return sliding{l.window, l.in, l.out, weights, finish, func(_, m int, z rows) { l.activate(m, z) }}.plan(p)
}

func (pl pooling) fast(p *planner, v *value) (tensor, bool) {
	if pl.place != nil {
		return tensor{}, false
	}
	n := v.dims[1]
	w := sliding{window: pl.window, in: p.pixelsOf(p.tensor(v.inputs[0]), 1), out: p.pixelResult(v, 1), finish: simd.AsIs[float32]()}
	if pl.mean {
		w.weights.Data = slices.Repeat([]float32{1 / float32(pl.taps())}, n)
		w.finish.Bias, w.after = make([]float32, n), pl.correctEdges(n)
	} else {
		w.finish.Bias, w.after = slices.Repeat([]float32{float32(math.Inf(-1))}, n), func(int, int, rows) {}
	}
	p.add(w.plan(p), w.in.tensor, w.out.tensor)
	return w.out.tensor, true
}

// correctEdges returns a function that scales the means of the windows that count fewer than all their taps.
func (pl pooling) correctEdges(channels int) func(pixel, m int, z rows) {
	corrections := slices.Repeat([]simd.Curve{simd.NewCurve(simd.Clamp)}, pl.outPixels())
	for pixel := range corrections {
		corrections[pixel].InScale = float64(pl.taps()) / pl.divisor(pixel)
	}
	return func(pixel, m int, z rows) {
		for i := range m {
			if c := &corrections[(pixel+i)%len(corrections)]; c.InScale != 1 {
				c.Apply(1, channels, z.From(i, 0), z.From(i, 0))
			}
		}
	}
}
