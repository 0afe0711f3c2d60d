package reports

import (
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// showLearningCurve adds what more labels would buy, if that could be forecast.
func (s *section) showLearningCurve(p *transfer.Probe) {
	if len(p.Forecast) > 0 {
		s.show(panel{Title: "What more labels would buy",
			Figure: learningPlot(forecastSeries("forecast", figure.Predicted, p), measuredSeries("measured", figure.Observed, p)),
			Caption: "The point is measured; the line and its 95% band are forecast. " +
				"Where the line flattens, a better backbone will help more than more labels."})
	}
}

func learningPlot(series ...figure.Series) figure.Plot {
	return figure.Plot{
		X:      figure.Axis{Label: "labelled images", Log: true, Whole: true},
		Y:      figure.Axis{Label: "accuracy", Percent: true},
		Series: series,
	}
}

func forecastSeries(name string, style figure.Style, p *transfer.Probe) figure.Series {
	s := figure.Series{Name: name, Style: style, Mark: figure.Line}
	for _, point := range p.Forecast {
		s.X, s.Y, s.Range = append(s.X, float64(point.N)), append(s.Y, point.Accuracy), append(s.Range, point.Interval)
	}
	return s
}

func measuredSeries(name string, style figure.Style, p *transfer.Probe) figure.Series {
	return figure.Series{Name: name, Style: style, Mark: figure.Points,
		X: []float64{float64(p.Samples)}, Y: []float64{p.Accuracy}, Range: [][2]float64{p.Interval}}
}
