package analysis_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
)

// From a folder of models and a folder of images, with a folder for each class, to a ranking.
func ExampleRank() {
	in := analysis.Input{Models: []string{"models"}, Data: "photos"}
	ranking, err := analysis.Rank(context.Background(), in, analysis.RankOptions{TargetN: 1600})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range ranking.Ranking {
		if c.AtTarget != nil {
			fmt.Printf("%s: %.2f now, %.2f with 1,600 labels\n", c.Name, c.Accuracy, c.AtTarget.Accuracy)
		}
	}
}

// A program that computes features itself analyses, ranks and checks them, with no files and no options.
func Example_ownRows() {
	ctx := context.Background()
	// embed stands for your own model, whose features set cats and dogs so far apart.
	embed := func(name string, gap float32) *features.Set {
		random, rows := rand.New(rand.NewPCG(1, 1)), features.Rows{Name: name}
		for i := range 400 {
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
	strong, weak := embed("strong", 2), embed("weak", 0.7)

	result, err := analysis.Analyze(ctx, strong, analysis.AnalyzeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("accuracy: %.1f\n", result.Probe.Accuracy)

	ranking, err := analysis.Rank(ctx, analysis.Input{Sets: []*features.Set{weak, strong}}, analysis.RankOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("best:", ranking.Ranking[0].Name)

	baseline, _, err := analysis.NewBaseline(ctx, analysis.Input{Sets: []*features.Set{strong}}, 0, gate.Limits{})
	if err != nil {
		log.Fatal(err)
	}
	for _, today := range []*features.Set{strong, weak} {
		check, err := analysis.Check(ctx, analysis.Input{Sets: []*features.Set{today}}, baseline, gate.Limits{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s\n", today.Name, check.Outcome)
	}
	// Output:
	// accuracy: 0.9
	// best: strong
	// strong: pass
	// weak: fail
}
