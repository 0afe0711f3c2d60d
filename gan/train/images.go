package train

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

const (
	defaultSize = 32
	maxImages   = 100_000 // More would cost memory, and the default steps see each of these only a few times.
)

// images is the training set in memory.
type images struct {
	shape   gan.Shape
	names   []string   // of the classes; nil without labels
	byClass [][][]byte // each image is a plane a channel
	count   int
	digest  string
	skipped []datasets.Skip
}

func readImages(ctx context.Context, source *datasets.Source, options Options) (*images, error) {
	if len(source.Classes) > 0 { // An image without a label is of none of them.
		source = source.Subset(lists.Where(len(source.Items), func(i int) bool { return source.Items[i].Label != datasets.NoLabel }))
	}
	source = source.Sample(maxImages)
	shape := gan.TypicalShape(source)
	shape.Width = cmp.Or(options.Size, max(MinSize, min(shape.Width, shape.Height, defaultSize)))
	shape.Height = shape.Width
	resize := shape.Resizer()

	pixels, failures := make([][]byte, len(source.Items)), make([]error, len(source.Items))
	report := parallel.Counter(options.Progress, "Reading images", len(source.Items))
	parallel.For(len(source.Items), func(i int) {
		if ctx.Err() != nil {
			return
		}
		img, err := source.Items[i].Image()
		if failures[i] = err; err == nil {
			pixels[i] = resize(img)
		}
		report()
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	data := &images{shape: shape, skipped: append([]datasets.Skip(nil), source.Skipped...)}
	byLabel := make([][][]byte, max(len(source.Classes), 1))
	hash := sha256.New()
	for i, item := range source.Items {
		if failures[i] != nil {
			data.skipped = append(data.skipped, datasets.SkipFor(item.Path, failures[i]))
			continue
		}
		label := max(item.Label, 0)
		byLabel[label] = append(byLabel[label], pixels[i])
		data.count++
		fmt.Fprint(hash, label)
		hash.Write(pixels[i])
	}
	if unread := len(source.Items) - data.count; 10*unread > len(source.Items) || data.count == 0 {
		return nil, fmt.Errorf("%d of %d images could not be read, which is over 10%%: %w", unread, len(source.Items), cmp.Or(failures...))
	}
	for label, class := range byLabel {
		if len(class) == 0 {
			continue
		}
		data.byClass = append(data.byClass, class)
		if len(source.Classes) > 0 {
			data.names = append(data.names, source.Classes[label])
		}
	}
	data.digest = fmt.Sprintf("%x", hash.Sum(nil))
	return data, nil
}

// draw fills a batch with pixels from -1 to 1 and one-hot labels. Each class is as likely as any other.
func (d *images) draw(pixels, labels []float32, rng *rand.Rand) {
	clear(labels)
	for row := range batchSize {
		label := rng.IntN(len(d.byClass))
		labels[row*len(d.byClass)+label] = 1
		image := d.byClass[label][rng.IntN(len(d.byClass[label]))]
		for i, v := range image {
			pixels[row*len(image)+i] = float32(v)/127.5 - 1
		}
	}
}
