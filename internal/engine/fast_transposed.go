package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// scatter runs a transposed convolution: each input pixel times the weights gives a patch to add to the output.
func (l *layerPlan) scatter(p *planner) step {
	n, patch := l.out.channels, l.taps()*l.out.channels
	p.batchIfHeavy(product(l.weights.dims), l.in.count)
	b := p.newBands(pointwise(1), l.in, max(8*simd.TileRows, min(bandPixels, 1<<17/patch)), nil, 0)
	p.needScratch(b.height, patch)
	taps, limits := b.taps(1), clamp(float64(l.after.lo), float64(l.after.hi))
	l.pack(p, func() []simd.Packed[float32] {
		weights := filters(l.weights, []int{0, 2, 3, 1}, l.in.channels, patch, slices.Repeat(l.after.scale, l.taps()))
		return simd.Pack([]simd.Weights[float32]{weights}, l.format)
	})
	return func(s *Stream, first, count int) {
		z, patches := s.rows(l.out, first), rows{Data: s.scratch, Step: patch}
		copyRows(count*l.out.count, n, z, rows{Data: l.after.shift})
		b.each(s, first, count, func(pixel, m int, input []float32) {
			s.windows = simd.Windows[float32]{Data: input, Starts: b.starts, Taps: taps}
			l.matrices[0].Mul(m, patches, &s.windows, simd.AsIs[float32]())
			for i := range m {
				image := z.From((pixel+i)/l.outPixels()*l.inPixels(), 0)
				l.each((pixel+i)%l.outPixels(), func(tap, target int) {
					accumulate(image.Data[target*image.Step:][:n], patches.Data[i*patch+tap*n:][:n])
				})
			}
		})
		if !l.after.unlimited() {
			applyCurve(&limits, count*l.out.count, n, z)
		}
		l.activate(count*l.out.count, z)
	}
}

func accumulate(sums, terms []float32) {
	if simd.Vectorised(len(sums)) {
		simd.Add.Apply(1, len(sums), rows{Data: sums}, rows{Data: sums}, rows{Data: terms})
		return
	}
	for i, term := range terms {
		sums[i] += term
	}
}
