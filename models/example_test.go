package models_test

import (
	"fmt"
	"image/color"
	"log"

	"github.com/disintegration/imaging"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
	"github.com/rmtfeat/rmtfeat/models"
)

// classifier stands in for a real file. It scores two classes from the mean of each colour.
func classifier() []byte {
	m := onnx.New(17)
	x := m.Add("Flatten", nil, m.Add("GlobalAveragePool", nil, m.Input("image", onnx.Float32, onnx.Free, 3, 224, 224)))
	m.Output(m.Add("Gemm", nil, x, m.Weight(onnx.Floats([]float32{1, 0, 0, 1, 0, 0}, 3, 2))), onnx.Free, 2)
	return m.Marshal()
}

func Example() {
	// For a file or a name on the hub, use models.Open(ctx, "resnet50.onnx", options).
	model, err := models.Parse("classifier", classifier(), models.Options{Preprocess: "unit"})
	if err != nil {
		log.Fatal(err)
	}
	stream, err := model.NewStream()
	if err != nil {
		log.Fatal(err)
	}
	stream.Add(imaging.New(640, 480, color.NRGBA{R: 255, G: 51, A: 255}))
	vectors, err := stream.Run()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f\n", model.Info.LayerRule, vectors[0])
	// Output: the input of the last linear layer: [1.00 0.20 0.00]
}
