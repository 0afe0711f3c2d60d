package transfer

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// refit solves weighted ridge regression from its normal equations, with gonum alone. It returns a function that gives
// a row's score for each class, less the score at the mean of the class means.
func refit(t *testing.T, s Samples, penalty float64) func(row []float32) []float64 {
	t.Helper()
	counts := s.counts()
	k, n := present(counts)
	p := len(s.Rows[0])
	normal, moments, centre := mat.NewDense(p+1, p+1, nil), mat.NewDense(p+1, len(counts), nil), mat.NewVecDense(p+1, nil)
	withIntercept := func(row []float32) *mat.VecDense {
		x := mat.NewVecDense(p+1, nil)
		for j, value := range append(slices.Clone(row), 1) {
			x.SetVec(j, float64(value))
		}
		return x
	}
	for i, a := range s.Labels {
		x, onehot, weight := withIntercept(s.Rows[i]), mat.NewVecDense(len(counts), nil), float64(n)/float64(k*counts[a])
		onehot.SetVec(a, 1)
		normal.RankOne(normal, weight, x, x)
		moments.RankOne(moments, weight, x, onehot)
		centre.AddScaledVec(centre, weight/float64(n), x)
	}
	for j := range p {
		normal.Set(j, j, normal.At(j, j)+penalty)
	}
	var weights mat.Dense
	if err := weights.Solve(normal, moments); err != nil {
		t.Fatal(err)
	}
	return func(row []float32) []float64 {
		x, scores := withIntercept(row), mat.NewVecDense(len(counts), nil)
		x.SubVec(x, centre)
		scores.MulVec(weights.T(), x)
		for a, count := range counts {
			if count == 0 {
				scores.SetVec(a, math.Inf(-1))
			}
		}
		return scores.RawVector().Data
	}
}

// randomlyGrouped draws 2 to 7 classes of 2 to 50 samples, in no groups, pure groups or mixed ones of uneven sizes.
func randomlyGrouped(seed uint64) Samples {
	random := rand.New(rand.NewPCG(seed, 3))
	counts, largest := make([]int, 2+random.IntN(6)), []int{3, 10, 49}[random.IntN(3)]
	for a := range counts {
		counts[a] = 2 + random.IntN(largest)
	}
	s, groups := mixture(seed, 2+random.IntN(50), 2, counts...), 2+random.IntN(49)
	for _, a := range s.Labels {
		switch group := min(random.IntN(groups), random.IntN(2*groups)); seed % 3 {
		case 1:
			s.Groups = append(s.Groups, group)
		case 2:
			s.Groups = append(s.Groups, a*groups+group)
		}
	}
	return s
}

func TestHeldOutScoresEqualARefit(t *testing.T) {
	var wide, tall int
	for seed := range uint64(90) {
		s := randomlyGrouped(seed)
		p, err := CrossValidate(t.Context(), s, Options{Seed: seed, KeepScores: true, KeepHeads: true})
		if errors.Is(err, ErrTooFew) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		d := newDesign(s.Scorable(), true)
		if d.wide() {
			wide++
		} else {
			tall++
		}
		penalty := p.Penalty * math.Pow(mat.Norm(d.rows(d.labelled), 2), 2) / float64(p.Samples)
		var scored int
		for _, head := range p.Heads {
			others := slices.DeleteFunc(slices.Clone(d.labelled), func(i int) bool {
				return slices.ContainsFunc(head.HeldOut, func(j int) bool { return s.group(i) == s.group(j) })
			})
			score := refit(t, s.Subset(others), penalty)
			for _, i := range head.HeldOut {
				want := score(s.Rows[i])
				if !slices.EqualFunc(p.Scores[i], want, func(got float32, want float64) bool {
					return float64(got) == want || math.Abs(float64(got)-want) < 1e-5*(math.Abs(want)+1e-3)
				}) || want[p.Predicted[i]] < floats.Max(want)-1e-9 {
					t.Fatalf("seed %d, sample %d: got %v and class %d, want %v", seed, i, p.Scores[i], p.Predicted[i], want)
				}
				scored++
			}
		}
		near(t, "the samples in all folds", float64(scored), float64(p.Samples), 0)
		near(t, "the mean of the losses", d.BalancedMean(p.Losses).Mean, p.Loss, 1e-9)
	}
	if wide < 10 || tall < 10 {
		t.Errorf("only %d cases have more dimensions than samples, and %d fewer", wide, tall)
	}
}

func withGroups(s Samples, group func(i int) int) Samples {
	s.Groups = make([]int, len(s.Rows))
	for i := range s.Groups {
		s.Groups[i] = group(i)
	}
	return s
}

func TestMeaninglessGroupsCostLittle(t *testing.T) {
	s := mixture(1, 40, 2.6, even(20, 90)...)
	plain := probeOf(t, s, Options{})
	pure := probeOf(t, withGroups(s, func(i int) int { return 3*s.Labels[i] + i%3 }), Options{})
	near(t, "the accuracy with three groups a class", pure.Accuracy, plain.Accuracy-0.015, 0.02)
	mixed := probeOf(t, withGroups(s, func(i int) int { return i % 6 }), Options{})
	if ratio := (mixed.Interval[1] - mixed.Interval[0]) / (plain.Interval[1] - plain.Interval[0]); ratio < 0.9 || ratio > 2.5 {
		t.Errorf("six mixed groups turn the interval %v into %v", plain.Interval, mixed.Interval)
	}
}

func TestGroupsThatAgreeAreNoCertainty(t *testing.T) {
	s := withGroups(mixture(1, 1, 0, 300, 300), func(i int) int { return i / 100 })
	if got := s.BalancedMean(slices.Repeat([]float64{1}, 600)).Interval(); math.Abs(got[0]-0.61) > 0.01 {
		t.Errorf("six groups without an error give %v, and Wilson's interval for six draws starts at 0.61", got)
	}
}

func TestFewerLabelsComeFromEveryClassAndLeakNothing(t *testing.T) {
	s := mixture(2, 30, 3, even(10, 200)...)
	plain := probeOf(t, s, Options{TargetN: 200})
	grouped := probeOf(t, withGroups(s, func(i int) int { return i / 20 }), Options{TargetN: 200})
	near(t, "the accuracy of 200 grouped labels", grouped.AtTarget.Accuracy, plain.AtTarget.Accuracy, 0.04)

	noise := withGroups(mixture(3, 100, 0, even(4, 30)...), func(i int) int { return i })
	copies := noise.Subset(slices.Repeat(noise.Groups, 5))
	near(t, "the accuracy of 200 copies of noise", probeOf(t, copies, Options{TargetN: 200}).AtTarget.Accuracy, 0.25, 0.12)
}

func TestWildRows(t *testing.T) {
	s := mixture(4, 60, 2.5, even(10, 40)...)
	blownUp := func(wild func(i int) bool) Samples {
		return changed(s, func(i int, row []float32) []float32 {
			if wild(i) {
				return scaled(Samples{Rows: [][]float32{row}}, 1000, 0).Rows[0]
			}
			return row
		})
	}
	o := Options{TargetN: 3200}
	clean, one := probeOf(t, s, o), probeOf(t, blownUp(func(i int) bool { return i == 5 }), o)
	if len(clean.Wild) > 0 || len(one.Wild) != 1 || one.Wild[0].Row != 5 || one.WildKept || one.Predicted[5] < 0 {
		t.Fatalf("found %+v and %+v", clean.Wildness, one.Wildness)
	}
	near(t, "the accuracy", one.Accuracy, clean.Accuracy, 0.006)
	near(t, "the forecast", one.AtTarget.Accuracy, clean.AtTarget.Accuracy, 0.005)
	near(t, "the effective rank", one.EffectiveRank, clean.EffectiveRank, 0.1)

	broken := blownUp(func(i int) bool { return i%20 == 0 })
	if many := probeOf(t, broken, o); len(many.Wild) != 20 || !many.WildKept || many.Loss < clean.Loss+0.1 || Wild(broken.Rows) != nil {
		t.Errorf("twenty wild rows give %+v and the loss %v", many.Wildness, many.Loss)
	}
	rare := changed(mixture(5, 8, 2, 200, 200, 3), func(i int, row []float32) []float32 {
		row[7] += float32(i / 400 * 100)
		return row
	})
	if _, found := rare.ClipWild(); len(found.Wild) > 0 {
		t.Errorf("a rare and distinct class is wild: %+v", found)
	}
}

func TestPredictRefusesBadRows(t *testing.T) {
	c, err := Train(t.Context(), mixture(1, 3, 4, 10, 10), 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range [][]float32{{1, 2}, {1, 2, 3, 4}, {1, 2, float32(math.NaN())}} {
		if _, err := c.Predict([][]float32{{1, 2, 3}, row}); err == nil {
			t.Errorf("%v has a class", row)
		}
	}
	if scores, err := c.Scores([][]float32{{0, 4, 0}}); err != nil || scores[0][1] <= 0 || math.Abs(floats.Sum(scores[0])) > 1e-12 {
		t.Error(scores, err)
	}
}

func TestLimitsComeBeforeAnyWork(t *testing.T) {
	large := Samples{Rows: slices.Repeat([][]float32{make([]float32, 9000)}, 9000), Labels: slices.Repeat([]int{0, 1}, 4500), Classes: []string{"a", "b"}}
	for _, s := range []Samples{large, mixture(1, 1, 0, even(MaxClasses+1, 2)...)} {
		var limit *LimitError
		if _, err := CrossValidate(t.Context(), s, Options{}); !errors.As(err, &limit) {
			t.Errorf("got %v", err)
		}
	}
	if err := CheckLimits(1_000_000, MaxOrder, MaxClasses); err != nil {
		t.Error(err)
	}
}

func TestCancellingDoesNotWaitForTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := untilDone(ctx, func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 0, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
