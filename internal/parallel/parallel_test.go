package parallel

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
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

func brokenPiece(int) { panic("broken") }

func TestAPanicReachesTheCallerWithItsStack(t *testing.T) {
	defer func() {
		cause, _ := recover().(*PanicError)
		if cause == nil || cause.Value != "broken" || !strings.Contains(cause.Error(), "brokenPiece") {
			t.Errorf("got %v", cause)
		}
	}()
	For(4, func(int) { For(100, brokenPiece) })
}

func TestTryStopsAtAnError(t *testing.T) {
	var runs atomic.Int64
	want := errors.New("failed")
	err := Try(t.Context(), 100_000, func(int) error {
		runs.Add(1)
		return want
	})
	if !errors.Is(err, want) || runs.Load() == 100_000 {
		t.Errorf("got %v after %d pieces", err, runs.Load())
	}
}
