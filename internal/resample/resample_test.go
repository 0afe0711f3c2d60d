package resample

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
)

func noise(r *rand.Rand, planes ...[]byte) {
	for _, plane := range planes {
		for i := range plane {
			plane[i] = byte(100 + r.IntN(56)) // never out of gamut, where the order of clamping would matter
		}
	}
}

// randomPicture returns a part of a picture of any type, perhaps turned.
// Its chroma is smooth, since imaging repeats the samples that we interpolate.
func randomPicture(r *rand.Rand) image.Image {
	whole := image.Rect(0, 0, 4+r.IntN(90), 4+r.IntN(90))
	part := image.Rectangle{Min: image.Pt(r.IntN(4), r.IntN(4)), Max: whole.Max}
	var img image.Image
	switch kind := r.IntN(9); kind {
	case 6:
		grey := image.NewGray(whole)
		noise(r, grey.Pix)
		img = grey.SubImage(part)
	case 7, 8:
		rgb := image.NewRGBA(whole)
		noise(r, rgb.Pix)
		for i := 3; i < len(rgb.Pix); i += 4 {
			rgb.Pix[i] = 255
		}
		if img = rgb.SubImage(part); kind == 8 {
			img = struct{ image.Image }{img}
		}
	default:
		ycc := image.NewYCbCr(whole, image.YCbCrSubsampleRatio(kind))
		noise(r, ycc.Y)
		for i := range ycc.Cb {
			ycc.Cb[i], ycc.Cr[i] = byte(100+i%ycc.CStride/2), byte(150-i/ycc.CStride/2)
		}
		img = ycc.SubImage(part)
	}
	if orientation := 1 + r.IntN(8); orientation > 1 {
		return &datasets.Oriented{Stored: img, Orientation: orientation}
	}
	return img
}

func TestDrawMatchesImaging(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 150 {
		f := Format{
			Width: 1 + r.IntN(50), Height: 1 + r.IntN(50), Grey: r.IntN(4) == 0, Interleaved: r.IntN(2) == 0, BGR: r.IntN(2) == 0,
			Mean: [3]float64{10, 20, 30}, Deviation: [3]float64{2, 3, 4},
		}
		filter := []imaging.ResampleFilter{imaging.Linear, imaging.CatmullRom, imaging.Lanczos}[trial%3]
		resizer, tensor := New(f, filter), make([]float32, 3*f.Width*f.Height)
		for range 3 { // with what the last picture left behind
			img := randomPicture(r)
			at := image.Rect(0, 0, 1+r.IntN(80), 1+r.IntN(80)).Add(image.Pt(r.IntN(20)-15, r.IntN(20)-15))
			resizer.Draw(tensor, img, at)
			if err := compare(tensor, f, imaging.Resize(img, at.Dx(), at.Dy(), filter), at); err != nil {
				t.Fatalf("%T %v at %v in %+v: %v", img, img.Bounds(), at, f, err)
			}
		}
	}
}

func compare(tensor []float32, f Format, resized *image.NRGBA, at image.Rectangle) error {
	channelStride, rowStride, columnStride := f.strides()
	for i := range 3 * f.Width * f.Height {
		colour, x, y := i%3, i/3%f.Width, i/3/f.Width
		pixel, c := resized.NRGBAAt(x-at.Min.X, y-at.Min.Y), f.Channel(colour)
		want := float64([]uint8{pixel.R, pixel.G, pixel.B}[colour])
		if !image.Pt(x, y).In(at) {
			want = f.Mean[c]
		} else if f.Grey {
			want = float64(color.GrayModel.Convert(pixel).(color.Gray).Y)
		}
		if got := float64(tensor[c*channelStride+y*rowStride+x*columnStride])*f.Deviation[c] + f.Mean[c]; !(math.Abs(got-want) < 2.5) {
			return fmt.Errorf("colour %d of (%d, %d) is %.1f, want %.0f", colour, x, y, got, want)
		}
	}
	return nil
}

func BenchmarkDraw(b *testing.B) {
	for _, size := range []image.Point{{32, 32}, {213, 160}, {320, 240}, {500, 333}, {4000, 3000}} {
		b.Run(size.String(), func(b *testing.B) {
			img := image.NewYCbCr(image.Rectangle{Max: size}, image.YCbCrSubsampleRatio420)
			noise(rand.New(rand.NewPCG(1, 2)), img.Y, img.Cb, img.Cr)
			r, tensor := New(Format{Width: 224, Height: 224, Deviation: [3]float64{1, 1, 1}}, imaging.Linear), make([]float32, 3*224*224)
			for i := 0; b.Loop(); i++ { // Photos differ in size, so the weights are computed each time.
				r.Draw(tensor, img, image.Rect(-16-i%2, -16-i%2, 256*size.X/size.Y-16, 240))
			}
		})
	}
}
