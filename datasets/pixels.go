package datasets

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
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
