// Package resample draws pictures into a network's input tensor, as Pillow would resize them.
//
// A separable resize is two products with banded matrices. They run on the planes that the decoder
// left, so a JPEG's chroma is never expanded, and only on the part of the picture that is kept.
// Colour is converted where the pixels are fewest: first for a small picture, last for a large one.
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

	down, across    [2]weights   // for the first plane, and for the others
	rows            []float32    // some rows of a plane
	narrow          [3][]float32 // each plane, resized in width
	strips, colours []float32    // one band of each plane, resized in height too; and as colours

	converter *Resizer // of small JPEG pictures, to rgb
	rgb       []float32
}

// New returns a Resizer for tensors of one format.
func New(f Format, filter imaging.ResampleFilter) *Resizer {
	return &Resizer{format: f, filter: filter}
}

type (
	matrix = simd.Matrix[float32]
	rows   = simd.Rows[float32]
)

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
	out := matrix{Data: tensor[kept.Min.Y*rowStride+kept.Min.X*columnStride:], RowStep: rowStride, ColStep: columnStride}
	size, part := img.Bounds().Size(), kept.Sub(at.Min)
	x := axis{pixels: size.X, scaled: at.Dx(), from: part.Min.X, to: part.Max.X}
	y := axis{pixels: size.Y, scaled: at.Dy(), from: part.Min.Y, to: part.Max.Y}
	if turned, ok := img.(*datasets.Oriented); ok {
		if img = turned.Stored; turned.Transposed() {
			x, y, out.RowStep, out.ColStep = y, x, out.ColStep, out.RowStep
		}
		x.mirrored, y.mirrored = turned.Mirrored()
	}

	planes, space := planesOf(img)
	// toRGB itself draws at the picture's own size, so that must never count as enlarging.
	if space == yccSpace && 5*x.pixels <= 4*x.scaled && 5*y.pixels <= 4*y.scaled {
		planes, space = r.toRGB(img), rgbSpace
	}
	for i, p := range planes {
		origin := img.Bounds().Min
		x.step, x.skew, y.step, y.skew = p.step.X, origin.X%p.step.X, p.step.Y, origin.Y%p.step.Y
		across, down := &r.across[min(i, 1)], &r.down[min(i, 1)]
		across.set(x, r.filter)
		down.set(y, r.filter)
		r.narrow[i] = sized(r.narrow[i], (down.end-down.first)*across.outputs())
		r.resizeWidth(r.narrow[i], p, down.first, across, space != yccSpace)
	}
	for strip, b := range r.down[0].bands {
		width := r.across[0].outputs()
		strips := r.resizeHeight(strip, len(planes), width)
		if space == yccSpace && size == at.Size() { // as libjpeg rounds the chroma that it interpolates
			roundToBytes(strips, 0, 0, 1)
		}
		colours := r.toChannels(strips, b.count*width, space)
		for i := range len(colours) / width {
			store(out.Data[r.format.Channel(i/b.count)*channelStride+(b.at+i%b.count)*out.RowStep:], out.ColStep, colours[i*width:][:width])
		}
	}
}

// toRGB converts a picture before it is enlarged, as Pillow does. Enlarging spreads each rounding over many
// pixels, where a network can see it: unless we round where Pillow does, ResNet-50's features of 32-pixel
// pictures have a cosine of only 0.996 with Pillow's.
func (r *Resizer) toRGB(img image.Image) (planes []plane) {
	size := img.Bounds().Size()
	if r.converter == nil {
		r.converter = New(Format{Deviation: [3]float64{1, 1, 1}}, imaging.NearestNeighbor)
	}
	r.converter.format.Width, r.converter.format.Height = size.X, size.Y
	r.rgb = sized(r.rgb, 3*size.X*size.Y)
	r.converter.Draw(r.rgb, img, image.Rectangle{Max: size})
	for colour := range slices.Chunk(r.rgb, size.X*size.Y) {
		planes = append(planes, plane{floats: colour, rowStride: size.X, step: image.Pt(1, 1)})
	}
	return planes
}

// resizeWidth fills narrow with the rows of a plane, from the first on, resized in width.
func (r *Resizer) resizeWidth(narrow []float32, p plane, first int, across *weights, round bool) {
	const atOnce = 12 * simd.TileRows
	columns, width := across.end-across.first, across.outputs()
	for chunk := range slices.Chunk(narrow, atOnce*width) {
		count := len(chunk) / width
		r.rows = sized(r.rows, count*columns)
		for i := range count {
			p.read(r.rows[i*columns:][:columns], first+i, across.first)
		}
		for _, b := range across.bands {
			simd.Gemm(count, b.count, b.samples, 1, matrix{Data: r.rows[b.first-across.first:], RowStep: columns, ColStep: 1},
				matrix{Data: b.weights, RowStep: b.count, ColStep: 1}, rows{Data: chunk[b.at:], Step: width}, false)
		}
		if round {
			roundToBytes(chunk, 0, 0, 1)
		}
		first += count
	}
}

// resizeHeight returns one band of the rows of each plane.
func (r *Resizer) resizeHeight(strip, planes, width int) []float32 {
	n := r.down[0].bands[strip].count * width
	r.strips = sized(r.strips, planes*n)
	for i := range planes {
		down := &r.down[min(i, 1)]
		b := down.bands[strip]
		simd.Gemm(b.count, width, b.samples, 1, matrix{Data: b.weights, RowStep: 1, ColStep: b.count},
			matrix{Data: r.narrow[i][(b.first-down.first)*width:], RowStep: width, ColStep: 1}, rows{Data: r.strips[i*n:], Step: width}, false)
	}
	return r.strips
}

func store(dst []float32, stride int, values []float32) {
	if stride == 1 {
		copy(dst, values)
		return
	}
	for i, v := range values {
		dst[i*stride] = v
	}
}

func sized(buffer []float32, n int) []float32 { return slices.Grow(buffer[:0], n)[:n] }
