package cluster

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"
)

func TestScoresMatchScikitLearn(t *testing.T) {
	for _, c := range []struct {
		classes, clusters  []int
		accuracy, nmi, ari float64
	}{
		{[]int{0, 0, 0, 1, 1, 1, 2, 2, 2, 2}, []int{1, 1, 0, 0, 0, 2, 2, 2, 2, 1}, 0.7, 0.44270128, 0.20454545},
		{[]int{0, 0, 1, 1, 1, 1, 0, 1, -1}, []int{0, 1, 2, 2, 3, 3, 0, 2, 1}, 0.625, 0.66741931, 0.40106952},
		{[]int{0, 1, 2, 2, 3, 3, 0, 2}, make([]int, 8), 0.375, 0, 0},
		{[]int{0, 0}, []int{0, 0}, 1, 1, 1},
		{[]int{0, 1}, []int{1, 0}, 1, 1, 1},
		{[]int{-1}, []int{0}, 0, 0, 0},
	} {
		s := Score(c.classes, c.clusters)
		if !(math.Abs(s.Accuracy-c.accuracy)+math.Abs(s.NMI-c.nmi)+math.Abs(s.ARI-c.ari) < 1e-7) {
			t.Errorf("%v: got %+v", c, s)
		}
	}
}

func TestNoMatchingBeatsTheBest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.IntRange(1, 6).Draw(t, "columns")
		gain := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 20), columns, columns), 1, 6).Draw(t, "gain")
		total := func(rowOf []int) (sum int) {
			seen := map[int]bool{}
			for c, row := range rowOf[:columns] {
				if row >= 0 && row < len(gain) && !seen[row] {
					sum, seen[row] = sum+gain[row][c], true
				}
			}
			return sum
		}
		best, side := total(bestMatching(gain)), max(len(gain), columns)
		for _, other := range combin.Permutations(side, side) {
			if total(other) > best {
				t.Fatalf("%v gains more than %d", other, best)
			}
		}
	})
}
