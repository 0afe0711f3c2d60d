// Package fashion embeds a sample of Fashion-MNIST. tools/demo.py rebuilds it; internal/demo/assets/NOTICE holds the
// credit and the licence.
package fashion

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"path"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
)

// Credit goes wherever the images are shown.
const Credit = "The images are a sample of Fashion-MNIST, © 2017 Zalando SE, under the MIT licence."

//go:embed images
var sheets embed.FS

// Images returns 500 test images of each of the ten classes, as 28×28 [*image.Gray].
func Images() *datasets.Source {
	source := &datasets.Source{Notes: []datasets.Note{{Kind: datasets.Remark, Names: []string{Credit}}}}
	for label, file := range must(fs.Glob(sheets, "images/*.png")) {
		class := strings.TrimSuffix(path.Base(file), ".png")
		source.Classes = append(source.Classes, class)
		column := must(png.Decode(bytes.NewReader(must(sheets.ReadFile(file))))).(*image.Gray)
		side := column.Rect.Dx()
		for i := range column.Rect.Dy() / side {
			img := &image.Gray{Pix: column.Pix[i*side*side:][:side*side], Stride: side, Rect: image.Rect(0, 0, side, side)}
			source.Items = append(source.Items, datasets.Item{
				Path:  fmt.Sprintf("%s/%03d.png", class, i),
				Label: label,
				Read: func() (datasets.Content, error) {
					decode := func() (image.Image, error) { return img, nil }
					return datasets.Content{Digest: sha256.Sum256(img.Pix), Decode: decode}, nil
				},
			})
		}
	}
	return source
}

// must is for reading what is embedded, which can't fail in a binary whose tests pass.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
