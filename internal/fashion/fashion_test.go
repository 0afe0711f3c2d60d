package fashion

import (
	"image"
	"io/fs"
	"os"
	"testing"

	"github.com/rmtfeat/rmtfeat/datasets"
)

func TestImagesAreDistinctAndBalanced(t *testing.T) {
	source := Images()
	counts, digests := map[string]int{}, map[datasets.Digest]bool{}
	for _, item := range source.Items {
		counts[source.Classes[item.Label]]++
		digests[must(item.Read()).Digest] = true
		if bounds := must(item.Image()).Bounds(); bounds != image.Rect(0, 0, 28, 28) {
			t.Fatalf("%s is %v", item.Path, bounds)
		}
	}
	if len(counts) != 10 || counts["trouser"] != 500 || len(digests) != 5000 {
		t.Errorf("got %d distinct images in %v", len(digests), counts)
	}
}

func TestAssetsStayUnderFiveMegabytes(t *testing.T) {
	size := int(must(os.Stat("../demo/assets/backbone.onnx")).Size() + must(os.Stat("../demo/assets/generator.onnx")).Size())
	for _, sheet := range must(fs.Glob(sheets, "images/*")) {
		size += int(must(fs.Stat(sheets, sheet)).Size())
	}
	if size > 5e6 {
		t.Errorf("the assets take %d bytes", size)
	}
}
