package analysis

import (
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/synthetic"
)

func BenchmarkAnalyzeAMillionRows(b *testing.B) {
	set := synthetic.Blobs(64, 3, slices.Repeat([]int{100_000}, 10), nil)
	for b.Loop() {
		result, err := Analyze(b.Context(), set, AnalyzeOptions{})
		if err != nil || result.Failures != (Failures{}) {
			b.Fatal("the analysis is incomplete: ", err)
		}
		b.ReportMetric(*result.Clustering.Accuracy, "accuracy")
	}
}
