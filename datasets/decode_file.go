package datasets

import (
	"cmp"
	"image"
)

// Decode returns the picture in the content of an image file, upright and opaque, as [Open] would read it.
// A 16-bit image is taken to use bitDepth bits, or all 16 if that is 0.
func Decode(content []byte, bitDepth int) (image.Image, error) {
	if err := (Options{BitDepth: bitDepth}).Validate(); err != nil {
		return nil, err
	}
	return decode(content, cmp.Or(bitDepth, fullDepth))
}
