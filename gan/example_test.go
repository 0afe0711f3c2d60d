package gan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rmtfeat/rmtfeat/gan"
)

func Example() {
	generator, err := gan.Open([]string{"../internal/demo/assets/generator.onnx"}, gan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(generator.Info)

	source, err := generator.Images(100, 1) // ready for features.Extract
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(source.Items), "images, from", source.Items[0].Path)

	bounds, err := generator.Lipschitz(context.Background(), 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Lipschitz constant at most %.0f\n", *bounds.Upper)
	// Output:
	// generator.onnx turns 24 values of noise and a one-hot label of 10 classes into a 28×28 grey image (NCHW, -1..1).
	// 1000 images, from ankle-boot/00000.png
	// Lipschitz constant at most 56
}
