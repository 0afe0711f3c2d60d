package analysis_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/rmtfeat/rmtfeat/analysis"
)

// From a folder of models and a folder of images, with a folder for each class, to a ranking.
func ExampleRank() {
	dir := analysis.SampleFolder()
	defer os.RemoveAll(dir)

	in := analysis.Input{Models: []string{dir + "/models"}, Data: dir + "/images"}
	ranking, err := analysis.Rank(context.Background(), in, analysis.RankOptions{TargetN: 1600})
	if err != nil {
		log.Print(err)
		return
	}
	for _, c := range ranking.Ranking {
		fmt.Printf("%s: %.1f now, %.1f with 1,600 labels\n", c.Name, c.Accuracy, c.AtTarget.Accuracy)
	}
	// Output:
	// trained.onnx: 0.9 now, 0.9 with 1,600 labels
	// blurred.onnx: 0.6 now, 0.7 with 1,600 labels
}
