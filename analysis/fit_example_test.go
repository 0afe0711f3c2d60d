package analysis_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// From a folder with a subfolder for each class to a file that classifies images.
func ExampleFit() {
	classifier, err := analysis.Fit(context.Background(), analysis.Input{Data: "photos"})
	if err != nil {
		log.Fatal(err)
	}
	if err := classifier.Write("classifier.onnx"); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f\n", classifier.Model.Name, classifier.Accuracy)
}

func ExamplePredict() {
	result, err := analysis.Predict(context.Background(), "classifier.onnx", analysis.Input{Data: "new"}, func(p transfer.Prediction) error {
		_, err := fmt.Println(p.Path, p.Label, p.Confidence)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Unfamiliar, "of", result.Samples, "images are unlike anything in training")
}

// A program that computes features itself fits a head to them, and runs it on one row.
func ExampleFit_head() {
	ctx, random := context.Background(), rand.New(rand.NewPCG(1, 1))
	embed := func(class int) []float32 { // It stands for your own model.
		row := make([]float32, 16)
		for j := range row {
			row[j] = float32(random.NormFloat64())
		}
		row[class] += 5
		return row
	}
	var rows features.Rows
	for i := range 200 {
		rows.Features = append(rows.Features, embed(i%2))
		rows.Labels = append(rows.Labels, []string{"cat", "dog"}[i%2])
	}
	set, err := features.New(ctx, rows)
	if err != nil {
		log.Fatal(err)
	}
	head, err := analysis.Fit(ctx, analysis.Input{Sets: []*features.Set{set}})
	if err != nil {
		log.Fatal(err)
	}

	path := filepath.Join(os.TempDir(), fmt.Sprintf("head-%d.onnx", os.Getpid()))
	if err := head.Write(path); err != nil {
		log.Fatal(err)
	}
	predictor, err := transfer.OpenPredictor(ctx, path, models.Options{})
	_ = os.Remove(path)
	if err != nil {
		log.Fatal(err)
	}
	p, err := predictor.PredictRow(embed(1))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("accuracy %.1f; this one is a %s\n", head.Accuracy, p.Label)
	// Output: accuracy 1.0; this one is a dog
}
