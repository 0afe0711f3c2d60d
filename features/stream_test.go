package features

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
)

func TestStreamKeepsTheOrderAndPassesCopies(t *testing.T) {
	model := backbone(t, "net", 1, models.Options{})
	few := sourceOf(t, photos(), datasets.Options{})
	want := extractOne(t, few, model, Options{})
	files, wanted := fstest.MapFS{}, []int{}
	originals := photos()
	for i := range 700 {
		name := fmt.Sprintf("%03d.jpg", i)
		if files[name] = originals[want.Paths[i%want.Len()]]; i%50 == 7 {
			files[name] = &fstest.MapFile{Data: []byte("broken")}
		} else {
			wanted = append(wanted, i)
		}
	}
	source := sourceOf(t, files, datasets.Options{})
	var got []int
	skipped, err := Stream(t.Context(), source, model, nil, func(i int, digest datasets.Digest, vector []float32) error {
		if got = append(got, i); !slices.Equal(vector, want.Row(i%want.Len())) || digest != want.Digests[i%want.Len()] {
			return fmt.Errorf("image %d has another's vector or digest", i)
		}
		return nil
	})
	if err != nil || len(skipped) != 14 || !slices.Equal(got, wanted) {
		t.Errorf("got %d images, %d skipped, and %v", len(got), len(skipped), err)
	}

	_, err = Stream(t.Context(), source.Subset([]int{0, 1, 7}), model, nil, func(int, datasets.Digest, []float32) error { return nil })
	if _, ok := errors.AsType[*UnreadableError](err); !ok {
		t.Errorf("a third unreadable gives %v", err)
	}
}
