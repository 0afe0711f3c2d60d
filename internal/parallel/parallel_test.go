package parallel

import (
	"slices"
	"testing"
)

func TestForRunsEachPieceOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		runs := make([]int, n)
		For(n, func(i int) { runs[i]++ })
		if !slices.Equal(runs, slices.Repeat([]int{1}, n)) {
			t.Errorf("got %v", runs)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("got %v", cause)
		}
	}()
	For(100, func(int) { panic("broken") })
}
