package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jsummers/gobmp"
	"golang.org/x/image/webp"

	"github.com/rmtfeat/rmtfeat/internal/fastjpeg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

const formatNames = "JPEG, PNG, WebP, TIFF, GIF, BMP, PGM or PPM"

// format is a kind of image file. One without decoders is known only so that it can be named.
type format struct {
	name   string
	start  *regexp.Regexp // On the first bytes, each taken as a character.
	config func(io.Reader) (image.Config, error)
	decode func(io.Reader) (image.Image, error)
	exif   func(file []byte) []byte
}

var formats = []format{
	{"JPEG", starts(`\xff\xd8\xff`), jpeg.DecodeConfig, jpeg.Decode, jpegExif},
	{"PNG", starts(`\x89PNG\r\n`), png.DecodeConfig, png.Decode, pngExif},
	{"WebP", starts(`RIFF....WEBP`), webp.DecodeConfig, decodeWebP, webpExif},
	{"Canon raw", starts(`II\*\x00....CR`), nil, nil, nil},
	{"TIFF", starts(`II\*\x00|MM\x00\*`), tiffConfig, decodeTIFF, func(file []byte) []byte { return file }},
	{"GIF", starts(`GIF8[79]a`), gif.DecodeConfig, gif.Decode, nil},
	{"BMP", starts(`BM.{13}\x00\x00\x00`), gobmp.DecodeConfig, gobmp.Decode, nil},
	{"PGM or PPM", starts(`P[56]\s+(#|\d+\s+\d+\s+\d)`), netpbmConfig, decodeNetpbm, nil},
	{"AVIF", starts(`....ftypavi[fs]`), nil, nil, nil},
	{"HEIC", starts(`....ftyp(hei[cx]|hevc|m[is]f1)`), nil, nil, nil},
	{"JPEG XL", starts(`\xff\x0a|....JXL `), nil, nil, nil},
	{"JPEG 2000", starts(`....jP  |\xff\x4f\xff\x51`), nil, nil, nil},
	{"BigTIFF", starts(`II\+\x00|MM\x00\+`), nil, nil, nil},
}

func starts(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?s:` + pattern + `)`) }

// signatureBytes is how much of a file tells its format.
const signatureBytes = 32

func formatOf(data []byte) *format {
	start := string(lists.Convert[rune](data[:min(len(data), signatureBytes)]))
	for i := range formats {
		if formats[i].start.MatchString(start) {
			return &formats[i]
		}
	}
	return nil
}

var extensions = strings.Fields(`.jpg .jpeg .jpe .jfif .mpo .png .webp .tif .tiff .gif .bmp .pgm .ppm .pnm .pbm
	.heic .heif .avif .jxl .jp2 .dcm`)

func namedAsImage(name string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// fullSize is a least side that no picture can be reduced to.
const fullSize = MaxSide

// decode returns the picture that a viewer shows, whatever the file is named.
// A JPEG photo may come reduced, to no less than minSide pixels a side.
func decode(data []byte, bitDepth, minSide int) (image.Image, error) {
	f := formatOf(data)
	img, err := decodeSamples(f, data, minSide)
	if err != nil {
		return nil, err
	}
	if img, err = toEightBits(img, bitDepth); err != nil {
		return nil, err
	}
	img = flatten(img)
	if f.exif != nil {
		if orientation := orientationOf(f.exif(data)); orientation >= 2 && orientation <= 8 {
			return &Oriented{img, orientation}, nil
		}
	}
	return img, nil
}

// decodeSamples returns the picture as it is stored, with all its bits and bands.
func decodeSamples(f *format, data []byte, minSide int) (img image.Image, err error) {
	switch {
	case len(data) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(data, []byte("version https://git-lfs")):
		return nil, errors.New("it is a Git LFS pointer; run `git lfs pull`")
	case f == nil:
		return nil, errors.New("it isn't a " + formatNames + " image")
	case f.decode == nil:
		return nil, fmt.Errorf("%s isn't supported; convert it to JPEG or PNG", f.name)
	}
	defer func() {
		if recover() != nil { // One bad file must not end a long run.
			img, err = nil, fmt.Errorf("a damaged %s file", f.name)
		}
	}()
	size, err := f.config(bytes.NewReader(data))
	switch {
	case err != nil:
		return nil, f.explain(err)
	case size.Width < 1 || size.Height < 1:
		return nil, errors.New("it has no pixels")
	case max(size.Width, size.Height) > MaxSide || size.Width*size.Height > MaxPixels:
		return nil, fmt.Errorf("%d×%d pixels is over the limit of %d million, or %d a side; shrink it", size.Width, size.Height, MaxPixels/1_000_000, MaxSide)
	}
	if img, ok := fastjpeg.Decode(data, minSide); ok {
		return img, nil
	}
	if img, err = f.decode(bytes.NewReader(data)); err != nil {
		return nil, f.explain(err)
	}
	return onCanvas(img, image.Rect(0, 0, size.Width, size.Height)), nil
}

func (f *format) explain(err error) error {
	if unsupported, ok := errors.AsType[unsupportedTIFFError](err); ok {
		return unsupported
	}
	if text := err.Error(); strings.Contains(text, "EOF") || strings.Contains(text, "short Huffman") || strings.Contains(text, "not enough") {
		return fmt.Errorf("the %s file is truncated", f.name)
	}
	return fmt.Errorf("a damaged or unsupported %s file (%w)", f.name, err)
}
