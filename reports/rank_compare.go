package reports

import (
	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

func comparisonSection(r *analysis.Ranking) section {
	s := section{Name: "Comparison", Title: "How far apart are the candidates?"}
	if !hasProbes(r) {
		return s
	}
	if len(r.Ranking) > 1 {
		s.show(gapPanel(r.Ranking))
	}
	s.show(curvesPanel(r))
	if costs := costPlot(r.Ranking); len(costs.Series) > 1 {
		s.show(panel{Title: "Accuracy against speed", Figure: costs, Caption: "Up and to the right is better. Speeds were measured in this run."})
	}
	recall := recallPanel(r.Ranking[0].Probe)
	recall.Title = "The best candidate's accuracy by class"
	s.show(recall)
	if len(r.Pairs) > 0 {
		s.show(pairsPanel(r.Pairs))
	}
	return s
}

func gapPanel(candidates []analysis.Candidate) panel {
	rows := figure.Rows{Axis: figure.Axis{Label: "accuracy points, against the best", Points: true}, Rules: []figure.Rule{{Name: "the best"}}}
	for _, c := range candidates {
		e := figure.Estimate{Name: "best or tied", Style: figure.Observed}
		if !c.TiedWithBest {
			e.Name, e.Style = "worse", figure.Predicted
		}
		if c.Behind != nil {
			e.Value, e.Interval = -c.Behind.Difference, [2]float64{-c.Behind.Interval[1], -c.Behind.Interval[0]}
		}
		rows.Add(c.Name, e)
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
		forecast, measured := forecastSeries(c.Name, figure.Nth(i), c.Probe), measuredSeries(c.Name, figure.Nth(i), c.Probe)
		if !c.Recommended {
			forecast.Range = nil
		}
		plot.Series = append(plot.Series, measured, forecast)
	}
	if r.TargetAccuracy > 0 {
		plot.Rules = append(plot.Rules, figure.Rule{Name: "target", At: r.TargetAccuracy})
	}
	return panel{Title: "What more labels would buy", Figure: plot,
		Caption: "Points are measured and lines are forecast. The band is the recommended candidate's 95% interval." + cut}
}

func costPlot(candidates []analysis.Candidate) figure.Plot {
	plot := figure.Plot{X: figure.Axis{Label: "images a second", Log: true}, Y: figure.Axis{Label: "accuracy", Percent: true}}
	for i, c := range candidates {
		if c.Probe != nil && c.ImagesPerSecond > 0 {
			point := measuredSeries(c.Name, figure.Nth(i), c.Probe)
			point.X = []float64{c.ImagesPerSecond}
			plot.Series = append(plot.Series, point)
		}
	}
	return plot
}

func pairsPanel(pairs []analysis.CandidatePair) panel {
	pairs, cut := first(pairs, maxListed)
	t := &table{Head: []string{"First", "Second", "Lead, in points", "95% interval", "Images", "Verdict"}, Text: []int{1, 5}}
	for _, pair := range pairs {
		verdict := "settled"
		if pair.Tied {
			verdict = "tied; about " + counted(pair.ToSettle, "image") + " would settle it"
		}
		t.add(pair.First, pair.Second, points(pair.Difference.Difference), between(pair.Interval, points), count(pair.Samples), verdict)
	}
	return panel{Title: "Every pair", Table: t, Folded: true, Caption: cut}
}
