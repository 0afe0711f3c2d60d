// Gate measures the false alarms and the power of the check on real features, and prints Markdown tables.
//
//	go run ./bench/gate samples [flags] FEATURES.npz...
//	go run ./bench/gate exports [flags] MODEL.onnx IMAGES...
//	go run ./bench/gate faults  [flags] MODEL.onnx IMAGES...
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// checkImages is the size of a baseline.
const checkImages = 1000

var (
	runs = flag.Int("runs", 10, "baselines for each file or folder")
	size = flag.Int("size", 0, "the side of the model's input, if not its own")
	only = flag.String("only", "", "take the changes to a model whose names match this expression")
	work = flag.String("work", "gate-work", "folder of the changed models and the cache")

	ctx = context.Background()
)

func main() {
	log.SetFlags(0)
	experiments := map[string]func(arguments []string){"samples": samples, "exports": exports, "faults": faults}
	if len(os.Args) < 3 || experiments[os.Args[1]] == nil {
		log.Fatal("usage: gate samples [flags] FEATURES.npz..., or gate exports|faults [flags] MODEL.onnx IMAGES...")
	}
	stopOn(flag.CommandLine.Parse(os.Args[2:]))
	experiments[os.Args[1]](flag.Args())
}

// deal returns two samples of equal size that share no group: checkImages each, or half the set if that is less.
func deal(set *features.Set, seed uint64) (first, second []int) {
	halves := split.Samples{Labels: set.Labels, Groups: set.Groups}.Folds(2, seed)
	count := min(checkImages, len(halves[0]), len(halves[1]))
	for h, half := range halves {
		within := set.Subset(half)
		halves[h] = split.Samples{Labels: within.Labels, Groups: within.Groups}.Pilot(count, seed)
		for j, i := range halves[h] {
			halves[h][j] = half[i]
		}
	}
	return halves[0], halves[1]
}

func newBaseline(set *features.Set, seed uint64) *gate.Baseline {
	baseline, _, err := gate.NewBaseline(ctx, set, seed, gate.DefaultLimits())
	stopOn(err)
	return baseline
}

// check returns the verdict in the same space, and the outcome that the default limits give, which lack only that test.
func check(baseline *gate.Baseline, today *features.Set) (sameSpace *gate.Verdict, byDefault gate.Outcome) {
	limits := gate.DefaultLimits()
	limits.SameSpace = true
	sameSpace = must(gate.Check(ctx, baseline, today, limits))
	others := gate.Verdict{Tests: slices.DeleteFunc(slices.Clone(sameSpace.Tests), func(t gate.Test) bool { return t.Name == gate.SameSpaceTest })}
	for _, outcome := range []gate.Outcome{gate.Fail, gate.Inconclusive} {
		if others.First(outcome) != nil {
			return sameSpace, outcome
		}
	}
	return sameSpace, gate.Pass
}

// A tally is named sums.
type tally map[string]float64

// count adds one to a sum of each tally, if the condition holds.
func count(name string, holds bool, tallies ...tally) {
	for _, t := range tallies {
		if holds {
			t[name]++
		}
	}
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func must[T any](value T, err error) T {
	stopOn(err)
	return value
}

func stopOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
