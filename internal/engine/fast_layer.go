package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// bandPixels is the height of one product: enough to repay the reading of its weights, and few enough
// for its input to stay in cache.
const bandPixels = 36 * simd.TileRows

// layerPlan is a layer with its tensors.
type layerPlan struct {
	layer
	in, out, addend pixels
	format          simd.Format
	matrices        []simd.Packed[float32]
}

// packedWeights is a layer's weights in each format that was asked for. All plans of a network share it.
type packedWeights [simd.Deferred + 1][]simd.Packed[float32]

// pack sets l.matrices once the plan is complete. The program then keeps no other form of the weights.
func (l *layerPlan) pack(p *planner, pack func() []simd.Packed[float32]) {
	p.packing = append(p.packing, func() {
		if l.packed[l.format] == nil {
			l.packed[l.format] = pack()
		}
		l.matrices, l.weights, l.packed = l.packed[l.format], nil, nil
	})
}

// suitsInt16 tells whether the layer's rows and columns are long enough to repay the rounding.
func (l layer) suitsInt16() bool {
	return l.groups == 1 && !l.transposed && l.inChannels >= simd.MinQuantized && l.inChannels*l.outChannels >= 1<<11
}

func (l layer) fast(p *planner, v *value) (tensor, bool) {
	lp := &layerPlan{layer: l, in: p.pixelsOf(p.tensor(v.inputs[0]), l.after.axis)}
	if l.activation != nil {
		activation := *l.activation
		activation.Approximate = len(p.quantized) > 0
		lp.activation = &activation
	}
	winograd := l.suitsWinograd()
	switch {
	case slices.Contains(p.quantized, v):
		lp.format = simd.Quantized
	case p.runsOnce && !l.transposed && l.outPixels() <= 4*bandPixels: // the layers with large weights have few bands
		lp.format, winograd = simd.Deferred, false
	}
	var spare []tensor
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
func filters(w *contents, order []int, depth, columns int, scale []float32) simd.Weights[float32] {
	l, data := w.transpose(order), w.floats
	dims := []int{product(l.dims) / depth / columns, depth, columns}
	m, ok := l.reshape(dims)
	if !ok {
		m, data = rowMajor(dims), gather[float32](l, data)
	}
	return simd.Weights[float32]{
		Matrix: matrix{Data: data[m.offset:], RowStep: m.strides[1], ColStep: m.strides[2]},
		Taps:   dims[0], TapStep: m.strides[0], Depth: depth, Columns: columns, Scale: scale,
	}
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

	stage, staged := l.normalise(), l.in.channels
	if l.format == simd.Quantized {
		stage, staged = l.quantize(p, stage), simd.QuantizedSize(depth)
	}
	b, together := p.newBands(l.window, l.in, bandPixels, stage, staged), 1
	if depth < simd.Lanes() && b.step == depth && l.groups == 1 && l.x.dilation == 1 { // few channels: a row of the window is one run
		together = l.x.kernel
	}
	taps := b.taps(together)
	l.pack(p, func() []simd.Packed[float32] {
		var groups []simd.Weights[float32]
		weights := *l.widened(merged)
		for first := 0; first < l.out.channels; first += columns {
			part := contents{layout: weights.slice(0, first, columns, 1), floats: weights.floats}
			groups = append(groups, filters(&part, []int{2, 3, 1, 0}, depth*together, columns, l.after.scale[first:]))
		}
		return simd.Pack(groups, l.format)
	})
	return func(s *Stream, first, count int) {
		b.each(s, first, count, func(pixel, m int, input []float32) {
			z := s.rows(l.out, first).From(pixel, 0)
			for g := range l.matrices {
				s.windows = simd.Windows[float32]{Data: input[g*depth:], Starts: b.starts, Taps: taps}
				s.sparse.Mul(&l.matrices[g], m, z.From(0, g*columns), &s.windows, l.finish(s, first, pixel, g*columns))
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
		if l.standardise != nil {
			simd.Standardise.Apply(m, l.in.channels, to, from, float32(l.standardise.epsilon))
			from = to
		}
		simd.Affine(m, l.in.channels, to, from, l.before.scale, l.before.shift, l.before.lo, l.before.hi)
	}
}

// quantize returns a stage that rounds to int16, after another stage if there is one.
func (l *layerPlan) quantize(p *planner, first stage) stage {
	n, block := l.in.channels, simd.CachedRows(l.in.channels)
	if first == nil {
		return func(m int, to, from rows, _ []float32) { simd.Quantize(m, n, to, from) }
	}
	p.spareSize = max(p.spareSize, block*n)
	return func(m int, to, from rows, spare []float32) {
		for i := 0; i < m; i += block {
			between := rows{Data: spare, Step: n}
			first(min(block, m-i), between, from.From(i, 0), nil)
			simd.Quantize(min(block, m-i), n, to.From(i, 0), between)
		}
	}
}
