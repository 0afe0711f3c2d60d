// Package demo embeds a sample of Fashion-MNIST, with a small backbone and a generator that were trained on
// other images of that set. tools/demo.py rebuilds them; assets/NOTICE holds the credit and the licence.
package demo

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

// Backbone is an ONNX classifier of 28×28 grey images from 0 to 1, with 256 features.
//
//go:embed assets/backbone.onnx
var Backbone []byte

// Generator is an ONNX file from "rmtfeat gan train", with the classes of [Images].
//
//go:embed assets/generator.onnx
var Generator []byte

//go:embed assets/images
var sheets embed.FS

// Images returns 500 test images of each of the ten classes, as 28×28 [*image.Gray].
func Images() *datasets.Source {
	source := &datasets.Source{Notes: []datasets.Note{{Kind: datasets.Remark, Names: []string{Credit}}}}
	for label, file := range must(fs.Glob(sheets, "assets/images/*.png")) {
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
