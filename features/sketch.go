package features

import (
	"image"
	"image/color"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
)

const (
	shrunkSide = 16
	lumaSide   = 8
	chromaSide = 4
	lumaCells  = lumaSide * lumaSide

	// Samples across a cell, so that a large photo costs no more than a small one.
	fineSamples, coarseSamples = 10, 4
)

// sketch is a picture reduced to 8×8 blurred brightnesses, then 4×4 Cb and 4×4 Cr. Near copies are
// found on sketches, not on features, so that every model gets the same groups and the same folds.
type sketch [lumaCells + 2*chromaSide*chromaSide]uint8

func sketchOf(img image.Image) (s sketch) {
	small := shrink(img)
	reduce(s[:], small.Pix, lumaSide, [4]int{1, 3, 3, 1}) // The blur forgives a small shift.
	reduce(s[lumaCells:], small.Pix[1:], chromaSide, [4]int{2, 2, 2, 2})
	reduce(s[lumaCells+chromaSide*chromaSide:], small.Pix[2:], chromaSide, [4]int{2, 2, 2, 2})
	return s
}

// reduce resamples one channel of a shrunk picture to side×side, with weights that sum to 8.
func reduce(dst, channel []uint8, side int, weights [4]int) {
	step := shrunkSide / side
	at := func(cell, tap int) int { return min(max(cell*step+step/2-2+tap, 0), shrunkSide-1) }
	for i := range side * side {
		sum := 32
		for dy, wy := range weights {
			for dx, wx := range weights {
				sum += wy * wx * int(channel[4*(at(i/side, dy)*shrunkSide+at(i%side, dx))])
			}
		}
		dst[i] = uint8(sum / 64)
	}
}

// shrink returns the upright picture at 16×16, with Y, Cb and Cr in place of red, green and blue.
func shrink(img image.Image) *image.NRGBA {
	small := image.NewNRGBA(image.Rect(0, 0, shrunkSide, shrunkSide))
	size := img.Bounds().Size()
	switch img := img.(type) {
	case *datasets.Oriented:
		return img.Upright(shrink(img.Stored))
	case *image.YCbCr:
		last := img.COffset(img.Rect.Max.X-1, img.Rect.Max.Y-1)
		chroma := image.Pt(last%img.CStride+1, last/img.CStride+1)
		shrinkPlane(small.Pix, img.Y, img.YStride, 1, size, fineSamples)
		shrinkPlane(small.Pix[1:], img.Cb, img.CStride, 1, chroma, coarseSamples)
		shrinkPlane(small.Pix[2:], img.Cr, img.CStride, 1, chroma, coarseSamples)
	case *image.Gray:
		for i := range small.Pix {
			small.Pix[i] = 128
		}
		shrinkPlane(small.Pix, img.Pix, img.Stride, 1, size, fineSamples)
	case *image.NRGBA:
		return shrink((*image.RGBA)(img)) // The two agree on opaque pixels.
	case *image.RGBA:
		for c := range 3 {
			shrinkPlane(small.Pix[c:], img.Pix[c:], img.Stride, 4, size, fineSamples)
		}
		for p := small.Pix; len(p) > 0; p = p[4:] {
			p[0], p[1], p[2] = color.RGBToYCbCr(p[0], p[1], p[2])
		}
	default:
		return shrink(imaging.Clone(img))
	}
	return small
}

// shrinkPlane writes the means of 16×16 cells to every fourth byte of dst, from samples×samples pixels
// of each. The plane's rows are stride bytes apart, and its pixels step bytes.
func shrinkPlane(dst, plane []uint8, stride, step int, size image.Point, samples int) {
	grid := shrunkSide * samples
	columns := make([]int, grid, shrunkSide*fineSamples)
	for i := range columns {
		columns[i] = (2*i + 1) * size.X / (2 * grid) * step
	}
	var sums [shrunkSide][shrunkSide]int
	var rowSums [shrunkSide]int
	for i, previous := 0, -1; i < grid; i++ {
		if y := (2*i + 1) * size.Y / (2 * grid); y != previous { // A small picture's rows repeat.
			previous, rowSums = y, sumCells(plane[y*stride:], columns, samples)
		}
		cells := &sums[i/samples]
		for x, sum := range rowSums {
			cells[x] += sum
		}
	}
	for i := range shrunkSide * shrunkSide {
		dst[4*i] = uint8((sums[i/shrunkSide][i%shrunkSide] + samples*samples/2) / (samples * samples))
	}
}

func sumCells(row []uint8, columns []int, samples int) (sums [shrunkSide]int) {
	for cell := range sums {
		sum := 0
		for _, x := range columns[cell*samples:][:samples] {
			sum += int(row[x])
		}
		sums[cell] = sum
	}
	return sums
}
