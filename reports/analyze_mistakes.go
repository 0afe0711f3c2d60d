package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// maxMatrixClasses is the most classes whose confusion matrix has room for every name and number.
const maxMatrixClasses = 12

// aboveChance says whether a probe has learnt anything. If not, its mistakes mean nothing.
func aboveChance(p *transfer.Probe) bool { return p != nil && p.Interval[0] > p.Chance }

// mistakesSentence names the hardest classes and the costliest pair, for the summary.
func mistakesSentence(a *analysis.Analysis) string {
	if a.Mistakes == nil || !aboveChance(a.Probe) || len(a.Mistakes.Pairs) == 0 {
		return ""
	}
	rows := slices.DeleteFunc(a.Mistakes.HardestFirst(), func(row transfer.ClassConfusions) bool { return row.Right == row.Count })
	var hardest []string
	for _, row := range rows[:min(len(rows), 3, 1+len(a.Classes)/10)] {
		hardest = append(hardest, fmt.Sprintf("%s (%s)", className(a.Classes, row.Class), percent(row.Accuracy())))
	}
	text := fmt.Sprintf("The hardest %s %s.", either(len(hardest) == 1, "class is", "classes are"), words.List(hardest))
	if pair := a.Mistakes.Pairs[0]; len(a.Probe.Classes) > 2 {
		text += fmt.Sprintf(" The costliest confusion is between %s, at %s of accuracy.", pairName(a, pair), words.Points(pair.Cost))
	}
	return text
}

func pairName(a *analysis.Analysis, pair transfer.ConfusedPair) string {
	return className(a.Classes, pair.Classes[0]) + " and " + className(a.Classes, pair.Classes[1])
}

func pairID(place int) string { return "pair-" + strconv.Itoa(place) }

// mistakesSection leads from the hardest classes to what they are taken for, and from there to the pictures.
func mistakesSection(a *analysis.Analysis) section {
	s := section{Name: "Mistakes", Title: "Which classes get confused?"}
	if a.Mistakes == nil {
		return s
	}
	s.say(mistakesSentence(a))
	if len(a.Mistakes.Pairs) == 0 {
		s.say("No image was taken for another class.")
	}
	s.say("Each image was judged by a classifier that had not seen it. The file " + PredictionsName + " gives every prediction.")
	rows := a.Mistakes.HardestFirst()
	s.show(takenForPanel(a, rows), confusionMatrixPanel(a, rows))
	for place, pair := range a.Mistakes.Pairs {
		s.show(confusedPairPanel(a, place, pair))
	}
	return s
}

func takenForPanel(a *analysis.Analysis, rows []transfer.ClassConfusions) panel {
	rows, cut := first(rows, maxMatrixClasses)
	t := &table{Head: []string{"Class", "Recognised", "Most often taken for", "And then for"}, Text: []int{2, 3}, Links: map[[2]int]string{}}
	for i, row := range rows {
		cells := []string{className(a.Classes, row.Class), percent(row.Accuracy()), "", ""}
		for j, cell := range row.TakenFor[:min(len(row.TakenFor), 2)] {
			cells[2+j] = fmt.Sprintf("%s (%s)", className(a.Classes, cell.Predicted), count(cell.Count))
			if place := slices.IndexFunc(a.Mistakes.Pairs, func(p transfer.ConfusedPair) bool { return p.Is(cell.Class, cell.Predicted) }); place >= 0 {
				t.Links[[2]int{i, 2 + j}] = pairID(place)
			}
		}
		t.add(cells...)
	}
	return panel{Title: "What each class is taken for", Table: t,
		Caption: "Hardest first, with the number of images in brackets. A link leads to examples below." + cut}
}

// matrixClasses returns all the classes or, of many, the hardest, each followed by the two that it is most taken for.
func matrixClasses(rows []transfer.ClassConfusions) (classes []int) {
	for _, row := range rows {
		classes = append(classes, row.Class)
	}
	if len(rows) <= maxMatrixClasses {
		return slices.Sorted(slices.Values(classes))
	}
	classes = nil
	add := func(class int) {
		if len(classes) < maxMatrixClasses-1 && !slices.Contains(classes, class) { // One column is for the others.
			classes = append(classes, class)
		}
	}
	for _, row := range rows {
		add(row.Class)
		for _, cell := range row.TakenFor[:min(len(row.TakenFor), 2)] {
			add(cell.Predicted)
		}
	}
	return classes
}

func confusionMatrixPanel(a *analysis.Analysis, rows []transfer.ClassConfusions) panel {
	classes := matrixClasses(rows)
	m := figure.Matrix{RowTitle: "true class", ColumnTitle: "taken for", Confusion: true}
	for _, class := range classes {
		m.Rows = append(m.Rows, className(a.Classes, class))
	}
	m.Columns = slices.Clone(m.Rows)
	caption := "Numbers of images. The darker a cell, the larger its share of the row."
	if len(classes) < len(rows) {
		m.Columns = append(m.Columns, "any other")
		caption += fmt.Sprintf(" Of %s classes, these are the hardest and those that they are taken for; report.json has them all.", count(len(rows)))
	}
	for range classes {
		m.Values = append(m.Values, make([]float64, len(m.Columns)))
	}
	for _, cell := range a.Mistakes.Confusion {
		row, column := slices.Index(classes, cell.Class), slices.Index(classes, cell.Predicted)
		if column < 0 {
			column = len(classes)
		}
		if row >= 0 {
			m.Values[row][column] += float64(cell.Count)
		}
	}
	return panel{Title: "Confusion matrix", Figure: m, Caption: caption}
}

func confusedPairPanel(a *analysis.Analysis, place int, pair transfer.ConfusedPair) panel {
	p := panel{ID: pairID(place), Wide: true, Title: fmt.Sprintf("Confusing %s costs %s", pairName(a, pair), words.Points(pair.Cost))}
	if split := a.Probe.Pair(a.Classes[pair.Classes[0]].Name, a.Classes[pair.Classes[1]].Name); split != nil {
		p.Caption = remedyWords(*split)
	}
	for side, examples := range pair.Examples {
		class, other := a.Classes[pair.Classes[side]], a.Classes[pair.Classes[1-side]]
		s := strip{Label: fmt.Sprintf("%s taken for %s: %s of %s", class.Name, other.Name, count(pair.Counts[side]), counted(class.Count, "image"))}
		if len(examples) < pair.Counts[side] {
			s.Label += ", such as these"
		}
		for _, example := range examples {
			s.Pictures = append(s.Pictures, picture{example.Path, example.JPEG})
		}
		p.Strips = append(p.Strips, s)
	}
	return p
}

// suspectsSentence says where to look for wrong labels, for the summary.
func suspectsSentence(a *analysis.Analysis) string {
	if a.Mistakes == nil || !aboveChance(a.Probe) || len(a.Mistakes.Suspects) == 0 {
		return ""
	}
	top := a.Mistakes.Suspects[0]
	return fmt.Sprintf("The label most worth checking is that of %s: it says %s, and the classifier says %s.",
		top.Path, className(a.Classes, top.Class), className(a.Classes, top.Predicted))
}

func suspectsSection(a *analysis.Analysis) section {
	s := section{Name: "Wrong labels?", Title: "Which labels might be wrong?"}
	if suspectsSentence(a) == "" {
		return s
	}
	suspects, mistakes := a.Mistakes.Suspects, 0
	for _, row := range a.Mistakes.HardestFirst() {
		mistakes += row.Count - row.Right
	}
	s.say("These images fit their labels least, by the classifier and by the images that are most like them. " +
		"Look before you relabel: an unusual image with the right label ranks high too.")
	p := panel{Title: "Labels to check", Wide: true, Tiles: true, Caption: "The most suspect first."}
	if len(suspects) < mistakes {
		p.Caption += fmt.Sprintf(" These are %d of the %s mistakes; for the rest, sort %s by suspicion.", len(suspects), count(mistakes), PredictionsName)
	}
	t := &table{Head: []string{"Image", "Label", "Looks like", "Confidence"}, Text: []int{1, 2}}
	for _, o := range suspects {
		label, predicted := className(a.Classes, o.Class), className(a.Classes, o.Predicted)
		t.add(o.Path, label, predicted, percent(o.Confidence))
		p.Strips = append(p.Strips, strip{Label: fmt.Sprintf("Labelled %s, looks like %s", label, predicted), Pictures: []picture{{o.Path, o.JPEG}}})
	}
	if !slices.ContainsFunc(suspects, func(o transfer.Outcome) bool { return o.JPEG != nil }) {
		p.Strips, p.Table = nil, t
	}
	s.show(p)
	return s
}
