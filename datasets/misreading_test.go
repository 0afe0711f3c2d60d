package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/image/tiff"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
)

// noise is a grey picture with values up to brightest.
func noise(seed uint64, brightest int) *image.Gray {
	img, random := image.NewGray(image.Rect(0, 0, 128, 128)), rand.New(rand.NewPCG(seed, 0))
	for i := range img.Pix {
		img.Pix[i] = uint8(random.IntN(brightest + 1))
	}
	return img
}

func widened(img *image.Gray, depth int) *image.Gray16 {
	wide := image.NewGray16(img.Rect)
	for i, v := range img.Pix {
		wide.SetGray16(i%img.Stride, i/img.Stride, color.Gray16{uint16(v) << (depth - 8)})
	}
	return wide
}

func encodeTIFF(t *testing.T, img image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := tiff.Encode(&file, img, nil); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestOneRangeServesAWholeSet(t *testing.T) {
	pictures := []*image.Gray{noise(1, 255), noise(2, 20), noise(3, 100)}
	for _, depth := range []int{8, 10, 12, 14, 16} {
		hot := widened(pictures[0], depth)
		hot.SetGray16(0, 0, color.Gray16{0xffff})
		pictures[0].Pix[0] = 255
		files := fstest.MapFS{
			"0.png": {Data: encodePNG(t, hot)},
			"1.tif": {Data: encodeTIFF(t, widened(pictures[1], depth))},
			"2.pgm": {Data: append([]byte("P5 128 128 65535\n"), widened(pictures[2], depth).Pix...)},
		}
		source, err := OpenFS(files, Options{})
		if err != nil || source.BitDepth != depth || hasNote(source, Note{Kind: BitDepthUsed, Counts: []int{depth}}) != (depth < 16) {
			t.Fatalf("%d bits: got %+v, %v", depth, source, err)
		}
		for i, item := range source.Items {
			if got, err := item.Image(); err != nil || meanDifference(got, pictures[i]) > 0 {
				t.Errorf("%d bits: %s differs from the 8-bit picture: %v", depth, item.Path, err)
			}
		}
		if part, _ := OpenFS(files, Options{MaxPerClass: 1}); part.BitDepth != depth {
			t.Errorf("%d bits: a part of the set has %d", depth, part.BitDepth)
		}
	}
}

func TestAGivenBitDepthHolds(t *testing.T) {
	files := fstest.MapFS{"16.png": {Data: encodePNG(t, widened(noise(1, 255), 12))}, "8.png": {Data: encodePNG(t, noise(1, 255))}}
	read := func(depth, i int) Content {
		source, _ := OpenFS(files, Options{BitDepth: depth})
		content, _ := source.Items[i].Read()
		return content
	}
	if read(12, 0).Digest == read(14, 0).Digest || read(12, 0).Digest != read(0, 0).Digest || read(12, 1).Digest != read(16, 1).Digest {
		t.Error("the digest must change with the pixels, and only with them")
	}
	_, err := read(10, 0).Decode()
	if tooBright, ok := errors.AsType[*BitDepthError](err); !ok || tooBright.Needed != 12 {
		t.Errorf("an image beyond the range gave %v", err)
	}
}

func TestAFourthBandThatIsNoTransparency(t *testing.T) {
	withBand := func(band func(i int) uint8) *image.NRGBA {
		img := ramp()
		for i := range len(img.Pix) / 4 {
			img.Pix[4*i+3] = band(i)
		}
		return img
	}
	infrared, cutOut := withBand(func(i int) uint8 { return uint8(30 + i%100) }), withBand(func(i int) uint8 { return uint8(i % 2 * 255) })
	glint := withBand(func(i int) uint8 { return uint8(max(90, 255-200*i)) })
	for name, c := range map[string]struct {
		file   []byte
		opaque bool
	}{
		"PNG":             {encodePNG(t, infrared), true},
		"TIFF":            {encodeTIFF(t, infrared), true},
		"one bright spot": {encodePNG(t, glint), true},
		"unspecified":     {readDirectory(encodeTIFF(t, cutOut)).with(extraSamplesTag, unspecifiedBand), true},
		"mislabelled":     {encodeTIFF(t, (*image.RGBA)(infrared)), true},
		"cut out":         {encodeTIFF(t, cutOut), false},
	} {
		if img, err := decode(c.file, fullDepth, fullSize); err != nil || (meanDifference(img, ramp()) == 0) != c.opaque {
			t.Errorf("%s: error %v, or the band was misread", name, err)
		}
	}
	source, _ := OpenFS(fstest.MapFS{"1.tif": {Data: encodeTIFF(t, infrared)}}, Options{})
	if !hasNote(source, Note{Kind: BandIgnored, Names: []string{"1.tif"}}) {
		t.Errorf("got %v", source.Notes)
	}
}

// TestKindsOfTIFF reads files that Pillow wrote. Each shows the same picture, or is named after the words that refuse it.
func TestKindsOfTIFF(t *testing.T) {
	dir := corpus.Fixture(t, "data", "tiff")
	files, _ := filepath.Glob(filepath.Join(dir, "*.tif"))
	if len(files) < 15 {
		t.Fatalf("found %d files", len(files))
	}
	want := image.NewGray(image.Rect(0, 0, 16, 16))
	for i := range want.Pix {
		want.Pix[i] = uint8(i)
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		source, _ := OpenFS(fstest.MapFS{"1.tif": {Data: data}}, Options{})
		img, err := source.Items[0].Image()
		if kind, refused := strings.CutPrefix(strings.TrimSuffix(filepath.Base(file), ".tif"), "no "); refused {
			if err == nil || !strings.Contains(err.Error(), kind) || !strings.Contains(err.Error(), "isn't supported") {
				t.Errorf("%s: got %v", kind, err)
			}
		} else if err != nil || meanDifference(img, want) > 0 {
			t.Errorf("%s: error %v, or another picture", kind, err)
		}
	}
}

func TestMasksAreNotData(t *testing.T) {
	mask := noise(0, 2)
	var photo bytes.Buffer
	_ = jpeg.Encode(&photo, noise(1, 255), nil)
	for name, c := range map[string]struct{ photos, plain, want string }{
		"suffix":          {"a/1.png b/2.png", "a/1_mask.png b/2_mask_1.png", "a/1.png=a b/2.png=b"},
		"folders":         {"a/images/1.png b/images/2.png", "a/masks/1.png b/masks/2.png", "a/images/1.png=a b/images/2.png=b"},
		"same name":       {"a/1.jpg b/2.jpg", "a/1.png b/2.png", "a/1.jpg=a b/2.jpg=b"},
		"annotations":     {"images/1.jpg annotations/boxes/1.jpg", "", "images/1.jpg="},
		"ground truth":    {"x_seg/a/1.png x_seg/b/1.png", "x_seg/ground_truth/b/1.png", "x_seg/a/1.png=a x_seg/b/1.png=b"},
		"faces in masks":  {"mask/1.jpg no_mask/1.jpg other/1_mask.jpg", "", "mask/1.jpg=mask no_mask/1.jpg=no_mask other/1_mask.jpg=other"},
		"icons of a mask": {"", "hat/1.png mask/1.png", "hat/1.png=hat mask/1.png=mask"},
	} {
		files := fstest.MapFS{}
		for name := range strings.FieldsSeq(c.photos) {
			files[name] = &fstest.MapFile{Data: photo.Bytes()}
		}
		for name := range strings.FieldsSeq(c.plain) {
			files[name] = &fstest.MapFile{Data: encodePNG(t, mask)}
		}
		source, err := OpenFS(files, Options{})
		if err != nil || describe(source) != c.want || len(source.Items)+strings.Count(fmt.Sprint(source.Skipped), "annotation mask}") != len(files) {
			t.Errorf("%s: got %s, skipping %v; %v", name, describe(source), source.Skipped, err)
		}
	}
}

func TestEmptyClassFoldersAreNamed(t *testing.T) {
	source, _ := OpenFS(tree("zip/cat/1.jpg", "zip/dog/1.jpg", "zip/dog/notes/1.txt", "zip/orchid/.DS_Store", "docs/README"), Options{})
	if !hasNote(source, Note{EmptyFolders, []string{"zip/orchid"}, []int{1}}) {
		t.Errorf("got %v", source.Notes)
	}
}
