package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// clumps returns rows around one random centre for each size, and each row's clump.
func clumps(dimension int, noise float64, sizes ...int) (rows [][]float32, of []int) {
	source := rand.New(rand.NewPCG(1, 2))
	for clump, size := range sizes {
		centre := make([]float64, dimension)
		for j := range centre {
			centre[j] = source.NormFloat64()
		}
		for range size {
			row := make([]float32, dimension)
			for j := range row {
				row[j] = float32(centre[j] + noise*source.NormFloat64())
			}
			rows = append(rows, row)
			of = append(of, clump)
		}
	}
	return rows, of
}

func selectRows(t *testing.T, rows [][]float32, o SelectOptions) (picked []int) {
	t.Helper()
	picks, err := Select(t.Context(), rows, o)
	if err != nil {
		t.Fatal(err)
	}
	for _, pick := range picks {
		picked = append(picked, pick.Row)
	}
	return picked
}

func distinct(values []int) []int { return slices.Compact(slices.Sorted(slices.Values(values))) }

func TestSelectCoversEveryClumpLargestFirst(t *testing.T) {
	rows, of := clumps(32, 0.1, 200, 100, 20, 10)
	if got := lists.Pick(of, selectRows(t, rows, SelectOptions{Budget: 4})); !slices.Equal(got, []int{0, 1, 2, 3}) {
		t.Errorf("picked from the clumps %v", got)
	}
	if got := lists.Pick(of, selectRows(t, rows, SelectOptions{Budget: 2, Labelled: []int{0, 250}})); !slices.Equal(got, []int{2, 3}) {
		t.Errorf("with labels in the first two clumps, picked from %v", got)
	}
}

func TestSelectFollowsTheMargins(t *testing.T) {
	rows, of := clumps(32, 1, 100, 100, 100)
	o := SelectOptions{Budget: 15, Labelled: []int{0, 100, 200}, Predicted: of}
	for _, clump := range of {
		o.Margins = append(o.Margins, []float64{1, 0.01, 1}[clump])
	}
	inDoubt := func() int {
		return len(slices.DeleteFunc(selectRows(t, rows, o), func(row int) bool { return of[row] != 1 }))
	}
	with := inDoubt()
	o.Predicted, o.Margins = nil, nil
	if without := inDoubt(); with < 2*without {
		t.Errorf("the clump in doubt got %d picks with margins, and %d without", with, without)
	}
}

func TestSelectTakesOneOfEachGroupThatIsLeft(t *testing.T) {
	rows, of := clumps(8, 1, 5, 5, 5, 5, 5)
	o := SelectOptions{Budget: 10, Groups: of, Labelled: []int{0}, Excluded: []int{7}}
	if got := slices.Sorted(slices.Values(lists.Pick(of, selectRows(t, rows, o)))); !slices.Equal(got, []int{2, 3, 4}) {
		t.Errorf("picked from the groups %v", got)
	}
	o.Labelled = []int{0, 10, 15, 20}
	if _, err := Select(t.Context(), rows, o); !errors.Is(err, ErrEmptyPool) {
		t.Errorf("with no group left: %v", err)
	}
}

func TestSelectFillsTheBudgetFromEqualRows(t *testing.T) {
	rows, _ := clumps(4, 0, 700, 700)
	if got := distinct(selectRows(t, rows, SelectOptions{Budget: 1300})); len(got) != 1300 {
		t.Errorf("picked %d different rows", len(got))
	}
}

func TestRandomPicksAreSpreadAndUniform(t *testing.T) {
	const runs, budget = 200, 10
	rows, of := clumps(8, 0.1, 45, 5)
	inSmall := 0
	for seed := range uint64(runs) {
		picks, err := Select(t.Context(), rows, SelectOptions{Budget: budget, Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		for place, pick := range picks {
			if pick.Random != (place%RandomEvery == RandomEvery-1) {
				t.Fatalf("pick %d is %+v", place, pick)
			} else if pick.Random {
				inSmall += of[pick.Row]
			}
		}
	}
	if inSmall < 22 || inSmall > 58 { // Three standard deviations around a tenth of 400.
		t.Errorf("%d random picks are in the small clump", inSmall)
	}
}

func TestLazyGreedyEqualsPlainGreedy(t *testing.T) {
	rows, _ := clumps(16, 1, 60, 40, 20)
	weights, all := make([]float32, len(rows)), make([]int, len(rows))
	for i := range rows {
		weights[i], all[i] = float32(1+i%3), i
	}
	c, err := newCoverage(t.Context(), linalg.UnitRows(rows, linalg.MeanRow(rows)), weights)
	if err != nil {
		t.Fatal(err)
	}
	covered := make([]float32, len(rows))
	for step, pick := range c.greedy(t.Context(), all, 30) {
		if better := slices.IndexFunc(all, func(j int) bool { return c.gain(j, covered) > c.gain(pick, covered) }); better >= 0 {
			t.Fatalf("step %d took row %d, but %d gains more", step, pick, better)
		}
		raise(covered, c.kernel[pick])
	}
}

func TestSelectRefusesBadOptionsAndStops(t *testing.T) {
	rows, _ := clumps(4, 1, 10)
	for _, o := range []SelectOptions{{}, {Budget: 1, Groups: []int{0}}, {Budget: 1, Labelled: []int{10}}, {Budget: 1, Margins: make([]float64, 10)}} {
		if _, err := Select(t.Context(), rows, o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Select(ctx, rows, SelectOptions{Budget: 3}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
