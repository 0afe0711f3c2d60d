package gate

import (
	"context"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// outcomes pairs hits on the compared images.
func (c *check) outcomes(before, after []float64) outcomes {
	m := c.compared
	o := outcomes{Samples: m.Samples, before: before, after: after, inflation: 1}
	if !c.Paired {
		// A fresh sample trains another probe, and the baseline's images came in groups as today's do.
		const otherProbe = 1.25
		grouped := m.BalancedMean(after).Draws / transfer.Samples{Labels: m.Labels, Classes: m.Classes}.BalancedMean(after).Draws
		o.inflation = otherProbe * 2 / (1 + grouped)
	}
	return o
}

// A comparison sets a probe on today's features against the baseline's.
type comparison struct {
	outcomes
	overall Change
	classes []Change
	// thinned says that a class fell, by no more than the loss of its images might cost.
	thinned bool
}

func (c comparison) failed() bool { return c.overall.Failed || anyFailed(c.classes) }

func (c *check) compareProbe(p *transfer.Probe) comparison {
	m := c.compared
	o := c.outcomes(lists.Map(m.records, func(r record) float64 { return indicator(r.hit) }), hits(m.Labels, p.Predicted))
	result := comparison{outcomes: o, overall: o.change(p.GainAt(c.baseline.Images))}
	result.overall.Failed = result.overall.fails(c.Limits.Tolerance)

	allowances := slices.Repeat([]float64{result.overall.Allowance}, len(m.Classes))
	plain := o.byClass(c.Limits.ClassTolerance, allowances)
	for a, class := range plain {
		allowances[a] += c.thinningAllowance(class)
	}
	result.classes = o.byClass(c.Limits.ClassTolerance, allowances)
	for a, class := range plain {
		switch {
		case !class.Failed || result.classes[a].Failed:
		case c.sameNetwork && c.oldHeadByClass[a].Failed && !c.rotated:
			// The old head was trained before the class lost its images, so their loss is not why it fails.
			result.classes[a] = class
		case !c.sameNetwork || c.oldHeadByClass[a].Failed:
			result.thinned = true
		}
	}
	return result
}

// thinningAllowance bounds what a class loses, under any model, by keeping a smaller share of its images than the
// others do. At worst its recall falls as the square root of that share, as the signal in a class's mean does.
func (c *check) thinningAllowance(class Change) float64 {
	const ordinary = 0.9 // Above this share the cost is within the class tolerance.
	kept := float64(class.Count) / float64(len(c.baseline.Classes[class.Name]))
	if kept /= float64(len(c.compared.Rows)) / float64(c.baseline.Images); kept > ordinary {
		return 0
	}
	return class.Baseline * (1 - math.Sqrt(kept))
}

// testAccuracy asks whether a probe that is trained anew does worse than the baseline's, overall and in each class.
func (c *check) testAccuracy(ctx context.Context, probe *transfer.Probe) error {
	result := c.compareProbe(probe)
	// outcome and reason replace those of a test that would fail.
	outcome, reason := Fail, Reason("")
	switch {
	case !result.failed():
	case c.sameFeatures():
		outcome, reason = Pass, SameFeatures
	case !c.ownGroups && (c.joined || c.Paired && c.groups.Today < c.groups.Baseline):
		// Larger groups lower the accuracy of any model, so the drop counts only if it is there without any groups.
		loose := c.compared.images
		loose.Groups = nil
		upper, err := crossValidate(ctx, loose, c.baseline.Seed)
		if err != nil {
			return err
		}
		if c.compareProbe(upper).failed() {
			break
		}
		if outcome, reason = Inconclusive, Regrouped; c.sameModel && c.Space == Close {
			outcome, reason = Pass, SameFeatures
		}
		c.Data.Groups = &c.groups
	}
	add := func(name TestName, failed, thinned bool) {
		switch {
		case failed:
			c.add(name, outcome, reason)
		case thinned && !c.sameFeatures():
			c.add(name, Inconclusive, ClassThinned)
		default:
			c.add(name, Pass, "")
		}
	}
	add(AccuracyTest, result.overall.Failed, false)
	add(ClassAccuracyTest, anyFailed(result.classes), result.thinned)

	c.Overall, c.Classes = &result.overall, worstFirst(result.classes)
	if outcome != Fail {
		c.Overall.Failed = false
		for a := range c.Classes {
			c.Classes[a].Failed = false
		}
	}
	c.setSensitivity(result.outcomes)
	return nil
}
