package features

import (
	"bytes"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/demo"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

func families(sketches []sketch) []int {
	p := newPartition(len(sketches))
	nearCopies(sketches, func(i, j int) { p.join(i, j) })
	return p.numbers()
}

func resaved(img image.Image, quality int) image.Image {
	img, _ = imaging.Decode(bytes.NewReader(asJPEG(img, quality).Data))
	return img
}

// nearPairs make two near copies of a picture.
var nearPairs = []struct {
	name string
	make func(image.Image) (a, b image.Image)
}{
	{"saved at quality 50", func(img image.Image) (a, b image.Image) { return img, resaved(img, 50) }},
	{"resized to 3/4", func(img image.Image) (a, b image.Image) {
		return img, resaved(imaging.Resize(img, img.Bounds().Dx()*3/4, 0, imaging.Linear), 85)
	}},
	{"shifted by 2%", func(img image.Image) (a, b image.Image) {
		large := imaging.Resize(img, 102, 102, imaging.Linear)
		return large.SubImage(image.Rect(0, 0, 100, 100)), large.SubImage(image.Rect(2, 1, 102, 101))
	}},
}

// TestNearCopiesOnRealImages counts the merges in each set as it is, then plants 100 near copies of each kind.
func TestNearCopiesOnRealImages(t *testing.T) {
	for name, least := range map[string][]int{"fashion": {99, 95, 0}, "flowers": {100, 100, 90}, "cifar10": {100, 100, 90}} {
		t.Run(name, func(t *testing.T) {
			source := demo.Images()
			if name != "fashion" {
				source, _ = datasets.Open(corpus.Data(t, name), datasets.Options{})
			}
			n := len(source.Items)
			sketches := make([]sketch, n)
			parallel.For(n, func(i int) {
				img, _ := source.Items[i].Image()
				sketches[i] = sketchOf(img)
			})
			merged := n - 1 - slices.Max(families(sketches))
			if t.Logf("%d of %d images merged", merged, n); merged > n/150 {
				t.Error("too many")
			}
			for k, pair := range nearPairs {
				planted := slices.Clone(sketches)
				for c := range 100 {
					img, _ := source.Items[c*n/100].Image()
					a, b := pair.make(img)
					planted[c*n/100], planted = sketchOf(a), append(planted, sketchOf(b))
				}
				found, family := 0, families(planted)
				for c := range 100 {
					if family[c*n/100] == family[n+c] {
						found++
					}
				}
				if t.Logf("%s: %d of 100 found", pair.name, found); found < least[k] {
					t.Error("too few")
				}
			}
		})
	}
}

func TestLargeFamiliesInASmallSet(t *testing.T) {
	var sketches []sketch
	var want []int
	for i := range 200 {
		sketches, want = append(sketches, sketchOf(resaved(picture(uint64(i/20)), 60+i%20))), append(want, i/20)
	}
	if got := families(sketches); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSketchIsUprightWhateverTheType(t *testing.T) {
	img := picture(1)
	want := sketchOf(img)
	for _, same := range []image.Image{resaved(img, 95), &datasets.Oriented{Stored: imaging.Rotate90(img), Orientation: 6}} {
		for i, v := range sketchOf(same) {
			if difference := int(v) - int(want[i]); max(difference, -difference) > 2 {
				t.Fatalf("%T: cell %d is %d, want %d", same, i, v, want[i])
			}
		}
	}
}

func TestUniformClassesStayApart(t *testing.T) {
	files, random := fstest.MapFS{}, rand.New(rand.NewPCG(1, 1))
	for i := range 30 {
		img := imaging.Clone(picture(uint64(i % 3)))
		img.Pix[4*random.IntN(64*48)] ^= 128
		files[fmt.Sprintf("%d/%d.jpg", i%3, i)] = asJPEG(img, 90)
	}
	set := extractOne(t, sourceOf(t, files, datasets.Options{}), backbone(t, "net", 1, models.Options{}), Options{})
	if slices.Max(set.Groups) != set.Len()-1 || !strings.Contains(fmt.Sprint(set.Notes), `class "2" look the same`) {
		t.Error(set.Groups, set.Notes)
	}
}

func BenchmarkNearCopies(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		sketches, random := make([]sketch, n), rand.NewChaCha8([32]byte{})
		for i := range sketches {
			_, _ = random.Read(sketches[i][:])
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				families(sketches)
			}
		})
	}
}
