package fastjpeg

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
)

const fullSize = math.MaxInt

// encode returns slow waves of colour under some noise, as a JPEG file.
func encode(tb testing.TB, rng *rand.Rand, size image.Point, noise float64, grey bool) []byte {
	tb.Helper()
	colour, luma := image.NewNRGBA(image.Rectangle{Max: size}), image.NewGray(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			wave := func(across, down float64) uint8 {
				return uint8(min(max(128+100*math.Sin(float64(x)/across+float64(y)/down)+noise*rng.NormFloat64(), 0), 255))
			}
			colour.Set(x, y, color.NRGBA{wave(30, 50), wave(-60, 25), wave(40, 90), 255})
			luma.Set(x, y, colour.At(x, y))
		}
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, map[bool]image.Image{false: colour, true: luma}[grey], &jpeg.Options{Quality: 70 + rng.IntN(31)}); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// compare fails unless every sample is within 1 of that of image/jpeg, whose transform rounds otherwise.
func compare(t *testing.T, name string, file []byte, got image.Image) {
	t.Helper()
	want, err := jpeg.Decode(bytes.NewReader(file))
	if err != nil || want.Bounds() != got.Bounds() {
		t.Fatalf("%s: decoded to %v, but image/jpeg gives another size or the error %v", name, got.Bounds(), err)
	}
	for y := range want.Bounds().Dy() {
		for x := range want.Bounds().Dx() {
			a, b := color.YCbCrModel.Convert(got.At(x, y)).(color.YCbCr), color.YCbCrModel.Convert(want.At(x, y)).(color.YCbCr)
			if max(distance(a.Y, b.Y), distance(a.Cb, b.Cb), distance(a.Cr, b.Cr)) > 1 {
				t.Fatalf("%s: pixel (%d, %d) is %v, want %v", name, x, y, a, b)
			}
		}
	}
}

func distance(a, b uint8) uint8 { return max(a, b) - min(a, b) }

func TestEqualsTheStandardDecoder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 60 {
		file := encode(t, rng, image.Pt(1+rng.IntN(70), 1+rng.IntN(70)), 80*rng.Float64(), i%3 == 0)
		got, ok := Decode(file, fullSize)
		if !ok {
			t.Fatalf("file %d was declined", i)
		}
		compare(t, "a random file", file, got)
	}
}

func TestReadsWhatPillowWrites(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(corpus.Fixture(t, "data", "jpeg"), "*.jpg"))
	if len(names) == 0 {
		t.Fatal("the fixtures hold no JPEG file")
	}
	for _, name := range names {
		file, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		got, ok := Decode(file, fullSize)
		if want, _ := filepath.Match("baseline-*", filepath.Base(name)); ok != want {
			t.Errorf("%s: read is %t, want %t", name, ok, want)
		} else if ok {
			compare(t, name, file, got)
		}
	}
}

func TestReducesLikeAveraging(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		size    image.Point
		minSide int
		want    image.Point
	}{
		{image.Pt(200, 120), 61, image.Pt(200, 120)},
		{image.Pt(200, 120), 60, image.Pt(100, 60)},
		{image.Pt(200, 120), 16, image.Pt(50, 30)},
		{image.Pt(200, 120), 1, image.Pt(25, 15)},
		{image.Pt(202, 120), 1, image.Pt(101, 60)},
		{image.Pt(200, 121), 1, image.Pt(200, 121)},
	} {
		for _, grey := range []bool{false, true} {
			file := encode(t, rng, c.size, 0, grey)
			got, ok := Decode(file, c.minSide)
			if !ok || got.Bounds().Size() != c.want {
				t.Fatalf("%v with a least side of %d wasn't reduced to %v", c.size, c.minSide, c.want)
			}
			whole, _ := jpeg.Decode(bytes.NewReader(file))
			want, sum := imaging.Resize(whole, c.want.X, c.want.Y, imaging.Box).Pix, 0
			for i, v := range imaging.Clone(got).Pix {
				sum += int(distance(v, want[i]))
			}
			if mean := float64(sum) / float64(len(want)); mean > 1 {
				t.Errorf("%v reduced to %v is %.2f levels off the mean of its pixels", c.size, c.want, mean)
			}
		}
	}
}

// A file that is read must be one that image/jpeg reads too, so that faults are reported in one way.
func TestDamageIsDeclinedOrHarmless(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	file := encode(t, rng, image.Pt(40, 24), 20, false)
	for end := range file {
		if _, ok := Decode(file[:end], fullSize); ok {
			t.Fatalf("the first %d of %d bytes were read", end, len(file))
		}
	}
	declined := 0
	for range 3000 {
		damaged := bytes.Clone(file)
		damaged[rng.IntN(len(damaged))] ^= 1 << rng.IntN(8)
		if size, err := jpeg.DecodeConfig(bytes.NewReader(damaged)); err != nil || size.Width*size.Height > 1e5 {
			continue
		}
		if _, ok := Decode(damaged, fullSize); !ok {
			declined++
		} else if _, err := jpeg.Decode(bytes.NewReader(damaged)); err != nil {
			t.Fatalf("a file was read that image/jpeg refuses: %v", err)
		}
	}
	if declined == 0 {
		t.Error("no damage was noticed")
	}
}

func BenchmarkDecode(b *testing.B) {
	file := encode(b, rand.New(rand.NewPCG(7, 8)), image.Pt(4000, 3000), 4, false)
	for name, decode := range map[string]func(){
		"standard": func() { _, _ = jpeg.Decode(bytes.NewReader(file)) },
		"full":     func() { Decode(file, fullSize) },
		"reduced":  func() { Decode(file, 700) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				decode()
			}
		})
	}
}
