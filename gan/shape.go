package gan

import (
	"crypto/sha256"
	"fmt"
	"image"
	"slices"
	"sync"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/resample"
)

// Shape is the resolution of an image. One channel is grey, and three are red, green and blue.
type Shape struct {
	Width    int `json:"width"`
	Height   int `json:"height"`
	Channels int `json:"channels"`
}

// Size returns the number of values in an image.
func (s Shape) Size() int { return s.Width * s.Height * s.Channels }

func (s Shape) String() string {
	if s.Channels == 1 {
		return fmt.Sprintf("%d×%d grey", s.Width, s.Height)
	}
	return fmt.Sprintf("%d×%d colour", s.Width, s.Height)
}

// TypicalShape returns the median size of a few of the images, with one channel if all of those are grey.
func TypicalShape(source *datasets.Source) Shape {
	shape, shrink := Shape{Channels: 1}, Shape{8, 8, 3}.Resizer()
	var widths, heights []int
	for _, item := range source.Sample(25).Items {
		img, err := item.Image()
		if err != nil {
			continue // Whoever reads all the images names those that fail.
		}
		widths, heights = append(widths, img.Bounds().Dx()), append(heights, img.Bounds().Dy())
		if p := shrink(img); !slices.Equal(p[:128], p[64:]) {
			shape.Channels = 3
		}
	}
	if len(widths) > 0 {
		slices.Sort(widths)
		slices.Sort(heights)
		shape.Width, shape.Height = widths[len(widths)/2], heights[len(heights)/2]
	}
	return shape
}

// Resizer returns a function that crops the centre of an image to the shape's proportions, resizes it, and
// returns a plane a channel. The function is safe for concurrent use.
func (s Shape) Resizer() func(image.Image) []byte {
	format := resample.Format{Width: s.Width, Height: s.Height, Grey: s.Channels == 1, Deviation: [3]float64{1, 1, 1}}
	resizers := sync.Pool{New: func() any { return resample.New(format, imaging.Linear) }}
	return func(img image.Image) []byte {
		size := img.Bounds().Size()
		covering := image.Pt(max(s.Width, size.X*s.Height/size.Y), max(s.Height, size.Y*s.Width/size.X))
		at := image.Rectangle{Max: covering}.Sub(covering.Sub(image.Pt(s.Width, s.Height)).Div(2))
		resizer, values, pixels := resizers.Get().(*resample.Resizer), make([]float32, s.Size()), make([]byte, s.Size())
		defer resizers.Put(resizer)
		resizer.Draw(values, img, at)
		for i, v := range values {
			pixels[i] = byte(v + 0.5)
		}
		return pixels
	}
}

// image makes a picture of a plane a channel.
func (s Shape) image(pixels []byte) image.Image {
	bounds, plane := image.Rect(0, 0, s.Width, s.Height), s.Width*s.Height
	if s.Channels == 1 {
		return &image.Gray{Pix: pixels, Stride: s.Width, Rect: bounds}
	}
	img := image.NewRGBA(bounds)
	for i := range plane {
		copy(img.Pix[4*i:], []byte{pixels[i], pixels[plane+i], pixels[2*plane+i], 255})
	}
	return img
}

// Reduce returns the source with every image brought to this shape. Features depend on resolution so much that
// a comparison between two resolutions would measure little else.
func (s Shape) Reduce(source *datasets.Source) *datasets.Source {
	reduced, resize := *source, s.Resizer()
	reduced.Items = slices.Clone(source.Items)
	for i, item := range source.Items {
		reduced.Items[i].Read = func() (datasets.Content, error) {
			content, err := item.Read()
			return datasets.Content{
				Size:   content.Size,
				Digest: sha256.Sum256(fmt.Append(nil, "reduced", s.Width, s.Height, s.Channels, content.Digest)),
				Decode: func() (image.Image, error) {
					img, err := content.Decode()
					if err != nil {
						return nil, err
					}
					return s.image(resize(img)), nil
				},
			}, err
		}
	}
	return &reduced
}
