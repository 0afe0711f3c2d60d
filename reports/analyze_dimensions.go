package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

func reductionSection(a *analysis.Analysis) section {
	s := section{Name: "Dimensions", Title: "How many dimensions are needed?"}
	r := a.Reduction
	if r == nil || len(r.Points) < 2 || !aboveChance(a.Probe) {
		return s
	}
	if most := r.Points[len(r.Points)-2]; r.Enough.Dimensions == a.Dimension {
		s.say(fmt.Sprintf("Keep them all: compressed to %s, the features give %s, against %s.",
			counted(most.Dimensions, "dimension"), percent(most.Accuracy), percent(a.Probe.Accuracy)))
	} else {
		s.say(fmt.Sprintf("Compressed to %s, the features still give %s, against %s with all %s.",
			counted(r.Enough.Dimensions, "dimension"), percent(r.Enough.Accuracy), percent(a.Probe.Accuracy), count(a.Dimension)))
	}
	line := figure.Series{Style: figure.Observed, Mark: figure.Line}
	t := &table{Head: []string{"Dimensions", "Accuracy", "Change, in points"}}
	for i, point := range r.Points {
		t.add(count(point.Dimensions), percent(point.Accuracy), points(words.Difference(point.Accuracy, a.Probe.Accuracy)))
		if point == r.Enough {
			t.Marked = []int{i}
		}
		line.X = append(line.X, float64(point.Dimensions))
		line.Y = append(line.Y, point.Accuracy)
		line.Range = append(line.Range, point.Interval)
	}
	chosen := figure.Series{Name: "fewest within a point of all", Style: figure.Observed, Mark: figure.Points,
		X: []float64{float64(r.Enough.Dimensions)}, Y: []float64{r.Enough.Accuracy}}
	s.show(panel{Title: "Accuracy with fewer dimensions",
		Figure: figure.Plot{
			X:      figure.Axis{Label: "dimensions kept", Log: true, Whole: true},
			Y:      figure.Axis{Label: "accuracy", Percent: true},
			Series: []figure.Series{line, chosen},
			Rules:  []figure.Rule{{Name: "chance", At: a.Probe.Chance}},
		},
		Caption: "The classifier is trained anew on the directions in which the features vary most (PCA). " +
			"The band is the 95% interval. Fewer dimensions make stored features smaller and searches faster."},
		panel{Title: "The same in numbers", Table: t})
	return s
}
