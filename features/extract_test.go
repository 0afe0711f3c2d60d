package features

import (
	"context"
	"fmt"
	"image"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/models"
)

// countDecodes makes the source count how often its images are decoded.
func countDecodes(source *datasets.Source) *atomic.Int64 {
	count := new(atomic.Int64)
	for i, item := range source.Items {
		source.Items[i].Read = func() (datasets.Content, error) {
			content, err := item.Read()
			return datasets.Content{Digest: content.Digest, Decode: func() (image.Image, error) {
				count.Add(1)
				return content.Decode()
			}}, err
		}
	}
	return count
}

func TestEachRowIsItsImage(t *testing.T) {
	source, model := sourceOf(t, messyPhotos(), datasets.Options{}), backbone(t, "net", 1, models.Options{})
	stream, err := model.NewStream()
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		set := extractOne(t, source, model, Options{})
		for i, path := range set.Paths {
			item := source.Items[slices.IndexFunc(source.Items, func(it datasets.Item) bool { return it.Path == path })]
			img, _ := item.Image()
			stream.Add(img)
			want, _ := stream.Run()
			if !slices.Equal(set.Row(i), want[0]) || set.Classes[set.Labels[i]] != source.Classes[item.Label] || set.Splits[i] != item.Split {
				t.Fatalf("on %d cores, row %d isn't %s", cores, i, path)
			}
		}
	}
}

func TestCopiesAndBadFiles(t *testing.T) {
	set := extractOne(t, sourceOf(t, messyPhotos(), datasets.Options{}), backbone(t, "net", 1, models.Options{}), Options{})
	want := []datasets.Skip{
		{Path: "train/dog/broken.jpg", Reason: "the JPEG file is truncated", Kind: datasets.Unreadable},
		{Path: "train/cat/02.jpg", Reason: `the same file is also in class "zebra", as train/zebra/disputed.jpg`, Kind: datasets.ConflictingLabels},
		{Path: "train/cat/copy.jpg", Reason: "a copy of test/cat/01.jpg, counted once", Kind: datasets.Duplicate},
		{Path: "train/zebra/disputed.jpg", Reason: `the same file is also in class "cat", as train/cat/02.jpg`, Kind: datasets.ConflictingLabels},
	}
	if !slices.Equal(set.Skipped, want) || set.Len() != 30 || !slices.Equal(set.Classes, []string{"cat", "dog"}) {
		t.Errorf("%d rows of %v, skipping %v", set.Len(), set.Classes, set.Skipped)
	}
	group := func(path string) int { return set.Groups[slices.Index(set.Paths, path)] }
	if group("train/dog/small.jpg") != group("test/cat/03.jpg") || slices.Max(set.Groups) != 28 {
		t.Errorf("groups %v", set.Groups)
	}
	if notes := noteOf(set, datasets.SplitsOverlap); notes.Counts[0] != 1 || notes.Names[0] != "test/cat/03.jpg" {
		t.Error(notes)
	}
}

func TestTooManyUnreadableFiles(t *testing.T) {
	files := photos()
	for i := range 4 {
		files[fmt.Sprintf("cat/%d.heic", i)] = &fstest.MapFile{Data: []byte("\x00\x00\x00\x18ftypheic")}
	}
	_, err := Extract(t.Context(), sourceOf(t, files, datasets.Options{}), []*models.Model{backbone(t, "net", 1, models.Options{})}, Options{})
	wantError(t, err, "4 of 34", "cat/3.heic: HEIC")
}

func TestBrokenModelsLoseOnlyThemselves(t *testing.T) {
	source := sourceOf(t, photos(), datasets.Options{})
	decodes := countDecodes(source)
	results, err := Extract(t.Context(), source, []*models.Model{
		backbone(t, "nan", float32(math.NaN()), models.Options{}), backbone(t, "sound", 1, models.Options{}), backbone(t, "zero", 0, models.Options{}),
	}, Options{Cache: Cache(t.TempDir())})
	if err != nil || results[1].Err != nil || results[1].Set.Len() != 30 || decodes.Load() != 30 {
		t.Fatal(err, results, decodes.Load())
	}
	wantError(t, results[0].Err, "nan: ", ".jpg hold NaN")
	wantError(t, results[2].Err, "zero: ", "constant", "cat/00.jpg")
}

func TestInterruptedRunResumes(t *testing.T) {
	files := fstest.MapFS{}
	for i := range 400 {
		files[fmt.Sprintf("%d.jpg", i)] = asJPEG(picture(uint64(i)), 50)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	source, model, cache := sourceOf(t, files, datasets.Options{}), backbone(t, "net", 1, models.Options{}), Cache(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Extract(ctx, source, []*models.Model{model}, Options{Cache: cache, Progress: func(_ string, done, _ int) {
		if done == 300 {
			cancel()
		}
	}})
	wantError(t, err, "canceled")
	resumed := extractOne(t, source, model, Options{Cache: cache})
	if resumed.Computed < 90 || resumed.Computed > 250 || resumed.Labels != nil {
		t.Errorf("computed %d of 400 after stopping at 300", resumed.Computed)
	}
	wantSame(t, resumed, extractOne(t, source, model, Options{}))
}
