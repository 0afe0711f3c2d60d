package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/gan/train"
)

func Example() {
	source, err := datasets.Open("photos", datasets.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := train.Train(context.Background(), source, train.Options{Size: 16, Steps: 2000})
	if err != nil {
		log.Fatal(err)
	}
	generator, err := gan.Parse("photos", result.ONNX, gan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(generator.Info)
}
