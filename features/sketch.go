package features

import (
	"image"
	"image/color"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
)

const (
	lumaSide   = 16
	chromaSide = 4
	lumaCells  = lumaSide * lumaSide
)

// sketch is a picture shrunk to 16×16 brightnesses, then 4×4 pairs of Cb and Cr. Near copies are
// found on sketches, not on features, so that every model gets the same groups and the same folds.
type sketch [lumaCells + 2*chromaSide*chromaSide]uint8

func sketchOf(img image.Image) (s sketch) {
	small := shrink(img)
	const block = lumaSide / chromaSide
	var chroma [len(s) - lumaCells]int
	for i := range lumaCells {
		cell := 2 * (i/lumaSide/block*chromaSide + i%lumaSide/block)
		s[i] = small.Pix[4*i]
		chroma[cell] += int(small.Pix[4*i+1])
		chroma[cell+1] += int(small.Pix[4*i+2])
	}
	for i, sum := range chroma {
		s[lumaCells+i] = uint8((sum + block*block/2) / (block * block))
	}
	return s
}

// shrink returns the upright picture at 16×16, with Y, Cb and Cr in place of red, green and blue.
func shrink(img image.Image) *image.NRGBA {
	small := image.NewNRGBA(image.Rect(0, 0, lumaSide, lumaSide))
	size := img.Bounds().Size()
	switch img := img.(type) {
	case *datasets.Oriented:
		return img.Upright(shrink(img.Stored))
	case *image.YCbCr:
		last := img.COffset(img.Rect.Max.X-1, img.Rect.Max.Y-1)
		chroma := image.Pt(last%img.CStride+1, last/img.CStride+1)
		shrinkPlane(small.Pix, img.Y, img.YStride, 1, size)
		shrinkPlane(small.Pix[1:], img.Cb, img.CStride, 1, chroma)
		shrinkPlane(small.Pix[2:], img.Cr, img.CStride, 1, chroma)
	case *image.Gray:
		for i := range small.Pix {
			small.Pix[i] = 128
		}
		shrinkPlane(small.Pix, img.Pix, img.Stride, 1, size)
	case *image.NRGBA:
		return shrink((*image.RGBA)(img)) // The two agree on opaque pixels.
	case *image.RGBA:
		for c := range 3 {
			shrinkPlane(small.Pix[c:], img.Pix[c:], img.Stride, 4, size)
		}
		for p := small.Pix; len(p) > 0; p = p[4:] {
			p[0], p[1], p[2] = color.RGBToYCbCr(p[0], p[1], p[2])
		}
	default:
		return shrink(imaging.Clone(img))
	}
	return small
}

// shrinkPlane writes the means of 16×16 cells to every fourth byte of dst. The plane's rows are
// stride bytes apart, and its pixels step bytes. Of a large plane it reads an even sample.
func shrinkPlane(dst, plane []uint8, stride, step int, size image.Point) {
	const samples = 10 // Across a cell.
	var columns [lumaSide * samples]int
	for i := range columns {
		columns[i] = (2*i + 1) * size.X / (2 * len(columns)) * step
	}
	var sums [lumaCells]int
	for i := range len(columns) {
		row := plane[(2*i+1)*size.Y/(2*len(columns))*stride:]
		for cell := range lumaSide {
			sum := 0
			for _, x := range columns[cell*samples:][:samples] {
				sum += int(row[x])
			}
			sums[i/samples*lumaSide+cell] += sum
		}
	}
	for i, sum := range sums {
		dst[4*i] = uint8((sum + samples*samples/2) / (samples * samples))
	}
}
