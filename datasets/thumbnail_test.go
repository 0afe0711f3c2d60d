package datasets

import (
	"image"
	"math/rand/v2"
	"testing"
)

func TestAThumbnailOfNoiseIsSmall(t *testing.T) {
	noise, random := image.NewYCbCr(image.Rect(0, 0, 112, 112), image.YCbCrSubsampleRatio444), rand.NewChaCha8([32]byte{})
	for _, plane := range [][]byte{noise.Y, noise.Cb, noise.Cr} {
		_, _ = random.Read(plane) // It never fails.
	}
	if size := len(SmallJPEG(noise, 112)); size == 0 || size > 112*112/4 {
		t.Errorf("it takes %d bytes", size)
	}
}
