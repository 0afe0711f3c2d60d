package engine

import (
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// bandPixels is the height of one product: enough to repay the reading of its weights, and few enough
// for its input to stay in cache.
const bandPixels = 36 * simd.TileRows

// layerPlan is a layer with its tensors.
type layerPlan struct {
	layer
	in, out, addend pixels
}

func (l layer) fast(p *planner, v *value) (tensor, bool) {
	lp := &layerPlan{layer: l, in: p.pixelsOf(p.tensor(v.inputs[0]), l.after.axis)}
	var spare []tensor
	winograd := l.suitsWinograd()
	if len(v.inputs) > 1 {
		if lp.addend = p.pixelsOf(p.tensor(v.inputs[1]), l.after.axis); !winograd {
			spare = []tensor{lp.addend.tensor}
		}
	}
	lp.out = p.pixelResult(v, l.after.axis, spare...)
	var run step
	switch {
	case l.transposed:
		run = lp.scatter(p)
	case l.depthwise():
		run = lp.slide(p)
	case winograd:
		run = lp.winograd(p)
	default:
		run = lp.direct(p)
	}
	p.add(run, lp.in.tensor, lp.out.tensor, lp.addend.tensor)
	return lp.out.tensor, true
}

func (c convolution) depthwise() bool { return c.groups > 1 && c.inChannels == 1 && c.outChannels == 1 }

func (l *layerPlan) finish(s *Stream, sample, pixel, channel int) simd.Finish[float32] {
	addend := s.rows(l.addend, sample).From(pixel, channel)
	return simd.Finish[float32]{Bias: l.after.shift[channel:], Addend: addend, Lo: l.after.lo, Hi: l.after.hi}
}

func (l *layerPlan) activate(m int, z rows) {
	if l.activation != nil {
		applyCurve(l.activation, m, l.out.channels, z)
	}
}

// applyCurve works in place. Rows without gaps go as one, which suits vectors however few the channels.
func applyCurve(c *simd.Curve, m, n int, z rows) {
	if z.Step == n {
		m, n = 1, m*n
	}
	c.Apply(m, n, z, z)
}

// filters returns weights with their axes in the given order, as a depth×columns matrix for each tap.
func filters(w *contents, order []int, depth, columns int) simd.Taps[float32] {
	l, data := w.transpose(order), w.floats
	dims := []int{product(l.dims) / depth / columns, depth, columns}
	m, ok := l.reshape(dims)
	if !ok {
		m, data = rowMajor(dims), gather[float32](l, data)
	}
	return simd.Taps[float32]{Matrix: matrix{Data: data[m.offset:], RowStep: m.strides[1], ColStep: m.strides[2]}, Count: dims[0], Step: m.strides[0]}
}

// widened returns the weights for groups merged so many at a time, with zeros between them.
func (l layer) widened(merged int) *contents {
	if merged == 1 {
		return l.weights
	}
	wide := &contents{layout: rowMajor(with(l.weights.dims, 1, merged*l.inChannels))}
	wide.floats = make([]float32, product(wide.dims))
	size := l.inChannels * l.taps()
	l.weights.each(func(i, place int) {
		filter := i / size
		wide.floats[(filter*merged+filter/l.outChannels%merged)*size+i%size] = l.weights.floats[place]
	})
	return wide
}

// direct multiplies the pixels under each window, where they lie, by the weights.
func (l *layerPlan) direct(p *planner) step {
	merged := 1 // groups too narrow for a vector are merged
	for merged < l.groups && (merged*l.outChannels < simd.Lanes() || l.groups%merged != 0) {
		merged++
	}
	depth, columns := merged*l.inChannels, merged*l.outChannels
	p.batchIfHeavy(product(l.weights.dims), l.out.count)

	pack, stage, staged := simd.Pack, l.normalise(), l.in.channels
	if p.options.BF16 && l.groups == 1 && depth%2 == 0 && depth >= 2*simd.Lanes() {
		pack, stage, staged = simd.PackBF16, l.pairUp(stage), depth/2
	}
	b, together := p.newBands(l.window, l.in, bandPixels, stage, staged), 1
	if depth < simd.Lanes() && b.step == depth && l.groups == 1 && l.x.dilation == 1 { // few channels: a row of the window is one run
		together = l.x.kernel
	}
	taps, groups := b.taps(together), make([]*simd.Packed[float32], l.groups/merged)
	p.packing = append(p.packing, func() {
		weights := *l.widened(merged)
		for g := range groups {
			part := contents{layout: weights.slice(0, g*columns, columns, 1), floats: weights.floats}
			groups[g] = pack(depth*together, columns, filters(&part, []int{2, 3, 1, 0}, depth*together, columns), l.after.scale[g*columns:])
		}
		l.weights = nil
	})
	return func(s *Stream, first, count int) {
		b.each(s, first, count, func(pixel, m int, input []float32) {
			z := s.rows(l.out, first).From(pixel, 0)
			for g, weights := range groups {
				s.windows = simd.Windows[float32]{Data: input[g*depth:], Starts: b.starts, Taps: taps}
				s.sparse.Mul(weights, m, z.From(0, g*columns), &s.windows, l.finish(s, first, pixel, g*columns))
			}
			l.activate(m, z)
		})
	}
}

// normalise returns the stage that applies what comes before the product, if anything does.
func (l *layerPlan) normalise() stage {
	if l.before == nil {
		return nil
	}
	return func(m int, to, from rows, _ []float32) {
		simd.Affine(m, l.in.channels, to, from, l.before.scale, l.before.shift, l.before.lo, l.before.hi)
	}
}

// pairUp returns a stage that rounds to bfloat16, after another stage if there is one.
func (l *layerPlan) pairUp(first stage) stage {
	if first == nil {
		return func(m int, to, from rows, _ []float32) { simd.PairBF16(m, l.in.channels, to, from) }
	}
	return func(m int, to, from rows, spare []float32) {
		for i := range m {
			first(1, rows{Data: spare}, from.From(i, 0), nil)
			simd.PairBF16(1, l.in.channels, to.From(i, 0), rows{Data: spare})
		}
	}
}
