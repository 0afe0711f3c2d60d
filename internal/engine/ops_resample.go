package engine

import (
	"math"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// maxSide bounds an axis that is padded or resized, as each of its positions has a list of taps.
const maxSide = 1 << 20

// resampling makes each position along an axis a weighted sum of the input's, or a constant.
type resampling struct {
	axis, size, inner int // size is the input's along the axis; inner is that of the axes after it
	taps              [][]tap
	fill              float64 // for positions without taps
	zeros             *[2]int // how many it adds before and after, if it does nothing else
}

type tap struct {
	index  int
	weight float64
}

func (r *resampling) plain(out []float64, in [][]float64) {
	for i := range out {
		taps := r.taps[i/r.inner%len(r.taps)]
		if out[i] = 0; len(taps) == 0 {
			out[i] = r.fill
		}
		for _, t := range taps {
			out[i] += t.weight * in[0][(i/r.inner/len(r.taps)*r.size+t.index)*r.inner+i%r.inner]
		}
	}
}

func (g *graph) resample(x *value, axis, count int, fill float64, taps func(i int) []tap) *value {
	require(0 <= count && count <= maxSide && x.dims[axis] > 0, "an axis of %d can't become one of %d", x.dims[axis], count)
	r := &resampling{axis: axis, size: x.dims[axis], inner: product(x.dims[axis+1:]), fill: fill}
	for i := range count {
		r.taps = append(r.taps, taps(i))
	}
	return g.derive(r, with(x.dims, axis, count), x)
}

// chosenAxes returns the axes that a node lists, or else all.
func chosenAxes(list []int, rank int) []int {
	if len(list) == 0 {
		return span(0, rank)
	}
	return axes(list, rank)
}

func (n *node) pad() *value {
	x, pads, mode, fill := n.in[0], n.list("pads", 1), n.text("mode", "constant"), n.number("value", 2, 0)
	chosen := chosenAxes(n.optional(3).ints(), x.rank())
	for i, a := range chosen {
		size, before, after := x.dims[a], pads[i], pads[i+len(chosen)]
		if mode != "constant" && min(before, after) < 0 { // what is cut off can't be repeated
			size += min(before, 0) + min(after, 0)
			x, before, after = n.slice(x, a, max(-before, 0), size, 1), max(before, 0), max(after, 0)
		}
		if before == 0 && after == 0 {
			continue
		}
		x = n.resample(x, a, before+size+after, fill, func(i int) []tap { return padded(mode, i-before, size) })
		if mode == "constant" && fill == 0 && min(before, after) >= 0 {
			x.does.(*resampling).zeros = &[2]int{before, after}
		}
	}
	return x
}

func padded(mode string, index, size int) []tap {
	wrap := func(period int) int { return (index%period + period) % period }
	switch mode {
	case "edge":
		index = min(max(index, 0), size-1)
	case "wrap":
		index = wrap(size)
	case "reflect":
		period := max(2*size-2, 1)
		index = min(wrap(period), period-wrap(period))
	}
	if index < 0 || index >= size {
		return nil
	}
	return []tap{{index, 1}}
}

func (n *node) resize() *value {
	x := n.in[0]
	if policy := n.text("keep_aspect_ratio_policy", "stretch"); policy != "stretch" {
		refuse("the policy %s", policy)
	}
	scales, sizes := n.optional(2).numbers(), n.optional(3).ints()
	if n.opset < 11 {
		scales = n.optional(1).numbers()
		for _, scale := range onnx.Attr[[]float32](n.Node, "scales", nil) {
			scales = append(scales, float64(scale))
		}
	}
	for i, a := range chosenAxes(onnx.Attr[[]int](n.Node, "axes", nil), x.rank()) {
		s := stretch{from: float64(x.dims[a])}
		if sizes != nil {
			s.to = float64(sizes[i])
			s.scale = s.to / s.from
		} else {
			s.scale = scales[i]
			s.to = math.Floor(float64(float32(s.from * s.scale)))
		}
		if s.scale != 1 {
			x = n.resample(x, a, int(s.to), 0, func(i int) []tap { return n.interpolate(s, n.source(s, float64(i))) })
		}
	}
	return x
}

// stretch is the resizing of one axis.
type stretch struct{ from, to, scale float64 }

// source returns where output position i lies in the input.
func (n *node) source(s stretch, i float64) float64 {
	mode, centred := n.text("coordinate_transformation_mode", "half_pixel"), (i+0.5)/s.scale-0.5
	switch {
	case n.opset < 11, mode == "asymmetric":
		return i / s.scale
	case s.to == 1 && (mode == "pytorch_half_pixel" || mode == "align_corners"):
		return 0
	case mode == "half_pixel", mode == "pytorch_half_pixel":
		return centred
	case mode == "half_pixel_symmetric":
		return centred + (s.from-s.to/s.scale)/2
	case mode == "tf_half_pixel_for_nn":
		return centred + 0.5
	case mode == "align_corners" && math.Abs(s.from*s.scale-s.to) < 1e-3: // else engines disagree
		return i * (s.from - 1) / (s.to - 1)
	}
	refuse("the coordinates %s at the scale %g", mode, s.scale)
	return 0
}

func (n *node) interpolate(s stretch, at float64) (taps []tap) {
	inside := func(index float64) int { return int(min(max(index, 0), s.from-1)) }
	mode := n.text("mode", "nearest")
	if mode == "nearest" {
		return []tap{{inside(n.round(s, float64(float32(at)))), 1}}
	}
	reach, filter := 1., func(d float64) float64 { return 1 - d }
	if a := n.float("cubic_coeff_a", -0.75); mode == "cubic" {
		reach, filter = 2, func(d float64) float64 {
			if d < 1 {
				return ((a+2)*d-a-3)*d*d + 1
			}
			return a * (((d-5)*d+8)*d - 4)
		}
	}
	width, total := 1., 0.
	if n.int("antialias", 0) == 1 {
		width = max(1, 1/s.scale)
	}
	for index := math.Floor(at-reach*width) + 1; index < at+reach*width; index++ {
		if n.int("exclude_outside", 0) == 0 || float64(inside(index)) == index {
			taps = append(taps, tap{inside(index), filter(math.Abs(index-at) / width)})
			total += taps[len(taps)-1].weight
		}
	}
	for i := range taps {
		taps[i].weight /= total
	}
	return taps
}

func (n *node) round(s stretch, at float64) float64 {
	switch mode := n.text("nearest_mode", "round_prefer_floor"); {
	case mode == "ceil", n.opset < 11 && s.scale < 1:
		return math.Ceil(at)
	case mode == "floor", n.opset < 11:
		return math.Floor(at)
	case mode == "round_prefer_ceil":
		return math.Floor(at + 0.5)
	}
	return math.Ceil(at - 0.5)
}
