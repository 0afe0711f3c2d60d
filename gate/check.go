package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// blind is the detectable drop beyond which a check of changed features doesn't pass.
const blind = 0.10

// Check compares today's features with a baseline. It also returns the probe on all of today's images.
func Check(ctx context.Context, b *Baseline, s Snapshot, limits Limits) (*Verdict, *transfer.Probe, error) {
	today, err := score(ctx, s, b.Seed)
	if err != nil {
		return nil, nil, err
	}
	m := newMatch(b, today)
	c := &check{baseline: b, match: m, sameModel: b.Model != nil && s.Model != nil && len(modelChanges(b.Model, s.Model)) == 0}
	c.Verdict = newVerdict(today.probe, len(s.Rows[0]), limits)
	c.Paired, c.Space, c.Data = m.paired, m.space, m.data
	c.EffectiveRank.Baseline, c.Dimension.Baseline = b.EffectiveRank, float64(b.Dimension)
	c.describe(s)

	probe := today.probe
	c.probeLabels = today.Labels
	if m.data.any() {
		c.probeLabels = m.Labels
		probe, err = transfer.CrossValidate(ctx, m.Samples, transfer.Options{Seed: b.Seed})
	}
	switch {
	case errors.Is(err, transfer.ErrTooFew):
		c.add("accuracy", Inconclusive, "Today's images and the baseline's have fewer than two classes in common. Make a new baseline with --update.")
	case err != nil:
		return nil, nil, err
	case m.regrouped(b):
		c.add("accuracy", Inconclusive, fmt.Sprintf(
			"The baseline's images formed %s groups and now form %s, so the accuracies can't be compared. Give the same --groups, or run --update.",
			words.Count(b.Groups), words.Count(len(m.ByGroup()))))
	default:
		c.testAccuracy(probe)
		c.testRank(probe)
		c.testNormalisation(b.Model, s.Model)
	}
	if limits.SameSpace {
		c.testSpace()
	}
	c.testFloors(today.probe)
	c.conclude()
	return c.Verdict, today.probe, nil
}

// Announce returns the verdict on a new baseline, which is [Updated] unless the probe is under a floor.
func Announce(b *Baseline, p *transfer.Probe, limits Limits) *Verdict {
	v := newVerdict(p, b.Dimension, limits)
	hits := hits(b.scored.Labels, p.Predicted)
	v.Detectable = outcomes{Samples: b.scored, before: hits, after: hits, inflation: 1}.detectable(limits.Tolerance)
	v.Outcome, v.Space, v.Paired, v.Data.Shared = Updated, Identical, true, b.Images
	v.Summary = fmt.Sprintf("The new baseline has an accuracy of %s on %s images, on which a check can detect a drop of %s.",
		words.Percent(p.Accuracy), words.Count(p.Samples), words.Points(v.Detectable))
	if v.Detectable > blind {
		v.Notes = append(v.Notes, "These images are too few to pass any change of the features. "+v.advice(p))
	}
	if v.testFloors(p); v.first(Fail) != "" {
		v.Outcome, v.Summary = Fail, v.first(Fail)+" No baseline was made."
	}
	return v
}

func newVerdict(p *transfer.Probe, dimension int, limits Limits) *Verdict {
	return &Verdict{
		Tests: []Test{}, Classes: []Change{}, Notes: []string{}, Limits: limits, Detectable: 1,
		EffectiveRank: Pair{p.EffectiveRank, p.EffectiveRank}, Dimension: Pair{float64(dimension), float64(dimension)},
	}
}

// check is a verdict in the making.
type check struct {
	*Verdict
	baseline    *Baseline
	match       *match
	sameModel   bool
	probeLabels []int
}

// unchanged says whether the model is known to give the features that it gave.
func (c *check) unchanged() bool { return c.Space == Identical || c.Space == Unknown && c.sameModel }

// excused says whether any difference must come from images that were added, removed or relabelled.
func (c *check) excused() bool { return c.Space == Identical && c.Paired && c.Data.any() }

func (c *check) outcomes(p *transfer.Probe) outcomes {
	m := c.match
	// The probe may number the classes otherwise than the baseline, which lacks those too small to score.
	o := outcomes{Samples: m.Samples, before: m.before, after: hits(c.probeLabels, p.Predicted), inflation: 1}
	o.allowance = p.GainAt(c.baseline.Images)
	if !m.paired {
		// A fresh sample trains another probe, and the baseline's images came in groups as today's do.
		grouped := m.BalancedMean(o.after).Draws / transfer.Samples{Labels: m.Labels, Classes: m.Classes}.BalancedMean(o.after).Draws
		o.inflation = 1.25 * 2 / (1 + grouped)
	}
	return o
}

func (c *check) testAccuracy(p *transfer.Probe) {
	o := c.outcomes(p)
	c.Overall, c.Classes, c.Detectable = new(o.change()), o.byClass(), o.detectable(c.Limits.Tolerance)
	c.Overall.Failed = o.fails(*c.Overall, c.Limits.Tolerance) && !c.excused()
	message := "Accuracy " + c.Overall.words() + "."
	if o.allowance >= 0.001 {
		message += fmt.Sprintf(" Training on fewer images accounts for a drop of %s.", words.Points(o.allowance))
	}
	c.add("accuracy", failIf(c.Overall.Failed), message)

	var fallen []string
	for i := range c.Classes {
		class := &c.Classes[i]
		// A class that lost more images than the others would fall under any model.
		kept := float64(class.Count) / float64(len(c.baseline.Classes[class.Name]))
		thinned := kept < 0.75*float64(p.Samples)/float64(c.baseline.Images)
		if class.Failed = o.fails(*class, c.Limits.ClassTolerance) && !thinned && !c.excused(); class.Failed {
			fallen = append(fallen, fmt.Sprintf("%q %s", class.Name, class.words()))
		}
	}
	if len(fallen) > 0 {
		c.add("accuracy by class", Fail, "Class "+words.List(fallen)+".")
	} else {
		c.add("accuracy by class", Pass, fmt.Sprintf("No class fell significantly by more than %s.", words.Points(c.Limits.ClassTolerance)))
	}
	c.testSensitivity(p)
}

func (c *check) testSensitivity(p *transfer.Probe) {
	message := fmt.Sprintf("These images can detect a drop of %s.", words.Points(c.Detectable))
	const separately = " Update the baseline with the old model first, and then check the new one."
	switch {
	case c.unchanged():
		c.add("sensitivity", Pass, message)
	case c.Detectable > blind:
		c.add("sensitivity", Inconclusive, fmt.Sprintf("The features may have changed, and these images can't detect a drop of less than %s. %s",
			words.Points(c.Detectable), c.advice(p)))
	case len(p.Classes) < len(c.baseline.Classes):
		c.add("sensitivity", Inconclusive, "Some of the baseline's classes are gone, and the easier task could hide a drop."+separately)
	case p.Samples*transfer.Horizon < c.baseline.Images:
		c.add("sensitivity", Inconclusive, "Too few images are left to compare with the baseline's accuracy."+separately)
	default:
		c.add("sensitivity", Pass, message)
	}
}

// testRank fails if the effective rank has halved, beyond what fewer dimensions or images explain.
func (c *check) testRank(p *transfer.Probe) {
	room := min(float64(p.Samples), c.Dimension.Today) / min(float64(c.baseline.Images), c.Dimension.Baseline)
	c.EffectiveRank.Today = p.EffectiveRank
	figures := fmt.Sprintf("from %.1f to %.1f.", c.EffectiveRank.Baseline, p.EffectiveRank)
	if p.EffectiveRank < c.EffectiveRank.Baseline/2*min(1, max(room, 0.25)) && !c.excused() {
		c.add("effective rank", Fail, "The features collapsed: their effective rank fell "+figures)
	} else {
		c.add("effective rank", Pass, "The effective rank went "+figures)
	}
}

// testNormalisation fails if the same weights are fed other numbers to no gain. A probe that is trained anew
// makes up for a mild mistake, but a network has one right normalisation.
func (c *check) testNormalisation(was, is *Model) {
	switch {
	case was == nil || is == nil:
	case was.SHA256 == is.SHA256 && was.Preprocess != is.Preprocess && c.Space == Different && c.Overall.Interval[0] <= 0:
		c.add("normalisation", Fail, fmt.Sprintf(
			"The same model's normalisation changed from %q to %q, which moved the vectors and gained no accuracy. If that was meant, run --update.",
			was.Preprocess, is.Preprocess))
	default:
		c.add("normalisation", Pass, fmt.Sprintf("The normalisation is %q.", is.Preprocess))
	}
}

func (c *check) testSpace() {
	switch {
	case c.unchanged() || c.Space == Close:
		c.add("same space", Pass, "The vectors are where they were.")
	case c.Space == Unknown:
		c.add("same space", Inconclusive, "Without some of the baseline's images, a change of the feature space can't be seen.")
	default:
		c.add("same space", Fail, c.movedSpace())
	}
}

func (v *Verdict) testFloors(p *transfer.Probe) {
	floor := func(name, subject string, value, floor float64, format func(float64) string) {
		if floor > 0 {
			v.add(name, failIf(value < floor), fmt.Sprintf("%s is %s, against a floor of %s.", subject, format(value), format(floor)))
		}
	}
	worst := p.Classes[0]
	for _, class := range p.Classes {
		if class.Accuracy < worst.Accuracy {
			worst = class
		}
	}
	floor("minimum accuracy", "Accuracy", p.Accuracy, v.Limits.MinAccuracy, words.Percent)
	floor("minimum class accuracy", fmt.Sprintf("The accuracy of the worst class, %q,", worst.Name), worst.Accuracy, v.Limits.MinClassAccuracy, words.Percent)
	floor("minimum rank", "The effective rank", p.EffectiveRank, v.Limits.MinRank, func(x float64) string { return fmt.Sprintf("%.1f", x) })
}

func failIf(failed bool) Outcome {
	if failed {
		return Fail
	}
	return Pass
}

func (v *Verdict) add(name string, outcome Outcome, message string) {
	v.Tests = append(v.Tests, Test{name, outcome, message})
}

// first returns the message of the first test with the outcome, if there is one.
func (v *Verdict) first(outcome Outcome) string {
	if i := slices.IndexFunc(v.Tests, func(t Test) bool { return t.Outcome == outcome }); i >= 0 {
		return v.Tests[i].Message
	}
	return ""
}

func (c *check) conclude() {
	var sentences []string
	switch {
	case c.first(Fail) != "":
		c.Outcome, sentences = Fail, []string{c.first(Fail), c.blame()}
	case c.first(Inconclusive) != "":
		c.Outcome, c.Summary = Inconclusive, c.first(Inconclusive)
		return
	case c.Space == Identical:
		c.Outcome, sentences = Pass, []string{"The features are unchanged."}
	default:
		c.Outcome, sentences = Pass, []string{"No significant drop beyond the tolerance: accuracy " + c.Overall.words() + "."}
	}
	if c.Overall != nil {
		sentences = append(sentences, fmt.Sprintf("These images can detect a drop of %s.", words.Points(c.Detectable)))
	}
	c.Summary = strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}
