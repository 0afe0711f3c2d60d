package datasets

import (
	"image"
	"image/color"

	"github.com/disintegration/imaging"
)

// Oriented shows upright a picture that was stored turned or mirrored, without moving its pixels.
// It is an ordinary [image.Image]. Code that shrinks it does far less work by shrinking the
// [Oriented.StoredRect] of Stored and passing the result to [Oriented.Upright].
type Oriented struct {
	Stored      image.Image
	Orientation int // As in EXIF, 2 to 8.
}

// Transposed reports whether the upright picture's width is the stored one's height.
func (o *Oriented) Transposed() bool { return o.Orientation >= 5 }

// Mirrored reports whether the stored x and y axes run backwards in the upright picture.
func (o *Oriented) Mirrored() (x, y bool) {
	n := o.Orientation
	return n == 2 || n == 3 || n == 7 || n == 8, n == 3 || n == 4 || n == 6 || n == 7
}

// ColorModel implements [image.Image].
func (o *Oriented) ColorModel() color.Model { return o.Stored.ColorModel() }

// Bounds implements [image.Image].
func (o *Oriented) Bounds() image.Rectangle {
	size := o.Stored.Bounds().Size()
	if o.Transposed() {
		return image.Rect(0, 0, size.Y, size.X)
	}
	return image.Rectangle{Max: size}
}

// At implements [image.Image].
func (o *Oriented) At(x, y int) color.Color {
	p := o.StoredRect(image.Rect(x, y, x+1, y+1)).Min
	return o.Stored.At(p.X, p.Y)
}

// StoredRect returns the part of Stored that shows as r.
func (o *Oriented) StoredRect(r image.Rectangle) image.Rectangle {
	if o.Transposed() {
		r = image.Rect(r.Min.Y, r.Min.X, r.Max.Y, r.Max.X)
	}
	stored := o.Stored.Bounds()
	mirrorX, mirrorY := o.Mirrored()
	if mirrorX {
		r.Min.X, r.Max.X = stored.Dx()-r.Max.X, stored.Dx()-r.Min.X
	}
	if mirrorY {
		r.Min.Y, r.Max.Y = stored.Dy()-r.Max.Y, stored.Dy()-r.Min.Y
	}
	return r.Add(stored.Min)
}

// Upright turns Stored, or a part or a resized copy of it, the right way up.
func (o *Oriented) Upright(img image.Image) *image.NRGBA {
	turn := [...]func(image.Image) *image.NRGBA{
		2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV, 5: imaging.Transpose,
		6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
	}
	return turn[o.Orientation](img)
}
