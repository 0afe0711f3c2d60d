package datasets

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"slices"
)

// samples are the bytes of a picture whose bands are interleaved. The zero value stands for any other picture.
type samples struct {
	pix          []byte
	bands, width int // Samples in a pixel, and bytes in a sample.
}

func samplesOf(img image.Image) samples {
	switch img := img.(type) {
	case *image.RGBA:
		return samples{img.Pix, 4, 1}
	case *image.NRGBA:
		return samples{img.Pix, 4, 1}
	case *image.Gray16:
		return samples{img.Pix, 1, 2}
	case negative16:
		return samples{img.Pix, 1, 2}
	case *image.RGBA64:
		return samples{img.Pix, 4, 2}
	case *image.NRGBA64:
		return samples{img.Pix, 4, 2}
	}
	return samples{}
}

func (s samples) makeOpaque() {
	for i := 3 * s.width; s.bands == 4 && i < len(s.pix); i += 4 * s.width {
		s.pix[i], s.pix[i+s.width-1] = 255, 255
	}
}

// fourthBandIsData reports whether that band is a measurement, such as near infrared, and not transparency:
// but for a few saturated pixels it is nowhere opaque, and it hides no part of the picture. A band
// that is zero all over is unused, and one that draws a shape in a single colour is transparency.
func (s samples) fourthBandIsData() bool {
	if s.bands != 4 {
		return false
	}
	size, black := 4*s.width, make([]byte, 3*s.width)
	few := len(s.pix) / size / 100
	opaque, transparent, hidden, varied := 0, 0, 0, false
	for i := 0; i < len(s.pix) && opaque <= few; i += size {
		colour, alpha := s.pix[i:i+3*s.width], s.pix[i+3*s.width]
		switch alpha {
		case 255:
			opaque++
		case 0:
			transparent++
			if !bytes.Equal(colour, black) {
				hidden++
			}
		}
		varied = varied || !bytes.Equal(colour, s.pix[:3*s.width])
	}
	if opaque > 0 {
		return varied && opaque <= few && transparent <= few
	}
	return varied && (hidden <= few || transparent == len(s.pix)/size)
}

// onCanvas gives a GIF's first frame the whole picture's size.
func onCanvas(img image.Image, canvas image.Rectangle) image.Image {
	if img, ok := img.(*image.Paletted); ok { // An index beyond the palette shows black.
		img.Palette = slices.Concat(img.Palette, slices.Repeat(color.Palette{color.Black}, max(0, 256-len(img.Palette))))
	}
	if img.Bounds() == canvas {
		return img
	}
	return onWhite(img, canvas)
}

// flatten returns an opaque picture, with white behind any transparency.
// The types that most photos decode to pass through untouched.
func flatten(img image.Image) image.Image {
	switch img := img.(type) {
	case *image.YCbCr, *image.Gray:
		return img
	case *image.RGBA:
		if !img.Opaque() && !isPremultiplied(img) && samplesOf(img).fourthBandIsData() {
			samplesOf(img).makeOpaque()
		}
		if img.Opaque() {
			return img
		}
	case *image.NRGBA:
		if samplesOf(img).fourthBandIsData() {
			samplesOf(img).makeOpaque()
		}
		if img.Opaque() {
			return img
		}
	}
	return onWhite(img, img.Bounds())
}

// isPremultiplied checks the file's claim: colours that were multiplied by alpha never exceed it.
func isPremultiplied(img *image.RGBA) bool {
	for pixel := range slices.Chunk(img.Pix, 4) {
		if max(pixel[0], pixel[1], pixel[2]) > pixel[3] {
			return false
		}
	}
	return true
}

func onWhite(img image.Image, canvas image.Rectangle) image.Image {
	flat := image.NewRGBA(canvas)
	draw.Draw(flat, canvas, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, canvas, img, image.Point{}, draw.Over)
	return flat
}
