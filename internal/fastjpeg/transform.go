package fastjpeg

import (
	"image"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

const (
	blockSide = 8
	blockSize = blockSide * blockSide
)

// zigzag gives the horizontal and vertical frequency of each coefficient (figure A.6).
var zigzag = func() (order []image.Point) {
	for sum := range 2*blockSide - 1 {
		for i := max(0, sum-blockSide+1); i <= min(sum, blockSide-1); i++ {
			if sum%2 == 0 {
				order = append(order, image.Pt(i, sum-i))
			} else {
				order = append(order, image.Pt(sum-i, i))
			}
		}
	}
	return order
}()

// A transform turns one component's coefficients into pixels. Scaling by the quantization steps, the inverse
// cosine transform and the reduction are all linear, so for a row of blocks they are one product of matrices.
type transform struct {
	plane  []byte // From the current row of units on.
	stride int
	size   image.Point // The pixels that a block becomes.
	across int         // The blocks in a row.

	basis                 []float32 // A row of pixels for each coefficient that the reduction keeps.
	coefficients, samples []float32 // A row for each block.
}

// reset prepares for a plane whose rows of units have across×down blocks.
func (t *transform) reset(plane []byte, stride int, size image.Point, across, down int, steps *[blockSize]float32) {
	t.plane, t.stride, t.size, t.across = plane, stride, size, across
	t.coefficients, t.samples = zeros(t.coefficients, across*down*blockSize), zeros(t.samples, across*down*size.X*size.Y)
	horizontal, vertical := cosines(size.X), cosines(size.Y)
	t.basis = t.basis[:0]
	for k, frequency := range zigzag[:slices.Index(zigzag, size.Sub(image.Pt(1, 1)))+1] {
		for _, y := range vertical[frequency.Y][:size.Y] {
			for _, x := range horizontal[frequency.X][:size.X] {
				t.basis = append(t.basis, steps[k]*y*x)
			}
		}
	}
}

// cosines returns ½C(u)·cos((2x+1)uπ/2n), the basis of A.3.3 at the centres of n pixels.
// It is zero for the frequencies that so few pixels can't show.
func cosines(n int) (basis [blockSide][blockSide]float32) {
	for x := range n {
		basis[0][x] = 0.5 / math.Sqrt2
		for u := 1; u < n; u++ {
			basis[u][x] = float32(0.5 * math.Cos(float64((2*x+1)*u)*math.Pi/float64(2*n)))
		}
	}
	return basis
}

func (t *transform) block(x, y int) *[blockSize]float32 {
	return (*[blockSize]float32)(t.coefficients[(y*t.across+x)*blockSize:])
}

// writeRow transforms the current row of units, and moves to the next.
func (t *transform) writeRow() {
	blocks, pixels := len(t.coefficients)/blockSize, t.size.X*t.size.Y
	simd.Gemm(blocks, pixels, len(t.basis)/pixels, 1, simd.Matrix[float32]{Data: t.coefficients, RowStep: blockSize, ColStep: 1},
		simd.Matrix[float32]{Data: t.basis, RowStep: pixels, ColStep: 1}, simd.Rows[float32]{Data: t.samples, Step: pixels}, false)
	clear(t.coefficients)

	// Samples are stored less 128. The further half, and a little for flat blocks that lie on a tie, rounds them.
	toBytes, all := simd.Curve{InScale: 1, InShift: 128.501, Hi: 255, OutScale: 1}, simd.Rows[float32]{Data: t.samples}
	toBytes.Apply(1, len(t.samples), all, all)
	for row := range slices.Chunk(t.samples, t.across*pixels) {
		for y := range t.size.Y {
			gather(t.plane[:t.across*t.size.X], row[y*t.size.X:], t.size.X, pixels)
			t.plane = t.plane[t.stride:]
		}
	}
}

// gather fills a line of pixels with runs of width samples, which lie step apart.
func gather(line []byte, samples []float32, width, step int) {
	if width == blockSide { // A fixed length needs no checks of bounds.
		for i := range len(line) / blockSide {
			to, from := (*[blockSide]byte)(line[i*blockSide:]), (*[blockSide]float32)(samples[i*step:])
			to[0], to[1], to[2], to[3] = byte(from[0]), byte(from[1]), byte(from[2]), byte(from[3])
			to[4], to[5], to[6], to[7] = byte(from[4]), byte(from[5]), byte(from[6]), byte(from[7])
		}
		return
	}
	for i := range len(line) / width {
		to := line[i*width:][:width]
		for x, sample := range samples[i*step:][:width] {
			to[x] = byte(sample)
		}
	}
}

func zeros(buffer []float32, n int) []float32 { return append(buffer[:0], make([]float32, n)...) }
