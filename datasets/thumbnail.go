package datasets

import (
	"bytes"
	"image"
	"image/jpeg"

	"github.com/disintegration/imaging"
)

// Thumbnail is a small picture of an image.
type Thumbnail struct {
	Path  string `json:"path"`
	Class int    `json:"class"`          // Index into the classes; -1 without labels.
	JPEG  []byte `json:"jpeg,omitempty"` // Nil when only features were given.
}

// SmallJPEG shrinks an image to fit a square.
func SmallJPEG(img image.Image, side int) []byte {
	var buffer bytes.Buffer
	if jpeg.Encode(&buffer, imaging.Fit(img, side, side, imaging.Box), &jpeg.Options{Quality: 70}) != nil {
		return nil
	}
	return buffer.Bytes()
}
