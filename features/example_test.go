package features_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
)

func ExampleExtract() {
	ctx := context.Background()
	source, err := datasets.Open("photos", datasets.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := models.Open(ctx, "resnet50.onnx", models.Options{Preprocess: "imagenet"})
	if err != nil {
		log.Fatal(err)
	}
	results, err := features.Extract(ctx, source, []*models.Model{model}, features.Options{Cache: "cache"})
	if err != nil || results[0].Err != nil {
		log.Fatal(err, results)
	}
	if err := results[0].Set.Write("photos.npz"); err != nil {
		log.Fatal(err)
	}
}

func ExampleNew() {
	set, err := features.New(context.Background(), features.Rows{
		Features: [][]float32{{0.1, 0.9}, {0.1, 0.9}, {0.3, 0.6}, {0.8, 0.2}},
		Labels:   []string{"cat", "cat", "cat", "dog"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Classes, set.Labels, set.Groups)
	// Output: [cat dog] [0 0 0 1] [0 0 1 2]
}

func ExampleRead() {
	set, err := features.Read("testdata/format1.npz")
	if err != nil {
		log.Fatal(err)
	}
	mean, covariance := set.Moments(0)
	fmt.Println(set.Classes, set.Counts(), len(mean), covariance.SymmetricDim())
	// Output: [cat dog] [14 16] 8 8
}
