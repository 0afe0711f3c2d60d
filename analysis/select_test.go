package analysis_test

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
)

// BenchmarkSelect picks 1,000 of 100,000 rows of 2,048 features, without labels and with 1,000 of them.
// Its memory is the most that the process has taken from the system, the rows included.
func BenchmarkSelect(b *testing.B) {
	const rows, dimension, classes, budget = 100_000, 2048, 100, 1000
	source := rand.New(rand.NewPCG(0, 0))
	set := &features.Set{Dimension: dimension, Values: make([]float32, rows*dimension), Groups: make([]int, rows), Labels: make([]int, rows)}
	for i := range set.Values {
		set.Values[i] = source.Float32() - 0.5
		if i >= classes*dimension { // The first rows are the centres of the classes.
			set.Values[i] += set.Values[i%(classes*dimension)] / 2
		}
	}
	for i := range rows {
		set.Groups[i], set.Labels[i] = i, datasets.NoLabel
	}
	round := func(b *testing.B) {
		b.Helper()
		for b.Loop() {
			if s, err := analysis.Select(b.Context(), analysis.Input{Sets: []*features.Set{set}}, budget); err != nil || len(s.Images) != budget {
				b.Fatal(err)
			}
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys)/1e9, "GB")
	}
	b.Run("first", round)
	set.Classes = make([]string, classes)
	for i := range budget {
		set.Labels[i] = i % classes
	}
	b.Run("later", round)
}
