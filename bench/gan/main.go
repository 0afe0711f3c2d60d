// Command gan measures the verdicts on a generator where the truth is known. Half of a feature file plays the real
// images and the other half the generated ones, as they are and with each class shrunk to 60% of its variance.
//
//	go run ./bench/gan features.npz...
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

func main() {
	var sets []*features.Set
	for _, path := range os.Args[1:] {
		set, err := features.Read(path)
		if err != nil {
			log.Fatal(err)
		}
		sets = append(sets, set)
	}
	fmt.Println("| images a class, at most | variance | classes | ok |\n|--:|--:|--:|--:|")
	for _, perClass := range []int{10, 30, 100} {
		for _, variance := range []float64{1, 0.6} {
			ok, classes := 0, 0
			for _, set := range sets {
				for _, class := range compareHalves(set, perClass, variance) {
					if class.IsJudged() {
						classes++
					}
					if class.Verdict == gan.OK {
						ok++
					}
				}
			}
			fmt.Printf("| %d | %.0f%% | %d | %d |\n", perClass, 100*variance, classes, ok)
		}
	}
}

func compareHalves(set *features.Set, perClass int, variance float64) []gan.ClassComparison {
	var rows [2][]int
	for _, halves := range (split.Samples{Labels: set.Labels, Groups: set.Groups}).Parts(2, 0) {
		for i, half := range halves {
			rows[i] = append(rows[i], half[:min(len(half), perClass)]...)
		}
	}
	sets := gan.Features{Real: set.Subset(rows[0]), Generated: set.Subset(rows[1])}
	means, counts := make([]float64, len(set.Classes)*set.Dimension), sets.Generated.Counts()
	for i, class := range sets.Generated.Labels {
		for j, x := range sets.Generated.Row(i) {
			means[class*set.Dimension+j] += float64(x) / float64(counts[class])
		}
	}
	for i, class := range sets.Generated.Labels {
		row := sets.Generated.Row(i)
		for j, mean := range means[class*set.Dimension:][:set.Dimension] {
			row[j] = float32(mean + math.Sqrt(variance)*(float64(row[j])-mean))
		}
	}
	result, err := (&gan.Pairing{Classes: set.Classes}).Compare(context.Background(), sets, "", 0)
	if err != nil {
		log.Fatal(err)
	}
	return result.ByClass
}
