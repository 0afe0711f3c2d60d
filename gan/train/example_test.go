package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/gan/train"
	"github.com/rmtfeat/rmtfeat/internal/demo"
)

func Example() {
	source := demo.Images().Sample(100) // or datasets.Open("photos/", datasets.Options{})
	result, err := train.Train(context.Background(), source, train.Options{Size: 16, Steps: 10})
	if err != nil {
		log.Fatal(err)
	}
	generator, err := gan.Parse("garments", result.ONNX, gan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(generator.Info)
	// Output:
	// garments turns 24 values of noise and a one-hot label of 10 classes into a 16×16 grey image (NCHW, -1..1).
}
