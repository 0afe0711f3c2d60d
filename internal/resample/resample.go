// Package resample draws pictures into a network's input tensor, as Pillow would resize them.
//
// A separable resize is two products with banded matrices. They run on the planes that the decoder
// left, so a JPEG's chroma is never expanded, and only on the part of the picture that is kept.
// Colour conversion, rounding and normalisation come last, when the pixels are fewest.
package resample

import (
	"image"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// Format describes a tensor. Channel c holds (v − Mean[c])/Deviation[c] for a colour value v from 0 to 255.
type Format struct {
	Width, Height   int
	Grey            bool // one channel, not three
	Interleaved     bool // height × width × channels, not channels × height × width
	BGR             bool
	Mean, Deviation [3]float64
}

// Channel returns the channel of red (0), green (1) or blue (2).
func (f *Format) Channel(colour int) int {
	switch {
	case f.Grey:
		return 0
	case f.BGR:
		return 2 - colour
	}
	return colour
}

// strides returns the distances between channels, rows and columns.
func (f *Format) strides() (channel, row, column int) {
	if f.Interleaved && !f.Grey {
		return 1, 3 * f.Width, 3
	}
	return f.Width * f.Height, f.Width, 1
}

// Resizer keeps its memory from one picture to the next. It is not safe for concurrent use.
type Resizer struct {
	format Format
	filter imaging.ResampleFilter
	levels [3]levels // for red, green and blue

	down, across [2]weights // for the first plane, and for the others
	rows, tall   []float32  // a strip of a plane as it is, and resized in height
	strips       [3][]float32
}

// New returns a Resizer for tensors of one format.
func New(f Format, filter imaging.ResampleFilter) *Resizer {
	r := &Resizer{format: f, filter: filter}
	for colour := range r.levels {
		r.levels[colour].set(f.Mean[f.Channel(colour)], f.Deviation[f.Channel(colour)])
	}
	return r
}

// Draw resizes an opaque picture to the rectangle at, in the tensor's coordinates.
// What lies outside the tensor is cropped, and where the picture doesn't reach the tensor is zero.
func (r *Resizer) Draw(tensor []float32, img image.Image, at image.Rectangle) {
	whole := image.Rect(0, 0, r.format.Width, r.format.Height)
	kept := at.Intersect(whole)
	if kept != whole {
		clear(tensor)
	}
	if kept.Empty() {
		return
	}
	channelStride, rowStride, columnStride := r.format.strides()
	tensor = tensor[kept.Min.Y*rowStride+kept.Min.X*columnStride:]
	size, part := img.Bounds().Size(), kept.Sub(at.Min)
	x := axis{pixels: size.X, scaled: at.Dx(), from: part.Min.X, to: part.Max.X}
	y := axis{pixels: size.Y, scaled: at.Dy(), from: part.Min.Y, to: part.Max.Y}
	if turned, ok := img.(*datasets.Oriented); ok {
		if img = turned.Stored; turned.Transposed() {
			x, y, rowStride, columnStride = y, x, columnStride, rowStride
		}
		x.mirrored, y.mirrored = turned.Mirrored()
	}

	planes, ycc := planesOf(img)
	if ycc && r.format.Grey {
		planes, ycc = planes[:1], false
	}
	for i, p := range planes[:min(2, len(planes))] {
		origin := img.Bounds().Min
		x.step, x.skew, y.step, y.skew = p.step.X, origin.X%p.step.X, p.step.Y, origin.Y%p.step.Y
		r.across[i].set(x, r.filter)
		r.down[i].set(y, r.filter)
	}
	width := x.to - x.from
	for strip, b := range r.down[0].bands {
		for i, p := range planes {
			r.strips[i] = sized(r.strips[i], b.count*width)
			r.resize(r.strips[i], p, r.down[min(i, 1)].bands[strip], &r.across[min(i, 1)])
		}
		for row := range b.count {
			var components [3][]float32
			for i := range components {
				components[i] = r.strips[i%len(planes)][row*width:][:width]
			}
			r.store(tensor[(b.at+row)*rowStride:], channelStride, columnStride, components, ycc)
		}
	}
}

type (
	matrix = simd.Matrix[float32]
	rows   = simd.Rows[float32]
)

// resize computes the rows of one band of a plane.
func (r *Resizer) resize(strip []float32, p plane, down band, across *weights) {
	columns, width := across.end-across.first, len(strip)/down.count
	r.rows, r.tall = sized(r.rows, down.samples*columns), sized(r.tall, down.count*columns)
	for i := range down.samples {
		p.read(r.rows[i*columns:][:columns], down.first+i, across.first)
	}
	simd.Gemm(down.count, columns, down.samples, 1, matrix{Data: down.weights, RowStep: 1, ColStep: down.count},
		matrix{Data: r.rows, RowStep: columns, ColStep: 1}, rows{Data: r.tall, Step: columns}, false)
	for _, b := range across.bands {
		simd.Gemm(down.count, b.count, b.samples, 1, matrix{Data: r.tall[b.first-across.first:], RowStep: columns, ColStep: 1},
			matrix{Data: b.weights, RowStep: b.count, ColStep: 1}, rows{Data: strip[b.at:], Step: width}, false)
	}
}

func sized(buffer []float32, n int) []float32 { return slices.Grow(buffer[:0], n)[:n] }
