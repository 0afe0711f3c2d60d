package analysis

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// SimulateOptions say what Simulate runs.
type SimulateOptions struct {
	Experiment string // one of ExperimentNames, or empty for all
	Seed       uint64
	Progress   func(stage string, done, total int) // may be nil
}

var experiments = []struct {
	name string
	run  func(*lab) (Experiment, error)
}{
	{"marchenko-pastur", (*lab).marchenkoPastur},
	{"spike", (*lab).spike},
	{"resolvent", (*lab).resolvent},
	{"scaling", (*lab).scaling},
	{"distances", (*lab).distances},
	{"taylor", (*lab).taylor},
	{"pixels", (*lab).pixels},
	{"hermite", (*lab).hermite},
}

// ExperimentNames lists the experiments in the order that Simulate returns them.
func ExperimentNames() []string {
	names := make([]string, len(experiments))
	for i, e := range experiments {
		names[i] = e.name
	}
	return names
}

// Simulate reproduces the experiments of the two talks that the theory comes from, Seddik's of 2019
// and Liao's of 2024. Each gives the same result alone as among the others.
func Simulate(ctx context.Context, options SimulateOptions) (*Simulation, error) {
	first, count := 0, len(experiments)
	if name := options.Experiment; name != "" {
		if first, count = slices.Index(ExperimentNames(), strings.ToLower(name)), 1; first < 0 {
			return nil, fmt.Errorf("unknown experiment %q: choose one of %s, or none for all", name, strings.Join(ExperimentNames(), ", "))
		}
	}
	var mutex sync.Mutex
	done := 0
	advance := func(by int) {
		mutex.Lock()
		defer mutex.Unlock()
		if done += by; options.Progress != nil {
			options.Progress("simulating", done, count)
		}
	}
	advance(0)
	results, errs := make([]Experiment, count), make([]error, count)
	parallel.For(count, func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			e := experiments[first+i]
			results[i], errs[i] = e.run(&lab{ctx, rand.New(rand.NewPCG(options.Seed, uint64(first+i)))})
			results[i].Name = e.name
			advance(1)
		}
	})
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("experiment %s: %w", experiments[first+i].name, err)
		}
	}
	return &Simulation{Schema: 1, Seed: options.Seed, Experiments: results}, nil
}
