package datasets

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"io"
	"math/bits"
	"path"
	"slices"
	"strings"

	"golang.org/x/image/tiff"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// fullDepth is the bit depth of data that fills its 16-bit samples.
const fullDepth = 16

// How much of a set is looked at to find its bit depth.
const (
	surveyHeaders = 1000       // Files whose headers are read.
	surveyImages  = 64         // 16-bit images that are decoded,
	surveyPixels  = 64_000_000 // until they have this many pixels,
	surveyBatch   = 8          // so many at a time.
)

// The shares of an image's samples that may lie beyond the range.
const (
	hotShare     = 1e-4 // When the range is chosen, since a sensor has a few hot pixels.
	clippedShare = 1e-2 // When the image is read.
)

// negative16 is a 16-bit picture in which 0 is white, as X-ray machines write. It still has its stored values.
type negative16 struct{ *image.Gray16 }

// bitsNeeded returns the even number of bits, from 8 to 16, that holds all but a share of the 16-bit colour samples.
func (s samples) bitsNeeded(share float64) int {
	var counts [9]int // By the length of the high byte.
	total := 0
	for i := 0; i < len(s.pix); i += 2 {
		if s.bands == 1 || i%8 != 6 {
			counts[bits.Len8(s.pix[i])]++
			total++
		}
	}
	beyond := 0
	for length := 8; length > 0; length -= 2 {
		if beyond += counts[length] + counts[length-1]; float64(beyond) > share*float64(total) {
			return 8 + length
		}
	}
	return 8
}

// toEightBits keeps the top 8 of the bits that a 16-bit picture uses. Transparency always uses all 16.
func toEightBits(img image.Image, depth int) (image.Image, error) {
	s := samplesOf(img)
	if s.width != 2 {
		return img, nil
	}
	pix, clipped := make([]byte, len(s.pix)/2), 0
	for i := range pix {
		value := (int(s.pix[2*i])<<8 | int(s.pix[2*i+1])) >> (depth - 8)
		if s.bands == 4 && i%4 == 3 {
			value = int(s.pix[2*i])
		} else if value > 255 {
			clipped++
		}
		pix[i] = uint8(min(value, 255))
	}
	if float64(clipped) > clippedShare*float64(len(pix)) {
		return nil, &BitDepthError{depth, s.bitsNeeded(hotShare)}
	}
	bounds := img.Bounds()
	switch img.(type) {
	case *image.NRGBA64:
		return &image.NRGBA{Pix: pix, Stride: 4 * bounds.Dx(), Rect: bounds}, nil
	case *image.RGBA64:
		return &image.RGBA{Pix: pix, Stride: 4 * bounds.Dx(), Rect: bounds}, nil
	case negative16:
		for i, v := range pix {
			pix[i] = 255 - v
		}
	}
	return &image.Gray{Pix: pix, Stride: bounds.Dx(), Rect: bounds}, nil
}

func is16Bit(model color.Model) bool {
	return model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
}

func has16Bits(data []byte) bool { return is16Bit(colourModel(bytes.NewReader(data))) }

// colourModel reads it from a file's header. It is nil for a bad file and for a palette.
func colourModel(r io.ReaderAt) color.Model {
	var start [signatureBytes]byte
	n, _ := r.ReadAt(start[:], 0)
	f := formatOf(start[:n])
	if f == nil || !slices.Contains([]string{"PNG", "TIFF", "PGM or PPM"}, f.name) {
		return nil
	}
	var config image.Config
	if f.name == "TIFF" { // The decoder's own function reads only the directory, and is enough for most files.
		config, _ = tiff.DecodeConfig(io.NewSectionReader(r, 0, MaxFileBytes))
	}
	if config.ColorModel == nil {
		config, _ = f.config(io.NewSectionReader(r, 0, MaxFileBytes))
	}
	if _, ok := config.ColorModel.(color.Palette); ok {
		return nil
	}
	return config.ColorModel
}

// findBitDepth returns the given depth, or else the one that a sample of the 16-bit images needs, or 0 if there are none.
// The sample depends on the file names alone, so every shard finds the same. It also notes a fourth band of data.
func (l *listing) findBitDepth(given int) int {
	sample := sampleOf(lists.Filter(l.entries, func(e entry) bool {
		extension := strings.ToLower(path.Ext(e.path))
		return extension != ".jpg" && extension != ".jpeg"
	}), surveyHeaders)
	models := make([]color.Model, len(sample))
	parallel.For(len(sample), func(i int) { models[i] = l.colourModelOf(sample[i]) })
	deep := lists.Pick(sample, lists.Where(len(models), func(i int) bool { return is16Bit(models[i]) }))
	if i := slices.IndexFunc(models, func(m color.Model) bool { return m == color.NRGBAModel || m == color.NRGBA64Model }); i >= 0 {
		if samplesOf(l.storedPicture(sample[i])).fourthBandIsData() {
			l.notes = append(l.notes, Note{Kind: BandIgnored, Names: []string{sample[i].path}})
		}
	}
	depth := given
	if depth == 0 {
		depth = l.bitsNeeded(deep[:min(len(deep), surveyImages)])
	}
	if len(deep) > 0 && depth != 0 && depth != fullDepth {
		l.notes = append(l.notes, Note{Kind: BitDepthUsed, Counts: []int{depth}})
	}
	return depth
}

func (l *listing) bitsNeeded(deep []entry) (depth int) {
	pixels := 0
	for batch := range slices.Chunk(deep, surveyBatch) {
		var needed, sizes [surveyBatch]int
		parallel.For(len(batch), func(i int) {
			if s := samplesOf(l.storedPicture(batch[i])); s.width == 2 {
				needed[i], sizes[i] = s.bitsNeeded(hotShare), len(s.pix)/2/s.bands
			}
		})
		for i := range batch {
			depth = max(depth, needed[i])
			pixels += sizes[i]
		}
		if depth == fullDepth || pixels >= surveyPixels {
			break
		}
	}
	return depth
}

func (l *listing) colourModelOf(e entry) color.Model {
	file, _, err := openRegular(l.fsys, e.file)
	if err != nil {
		return nil
	}
	defer file.Close()
	if r, ok := file.(io.ReaderAt); ok {
		return colourModel(r)
	}
	data, _ := io.ReadAll(file)
	return colourModel(bytes.NewReader(data))
}

// storedPicture returns nil for a bad file, which is reported when its turn comes.
func (l *listing) storedPicture(e entry) image.Image {
	data, _ := readFile(l.fsys, e.file)
	img, _ := decodeSamples(formatOf(data), data, fullSize)
	return img
}

// sampleOf returns at most n entries, in an order that depends only on their paths.
func sampleOf(entries []entry, n int) []entry {
	hashes := lists.Map(entries, func(e entry) uint64 { return nameHash(e.path) })
	order := lists.Order(len(entries), func(a, b int) int {
		return cmp.Or(cmp.Compare(hashes[a], hashes[b]), strings.Compare(entries[a].path, entries[b].path))
	})
	return lists.Pick(entries, order[:min(n, len(order))])
}
