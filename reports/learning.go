package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// showLearningCurve adds the accuracy with fewer labels and with more, as far as they are known.
func (s *section) showLearningCurve(p *transfer.Probe) {
	sentences := learningSentences(p)
	if len(sentences) == 0 {
		return
	}
	s.say(strings.Join(sentences, " "))
	caption := "The points are measured, by training on fewer of these images."
	if len(p.Forecast) > 0 {
		caption += " The line and its 95% band are forecast. Where it flattens, better features will help more than more labels."
	}
	s.show(panel{Title: "What more labels would buy", Caption: caption,
		Figure: learningPlot(forecastSeries("forecast", figure.Predicted, p), measuredCurve("measured", figure.Observed, p))})
	s.showRemedies("More labels, or better features?", p)
}

func learningSentences(p *transfer.Probe) (sentences []string) {
	if len(p.Measured) > 0 {
		fewer := p.Measured[max(0, len(p.Measured)-2)]
		sentences = append(sentences, fmt.Sprintf("With only %s the classifier scores %s.", counted(fewer.N, "label"), percent(fewer.Accuracy)))
	}
	if len(p.Forecast) == 0 || p.Forecast[len(p.Forecast)-1].N <= p.Samples {
		return sentences
	}
	last := p.Forecast[len(p.Forecast)-1]
	if e := p.Evidence(); e != nil && !e.AboveChance {
		return append(sentences, "It is too near chance to tell whether more labels would help, so the forecast is flat.")
	}
	return append(sentences, fmt.Sprintf("With %s labels, %d times as many as now, expect %s (%s).",
		count(last.N), transfer.Horizon, percent(last.Accuracy), between(last.Interval, percent)))
}

func neededWords(needed *transfer.Needed) string {
	switch {
	case needed.AtMost:
		return count(needed.N) + " or fewer"
	case needed.N > 0:
		return "about " + count(needed.N)
	case needed.Bound != nil:
		return fmt.Sprintf("over %s, which give %s", count(needed.Bound.N), percent(needed.Bound.Accuracy))
	}
	return "beyond what can be forecast"
}

var remedyNames = map[transfer.Remedy]string{
	transfer.MoreLabels: "more labels", transfer.OtherLayers: "other layers", transfer.OtherBackbone: "another backbone",
}

// removableShare is rounded to a twentieth, which is about as well as it is known.
func removableShare(pair transfer.PairError) string {
	return fmt.Sprintf("%d%%", 5*int(20*pair.Removable/pair.Error+0.5))
}

// remedyWords says what would tell a pair of classes apart.
func remedyWords(pair transfer.PairError) string {
	removes := fmt.Sprintf("%d times the labels would remove about %s of these mistakes", transfer.Horizon, removableShare(pair))
	if pair.Remedy == transfer.MoreLabels {
		return "Label more images: " + removes + "."
	}
	return fmt.Sprintf("Try %s: %s, and the rest would stay with these features.", remedyNames[pair.Remedy], removes)
}

// showRemedies adds a table of the most confused pairs of classes, if there are any.
func (s *section) showRemedies(title string, p *transfer.Probe) {
	const shown = 5
	if len(p.Pairs) == 0 {
		return
	}
	t := &table{Head: []string{"Classes", "Confused now", "With " + counted(p.Pairs[0].N, "label"), "Try"}, Text: []int{3}}
	for _, pair := range p.Pairs[:min(shown, len(p.Pairs))] {
		t.add(pair.Classes[0]+" and "+pair.Classes[1], percent(pair.Error), percent(pair.Remaining), remedyNames[pair.Remedy])
	}
	s.show(panel{Title: title, Table: t,
		Caption: "The share of the two classes' new images that would be taken for the other. It is lower than the share counted here, " +
			"since the worst pairs owe some of their count to chance. More labels are advised where they would remove a third of it."})
}

func learningPlot(series ...figure.Series) figure.Plot {
	return figure.Plot{
		X:      figure.Axis{Label: "labelled images", Log: true, Whole: true},
		Y:      figure.Axis{Label: "accuracy", Percent: true},
		Series: series,
	}
}

func pointSeries(name string, style figure.Style, mark figure.Mark, curve []transfer.Point) figure.Series {
	s := figure.Series{Name: name, Style: style, Mark: mark}
	for _, point := range curve {
		s.X = append(s.X, float64(point.N))
		s.Y = append(s.Y, point.Accuracy)
		s.Range = append(s.Range, point.Interval)
	}
	return s
}

// forecastSeries leaves out a point below the labels at hand, which was measured.
func forecastSeries(name string, style figure.Style, p *transfer.Probe) figure.Series {
	return pointSeries(name, style, figure.Line, slices.DeleteFunc(slices.Clone(p.Forecast), func(point transfer.Point) bool { return point.N < p.Samples }))
}

func measuredSeries(name string, style figure.Style, p *transfer.Probe) figure.Series {
	return figure.Series{Name: name, Style: style, Mark: figure.Points,
		X: []float64{float64(p.Samples)}, Y: []float64{p.Accuracy}, Range: [][2]float64{p.Interval}}
}

// measuredCurve is measuredSeries with the points at fewer labels.
func measuredCurve(name string, style figure.Style, p *transfer.Probe) figure.Series {
	now := transfer.Point{N: p.Samples, Accuracy: p.Accuracy, Interval: p.Interval}
	return pointSeries(name, style, figure.Points, append(slices.Clone(p.Measured), now))
}
