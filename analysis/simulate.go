package analysis

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Simulation is the result of [Simulate].
type Simulation struct {
	Schema      int          `json:"schema"`
	Seed        uint64       `json:"seed"`
	Experiments []Experiment `json:"experiments"`
}

// An Experiment draws one result of the theory over a simulation of it.
type Experiment struct {
	Name     string    `json:"name"` // selects it in Simulate
	Title    string    `json:"title"`
	Text     string    `json:"text"`    // what was simulated, and what the theory expects
	Finding  string    `json:"finding"` // what came out, in a sentence
	Measures []Measure `json:"measures"`
	Figures  []Figure  `json:"figures"`
}

// A Measure is a number that an experiment found.
type Measure struct {
	Name     string   `json:"name"`
	Observed float64  `json:"observed"`
	Expected *float64 `json:"expected,omitempty"` // the theory's value, where it has one
}

// A Figure is several series on one pair of axes.
type Figure struct {
	Title   string   `json:"title"`
	Caption string   `json:"caption"` // how to read it
	XLabel  string   `json:"x_label"`
	YLabel  string   `json:"y_label"`
	LogX    bool     `json:"log_x,omitempty"`
	LogY    bool     `json:"log_y,omitempty"`
	Series  []Series `json:"series"`
}

// A Series is a list of points and the way to draw them.
type Series struct {
	Name string     `json:"name"`
	Kind SeriesKind `json:"kind"`
	X    []float64  `json:"x"`
	Y    []float64  `json:"y"`
}

// SeriesKind says how a series is drawn.
type SeriesKind string

// The kinds of series.
const (
	SeriesLine      SeriesKind = "line"
	SeriesPoints    SeriesKind = "points"
	SeriesHistogram SeriesKind = "histogram" // X holds the centres of equal bins, and Y their densities
)

// SimulateOptions say what Simulate runs.
type SimulateOptions struct {
	Experiment string // one of ExperimentNames, or empty for all
	Seed       uint64
	Progress   func(stage string, done, total int) // may be nil
}

type experiment struct {
	name string
	run  func(context.Context, *rand.Rand) (Experiment, error)
}

var experiments = []experiment{}

// ExperimentNames lists the experiments in the order that Simulate runs them.
func ExperimentNames() []string {
	names := make([]string, len(experiments))
	for i, e := range experiments {
		names[i] = e.name
	}
	return names
}

// Simulate reproduces the experiments of the two talks that the theory comes from. Each one gives
// the same result alone as among the others.
func Simulate(ctx context.Context, options SimulateOptions) (*Simulation, error) {
	first, last := 0, len(experiments)
	if options.Experiment != "" {
		if first = slices.Index(ExperimentNames(), strings.ToLower(options.Experiment)); first < 0 {
			return nil, fmt.Errorf("unknown experiment %q: choose one of %s, or none for all", options.Experiment, strings.Join(ExperimentNames(), ", "))
		}
		last = first + 1
	}
	simulation := &Simulation{Schema: 1, Seed: options.Seed}
	for i, e := range experiments[first:last] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if options.Progress != nil {
			options.Progress("simulating", i, last-first)
		}
		result, err := e.run(ctx, rand.New(rand.NewPCG(options.Seed, uint64(first+i))))
		if err != nil {
			return nil, fmt.Errorf("experiment %s: %w", e.name, err)
		}
		result.Name = e.name
		simulation.Experiments = append(simulation.Experiments, result)
	}
	return simulation, nil
}
