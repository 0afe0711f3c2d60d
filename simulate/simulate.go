// Package simulate reproduces, as numbers, the experiments of the two talks that the theory comes from: Seddik's of
// 2019 and Liao's of 2024. Each sets what random matrix theory predicts beside what a simulation gives.
package simulate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// Options say what Run runs.
type Options struct {
	Experiment string // one of Names, or empty for all
	Seed       uint64
	Progress   func(stage string, done, total int) // may be nil
}

// An experiment's place in this list seeds its random numbers, so a new one goes last.
var experiments = []struct {
	name string
	run  func(*simulator) (Experiment, error)
}{
	{"marchenko-pastur", (*simulator).marchenkoPastur},
	{"spike", (*simulator).spike},
	{"resolvent", (*simulator).resolvent},
	{"scaling", (*simulator).scaling},
	{"distances", (*simulator).distances},
	{"taylor", (*simulator).taylor},
	{"pixels", (*simulator).pixels},
	{"hermite", (*simulator).hermite},
	{"image-scale", (*simulator).imageScale},
}

// Names lists the experiments in the order that Run returns them.
func Names() []string {
	return lists.Of(len(experiments), func(i int) string { return experiments[i].name })
}

// Run runs the experiments. Each gives the same result alone as among the others.
func Run(ctx context.Context, options Options) (*Simulation, error) {
	first, count := 0, len(experiments)
	if name := options.Experiment; name != "" {
		if first, count = slices.Index(Names(), strings.ToLower(name)), 1; first < 0 {
			return nil, fmt.Errorf("unknown experiment %q: choose one of %s, or none for all", name, strings.Join(Names(), ", "))
		}
	}
	if options.Progress != nil {
		options.Progress("simulating", 0, count)
	}
	report := parallel.Counter(options.Progress, "simulating", count)
	results, err := collect.Parallel(ctx, count, func(i int) (Experiment, error) {
		defer report()
		e := experiments[first+i]
		result, err := e.run(&simulator{ctx, rand.New(rand.NewPCG(options.Seed, uint64(first+i)))})
		if result.Name = e.name; err != nil {
			return result, fmt.Errorf("experiment %s: %w", e.name, err)
		}
		return result, nil
	})
	if err != nil {
		return nil, err
	}
	return &Simulation{Schema: 1, Seed: options.Seed, Experiments: results}, nil
}
