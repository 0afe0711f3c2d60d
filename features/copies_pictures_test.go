package features

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/disintegration/imaging"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/corpus"
	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

// sketched holds both sketches of some pictures.
type sketched struct {
	grid  []sketch
	polar []polarSketch
}

func sketchAll(n int, picture func(i int) image.Image) sketched {
	s := sketched{make([]sketch, n), make([]polarSketch, n)}
	parallel.For(n, func(i int) { s.grid[i], s.polar[i] = sketchesOf(picture(i)) })
	return s
}

func (s sketched) families(tb testing.TB) []int {
	tb.Helper()
	families, err := pictureFamilies(tb.Context(), s.grid, s.polar)
	if err != nil {
		tb.Fatal(err)
	}
	return families.Groups()
}

// turned rotates a picture within its frame, and leaves the corners black.
func turned(img image.Image, degrees float64) image.Image {
	size := img.Bounds().Size()
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	x, y := float64(size.X)/2, float64(size.Y)/2
	frame := imaging.New(size.X, size.Y, color.Black)
	draw.BiLinear.Transform(frame, f64.Aff3{cos, -sin, x - cos*x + sin*y, sin, cos, y - sin*x - cos*y}, img, img.Bounds(), draw.Over, nil)
	return frame
}

func resaved(img image.Image, quality int) image.Image {
	img, _ = imaging.Decode(bytes.NewReader(asJPEG(img, quality).Data))
	return img
}

// copyKinds make a near copy of a picture. Random is from -1 to 1.
var copyKinds = []struct {
	name string
	make func(img image.Image, random float64) image.Image
}{
	{"saved at quality 50", func(img image.Image, _ float64) image.Image { return resaved(img, 50) }},
	{"resized to 3/4", func(img image.Image, _ float64) image.Image {
		return resaved(imaging.Resize(img, img.Bounds().Dx()*3/4, 0, imaging.Linear), 85)
	}},
	{"mirrored", func(img image.Image, _ float64) image.Image { return resaved(imaging.FlipH(img), 85) }},
	{"turned by 90°", func(img image.Image, _ float64) image.Image { return resaved(imaging.Rotate90(img), 85) }},
	{"turned by up to 15°", func(img image.Image, random float64) image.Image { return resaved(turned(img, 15*random), 85) }},
	{"flipped and turned by any angle", func(img image.Image, random float64) image.Image {
		return resaved(turned(imaging.FlipV(img), 180*random), 85)
	}},
	{"cropped by 2% on one side", func(img image.Image, _ float64) image.Image {
		size := img.Bounds().Size()
		large := imaging.Resize(img, 200, 200, imaging.Linear)
		return imaging.Resize(large.SubImage(image.Rect(4, 2, 200, 200)), size.X, size.Y, imaging.Linear)
	}},
}

// TestNearCopiesOnRealImages counts the merges in each set as it is, then plants 100 near copies of each
// kind. RMTFEAT_COPIES_DATA names another folder to measure.
func TestNearCopiesOnRealImages(t *testing.T) {
	t.Run("fashion", func(t *testing.T) { plantCopies(t, fashion.Images(), []int{98, 95, 98, 98, 95, 90, 60}) })
	open := func(t *testing.T, dir string) *datasets.Source {
		t.Helper()
		source, err := datasets.Open(dir, datasets.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return source
	}
	for _, name := range []string{"flowers", "cifar10"} {
		t.Run(name, func(t *testing.T) { plantCopies(t, open(t, corpus.Data(t, name)), []int{98, 98, 98, 98, 95, 95, 90}) })
	}
	if dir := os.Getenv("RMTFEAT_COPIES_DATA"); dir != "" {
		t.Run("other", func(t *testing.T) { plantCopies(t, open(t, dir), nil) })
	}
}

// plantCopies wants at least so many copies of each kind found, and few merges, unless least is nil.
func plantCopies(t *testing.T, source *datasets.Source, least []int) {
	t.Helper()
	const planted = 100
	n, total := len(source.Items), planted*len(copyKinds)
	original := func(c int) int { return c * n / total }
	all := sketchAll(n+total, func(i int) image.Image {
		if i < n {
			img, _ := source.Items[i].Image()
			return img
		}
		c := i - n
		img, _ := source.Items[original(c)].Image()
		return copyKinds[c%len(copyKinds)].make(imaging.Clone(img), 2*rand.New(rand.NewPCG(uint64(c), 0)).Float64()-1)
	})
	merged := n - 1 - slices.Max(sketched{all.grid[:n], all.polar[:n]}.families(t))
	if t.Logf("%d of %d images merged", merged, n); least != nil && merged > n/60 {
		t.Error("too many")
	}
	family, found := all.families(t), make([]int, len(copyKinds))
	for c := range total {
		if family[original(c)] == family[n+c] {
			found[c%len(copyKinds)]++
		}
	}
	for k, kind := range copyKinds {
		if t.Logf("%s: %d of %d found", kind.name, found[k], planted); least != nil && found[k] < least[k] {
			t.Error("too few")
		}
	}
}

func TestLargeFamiliesInASmallSet(t *testing.T) {
	got := sketchAll(200, func(i int) image.Image {
		img := picture(uint64(i / 20))
		if i%20 >= 10 {
			img = turned(imaging.FlipH(img), 12)
		}
		return resaved(img, 80+i%10)
	}).families(t)
	for i, family := range got {
		if family != i/20 {
			t.Fatalf("got %v", got)
		}
	}
}

func TestSketchesAreUprightWhateverTheType(t *testing.T) {
	both := func(img image.Image) []uint8 {
		grid, polar := sketchesOf(img)
		return slices.Concat(grid[:], polar[:])
	}
	img := picture(1)
	want := both(img)
	for _, same := range []image.Image{resaved(img, 95), &datasets.Oriented{Stored: imaging.Rotate90(img), Orientation: 6}} {
		for i, v := range both(same) {
			if difference := int(v) - int(want[i]); max(difference, -difference) > 3 {
				t.Fatalf("%T: sample %d is %d, want %d", same, i, v, want[i])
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
	if slices.Max(set.Groups) != set.Len()-1 || noteOf(set, datasets.UniformClasses).Counts[0] != 3 {
		t.Error(set.Groups, set.Notes)
	}
}

func BenchmarkNearCopies(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		s, random := sketched{make([]sketch, n), make([]polarSketch, n)}, rand.NewChaCha8([32]byte{})
		for i := range n {
			_, _ = random.Read(s.grid[i][:])
			_, _ = random.Read(s.polar[i][:])
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				s.families(b)
			}
		})
	}
}
