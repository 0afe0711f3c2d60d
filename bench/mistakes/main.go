// Mistakes prints the suspicion of each row of a feature file, as analyze finds it, without the rest of the analysis.
// The script compare.py runs it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: mistakes FEATURES.npz")
	}
	if err := printSuspicions(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func printSuspicions(ctx context.Context, path string) error {
	set, err := features.Read(path)
	if err != nil {
		return err
	}
	samples := transfer.SamplesOf(set)
	probe, err := transfer.CrossValidate(ctx, samples, transfer.Options{KeepScores: true})
	if err != nil {
		return err
	}
	mistakes, err := transfer.FindMistakes(ctx, samples, probe)
	if err != nil {
		return err
	}
	for _, outcome := range mistakes.Outcomes {
		fmt.Println(outcome.Suspicion)
	}
	return nil
}
