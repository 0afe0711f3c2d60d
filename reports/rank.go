package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

func rankingPage(r *analysis.Ranking) page {
	p := page{
		Command:  "rank",
		Subject:  append(dataSubject(r.Samples, r.Classes), counted(len(r.Ranking), "candidate"), "ordered by "+r.OrderedBy),
		Headline: r.Recommendation,
		Next:     rankingSteps(r),
		Table:    candidateTable(r.Ranking, leadingColumns(r)),
		Notes:    slices.Concat(r.Notes, skippedNotes(r.Skipped)),
	}
	for _, failure := range r.Failed {
		p.Notes = append(p.Notes, failure.Name+" is left out: "+strings.TrimPrefix(failure.Reason, failure.Name+": "))
	}
	recommended := slices.IndexFunc(r.Ranking, func(c analysis.Candidate) bool { return c.Recommended })
	p.Table.Marked = []int{recommended}
	var layers section
	if recommended >= 0 && r.Ranking[recommended].Probe != nil {
		c := r.Ranking[recommended]
		p.Answers, layers = layerAnswers(c), layersSection(c.Probe, "These are the layers of "+label(c)+".")
	}
	var seen []strip
	provenance := section{Name: "Method", Title: "Method and provenance", Panels: []panel{
		{Title: "Method", Wide: true, Facts: []fact{{"Probe", probeMethod}, {"Scope", "This measures frozen features, not fine-tuning."}, seedFact(r.Seed)}},
	}}
	for _, c := range r.Ranking {
		strips := seenStrips(c.Name, c.Seen)
		seen = append(seen, strips[min(len(seen), len(strips), 1):]...) // The whole images are shown once.
		if facts := modelFacts(c.Model); len(facts) > 0 {
			provenance.show(panel{Title: c.Name, Facts: facts, Folded: true})
		}
	}
	p.add(comparisonSection(r), layers, measuresSection(r), inputSection(seen, r.Classes, r.Skipped), provenance)
	return p
}

// label is what a candidate is called wherever a reader may copy its name.
func label(c analysis.Candidate) string { return cmp.Or(c.Argument, c.Name) }

func rankingSteps(r *analysis.Ranking) []step {
	if r.FitCommand == "" {
		return nil
	}
	return []step{{"Make the classifier, as one ONNX file.", r.FitCommand}}
}

// gapToBest agrees with the two accuracies as they are printed, if they come from the same images.
func gapToBest(r *analysis.Ranking, c analysis.Candidate) float64 {
	if c.Samples != r.Ranking[0].Samples || r.Expected == nil {
		return c.Behind.Difference
	}
	return words.Difference(r.Expected.Accuracy, r.Expected.Accuracy-c.Behind.Difference)
}

func layerAnswers(c analysis.Candidate) []string {
	if c.Layers == nil {
		return nil
	}
	answers := []string{layersSentence(c.Layers)}
	if cut := c.Layers.Cut; cut != nil {
		answers = append(answers, cutSentence(c.Layers, cmp.Or(c.ArgumentAt(cut.Name), cut.Name), &c.Cost, c.CutCost))
	}
	return slices.DeleteFunc(answers, func(answer string) bool { return answer == "" })
}

func hasProbes(r *analysis.Ranking) bool { return len(r.Ranking) > 0 && r.Ranking[0].Probe != nil }

// A column describes a candidate, or gives missing where it can't.
type column struct {
	head string
	text bool
	cell func(c analysis.Candidate) string
}

// candidateTable leaves out the columns that are empty for every candidate.
func candidateTable(candidates []analysis.Candidate, columns []column) *table {
	t := &table{Head: []string{"Candidate"}}
	for _, c := range candidates {
		t.add(label(c))
	}
	for _, col := range columns {
		if !slices.ContainsFunc(candidates, func(c analysis.Candidate) bool { return col.cell(c) != missing }) {
			continue
		}
		if col.text {
			t.Text = append(t.Text, len(t.Head))
		}
		t.Head = append(t.Head, col.head)
		for i, c := range candidates {
			t.Rows[i] = append(t.Rows[i], col.cell(c))
		}
	}
	return t
}

func leadingColumns(r *analysis.Ranking) []column {
	goal := r.TargetN
	if goal == 0 && slices.ContainsFunc(r.Ranking, func(c analysis.Candidate) bool { return c.Dropped }) {
		goal = r.Ranking[0].Samples // Their forecasts for all the images are what compares with the best.
	}
	columns := []column{
		{head: "Accuracy", cell: probed(func(c analysis.Candidate) string { return percent(c.Accuracy) })},
		{head: "95% interval", cell: probed(func(c analysis.Candidate) string { return between(c.Interval, percent) })},
		{head: "Loss", cell: probed(func(c analysis.Candidate) string { return ifKnown(c.Loss, lossOf) })},
		{head: "At " + counted(goal, "label"), cell: probed(func(c analysis.Candidate) string {
			switch {
			case goal == 0:
			case c.AtTarget != nil:
				return percent(c.AtTarget.Accuracy)
			case c.Samples == goal:
				return percent(c.Accuracy)
			}
			return missing
		})},
		{head: "Labels for " + percent(r.TargetAccuracy), text: true, cell: probed(func(c analysis.Candidate) string {
			if c.LabelsNeeded == nil {
				return missing
			}
			return c.LabelsNeeded.Text
		})},
	}
	if !hasProbes(r) {
		columns = labelFreeColumns
	}
	return slices.Concat(columns, []column{
		{head: "ms/image", cell: func(c analysis.Candidate) string { return ifKnown(c.Milliseconds, number) }},
		{head: "Parameters", cell: func(c analysis.Candidate) string {
			if c.Milliseconds > 0 { // The time says more, and the page has them further down.
				return missing
			}
			return ifKnown(c.Parameters, millions)
		}},
		{head: "Licence", text: true, cell: func(c analysis.Candidate) string {
			if c.Model == nil {
				return missing
			}
			return cmp.Or(c.Model.Licence, missing)
		}},
		{head: "Verdict", text: true, cell: func(c analysis.Candidate) string { return standing(r, c) }},
	})
}

var labelFreeColumns = []column{
	{head: "RankMe", cell: func(c analysis.Candidate) string { return number(c.RankMe) }},
	{head: "Decay", cell: func(c analysis.Candidate) string { return optional(c.Exponent, number) }},
	{head: "Features", cell: func(c analysis.Candidate) string { return count(c.Dimension) }},
}

// probed guards a cell that needs a probe.
func probed(cell func(analysis.Candidate) string) func(analysis.Candidate) string {
	return func(c analysis.Candidate) string {
		if c.Probe == nil {
			return missing
		}
		return cell(c)
	}
}

// ifKnown formats a number that is 0 when it is unknown.
func ifKnown[T int64 | float64](x T, format func(T) string) string {
	if x == 0 {
		return missing
	}
	return format(x)
}

func standing(r *analysis.Ranking, c analysis.Candidate) string {
	var verdict string
	switch {
	case c.Probe == nil:
		return missing
	case c.Behind == nil:
		verdict = "best"
	case c.TiedWithBest:
		verdict = "tied"
	default:
		verdict = points(-gapToBest(r, c)) + " points"
	}
	switch {
	case c.Recommended:
		return verdict + ", recommended"
	case c.Dropped:
		return verdict + ", dropped at " + counted(c.Samples, "image")
	}
	return verdict
}

func measuresSection(r *analysis.Ranking) section {
	s := section{Name: "Other measures", Title: "What do other measures say?"}
	if !hasProbes(r) {
		rows := figure.Rows{Axis: figure.Axis{Label: "RankMe", Zero: true}}
		for _, c := range r.Ranking {
			rows.Add(c.Name, figure.Estimate{Style: figure.Observed, Value: c.RankMe})
		}
		s.Name, s.Title = "Without labels", "What can be said without labels?"
		s.show(panel{Title: "Directions in use", Figure: rows,
			Caption: "RankMe counts the directions that the features use. It catches a collapse, but wide layers score high whatever they are worth."})
		return s
	}
	s.show(panel{Title: "Transferability scores", Wide: true,
		Table: candidateTable(r.Ranking, slices.Concat([]column{
			{head: "kNN accuracy", cell: func(c analysis.Candidate) string { return optional(c.KNN, percent) }},
			{head: "LogME", cell: func(c analysis.Candidate) string { return optional(c.LogME, number) }},
			{head: "H-score", cell: func(c analysis.Candidate) string { return optional(c.HScore, number) }},
		}, labelFreeColumns, []column{
			{head: "Images/s", cell: func(c analysis.Candidate) string { return ifKnown(c.ImagesPerSecond, number) }},
		})),
		Caption: "Taken on " + counted(r.MeasuredOn, "image") + ", for comparison only: they don't decide the order. Higher is better for kNN, LogME and H-score. RankMe counts " +
			"the directions in use, and the decay is the exponent of how fast the covariance's eigenvalues fall."})
	return s
}
