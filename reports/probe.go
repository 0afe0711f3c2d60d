package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/transfer"
)

const probeMethod = "Ridge regression on one-hot labels, with the same weight for each class, scored on held-out folds. " +
	"Its accuracy is the mean recall of the classes, and intervals are 95%."

func probeStat(p *transfer.Probe) stat {
	return stat{"Accuracy with labels" + onWhichImages(p), percent(p.Accuracy), "95% interval " + between(p.Interval, percent) + "; chance " + percent(p.Chance)}
}

func probeSection(p *transfer.Probe) section {
	s := section{Name: "With labels", Title: "How accurate is a classifier on these features?"}
	if p == nil {
		return s
	}
	s.say(fmt.Sprintf("A linear classifier scores %s (%s) on images that it wasn't trained on, counting each class equally.",
		percent(p.Accuracy), between(p.Interval, percent)))
	if p.Pool != nil {
		s.say("That and the figures below are for the images that were picked for labelling, which are no random sample.", poolSentence(p.Pool))
	}
	if p.Split != nil {
		s.say(fmt.Sprintf("On the given test split of %s it scores %s (%s).",
			counted(p.Split.Samples, "image"), percent(p.Split.Accuracy), between(p.Split.Interval, percent)))
	}
	s.say(p.Notes...)
	s.show(recallPanel(p))
	s.showLearningCurve(p)
	if unscored, cut := first(p.Unscored, maxListed); len(unscored) > 0 {
		t := &table{Head: []string{"Class", "Reason"}, Text: []int{1}}
		for _, class := range unscored {
			t.add(class.Name, class.Reason)
		}
		s.show(panel{Title: "Classes that weren't scored", Table: t, Folded: true, Caption: cut})
	}
	return s
}

// maxClassRows is how many of the worst classes a figure shows.
const maxClassRows = 15

func recallPanel(p *transfer.Probe) panel { return hardestPanel("Accuracy by class", p, maxClassRows) }

func hardestPanel(title string, p *transfer.Probe, limit int) panel {
	classes, cut := first(slices.SortedStableFunc(slices.Values(p.Classes), func(a, b transfer.ClassScore) int {
		return cmp.Compare(a.Accuracy, b.Accuracy)
	}), limit)
	rows := figure.Rows{
		Axis:  figure.Axis{Label: "share of the class that is recognised", Percent: true},
		Rules: []figure.Rule{{Name: "mean of all classes", At: p.Accuracy}},
	}
	for _, class := range classes {
		rows.Add(class.Name, figure.Estimate{Style: figure.Observed, Value: class.Accuracy, Interval: class.Interval})
	}
	return panel{Title: title, Figure: rows, Caption: "Hardest first, with 95% intervals." + cut}
}
