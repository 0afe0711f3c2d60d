package transfer_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/rmtfeat/rmtfeat/transfer"
)

func ExampleCrossValidate() {
	random := rand.New(rand.NewPCG(1, 1))
	pilot := transfer.Samples{Classes: []string{"cat", "dog"}}
	for i := range 200 {
		row := make([]float32, 100)
		for j := range row {
			row[j] = float32(random.NormFloat64())
		}
		row[i%2] += 1.5
		pilot.Rows, pilot.Labels = append(pilot.Rows, row), append(pilot.Labels, i%2)
	}
	probe, err := transfer.CrossValidate(context.Background(), pilot, transfer.Options{TargetN: 1600})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f now, %.2f with 1,600 labels\n", probe.Accuracy, probe.AtTarget.Accuracy)
	// Output: 0.77 now, 0.83 with 1,600 labels
}
