package datasets

import (
	"image"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/corpus"
)

// TestAwkwardFilesMatchPillow reads valid but unusual files: each must look as in Pillow, or be refused.
func TestAwkwardFilesMatchPillow(t *testing.T) {
	references := corpus.Fixture(t, "data", "awkward")
	source, err := Open(corpus.Data(t, "awkward"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	const files = 295
	if len(source.Items) != files {
		t.Fatalf("found %d images, want %d", len(source.Items), files)
	}
	read, worst := 0, 0.0
	for _, item := range source.Items {
		got, err := item.Image()
		if err != nil {
			t.Logf("skipped %s: %v", item.Path, err)
			continue
		}
		read++
		name := strings.Replace(item.Path, "rgb32bf.bmp", "rgb24.bmp", 1) // The same picture, in a form that Pillow reads.
		data, err := os.ReadFile(filepath.Join(references, name+".png"))
		if err != nil {
			t.Fatal(err)
		}
		want, err := decode(data, fullDepth, fullSize)
		if err != nil {
			t.Fatal(err)
		}
		tolerance := 1.0 // Rounding.
		switch {
		case strings.HasSuffix(name, ".rgb.jpeg"): // Green and blue are subsampled.
			tolerance = 5
		case regexp.MustCompile(`\.(jpe?g|webp)$`).MatchString(name): // Go repeats the chroma samples that Pillow interpolates.
			tolerance = 3
		}
		difference := meanDifference(got, want)
		if worst = max(worst, difference); difference > tolerance {
			t.Errorf("%s differs from Pillow by %.1f of 255 on average", item.Path, difference)
		}
	}
	t.Logf("read %d of %d; the largest mean difference is %.1f of 255", read, files, worst)
	if float64(read) < 0.95*files {
		t.Errorf("read %d of %d files", read, files)
	}
}

func meanDifference(a, b image.Image) float64 {
	if a.Bounds().Size() != b.Bounds().Size() {
		return math.Inf(1)
	}
	x, y, sum := imaging.Clone(a).Pix, imaging.Clone(b).Pix, 0.0
	for i := range x {
		sum += math.Abs(float64(x[i]) - float64(y[i]))
	}
	return sum / float64(len(x)/4*3)
}
