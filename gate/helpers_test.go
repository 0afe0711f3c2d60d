package gate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// mixture draws white noise in p dimensions, with class a moved by d along axis a.
func mixture(seed uint64, p int, d float64, counts ...int) transfer.Samples {
	random := rand.New(rand.NewPCG(seed, 7))
	var s transfer.Samples
	for a, count := range counts {
		s.Classes = append(s.Classes, fmt.Sprintf("class %d", a))
		for range count {
			row := make([]float32, p)
			for j := range row {
				row[j] = float32(random.NormFloat64())
			}
			row[a%p] += float32(d)
			s.Rows, s.Labels = append(s.Rows, row), append(s.Labels, a)
		}
	}
	return s
}

func even(classes, count int) []int { return slices.Repeat([]int{count}, classes) }

// changed returns a copy of s whose rows have been through change.
func changed(s transfer.Samples, change func(i int, row []float32) []float32) transfer.Samples {
	s.Rows = slices.Clone(s.Rows)
	for i, row := range s.Rows {
		s.Rows[i] = change(i, slices.Clone(row))
	}
	return s
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}
