package models_test

import (
	"context"
	"fmt"
	"image"
	"log"
	"os"

	"github.com/rmtfeat/rmtfeat/models"
)

func Example() {
	file, err := os.ReadFile("../internal/demo/assets/backbone.onnx")
	if err != nil {
		log.Fatal(err)
	}
	// For a path or a name on the hub, use models.Open(ctx, "resnet50.onnx", options).
	model, err := models.Parse("classifier", file, models.Options{Preprocess: "unit"})
	if err != nil {
		log.Fatal(err)
	}
	stream, err := model.NewStream()
	if err != nil {
		log.Fatal(err)
	}
	stream.Add(image.NewGray(image.Rect(0, 0, 640, 480)))
	vectors, err := stream.Run()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %d features\n", model.Info.LayerRule, len(vectors[0]))
	// Output: the input of the last linear layer: 256 features
}

// A backbone and a linear head of your own become one ONNX file.
func ExampleModel_Export() {
	ctx := context.Background()
	model, err := models.Open(ctx, "../internal/demo/assets/backbone.onnx", models.Options{Preprocess: "unit"})
	if err != nil {
		log.Fatal(err)
	}
	const classes = 3
	weights := make([]float32, model.Info.Dimension*classes) // Yours, with a row for each feature.

	g, err := model.Export(ctx, 0)
	if err != nil {
		log.Fatal(err)
	}
	width := model.Taps[0].Width
	scores := g.Add("MatMul", nil, g.Taps[0], g.Floats(weights, width, classes))
	g.Output("probabilities", g.Add("Softmax", nil, scores), classes)
	g.Output("features", g.Taps[0], width)
	file, err := g.Bytes()
	if err != nil {
		log.Fatal(err)
	}

	classifier, err := models.Parse("classifier", file, models.Options{Outputs: []string{"probabilities"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(classifier.Info.Dimension, "probabilities")
	// Output: 3 probabilities
}
