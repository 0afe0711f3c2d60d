// Package fastjpeg decodes the JPEG files that cameras write, at full size or reduced by 2, 4 or 8.
//
// It exists for speed alone: image/jpeg can't reduce, and takes longer than a small network does. It reads baseline files
// in one scan (ITU-T T.81), grey or YCbCr, and leaves every other file, and every fault, to image/jpeg.
package fastjpeg

import (
	"bytes"
	"image"
	"sync"
)

// Decode returns the picture, reduced as far as keeps its exact proportions and both sides at minSide pixels or more.
// It reports false for a file of another kind, or a damaged one. The caller must have checked the picture's size.
func Decode(file []byte, minSide int) (image.Image, bool) {
	file, isJPEG := bytes.CutPrefix(file, []byte{0xff, markerStart})
	if !isJPEG {
		return nil, false
	}
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	scan, ok := d.readHeader(file)
	if !ok || !d.bits.load(scan) {
		return nil, false
	}
	factor := blockSide
	for factor > 1 && (d.width%factor != 0 || d.height%factor != 0 || min(d.width, d.height)/factor < minSide) {
		factor /= 2
	}
	img := d.newImage(blockSide / factor)
	return img, d.decodeScan()
}

// A decoder keeps its memory from one file to the next.
type decoder struct {
	header
	bits         bitReader
	transforms   [maxComponents]transform
	across, down int // The number of minimum coded units, each of which has some blocks of every component.
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

var subsamplings = map[image.Point]image.YCbCrSubsampleRatio{
	{1, 1}: image.YCbCrSubsampleRatio444, {2, 1}: image.YCbCrSubsampleRatio422,
	{1, 2}: image.YCbCrSubsampleRatio440, {2, 2}: image.YCbCrSubsampleRatio420,
}

// newImage returns a picture in which a block of luma has side×side pixels, and points the transforms at its planes.
func (d *decoder) newImage(side int) image.Image {
	luma := d.components[0].blocks
	d.across, d.down = ceilDiv(d.width, luma.X*blockSide), ceilDiv(d.height, luma.Y*blockSide)
	padded := image.Rect(0, 0, d.across*luma.X*side, d.down*luma.Y*side)
	visible := image.Rect(0, 0, d.width*side/blockSide, d.height*side/blockSide)
	start := func(i int, pixels []byte, stride int, size image.Point) {
		c := d.components[i]
		d.transforms[i].reset(pixels, stride, size, d.across*c.blocks.X, c.blocks.Y, &d.quantization[c.quantization])
	}
	if len(d.components) == 1 {
		img := image.NewGray(padded)
		start(0, img.Pix, img.Stride, image.Pt(side, side))
		return img.SubImage(visible)
	}
	subsampling, chroma := subsamplings[luma], image.Pt(side, side)
	if side < blockSide { // Chroma is reduced less, so that it loses no more detail than luma.
		subsampling, chroma = image.YCbCrSubsampleRatio444, luma.Mul(side)
	}
	img := image.NewYCbCr(padded, subsampling)
	start(0, img.Y, img.YStride, image.Pt(side, side))
	start(1, img.Cb, img.CStride, chroma)
	start(2, img.Cr, img.CStride, chroma)
	return img.SubImage(visible)
}

// decodeScan fills the planes, a row of units at a time.
func (d *decoder) decodeScan() bool {
	var previousDC [maxComponents]int32
	for unit := range d.across * d.down {
		if d.restartInterval > 0 && unit > 0 && unit%d.restartInterval == 0 {
			if previousDC = [maxComponents]int32{}; !d.bits.endInterval() {
				return false
			}
		}
		column := unit % d.across
		for i, c := range d.components {
			for y := range c.blocks.Y {
				for x := range c.blocks.X {
					if !d.bits.readBlock(d.transforms[i].block(column*c.blocks.X+x, y), c.dc, c.ac, &previousDC[i]) {
						return false
					}
				}
			}
		}
		if column == d.across-1 {
			for i := range d.components {
				d.transforms[i].writeRow()
			}
		}
	}
	return d.bits.endInterval()
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
