package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/transfer"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

// alpha is the share of false alarms spent on the overall test, and again on all the classes together.
const (
	alpha  = 0.01
	zAlpha = 2.326348
)

// outcomes are the hits of the baseline and of today, sample by sample.
type outcomes struct {
	transfer.Samples
	before, after []float64
	allowance     float64 // the accuracy that having fewer labels than the baseline costs
	inflation     float64 // of the variance, beyond that of independent pairs
}

func (o outcomes) subset(samples []int) outcomes {
	o.Samples, o.before, o.after = o.Subset(samples), pick(o.before, samples), pick(o.after, samples)
	return o
}

func (o outcomes) differences() []float64 {
	return floats.SubTo(make([]float64, len(o.after)), o.after, o.before)
}

// change compares the balanced accuracies. Its test is McNemar's, with the mid p-value. Where classes are
// uneven or images come in groups, the pairs that disagree are counted as so many of equal weight.
func (o outcomes) change() Change {
	differences := o.differences()
	paired := o.BalancedMean(differences)
	half := z95 * math.Sqrt(o.inflation*paired.Variance)
	c := Change{
		Pair:   Pair{o.BalancedMean(o.before).Mean, o.BalancedMean(o.after).Mean},
		Change: paired.Mean, Interval: transfer.Interval{max(-1, paired.Mean-half), min(1, paired.Mean+half)}, P: 1,
	}
	counts, k, _ := classCounts(o.Samples)
	var moved, squares float64
	for _, group := range o.ByGroup() {
		var net float64
		for _, i := range group {
			net += differences[i] / float64(k*counts[o.Labels[i]])
			c.Count, c.Lost, c.Gained = c.Count+1, c.Lost+int(max(0, -differences[i])), c.Gained+int(max(0, differences[i]))
		}
		moved, squares = moved+math.Abs(net), squares+net*net
	}
	if drop := -c.Change - o.allowance; drop > 1e-12 {
		pairs := moved * moved / squares / o.inflation
		lost := pairs * min(1, (1+drop/moved)/2)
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

// fails says whether the drop is both over the tolerance and significant.
func (o outcomes) fails(c Change, tolerance float64) bool {
	return -c.Change-o.allowance > tolerance+1e-12 && c.P < alpha
}

// byClass returns the change in each class, with p-values under Holm's correction.
func (o outcomes) byClass() []Change {
	var changes []Change
	for a, samples := range o.ByClass() {
		if len(samples) > 0 {
			c := o.subset(samples).change()
			c.Name = o.Classes[a]
			changes = append(changes, c)
		}
	}
	order := make([]*Change, len(changes))
	for i := range changes {
		order[i] = &changes[i]
	}
	slices.SortStableFunc(order, func(c, d *Change) int { return cmp.Compare(c.P, d.P) })
	var floor float64
	for place, c := range order {
		floor = min(1, max(floor, c.P*float64(len(order)-place)))
		c.P = floor
	}
	return changes
}

// detectable returns the smallest drop d that the overall test finds four times in five. Beside the d of the
// images that it nets, a real drop flips others both ways: as many as flipped today, and at least d again.
func (o outcomes) detectable(tolerance float64) float64 {
	differences := o.differences()
	net := o.BalancedMean(differences)
	for i, d := range differences {
		differences[i] = math.Abs(d)
	}
	churn := max(0, o.BalancedMean(differences).Mean-math.Abs(net.Mean))
	var deviation float64
	d := 1.0
	for range 50 {
		deviation = math.Sqrt(o.inflation * (d + max(churn, d)) / net.Draws)
		d = min(1, (zAlpha+z80)*deviation)
	}
	return min(1, max(d, tolerance+z80*deviation))
}
