package gate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// alpha is the share of false alarms spent on an overall test, and again on all its classes together.
const alpha = 0.01

// These normal quantiles are those of alpha, of a two-sided 95% interval, and of a power of four in five.
const (
	zAlpha = 2.326348
	z95    = 1.959964
	z80    = 0.841621
)

// outcomes are the hits of the baseline and of today, sample by sample.
type outcomes struct {
	transfer.Samples
	before, after []float64
	inflation     float64 // of the variance, beyond that of independent pairs
}

func (o outcomes) subset(samples []int) outcomes {
	return outcomes{o.Subset(samples), lists.Pick(o.before, samples), lists.Pick(o.after, samples), o.inflation}
}

func (o outcomes) differences() []float64 {
	return floats.SubTo(make([]float64, len(o.after)), o.after, o.before)
}

// change compares the balanced accuracies. It tests for a drop beyond the allowance, by McNemar's test with the mid
// p-value. Where classes are uneven or images come in groups, the pairs that disagree count as so many of equal weight.
func (o outcomes) change(allowance float64) Change {
	differences := o.differences()
	paired := o.BalancedMean(differences)
	half := z95 * math.Sqrt(o.inflation*paired.Variance)
	c := Change{
		Pair:   Pair{o.BalancedMean(o.before).Mean, o.BalancedMean(o.after).Mean},
		Change: paired.Mean, Interval: transfer.Interval{max(-1, paired.Mean-half), min(1, paired.Mean+half)},
		Count: len(differences), Allowance: allowance, P: 1,
	}
	counts := map[int]int{}
	for i, label := range o.Labels {
		counts[label]++
		c.Lost += int(max(0, -differences[i]))
		c.Gained += int(max(0, differences[i]))
	}
	var moved, squares float64
	for _, group := range o.ByGroup() {
		var net float64
		for _, i := range group {
			net += differences[i] / float64(len(counts)*counts[o.Labels[i]])
		}
		moved += math.Abs(net)
		squares += net * net
	}
	if c.dropsMoreThan(0) {
		pairs := moved * moved / squares / o.inflation
		lost := pairs * min(1, (1+(-c.Change-allowance)/moved)/2)
		c.P = (headsAtLeast(lost, pairs) + headsAtLeast(lost+1, pairs)) / 2
	}
	return c
}

// headsAtLeast is the chance of so many heads or more in n tosses of a coin. Neither needs to be whole.
func headsAtLeast(heads, n float64) float64 {
	if heads >= n+1 {
		return 0
	}
	return mathext.RegIncBeta(heads, n-heads+1, 0.5)
}

// meanChange returns the balanced mean of after less before, with the p-value of a normal test for a drop.
// It suits outcomes that are not just 0 and 1.
func (o outcomes) meanChange() (change, p float64) {
	e := o.BalancedMean(o.differences())
	return e.Mean, distuv.UnitNormal.CDF(e.Mean / math.Sqrt(o.inflation*e.Variance))
}

func (c Change) dropsMoreThan(tolerance float64) bool { return -c.Change-c.Allowance > tolerance+1e-12 }

// fails says whether the drop is both over the tolerance and significant.
func (c Change) fails(tolerance float64) bool { return c.dropsMoreThan(tolerance) && c.P < alpha }

// byClass returns the change in each class, given the allowance for each, with p-values under Holm's correction.
func (o outcomes) byClass(tolerance float64, allowances []float64) []Change {
	changes := make([]Change, len(o.Classes))
	order := make([]*Change, len(changes))
	for a, samples := range o.ByClass() {
		// One class alone makes each call cost no more than its samples.
		class := o.subset(samples)
		class.Classes, class.Labels = o.Classes[a:a+1], make([]int, len(samples))
		changes[a] = class.change(allowances[a])
		changes[a].Name, order[a] = o.Classes[a], &changes[a]
	}
	slices.SortStableFunc(order, func(c, d *Change) int { return cmp.Compare(c.P, d.P) })
	var floor float64
	for place, c := range order {
		floor = min(1, max(floor, c.P*float64(len(order)-place)))
		c.P = floor
		c.Failed = c.fails(tolerance)
	}
	return changes
}

func worstFirst(changes []Change) []Change {
	return slices.SortedStableFunc(slices.Values(changes), func(c, d Change) int { return cmp.Compare(c.Change, d.Change) })
}

func anyFailed(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Failed })
}

// detectable returns the smallest drop d that the overall test finds four times in five. Beside the d of the
// images that it nets, a real drop flips others both ways: as many as flipped today, and at least d again.
func (o outcomes) detectable(tolerance float64) float64 {
	differences := o.differences()
	net := o.BalancedMean(differences)
	churn := max(0, o.BalancedMean(lists.Map(differences, math.Abs)).Mean-math.Abs(net.Mean))
	var deviation float64
	d := 1.0
	for range 50 {
		deviation = math.Sqrt(o.inflation * (d + max(churn, d)) / net.Draws)
		d = min(1, (zAlpha+z80)*deviation)
	}
	return min(1, max(d, tolerance+z80*deviation))
}

func (v *Verdict) setSensitivity(o outcomes) {
	if v.Detectable = o.detectable(v.Limits.Tolerance); v.Detectable > MaxDetectableDrop {
		// The detectable drop falls about as 1/n. The count gets a margin, and is rounded up to tens.
		v.ImagesNeeded = 10 * int(math.Ceil(1.2*float64(len(o.Labels))*v.Detectable/MaxDetectableDrop/10))
	}
}
