package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// scoreOldHead applies the baseline's heads to today's features, as they are and with each dimension rescaled.
func (c *check) scoreOldHead() {
	b, m := c.baseline, c.compared
	if b.Heads == nil || len(m.Rows[0]) != b.Dimension {
		return
	}
	// The heads know every class of the baseline, of which the compared images may lack some.
	classes := slices.Sorted(maps.Keys(b.Classes))
	labels := lists.Map(m.Labels, func(a int) int {
		label, _ := slices.BinarySearch(classes, m.Classes[a])
		return label
	})
	was := lists.Map(m.records, func(r record) int { return r.predicted })
	score := func(s scaling) (head *OldHead, predicted []int) {
		predicted, margins := b.Heads.predict(m.Rows, labels, m.records, s)
		o := c.outcomes(hits(labels, was), hits(labels, predicted))
		head = &OldHead{Overall: o.change(0), Classes: o.byClass(c.Limits.ClassTolerance, make([]float64, len(m.Classes))), Flipped: []Flip{}}
		o.before = lists.Map(m.records, func(r record) float64 { return float64(r.softHit) / 100 })
		o.after = lists.Map(margins, func(margin float64) float64 { return float64(b.Heads.softHit(margin)) / 100 })
		head.SmoothedChange, head.Overall.P = o.meanChange()
		head.Overall.Failed = head.smoothedLoss(c.Limits.Tolerance) && head.Overall.dropsMoreThan(c.Limits.Tolerance)
		return head, predicted
	}
	head, is := score(b.Moments.standardising())
	c.OldHead, c.oldHeadByClass = head, head.Classes
	head.Classes = worstFirst(head.Classes)
	if !c.Paired {
		return
	}

	rescaled, _ := score(c.moments.standardising())
	head.Rescaled, head.Correlation = &rescaled.Overall, new(correlation(b, m, c.moments))
	c.sameNetwork = isSameNetwork(*head.Correlation, len(m.Rows))
	c.rotated = isRotation(m, c.moments)
	c.losesRescaled = head.isHarmed(c.Limits.Tolerance) && rescaled.smoothedLoss(c.Limits.Tolerance)
	for a, class := range c.oldHeadByClass {
		c.losesRescaled = c.losesRescaled || class.Failed && rescaled.Classes[a].Failed
	}

	const maxListed = 1000
	flipped := lists.Where(len(is), func(i int) bool { return is[i] != was[i] })
	slices.SortFunc(flipped, func(i, j int) int {
		return cmp.Or(cmp.Compare(indicator(was[j] == labels[j]), indicator(was[i] == labels[i])),
			cmp.Compare(m.records[j].softHit, m.records[i].softHit), cmp.Compare(m.Names[i], m.Names[j]))
	})
	head.Flips, head.Agreement = len(flipped), new(1-float64(len(flipped))/float64(len(is)))
	for _, i := range flipped[:min(maxListed, len(flipped))] {
		head.Flipped = append(head.Flipped, Flip{m.Names[i], classes[labels[i]], classes[was[i]], classes[is[i]]})
	}
}

// Loses says whether the old head drops significantly and beyond the tolerance, overall or in a class.
func (h *OldHead) Loses() bool { return h != nil && (h.Overall.Failed || anyFailed(h.Classes)) }

func (h *OldHead) smoothedLoss(tolerance float64) bool {
	return -h.SmoothedChange > tolerance && h.Overall.P < alpha
}

// isHarmed is true of a head that loses, and also of one whose smoothed accuracy does while its plain accuracy fell
// and is too noisy to rule out a drop beyond the tolerance.
func (h *OldHead) isHarmed(tolerance float64) bool {
	return h.Loses() || h.smoothedLoss(tolerance) && h.Overall.Change < 0 && -h.Overall.Interval[0] > tolerance
}

// testOldHead fails for a network that was damaged: its features are recognisably the baseline's, the old head loses
// by more than a rotation or a change of scale explains, and a new head gains nothing.
func (c *check) testOldHead() {
	switch {
	case c.baseline.Heads == nil:
	case c.OldHead == nil:
		c.add(OldHeadTest, Pass, OtherSpace)
	case !c.OldHead.isHarmed(c.Limits.Tolerance):
		c.add(OldHeadTest, Pass, "")
	case !c.Paired:
		c.add(OldHeadTest, Pass, NoSharedImages)
	case !c.sameNetwork || !c.losesRescaled || c.rotated:
		c.add(OldHeadTest, Pass, OtherSpace)
	case c.newHeadGains():
		c.add(OldHeadTest, Pass, NewHeadGains)
	case c.Limits.Retrain:
		c.add(OldHeadTest, Pass, AlwaysRetrain)
	case c.classesGone():
		// Without a class the moments differ, and the rescaled features are not fair to the head.
		c.add(OldHeadTest, Inconclusive, ClassesGone)
	default:
		c.add(OldHeadTest, Fail, NoGain)
	}
}

// testSameSpace rests on the old head. Without one, it rests on how far the vectors have moved.
func (c *check) testSameSpace() {
	switch {
	case c.OldHead.Loses():
		c.add(SameSpaceTest, Fail, OldHeadLoses)
	case c.unchanged() || c.Space == Close:
		c.add(SameSpaceTest, Pass, "")
	case c.OldHead != nil && c.sameNetwork:
		c.add(SameSpaceTest, Pass, "")
	case c.Space == Different:
		// Even a head that had nothing to lose can't read another network's features.
		c.add(SameSpaceTest, Fail, OtherSpace)
	case c.OldHead != nil && c.OldHead.Overall.Baseline-1/float64(len(c.Classes)) > MaxDetectableDrop:
		c.add(SameSpaceTest, Pass, "")
	default:
		c.add(SameSpaceTest, Inconclusive, NoSharedImages)
	}
}
