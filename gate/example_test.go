package gate_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
)

func ExampleCheck() {
	ctx := context.Background()
	// embed stands for your own model, whose features set cats and dogs so far apart.
	embed := func(gap float32) *features.Set {
		random, rows := rand.New(rand.NewPCG(1, 1)), features.Rows{}
		for i := range 600 {
			row := make([]float32, 16)
			for j := range row {
				row[j] = float32(random.NormFloat64())
			}
			row[i%2] += gap
			rows.Features = append(rows.Features, row)
			rows.Labels = append(rows.Labels, []string{"cat", "dog"}[i%2])
		}
		set, err := features.New(ctx, rows)
		if err != nil {
			log.Fatal(err)
		}
		return set
	}

	baseline, _, err := gate.NewBaseline(ctx, embed(2), 0, gate.DefaultLimits())
	if err != nil {
		log.Fatal(err)
	}
	for _, gap := range []float32{2, 1} {
		verdict, err := gate.Check(ctx, baseline, embed(gap), gate.DefaultLimits())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(verdict.Outcome, verdict.Space)
	}
	// Output:
	// pass identical
	// fail different
}
