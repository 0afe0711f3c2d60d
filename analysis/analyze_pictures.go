package analysis

import (
	"context"
	"image"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

// addPictures adds the thumbnails, and shows what the model saw of a few images.
// An image that can no longer be read goes without its picture.
func (r *Analysis) addPictures(ctx context.Context, set *features.Set, images *datasets.Source, model *models.Model) error {
	if images == nil {
		return nil
	}
	items := map[string]datasets.Item{}
	for _, item := range images.Items {
		items[item.Path] = item
	}
	var jobs []func()
	withImage := func(path string, use func(image.Image)) {
		if item, ok := items[path]; ok {
			jobs = append(jobs, func() {
				if img, err := item.Image(); err == nil {
					use(img)
				}
			})
		}
	}
	for _, thumbnail := range r.thumbnails() {
		withImage(thumbnail.Path, func(img image.Image) { thumbnail.JPEG = datasets.SmallJPEG(img, 112) })
	}
	var seen []SeenImage
	if model != nil {
		seen = make([]SeenImage, min(4, set.Len()))
	}
	for i := range seen {
		path := pathOf(set, i*set.Len()/len(seen))
		withImage(path, func(img image.Image) {
			seen[i] = SeenImage{path, datasets.SmallJPEG(img, 160), datasets.SmallJPEG(model.View(img), 160)}
		})
	}
	err := parallel.Try(ctx, len(jobs), func(i int) error {
		jobs[i]()
		return nil
	})
	r.Seen = slices.DeleteFunc(seen, func(s SeenImage) bool { return s.Whole == nil })
	return err
}

// thumbnails returns all that are to get a picture.
func (r *Analysis) thumbnails() (all []*datasets.Thumbnail) {
	if r.Clustering != nil {
		for _, summary := range r.Clustering.Clusters {
			for i := range summary.Typical {
				all = append(all, &summary.Typical[i])
			}
		}
	}
	if r.ClosePairs != nil {
		for i := range r.ClosePairs.Closest {
			images := &r.ClosePairs.Closest[i].Images
			all = append(all, &images[0], &images[1])
		}
	}
	if r.Mistakes != nil {
		for _, example := range r.Mistakes.Examples() {
			all = append(all, &example.Thumbnail)
		}
	}
	return all
}
