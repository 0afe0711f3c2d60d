package engine

import (
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// sweep is how a window moves along one axis of an image.
type sweep struct {
	in, out, kernel, stride, dilation int
	before, after                     int // padding
}

// reach returns how many positions of the padded input some outputs cover.
func (s sweep) reach(outputs int) int { return (outputs-1)*s.stride + (s.kernel-1)*s.dilation + 1 }

// source returns the position of the input under a tap, and whether it is off the padding.
func (s sweep) source(output, tap int) (int, bool) {
	at := output*s.stride + tap*s.dilation - s.before
	return at, 0 <= at && at < s.in
}

// window is a sweep down and a sweep across.
type window struct{ y, x sweep }

func (w window) taps() int      { return w.y.kernel * w.x.kernel }
func (w window) inPixels() int  { return w.y.in * w.x.in }
func (w window) outPixels() int { return w.y.out * w.x.out }

// pointwise returns the 1×1 window over so many pixels.
func pointwise(pixels int) window {
	return window{sweep{pixels, pixels, 1, 1, 1, 0, 0}, sweep{1, 1, 1, 1, 1, 0, 0}}
}

func (w window) pointwise() bool {
	return w.taps() == 1 && w.y.stride*w.x.stride == 1 && w.inPixels() == w.outPixels()
}

func (w window) coversImage() bool {
	covers := func(s sweep) bool { return s.out == 1 && s.kernel == s.in && s.dilation == 1 && s.before == 0 }
	return covers(w.y) && covers(w.x)
}

// each visits the taps of an output pixel that fall on the image.
func (w window) each(output int, visit func(tap, input int)) {
	for ky := range w.y.kernel {
		y, inside := w.y.source(output/w.x.out, ky)
		for kx := 0; inside && kx < w.x.kernel; kx++ {
			if x, inside := w.x.source(output%w.x.out, kx); inside {
				visit(ky*w.x.kernel+kx, y*w.x.in+x)
			}
		}
	}
}

// window reads the attributes that convolutions and pools share, and lets size settle each sweep's extent.
func (n *node) window(kernel []int, size func(s *sweep, axis int)) window {
	if n.in[0].rank() != 4 {
		refuse("windows of %d dimensions", n.in[0].rank()-2)
	}
	strides, dilations := onnx.Attr(n.Node, "strides", []int{1, 1}), onnx.Attr(n.Node, "dilations", []int{1, 1})
	pads := onnx.Attr(n.Node, "pads", make([]int, 4))
	var sweeps [2]sweep
	for i := range sweeps {
		s := sweep{in: n.in[0].dims[2+i], kernel: kernel[i], stride: strides[i], dilation: dilations[i], before: pads[i], after: pads[2+i]}
		require(min(s.in, s.kernel, s.stride, s.dilation, s.before+1, s.after+1) > 0 &&
			max(s.kernel, s.stride, s.dilation, s.before, s.after) < maxSide, "its window has a size out of range")
		size(&s, i)
		require(s.in > 0 && s.out > 0, "its input, of shape %v, is smaller than its window; use a larger image size", n.in[0].dims)
		sweeps[i] = s
	}
	checked([]int{sweeps[0].kernel, sweeps[1].kernel})
	return window{sweeps[0], sweeps[1]}
}

// share splits a total padding between the two ends.
func (n *node) share(s *sweep, total int) {
	if s.before = total - total>>1; n.text("auto_pad", "") == "SAME_UPPER" {
		s.before = total >> 1
	}
	s.after = total - s.before
}

func (n *node) samePadding() bool {
	return slices.Contains([]string{"SAME_UPPER", "SAME_LOWER"}, n.text("auto_pad", ""))
}

func (n *node) sizeOutput(s *sweep, _ int) {
	if n.samePadding() {
		s.out = ceilDiv(s.in, s.stride)
		n.share(s, max(s.reach(s.out)-s.in, 0))
		return
	}
	room := s.before + s.in + s.after - s.reach(1)
	if s.out = (room + s.stride) / s.stride; n.int("ceil_mode", 0) == 1 {
		s.out = min(ceilDiv(room+s.stride, s.stride), ceilDiv(s.before+s.in, s.stride)) // no window starts in the padding
	}
}

// convolution has the inputs image and weights. A transposed one is the adjoint of the convolution
// that its window describes: from that one's output to its input.
type convolution struct {
	window
	groups, inChannels, outChannels int // of the convolution that the window describes; the last two for each group
	transposed                      bool
}

func (c convolution) plain(out []float64, in [][]float64) {
	wide, narrow := in[0], out
	if c.transposed {
		wide, narrow = out, in[0]
		clear(out)
	}
	for i := range narrow {
		plane := i / c.outPixels()
		image := wide[plane/c.outChannels*c.inChannels*c.inPixels():]
		filter := in[1][plane%(c.groups*c.outChannels)*c.inChannels*c.taps():]
		sum := 0.
		c.each(i%c.outPixels(), func(tap, pixel int) {
			for channel := range c.inChannels {
				if w := filter[channel*c.taps()+tap]; c.transposed {
					image[channel*c.inPixels()+pixel] += w * narrow[i]
				} else {
					sum += w * image[channel*c.inPixels()+pixel]
				}
			}
		})
		if !c.transposed {
			narrow[i] = sum
		}
	}
}

func (n *node) convolve(size func(s *sweep, axis int), transposed bool) *value {
	x, w, groups := n.in[0], n.in[1], n.int("group", 1)
	c := convolution{n.window(w.dims[2:], size), groups, w.dims[1], w.dims[0] / groups, transposed}
	takes, dims := groups*c.inChannels, []int{x.dims[0], w.dims[0], c.y.out, c.x.out}
	if transposed {
		takes, dims = w.dims[0], []int{x.dims[0], takes, c.y.in, c.x.in}
	}
	require(w.rank() == 4 && w.count() > 0 && x.dims[1] == takes && w.dims[0]%groups == 0,
		"its weights, of shape %v, don't fit an input of shape %v", w.dims, x.dims)
	if size := w.count() / w.dims[0]; !transposed && groups == 1 && c.coversImage() { // a linear layer in disguise
		c.window, c.inChannels = pointwise(1), size
		x, w = n.reshape(x, x.dims[0], size, 1, 1), n.reshape(w, w.dims[0], size, 1, 1)
	}
	result := n.derive(c, dims, x, w)
	if bias := n.optional(2); bias != nil {
		return n.arithmetic(simd.Add, result, n.along(bias, 1, 4))
	}
	return result
}

func (n *node) conv() *value { return n.convolve(n.sizeOutput, false) }

func (n *node) convTranspose() *value {
	extra, shape := onnx.Attr(n.Node, "output_padding", []int{0, 0}), onnx.Attr[[]int](n.Node, "output_shape", nil)
	return n.convolve(func(s *sweep, axis int) {
		s.out = s.in
		full := s.reach(s.out) + extra[axis]
		if shape != nil {
			n.share(s, max(full-shape[len(shape)-2+axis], 0))
			s.in = shape[len(shape)-2+axis]
			return
		}
		if n.samePadding() {
			n.share(s, max(full-s.out*s.stride, 0))
		}
		s.in = full - s.before - s.after
	}, true)
}

// pooling takes the largest or the mean of each window, or finds where the largest is.
type pooling struct {
	window
	mean, countPadding bool
	place              func(plane, pixel int) int // if set, the result is this of the largest
}

// divisor returns how many taps a mean counts.
func (p pooling) divisor(output int) (count float64) {
	w := p.window
	if p.countPadding {
		for _, s := range []*sweep{&w.y, &w.x} {
			s.in, s.before = s.before+s.in+s.after, 0
		}
	}
	w.each(output, func(_, _ int) { count++ })
	return count
}

func (p pooling) plain(out []float64, in [][]float64) {
	for i := range out {
		plane, output := i/p.outPixels(), i%p.outPixels()
		sum, largest, where := 0., math.Inf(-1), 0
		p.each(output, func(_, pixel int) {
			x := in[0][plane*p.inPixels()+pixel]
			if sum += x; x > largest {
				largest, where = x, pixel
			}
		})
		switch {
		case p.mean:
			out[i] = sum / p.divisor(output)
		case p.place != nil:
			out[i] = float64(p.place(plane, where))
		default:
			out[i] = largest
		}
	}
}

func (g *graph) pool(p pooling, x *value) *value {
	return g.derive(p, []int{x.dims[0], x.dims[1], p.y.out, p.x.out}, x)
}

func (n *node) poolWindow() window { return n.window(n.list("kernel_shape", 1), n.sizeOutput) }

func (n *node) averagePool() *value {
	return n.pool(pooling{window: n.poolWindow(), mean: true, countPadding: n.int("count_include_pad", 0) == 1}, n.in[0])
}

func (n *node) maxPool() *value {
	w, byColumns := n.poolWindow(), n.int("storage_order", 0) == 1
	places := n.pool(pooling{window: w, place: func(plane, pixel int) int {
		if byColumns {
			pixel = pixel%w.x.in*w.y.in + pixel/w.x.in
		}
		return plane*w.inPixels() + pixel
	}}, n.in[0])
	places.kind = onnx.Int64
	n.output(1, places)
	return n.pool(pooling{window: w}, n.in[0])
}
