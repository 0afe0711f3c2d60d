package reports

import (
	"cmp"
	"path"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

func comparisonSection(r *analysis.Ranking) section {
	s := section{Name: "Comparison", Title: "How far apart are the candidates?"}
	if !hasProbes(r) {
		return s
	}
	if costs := costPlot(r); len(costs.Series) > 1 {
		s.show(panel{Title: "Accuracy against time", Figure: costs,
			Caption: "Up and to the left is better. The time is that of one image on one core of this machine, without decoding. " +
				"For a candidate that stopped early, the accuracy is its forecast for all the images."})
	}
	if len(r.Ranking) > 1 {
		s.show(gapPanel(r))
	}
	if sentences := learningSentences(r.Ranking[0].Probe); len(sentences) > 0 {
		s.say("These figures are for the best candidate. " + strings.Join(sentences, " "))
	}
	s.show(curvesPanel(r))
	s.showRemedies("The best candidate: more labels, or better features?", r.Ranking[0].Probe)
	recall := recallPanel(r.Ranking[0].Probe)
	recall.Title = "The best candidate's accuracy by class"
	s.show(recall)
	if len(r.Pairs) > 0 {
		s.show(pairsPanel(r))
	}
	return s
}

// figureName fits a legend: the model without its owner, tag and layer, if that tells it from the others.
func figureName(candidates []analysis.Candidate, i int) string {
	stem := func(c analysis.Candidate) string {
		model, _, _ := strings.Cut(strings.TrimPrefix(c.Name, "hf:"), ":")
		name, _, _ := strings.Cut(path.Base(model), ".")
		return name
	}
	for j, other := range candidates {
		if j != i && stem(other) == stem(candidates[i]) {
			return candidates[i].Name
		}
	}
	return cmp.Or(stem(candidates[i]), candidates[i].Name)
}

func gapPanel(r *analysis.Ranking) panel {
	candidates := r.Ranking
	rows := figure.Rows{Axis: figure.Axis{Label: "accuracy points, against the best", Points: true}, Rules: []figure.Rule{{Name: "the best"}}}
	for i, c := range candidates {
		e := figure.Estimate{Name: "best or tied", Style: figure.Observed}
		if !c.TiedWithBest {
			e.Name, e.Style = "worse, or dropped for its loss", figure.Predicted
		}
		if c.Behind != nil {
			e.Value, e.Interval = -gapToBest(r, c), [2]float64{-c.Behind.Interval[1], -c.Behind.Interval[0]}
		}
		rows.Add(figureName(candidates, i), e)
	}
	return panel{Title: "Distance from the best", Figure: rows,
		Caption: "Each is compared with the best on the same images. A 95% interval that reaches the dashed line is a tie."}
}

func curvesPanel(r *analysis.Ranking) panel {
	candidates, cut := first(r.Ranking, 6)
	plot := learningPlot()
	for i, c := range candidates {
		if c.Probe == nil {
			continue
		}
		forecast, measured := forecastSeries(figureName(r.Ranking, i), figure.Nth(i), c.Probe), measuredCurve(figureName(r.Ranking, i), figure.Nth(i), c.Probe)
		if !c.Recommended {
			forecast.Range, measured.Range = nil, nil
		}
		plot.Series = append(plot.Series, measured, forecast)
	}
	if r.TargetAccuracy > 0 {
		plot.Rules = append(plot.Rules, figure.Rule{Name: "target", At: r.TargetAccuracy})
	}
	return panel{Title: "What more labels would buy", Figure: plot,
		Caption: "Points are measured and lines are forecast. The whiskers and the band are the recommended candidate's 95% intervals." + cut}
}

func costPlot(r *analysis.Ranking) figure.Plot {
	plot := figure.Plot{X: figure.Axis{Label: "milliseconds for one image", Log: true}, Y: figure.Axis{Label: "accuracy", Percent: true}}
	for i, c := range r.Ranking {
		if c.Probe == nil || c.Milliseconds == 0 {
			continue
		}
		point := measuredSeries(figureName(r.Ranking, i), figure.Nth(i), c.Probe)
		if point.X[0] = c.Milliseconds; c.AtTarget != nil {
			point.Y[0], point.Range[0] = c.AtTarget.Accuracy, c.AtTarget.Interval
		}
		plot.Series = append(plot.Series, point)
	}
	if r.MaxLatency > 0 {
		plot.Rules = []figure.Rule{{Name: "limit", At: r.MaxLatency, Vertical: true}}
	}
	return plot
}

func pairsPanel(r *analysis.Ranking) panel {
	labels := map[string]string{}
	for _, c := range r.Ranking {
		labels[c.Name] = label(c)
	}
	pairs, cut := first(r.Pairs, maxListed)
	t := &table{Head: []string{"First", "Second", "Lead, in points", "95% interval", "Images", "Verdict"}, Text: []int{1, 5}}
	for _, pair := range pairs {
		verdict := "settled"
		if pair.Tied {
			verdict = "tied; about " + counted(pair.ToSettle, "image") + " would settle it"
		}
		t.add(labels[pair.First], labels[pair.Second], points(pair.Difference.Difference), between(pair.Interval, points), count(pair.Samples), verdict)
	}
	return panel{Title: "Every pair", Table: t, Folded: true, Caption: cut}
}
