package resample

import (
	"math"

	"github.com/disintegration/imaging"
)

// bandWidth is how many outputs share a block of weights.
const bandWidth = 16

// axis says how one direction of a plane is resized.
type axis struct {
	pixels     int  // of the picture
	scaled     int  // of the whole picture once resized
	from, to   int  // the part of that which is kept
	mirrored   bool // whether the picture is stored backwards
	step, skew int  // pixels to a sample of this plane, and how many of the first sample's lie outside the picture
}

// band is a block of the resizing matrix: weights[i*count+j] is the share of sample first+i in output at+j.
type band struct {
	at, count      int
	first, samples int
	weights        []float32
}

// weights is a resizing matrix, as the blocks that aren't zero.
type weights struct {
	axis       axis
	bands      []band
	first, end int // the samples that any band reads
	values     []float32
}

func (w *weights) outputs() int { return w.axis.to - w.axis.from }

// set computes the matrix for an axis, unless it is that of the last picture.
func (w *weights) set(a axis, filter imaging.ResampleFilter) {
	if a == w.axis {
		return
	}
	*w = weights{axis: a, bands: w.bands[:0], first: math.MaxInt, values: w.values[:0]}
	for at := a.from; at < a.to; at += bandWidth {
		b := band{at: at - a.from, count: min(bandWidth, a.to-at)}
		low, _, _ := a.reach(at, filter)
		_, high, _ := a.reach(at+b.count-1, filter)
		p, q := a.stored(low), a.stored(high-1)
		b.first, _ = a.samples(min(p, q), -1)
		last, _ := a.samples(max(p, q), +1)
		b.samples = last + 1 - b.first

		start := len(w.values)
		w.values = append(w.values, make([]float32, b.samples*b.count)...)
		b.weights = w.values[start:]
		for j := range b.count {
			a.fill(b, j, at+j, filter)
		}
		w.bands, w.first, w.end = append(w.bands, b), min(w.first, b.first), max(w.end, last+1)
	}
}

// reach returns the pixels that an output reads, and its centre among them. As in Pillow, a filter
// widens with the reduction, which is what keeps fine detail from aliasing.
func (a *axis) reach(output int, filter imaging.ResampleFilter) (low, high int, centre float64) {
	scale := float64(a.pixels) / float64(a.scaled)
	centre = (float64(output) + 0.5) * scale
	if filter.Support == 0 { // the nearest pixel
		return int(centre), int(centre) + 1, centre
	}
	support := filter.Support * max(scale, 1)
	return max(int(centre-support+0.5), 0), min(int(centre+support+0.5), a.pixels), centre
}

// fill writes the weights of an output into column j of its band.
func (a *axis) fill(b band, j, output int, filter imaging.ResampleFilter) {
	low, high, centre := a.reach(output, filter)
	narrow := min(float64(a.scaled)/float64(a.pixels), 1)
	var sum float32
	for pixel := low; pixel < high; pixel++ {
		weight := float32(1)
		if high-low > 1 {
			weight = float32(filter.Kernel((float64(pixel) + 0.5 - centre) * narrow))
		}
		sum += weight
		p := a.stored(pixel)
		other, own := a.samples(p, a.side(p))
		b.weights[(own-b.first)*b.count+j] += 0.75 * weight
		b.weights[(other-b.first)*b.count+j] += 0.25 * weight
	}
	for i, scale := j, 1/sum; i < len(b.weights); i += b.count {
		b.weights[i] *= scale
	}
}

func (a *axis) stored(pixel int) int {
	if a.mirrored {
		return a.pixels - 1 - pixel
	}
	return pixel
}

// side is -1 for the first pixel of a pair, and +1 for the second.
func (a *axis) side(pixel int) int { return (pixel+a.skew)&1*2 - 1 }

// samples returns the sample that a pixel blends with on the given side, and its own.
// libjpeg, and so Pillow, interpolates chroma of half the resolution, 3 to 1, and repeats any other.
func (a *axis) samples(pixel, side int) (other, own int) {
	own = (pixel + a.skew) >> (a.step / 2) // The step is 1, 2 or 4.
	if a.step != 2 {
		return own, own
	}
	return min(max(own+side, 0), (a.pixels-1+a.skew)/2), own
}
