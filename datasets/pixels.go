package datasets

import (
	"image"
	"image/color"
	"image/draw"
	"io"
	"slices"

	"golang.org/x/image/webp"
)

// flatten returns an opaque 8-bit picture that fills the canvas, with white behind any transparency.
// The types that most photos decode to pass through untouched.
func flatten(img image.Image, canvas image.Rectangle) image.Image {
	switch img := img.(type) {
	case *image.YCbCr, *image.Gray:
		return img
	case *image.RGBA:
		if img.Opaque() {
			return img
		}
	case *image.NRGBA:
		if img.Opaque() {
			return img
		}
	case *image.Paletted: // An index beyond the palette shows black.
		img.Palette = slices.Concat(img.Palette, slices.Repeat(color.Palette{color.Black}, max(0, 256-len(img.Palette))))
	}
	flat := image.NewRGBA(canvas)
	draw.Draw(flat, canvas, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, canvas, img, image.Point{}, draw.Over)
	return flat
}

// decodeWebP corrects the decoder, which returns lossy WebP's video-range samples (luma 16 to 235,
// chroma 16 to 240) in a type that means JPEG's full range. Left so, black is grey and colours are pale.
func decodeWebP(r io.Reader) (image.Image, error) {
	img, err := webp.Decode(r)
	planes, _ := img.(*image.YCbCr)
	if withAlpha, ok := img.(*image.NYCbCrA); ok {
		planes = &withAlpha.YCbCr
	}
	if planes != nil {
		stretch(planes.Y, 16, 255.0/219, 0)
		stretch(planes.Cb, 128, 255.0/224, 128)
		stretch(planes.Cr, 128, 255.0/224, 128)
	}
	return img, err
}

func stretch(samples []uint8, from, gain, to float64) {
	var table [256]uint8
	for v := range table {
		table[v] = uint8(min(max((float64(v)-from)*gain+to+0.5, 0), 255))
	}
	for i, v := range samples {
		samples[i] = table[v]
	}
}
