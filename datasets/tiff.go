package datasets

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"maps"
	"slices"

	"golang.org/x/image/tiff"
)

// Tags of the TIFF structure, and some of their values.
const (
	bitsTag         = 258
	compressionTag  = 259
	photometricTag  = 262
	fillOrderTag    = 266
	orientationTag  = 274
	samplesTag      = 277
	planarTag       = 284
	t4OptionsTag    = 292
	extraSamplesTag = 338
	sampleFormatTag = 339

	whiteIsZero, blackIsZero, rgb, paletted = 0, 1, 2, 3
	faxGroup3, faxGroup4                    = 3, 4
	unspecifiedBand, straightAlpha          = 0, 2
	shortType, longType                     = 3, 4
)

// directory is the first directory of a TIFF structure.
type directory struct {
	file  []byte
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	fields map[uint16][]byte // Tag, type, count, and the value or its offset.
}

func readDirectory(file []byte) directory {
	d := directory{file: file, order: binary.LittleEndian}
	if len(file) < 8 {
		return d
	}
	if file[0] == 'M' {
		d.order = binary.BigEndian
	}
	const fieldSize = 12
	if rest := after(file, int(d.order.Uint32(file[4:]))); len(rest) >= 2 {
		d.fields = map[uint16][]byte{}
		for n, field := d.order.Uint16(rest), rest[2:]; n > 0 && len(field) >= fieldSize; n, field = n-1, field[fieldSize:] {
			d.fields[d.order.Uint16(field)] = field[:fieldSize]
		}
	}
	return d
}

// value returns the first integer that a tag holds, or 0.
func (d directory) value(tag uint16) int {
	field := d.fields[tag]
	if field == nil {
		return 0
	}
	value := field[8:]
	if d.order.Uint16(field[2:]) == longType {
		return int(d.order.Uint32(value))
	}
	if d.order.Uint32(field[4:]) > 2 {
		value = after(d.file, int(d.order.Uint32(value)))
	}
	if len(value) < 2 {
		return 0
	}
	return int(d.order.Uint16(value))
}

// with returns a copy of the file in which the tag has this value, by way of a new directory at its end.
func (d directory) with(tag, value uint16) []byte {
	fields := maps.Clone(d.fields)
	fields[tag], _ = binary.Append(nil, d.order, struct {
		Tag, Type      uint16
		Count          uint32
		Value, Padding uint16
	}{tag, shortType, 1, value, 0})
	file := d.order.AppendUint16(slices.Clip(d.file), uint16(len(fields)))
	d.order.PutUint32(file[4:], uint32(len(d.file)))
	for _, tag := range slices.Sorted(maps.Keys(fields)) {
		file = append(file, fields[tag]...)
	}
	return d.order.AppendUint32(file, 0)
}

// unsupportedTIFFError names a valid kind of TIFF that the decoder refuses or would scramble.
type unsupportedTIFFError string

func (kind unsupportedTIFFError) Error() string {
	return "TIFF with " + string(kind) + " isn't supported; convert it to PNG"
}

var (
	supportedCompressions = []int{0, 1, faxGroup3, faxGroup4, 5, 8, 32773, 32946} // None, fax, LZW, Deflate and PackBits.
	compressionNames      = map[int]string{
		2: "CCITT run-length", 6: "old JPEG", 7: "JPEG", 33003: "JPEG 2000", 33005: "JPEG 2000", 34712: "JPEG 2000",
		34887: "LERC", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP", 50002: "JPEG XL",
	}
	photometricNames  = map[int]string{5: "CMYK", 6: "YCbCr", 8: "Lab", 9: "Lab", 10: "Lab", 32803: "raw sensor", 34892: "raw sensor"}
	sampleFormatNames = map[int]string{2: "signed", 3: "floating-point"}
)

// unsupportedKind returns "" for a file that the decoder reads rightly.
func (d directory) unsupportedKind() string {
	compression, photometric, format := d.value(compressionTag), d.value(photometricTag), d.value(sampleFormatTag)
	bits, bands := max(1, d.value(bitsTag)), d.value(samplesTag)
	switch {
	case !slices.Contains(supportedCompressions, compression):
		return cmp.Or(compressionNames[compression], fmt.Sprint("type ", compression)) + " compression"
	case compression == faxGroup3 && d.value(t4OptionsTag)&1 != 0:
		return "two-dimensional Group 3 compression"
	case photometric > paletted:
		return cmp.Or(photometricNames[photometric], fmt.Sprint("type ", photometric)) + " colours"
	case format > 1:
		return cmp.Or(sampleFormatNames[format], "complex or undefined") + " samples"
	case bits != 1 && bits != 8 && bits != 16:
		return fmt.Sprintf("%d-bit samples", bits)
	case bands > 4 || bands > 1 && photometric != rgb:
		return fmt.Sprintf("%d bands that aren't RGB or RGBA", bands)
	case bands > 1 && d.value(planarTag) == 2:
		return "its colours in separate planes"
	case d.value(fillOrderTag) == 2 && compression != faxGroup3 && compression != faxGroup4:
		return "its bits in reverse order"
	}
	return ""
}

// readTIFF returns the file's directory, and the file in a form that the decoder takes.
func readTIFF(r io.Reader) (d directory, decodable []byte, err error) {
	var file bytes.Buffer
	if _, err := io.Copy(&file, r); err != nil {
		return d, nil, err
	}
	d = readDirectory(file.Bytes())
	switch kind := d.unsupportedKind(); {
	case kind != "":
		return d, nil, unsupportedTIFFError(kind)
	case d.value(samplesTag) == 4 && d.value(extraSamplesTag) == unspecifiedBand:
		return d, d.with(extraSamplesTag, straightAlpha), nil
	case d.isNegative16():
		return d, d.with(photometricTag, blackIsZero), nil
	}
	return d, d.file, nil
}

func (d directory) isNegative16() bool {
	return d.value(bitsTag) == 16 && d.value(photometricTag) == whiteIsZero
}

func tiffConfig(r io.Reader) (image.Config, error) {
	_, file, err := readTIFF(r)
	if err != nil {
		return image.Config{}, err
	}
	return tiff.DecodeConfig(bytes.NewReader(file))
}

// decodeTIFF ignores a fourth band that is declared to be no alpha, and leaves a 16-bit negative to be inverted after scaling.
func decodeTIFF(r io.Reader) (image.Image, error) {
	d, file, err := readTIFF(r)
	if err != nil {
		return nil, err
	}
	img, err := tiff.Decode(bytes.NewReader(file))
	if grey, ok := img.(*image.Gray16); ok && d.isNegative16() {
		return negative16{grey}, nil
	}
	if err == nil && d.fields[extraSamplesTag] != nil && d.value(extraSamplesTag) == unspecifiedBand {
		samplesOf(img).makeOpaque()
	}
	return img, err
}
