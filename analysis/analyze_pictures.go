package analysis

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
)

// pictures adds the thumbnails, and shows what the model saw of a few images.
// An image that can no longer be read goes without its picture.
func (a *analyzer) pictures(ctx context.Context) error {
	if a.Images == nil {
		return nil
	}
	items := map[string]datasets.Item{}
	for _, item := range a.Images.Items {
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
	if clustering := a.result.Clustering; clustering != nil {
		for _, summary := range clustering.Clusters {
			for _, row := range [][]Thumbnail{summary.Typical, summary.Strays} {
				for i := range row {
					withImage(row[i].Path, func(img image.Image) { row[i].JPEG = smallJPEG(img, 96) })
				}
			}
		}
	}
	if pairs := a.result.ClosePairs; pairs != nil {
		for i := range pairs.Closest {
			for side := range pairs.Closest[i].Images {
				thumbnail := &pairs.Closest[i].Images[side]
				withImage(thumbnail.Path, func(img image.Image) { thumbnail.JPEG = smallJPEG(img, 128) })
			}
		}
	}
	var seen []SeenImage
	if a.Model != nil {
		seen = make([]SeenImage, min(4, a.set.Len()))
	}
	for i := range seen {
		path := a.path(i * a.set.Len() / len(seen))
		withImage(path, func(img image.Image) {
			seen[i] = SeenImage{path, smallJPEG(img, 160), smallJPEG(a.Model.View(img), 160)}
		})
	}
	_, err := gather(ctx, len(jobs), func(i int) (struct{}, error) {
		jobs[i]()
		return struct{}{}, nil
	})
	a.result.Seen = slices.DeleteFunc(seen, func(s SeenImage) bool { return s.Whole == nil })
	return err
}

// smallJPEG shrinks an image to fit a square.
func smallJPEG(img image.Image, side int) []byte {
	var buffer bytes.Buffer
	if jpeg.Encode(&buffer, imaging.Fit(img, side, side, imaging.Box), &jpeg.Options{Quality: 70}) != nil {
		return nil
	}
	return buffer.Bytes()
}
