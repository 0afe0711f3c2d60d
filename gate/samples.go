package gate

import (
	"math"

	"github.com/rmtfeat/rmtfeat/transfer"
)

const (
	z95 = 1.959964
	z80 = 0.841621
)

func pick[T any](values []T, indices []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for j, i := range indices {
		picked[j] = values[i]
	}
	return picked
}

func classCounts(s transfer.Samples) (counts []int, classes, samples int) {
	for _, members := range s.ByClass() {
		counts = append(counts, len(members))
		classes += min(1, len(members))
		samples += len(members)
	}
	return counts, classes, samples
}

func hits(labels, predicted []int) []float64 {
	hits := make([]float64, len(labels))
	for i, a := range labels {
		if a >= 0 && predicted[i] == a {
			hits[i] = 1
		}
	}
	return hits
}

func roundUp(count float64) int {
	unit := math.Pow10(max(0, int(math.Log10(count))-1))
	return int(math.Ceil(count/unit) * unit)
}
