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

// SmallJPEG shrinks an image to fit a square. It lowers the quality until the file takes two bits for each pixel of
// the square, so that a report stays small even if its images are as hard to compress as noise.
func SmallJPEG(img image.Image, side int) []byte {
	small := imaging.Fit(img, side, side, imaging.Box)
	var buffer bytes.Buffer
	for _, quality := range []int{70, 50, 30, 15, 5} {
		buffer.Reset()
		if jpeg.Encode(&buffer, small, &jpeg.Options{Quality: quality}) != nil {
			return nil
		}
		if buffer.Len() <= side*side/4 {
			break
		}
	}
	return buffer.Bytes()
}
