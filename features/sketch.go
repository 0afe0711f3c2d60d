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

// sketchesOf returns both sketches of a picture.
func sketchesOf(img image.Image) (sketch, polarSketch) {
	whole := shrink(img, false)
	square := whole
	if size := img.Bounds().Size(); size.X != size.Y {
		square = shrink(img, true)
	}
	return sketchOf(whole), polarSketchOf(square)
}

func sketchOf(small *image.NRGBA) (s sketch) {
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

// shrink returns the upright picture, or its central square, at 16×16 and with Y, Cb and Cr in place
// of red, green and blue.
func shrink(img image.Image, square bool) *image.NRGBA {
	small := image.NewNRGBA(image.Rect(0, 0, shrunkSide, shrunkSide))
	size := img.Bounds().Size()
	window := window{size, size}
	if square {
		window.part = image.Pt(min(size.X, size.Y), min(size.X, size.Y))
	}
	switch img := img.(type) {
	case *datasets.Oriented:
		return img.Upright(shrink(img.Stored, square))
	case *image.YCbCr:
		last := img.COffset(img.Rect.Max.X-1, img.Rect.Max.Y-1)
		chroma := image.Pt(last%img.CStride+1, last/img.CStride+1)
		shrinkPlane(small.Pix, img.Y, img.YStride, 1, size, window, fineSamples)
		shrinkPlane(small.Pix[1:], img.Cb, img.CStride, 1, chroma, window, coarseSamples)
		shrinkPlane(small.Pix[2:], img.Cr, img.CStride, 1, chroma, window, coarseSamples)
	case *image.Gray:
		for i := range small.Pix {
			small.Pix[i] = 128
		}
		shrinkPlane(small.Pix, img.Pix, img.Stride, 1, size, window, fineSamples)
	case *image.NRGBA:
		return shrink((*image.RGBA)(img), square) // The two agree on opaque pixels.
	case *image.RGBA:
		for c := range 3 {
			shrinkPlane(small.Pix[c:], img.Pix[c:], img.Stride, 4, size, window, fineSamples)
		}
		for p := small.Pix; len(p) > 0; p = p[4:] {
			p[0], p[1], p[2] = color.RGBToYCbCr(p[0], p[1], p[2])
		}
	default:
		return shrink(imaging.Clone(img), square)
	}
	return small
}

// A window is the central part of a picture, in pixels.
type window struct{ part, whole image.Point }

// position returns where sample i of count, spread evenly over the part, falls in a plane of this length.
func position(i, count, part, whole, length int) int {
	return (count*(whole-part) + (2*i+1)*part) * length / (2 * count * whole)
}

// shrinkPlane writes the means of 16×16 cells to every fourth byte of dst, from samples×samples pixels
// of each. The plane's rows are stride bytes apart, and its pixels step bytes.
func shrinkPlane(dst, plane []uint8, stride, step int, size image.Point, w window, samples int) {
	grid := shrunkSide * samples
	columns := make([]int, grid, shrunkSide*fineSamples)
	for i := range columns {
		columns[i] = position(i, grid, w.part.X, w.whole.X, size.X) * step
	}
	var sums [shrunkSide][shrunkSide]int
	var rowSums [shrunkSide]int
	for i, previous := 0, -1; i < grid; i++ {
		if y := position(i, grid, w.part.Y, w.whole.Y, size.Y); y != previous { // A small picture's rows repeat.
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
