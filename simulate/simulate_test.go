package simulate

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestSimulationsAgreeWithTheTheory(t *testing.T) {
	simulation, err := Run(t.Context(), Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(simulation); err != nil {
		t.Error(err)
	}
	// How far a measure may be from the theory, by the start of its name. One draw of the spike has a deviation of 0.13.
	tolerances := map[string]float64{
		"Kolmogorov–Smirnov": 0.02, "Largest eigenvalue": 0.4, "Alignment": 0.05, "Error at": 0.01, "Variance": 0.12,
		"Mean of |tanh": 0.002, "Mean of t": 0.06, "Excess": 0.25, "Cosine": 0.02, "Distance of the density with": 0.035, "Mean of δ": 0.02,
	}
	for _, e := range simulation.Experiments {
		checked := 0
		for _, m := range e.Measures {
			t.Log(e.Name, m.Name, m.Observed)
			for start, tolerance := range tolerances {
				if strings.HasPrefix(m.Name, start) {
					if checked++; !(math.Abs(m.Observed-*m.Expected) <= tolerance) {
						t.Errorf("%s: %s is %g, want %g", e.Name, m.Name, m.Observed, *m.Expected)
					}
				}
			}
			if strings.HasPrefix(m.Name, "Slope") && !(m.Observed <= -0.4) {
				t.Errorf("%s: %s is %g", e.Name, m.Name, m.Observed)
			}
		}
		if checked == 0 {
			t.Errorf("%s has no measure to check", e.Name)
		}
	}

	alone, err := Run(t.Context(), Options{Experiment: "Distances", Seed: 1})
	if i := slices.Index(Names(), "distances"); err != nil || !reflect.DeepEqual(alone.Experiments, simulation.Experiments[i:i+1]) {
		t.Errorf("an experiment alone differs from itself among the others: %v", err)
	}
}

func TestSimulateErrors(t *testing.T) {
	if _, err := Run(t.Context(), Options{Experiment: "spikes"}); err == nil || !strings.Contains(err.Error(), "marchenko-pastur, spike") {
		t.Errorf("an unknown name gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}
