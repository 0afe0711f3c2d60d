package resample

import (
	"image"
	"image/draw"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// plane is one component of a picture.
type plane struct {
	pix                []byte
	floats             []float32   // in place of pix
	rowStride, spacing int         // elements between rows, and between the samples of a row
	step               image.Point // pixels to a sample
}

var chromaSteps = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio440: {1, 2}, image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
}

// planesOf returns a picture's grey plane, its red, green and blue, or its Y, Cb and Cr.
func planesOf(img image.Image) ([]plane, *colourSpace) {
	full := image.Pt(1, 1)
	interleaved := func(pix []byte, stride int) []plane {
		return []plane{{pix, nil, stride, 4, full}, {pix[1:], nil, stride, 4, full}, {pix[2:], nil, stride, 4, full}}
	}
	switch img := img.(type) {
	case *image.YCbCr:
		if step := chromaSteps[img.SubsampleRatio]; min(img.Rect.Min.X, img.Rect.Min.Y) >= 0 {
			return []plane{{img.Y, nil, img.YStride, 1, full}, {img.Cb, nil, img.CStride, 1, step}, {img.Cr, nil, img.CStride, 1, step}}, yccSpace
		}
	case *image.Gray:
		return []plane{{img.Pix, nil, img.Stride, 1, full}}, greySpace
	case *image.RGBA:
		return interleaved(img.Pix, img.Stride), rgbSpace
	case *image.NRGBA:
		return interleaved(img.Pix, img.Stride), rgbSpace
	}
	rgba := image.NewRGBA(img.Bounds())
	draw.Draw(rgba, rgba.Rect, img, rgba.Rect.Min, draw.Src)
	return interleaved(rgba.Pix, rgba.Stride), rgbSpace
}

// read converts the samples of a row, from the given one on.
func (p plane) read(dst []float32, row, first int) {
	if p.floats != nil {
		copy(dst, p.floats[row*p.rowStride+first:])
		return
	}
	src := p.pix[row*p.rowStride+first*p.spacing:]
	if p.spacing == 1 {
		simd.Widen(dst, src[:len(dst)])
		return
	}
	for i := range dst {
		dst[i] = float32(src[i*p.spacing])
	}
}
