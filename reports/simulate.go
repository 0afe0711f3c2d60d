package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/simulate"
)

func simulationPage(s *simulate.Simulation) page {
	p := page{
		Command:  "simulate",
		Subject:  []string{counted(len(s.Experiments), "experiment"), fmt.Sprint("seed ", s.Seed)},
		Headline: "Random matrix theory, drawn over simulations of it",
	}
	for _, e := range s.Experiments {
		p.Answers = append(p.Answers, e.Finding)
		p.add(experimentSection(e))
	}
	if len(s.Experiments) == 1 {
		p.Headline, p.Answers = s.Experiments[0].Finding, nil
	}
	return p
}

func experimentSection(e simulate.Experiment) section {
	s := section{Name: e.Name, Title: e.Title, Text: []string{e.Text, e.Finding}}
	for _, f := range e.Figures {
		s.show(panel{Title: f.Title, Caption: f.Caption, Figure: experimentPlot(f)})
	}
	if len(e.Measures) > 0 {
		measures := &table{Head: []string{"Measure", "Simulated", "Theory"}}
		for _, m := range e.Measures {
			measures.add(m.Name, number(m.Observed), optional(m.Expected, number))
		}
		s.show(panel{Title: "In numbers", Table: measures})
	}
	return s
}

func experimentPlot(f simulate.Figure) figure.Plot {
	plot := figure.Plot{X: figure.Axis{Label: f.XLabel, Log: f.LogX}, Y: figure.Axis{Label: f.YLabel, Log: f.LogY}}
	for i, s := range f.Series {
		series := figure.Series{Name: s.Name, Style: figure.Nth(i), Mark: figure.Line, X: s.X, Y: s.Y}
		switch {
		case s.Kind == simulate.Histogram && len(s.X) > 1:
			series.Mark, series.X, plot.Y.Zero = figure.Bars, binEdges(s.X), true
		case s.Kind == simulate.Points && len(s.X) > maxRows:
			series.Mark = figure.Cloud
		case s.Kind != simulate.Line:
			series.Mark = figure.Points
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

// binEdges returns the edges of equal bins with the given centres.
func binEdges(centres []float64) []float64 {
	return lists.Of(len(centres)+1, func(i int) float64 { return centres[0] + (float64(i)-0.5)*(centres[1]-centres[0]) })
}
