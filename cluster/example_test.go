package cluster_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
)

func ExampleSpectral() {
	x := mat.NewDense(7, 2, []float64{0, 0, 1, 0, 0, 1, 1, 1, 8, 8, 9, 8, 8, 9})
	classes := []int{1, 1, 1, 1, 0, 0, 0}

	kernel, err := cluster.ParseKernel("gaussian", cluster.MeanDistance(x))
	if err != nil {
		log.Fatal(err)
	}
	found, err := cluster.Spectral(context.Background(), x, kernel, 2, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Labels, cluster.Score(classes, found.Labels).Accuracy)
	// Output: [0 0 0 0 1 1 1] 1
}
