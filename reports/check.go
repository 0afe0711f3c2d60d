package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

var outcomes = map[gate.Outcome]outcome{
	gate.Pass:         {"pass", "✓", "Passed"},
	gate.Fail:         {"fail", "✗", "Failed"},
	gate.Inconclusive: {"unsure", "?", "Inconclusive"},
	gate.Updated:      {"pass", "✓", "Updated"},
}

func checkPage(c *analysis.CheckResult) page {
	p := page{
		Command:  "check",
		Outcome:  new(outcomes[c.Outcome]),
		Headline: c.Summary,
		Next:     checkSteps(c),
		Stats:    checkStats(c),
		Notes:    slices.Concat(c.Notes, skippedNotes(c.Skipped)),
	}
	if c.Model != nil {
		p.Subject = append(p.Subject, c.Model.Name)
	}
	if c.Samples > 0 {
		p.Subject = append(p.Subject, counted(c.Samples, "image"))
	}
	if len(c.Tests) > 0 {
		p.Table = &table{Head: []string{"Test", "Result", "Why"}, Text: []int{1, 2}}
		for i, test := range c.Tests {
			if test.Outcome == gate.Fail || test.Outcome == gate.Inconclusive {
				p.Table.Marked = append(p.Table.Marked, i)
			}
			o := outcomes[test.Outcome]
			p.Table.add(capitalised(string(test.Name)), o.Sign+" "+strings.ToLower(o.Word), test.Message)
		}
	}
	evidence := probeSection(c.Probe)
	if c.Overall != nil {
		evidence = changeSection(c)
	}
	p.add(evidence, oldHeadSection(c), inputSection(nil, nil, c.Skipped), baselineSection(c))
	return p
}

func checkSteps(c *analysis.CheckResult) []step {
	switch {
	case c.NextCommand == "":
	case c.Outcome == gate.Updated:
		return []step{{"Keep the baseline with your code, and run this after each change.", c.NextCommand}}
	case c.Outcome == gate.Fail && !c.Updating && c.Overall != nil:
		return []step{{"Undo the change or, if you accept what it costs, make this the baseline.", c.NextCommand}}
	}
	return nil
}

func checkStats(c *analysis.CheckResult) []stat {
	if c.Overall == nil {
		if c.Probe == nil {
			return nil
		}
		return []stat{probeStat(c.Probe)}
	}
	stats := []stat{
		{"Accuracy", percent(c.Overall.Today), percent(c.Overall.Baseline) + " in the baseline"},
		{"Change, in points", printedChange(*c.Overall), "95% interval " + between(c.Overall.Interval, points)},
		{"Detectable drop, in points", strings.TrimPrefix(points(c.Detectable), "+"), "the smallest, on " + counted(c.Overall.Count, "image")},
		{"Effective rank", number(c.EffectiveRank.Today), number(c.EffectiveRank.Baseline) + " in the baseline"},
	}
	if h := c.OldHead; h != nil {
		old := []stat{{"Old head", percent(h.Overall.Today), percent(h.Overall.Baseline) + " in the baseline"}}
		if h.Agreement != nil {
			old = append(old, stat{"Agreement", percent(*h.Agreement), "the old head changes its answer on " + counted(h.Flips, "image")})
		}
		stats = slices.Insert(stats, 2, old...)
	}
	return stats
}

func oldHeadSection(c *analysis.CheckResult) section {
	s := section{Name: "Old head", Title: "Would a classifier trained on the old features still work?"}
	h := c.OldHead
	if h == nil {
		return s
	}
	s.say(oldHeadSentence(h) + " Each image is scored by a head that was trained without it.")
	if h.Rescaled != nil && c.Space == gate.Different {
		s.say(fmt.Sprintf("With each of today's dimensions given the baseline's mean and deviation, it scores %s. "+
			"The correlation of old and new features is then about %.2f, where 1 is no change and 0 is another network.", percent(h.Rescaled.Today), *h.Correlation))
	}
	if flips, _ := first(h.Flipped, maxListed); len(flips) > 0 {
		t := &table{Head: []string{"Image", "Class", "Answer in the baseline", "Answer today"}, Text: []int{1, 2, 3}}
		for _, flip := range flips {
			t.add(flip.Image, flip.Class, flip.Baseline, flip.Today)
		}
		caption := "Those that it had right, and was surest of, come first."
		if len(flips) < h.Flips {
			caption += fmt.Sprintf(" These are %d of %s; report.json has %s.", len(flips), count(h.Flips), count(len(h.Flipped)))
		}
		s.show(panel{Title: "Images that get another class", Table: t, Wide: true, Folded: len(flips) > maxClassRows, Caption: caption})
	}
	s.show(changesTable(h.Classes, c.Paired))
	return s
}

func changeSection(c *analysis.CheckResult) section {
	classes := slices.SortedStableFunc(slices.Values(c.Classes), func(a, b gate.Change) int { return cmp.Compare(a.Change, b.Change) })
	overall := *c.Overall
	overall.Name = "all classes"
	changes := figure.Rows{Axis: figure.Axis{Label: "change in accuracy, in points", Points: true}, Rules: []figure.Rule{{Name: "no change"}}}
	levels := figure.Rows{Axis: figure.Axis{Label: "accuracy", Percent: true}}
	worst, cut := first(classes, maxClassRows)
	for _, change := range slices.Concat([]gate.Change{overall}, worst) {
		e := figure.Estimate{Name: "passes", Style: figure.Observed, Value: change.Change, Interval: change.Interval}
		if change.Failed {
			e.Name, e.Style = "fails", figure.Predicted
		}
		changes.Add(change.Name, e)
		levels.Add(change.Name,
			figure.Estimate{Name: "today", Style: figure.Observed, Value: change.Today},
			figure.Estimate{Name: "baseline", Style: figure.Twin, Value: change.Baseline})
	}
	return section{Name: "Changes", Title: "What changed, and where?", Panels: []panel{
		{Title: "Change by class", Figure: changes, Caption: "Largest drop first, with 95% intervals. A drop fails if it is beyond chance " +
			"and over the tolerance, in points: " + number(100*c.Limits.Tolerance) + " overall, " + number(100*c.Limits.ClassTolerance) + " in a class." + cut},
		{Title: "Today and the baseline", Figure: levels, Caption: "The accuracy of a linear classifier on the old features and on the new."},
		changesTable(classes, c.Paired),
	}}
}

func changesTable(classes []gate.Change, paired bool) panel {
	classes, cut := first(classes, maxListed)
	t := &table{Head: []string{"Class", "Images", "Baseline", "Today", "Change", "95% interval", "p"}}
	if paired {
		t.Head = append(t.Head, "Now wrong", "Now right")
	}
	for _, c := range classes {
		row := []string{c.Name, count(c.Count), percent(c.Baseline), percent(c.Today), printedChange(c),
			between(c.Interval, points), number(c.P), count(c.Lost), count(c.Gained)}
		t.add(row[:len(t.Head)]...)
	}
	return panel{Title: "The classes in numbers", Table: t, Folded: true, Caption: "p is one-sided, with Holm's correction." + cut}
}

func baselineSection(c *analysis.CheckResult) section {
	s := section{Name: "Provenance", Title: "What was compared"}
	if facts := modelFacts(c.Model); len(facts) > 0 {
		s.show(panel{Title: "Today's model", Facts: facts})
	}
	if m := c.BaselineModel; m != nil {
		s.show(panel{Title: "The baseline's model", Facts: known(fact{"Model", m.Name}, fact{"SHA-256", m.SHA256},
			fact{"Layer", explained(m.Layer, m.LayerRule)}, fact{"Preprocessing", m.Preprocess})})
	}
	if c.Outcome != gate.Updated && !c.Updating && c.Samples > 0 {
		s.show(panel{Title: "Images and features", Facts: known(
			fact{"Images", count(c.Data.Shared) + " shared with the baseline, " + count(c.Data.Added) + " added, " +
				count(c.Data.Removed) + " removed, " + count(c.Data.Relabelled) + " relabelled"},
			fact{"Classes added", strings.Join(c.Data.AddedClasses, ", ")},
			fact{"Classes removed", strings.Join(c.Data.RemovedClasses, ", ")},
			fact{"Features", number(c.Dimension.Today) + " today, " + number(c.Dimension.Baseline) + " in the baseline"},
			fact{"Feature space", string(c.Space)},
		)})
	}
	s.show(panel{Title: "Method", Facts: []fact{{"Probe", probeMethod}}})
	return s
}
