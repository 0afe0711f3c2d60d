package datasets

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/disintegration/imaging"
	"pgregory.net/rapid"
)

// ramp is a picture with no symmetry.
func ramp() *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, 24, 16))
	for i := range 24 * 16 {
		img.SetNRGBA(i%24, i/24, color.NRGBA{uint8(i % 24 * 10), uint8(i / 24 * 15), 90, 255})
	}
	return img
}

func encodePNG(tb testing.TB, img image.Image) []byte {
	tb.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// orientedJPEG is the ramp with an EXIF orientation.
func orientedJPEG(orientation byte) []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, ramp(), nil)
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00\x00\x00\x00\x00"
	return slices.Concat(file.Bytes()[:2], []byte(exif), file.Bytes()[2:])
}

func TestOrientationMatchesImaging(t *testing.T) {
	for orientation := byte(2); orientation <= 8; orientation++ {
		file := orientedJPEG(orientation)
		want, _ := imaging.Decode(bytes.NewReader(file), imaging.AutoOrientation(true))
		got, err := decode(file, fullDepth, fullSize)
		if err != nil || meanDifference(got, want) > 0.1 {
			t.Fatalf("orientation %d isn't upright: %v", orientation, err)
		}
		o, part := got.(*Oriented), image.Rect(1, 2, 7, 13)
		if meanDifference(o.Upright(imaging.Crop(o.Stored, o.StoredRect(part))), imaging.Crop(want, part)) > 0.1 {
			t.Errorf("orientation %d: a part of the stored picture differs", orientation)
		}
	}
}

func TestPixels(t *testing.T) {
	pixel := image.Rect(0, 0, 1, 1)
	for name, c := range map[string]struct {
		file []byte
		want color.NRGBA
	}{
		"half transparent": {encodePNG(t, &image.NRGBA{Pix: []byte{0, 0, 255, 128}, Stride: 4, Rect: pixel}), color.NRGBA{127, 127, 255, 255}},
		"16 bits":          {encodePNG(t, &image.Gray16{Pix: []byte{0x40, 0x40}, Stride: 2, Rect: pixel}), color.NRGBA{64, 64, 64, 255}},
		"10-bit PGM":       {[]byte("P5\n# scan\n1 1\n1023\n\x01\x00"), color.NRGBA{64, 64, 64, 255}},
	} {
		if img, err := decode(c.file, fullDepth, fullSize); err != nil || imaging.Clone(img).NRGBAAt(0, 0) != c.want {
			t.Errorf("%s: got %v, %v", name, img, err)
		}
	}
	beyond := &image.Paletted{Pix: []byte{9}, Stride: 1, Rect: pixel, Palette: color.Palette{color.White}}
	if got := flatten(onCanvas(beyond, pixel)).At(0, 0); got != (color.RGBA{A: 255}) {
		t.Errorf("an index beyond the palette shows %v", got)
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	photo, huge := orientedJPEG(1), encodePNG(t, ramp())
	binary.BigEndian.PutUint32(huge[16:], 30000)
	binary.BigEndian.PutUint32(huge[20:], 30000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, file := range map[string][]byte{
		"empty":                  nil,
		"JPEG file is truncated": photo[:len(photo)-20],
		"PNG file is truncated":  encodePNG(t, ramp())[:60],
		"PPM file is truncated":  []byte("P6 2 2 255 abc"),
		"HEIC":                   []byte("\x00\x00\x00\x18ftypheic"),
		"git lfs pull":           []byte("version https://git-lfs.github.com/spec/v1"),
		"isn't a JPEG":           []byte("<html>Not found</html>"),
		"30000×30000 pixels":     huge,
	} {
		if _, err := decode(file, fullDepth, fullSize); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMetadataReadersStayInBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := orientedJPEG(6)[:rapid.IntRange(3, 60).Draw(t, "length")]
		file[rapid.IntRange(0, len(file)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "value")
		for _, exif := range []func([]byte) []byte{jpegExif, pngExif, webpExif} {
			if orientation := orientationOf(exif(file)); orientation < 0 {
				t.Fatal(orientation)
			}
		}
	})
}

func TestPhotosAreReducedOnlyForSmallInputs(t *testing.T) {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 1600, 1400)), nil); err != nil {
		t.Fatal(err)
	}
	source, err := OpenFS(fstest.MapFS{"photo.jpg": {Data: file.Bytes()}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	content, err := source.Items[0].Read()
	if err != nil {
		t.Fatal(err)
	}
	picture := content.Pictures()
	for side, width := range map[int]int{256: 800, 384: 1600} {
		if img, err := picture(side); err != nil || img.Bounds().Dx() != width {
			t.Errorf("for a side of %d the photo isn't %d pixels wide: %v", side, width, err)
		}
	}
}
