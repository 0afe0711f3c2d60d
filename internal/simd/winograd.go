package simd

import "unsafe"

// Winograd's F(4×4, 3×3) turns a 3×3 convolution of a 6×6 patch into 36 products, one for each plane,
// that give 4×4 pixels: a quarter of the multiplications. It needs Vectorised(channels).
const (
	WinogradTile   = 4
	WinogradPlanes = 36
)

// Image is pixels with their channels together, Step elements apart, in rows without gaps.
type Image struct {
	Rows[float32]
	Height, Width int
}

// Winograd holds the scratch space of the transforms. Each goroutine needs its own.
type Winograd struct {
	scratch, zeros, discard []float32
	pixels, addends         [WinogradPlanes]uintptr
}

// NewWinograd returns scratch space for up to so many channels.
func NewWinograd(channels int) *Winograd {
	return &Winograd{scratch: Aligned[float32](WinogradPlanes * Lanes()), zeros: Aligned[float32](channels), discard: Aligned[float32](channels)}
}

// locate fills a table with the addresses of a square of pixels, and with outside for those off the image.
// The image must be on the heap, where it never moves.
func locate(table *[WinogradPlanes]uintptr, image *Image, channels, top, left, side int, outside []float32) {
	origin := uintptr(unsafe.Pointer(image.first(image.Height*image.Width, channels)))
	other := uintptr(unsafe.Pointer(&outside[:channels][0]))
	step, from, to := uintptr(4*image.Step), min(max(-left, 0), side), min(image.Width-left, side)
	for y := range side {
		row, x := table[y*side:][:side], 0
		if origin != 0 && uint(top+y) < uint(image.Height) {
			for ; x < from; x++ {
				row[x] = other
			}
			for pixel := origin + step*uintptr((top+y)*image.Width+left+x); x < to; x++ {
				row[x] = pixel
				pixel += step
			}
		}
		for ; x < side; x++ {
			row[x] = other
		}
	}
}

// Input transforms the patch at (top, left), with zeros off the image, into one row of channels for each plane.
func (w *Winograd) Input(planes Rows[float32], image *Image, channels, top, left int) {
	locate(&w.pixels, image, channels, top, left, WinogradTile+2, w.zeros)
	active.winogradInput(planes.first(WinogradPlanes, channels), &w.scratch[0], &w.pixels[0], 4*planes.Step, 4*(channels-Lanes()),
		4*WinogradTile*image.Step)
}

// Output turns one row of each plane into the tile at (top, left). The finish must have a bias, and its
// addend must not be the image.
func (w *Winograd) Output(image *Image, planes Rows[float32], channels, top, left int, finish *Finish[float32]) {
	locate(&w.pixels, image, channels, top, left, WinogradTile, w.discard)
	locate(&w.addends, &Image{finish.Addend, image.Height, image.Width}, channels, top, left, WinogradTile, w.zeros)
	active.winogradOutput(planes.first(WinogradPlanes, channels), &w.scratch[0], &finish.Bias[:channels][0],
		&w.pixels[0], &w.addends[0], 4*planes.Step, 4*(channels-Lanes()),
		4*WinogradTile*image.Step, 4*WinogradTile*finish.Addend.Step, finish.Lo, finish.Hi)
}

// PackWinograd returns the weights of each plane, G f Gᵀ, for filters f in the order output, input, row, column.
// The format can't be Deferred.
func PackWinograd(inputs, outputs int, filters, scale []float32, format Format) []Packed[float32] {
	const taps = 9
	g := [6][3]float64{{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6}, {1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1}}
	transform := make([]float32, WinogradPlanes*taps)
	for i := range transform {
		plane, tap := i/taps, i%taps
		transform[i] = float32(g[plane/6][tap/3] * g[plane%6][tap%3])
	}
	space, size := borrow[float32](), outputs*inputs
	defer space.release()
	space.sums = atLeast(space.sums, WinogradPlanes*size)
	Gemm(WinogradPlanes, size, taps, 1, Matrix[float32]{transform, taps, 1}, Matrix[float32]{filters, 1, taps}, Rows[float32]{space.sums, size}, false)
	planes := make([]Weights[float32], WinogradPlanes)
	for i := range planes {
		planes[i] = Weights[float32]{Matrix: Matrix[float32]{space.sums[i*size:], 1, inputs}, Taps: 1, Depth: inputs, Columns: outputs, Scale: scale}
	}
	return Pack(planes, format)
}
