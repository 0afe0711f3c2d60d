package reports

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func predictionStats(h *cluster.HeldOut) []stat {
	observed := percent(h.Observed) + " observed, held out"
	switch {
	case h.Gaussian != nil && (h.Lead == "gaussian" || h.Predicted == nil):
		return []stat{{"Gaussian twin's clustering", percent(*h.Gaussian), observed}}
	case h.Predicted != nil:
		return []stat{{"Predicted clustering", percent(*h.Predicted), observed}}
	}
	return nil
}

func predictionSection(a *analysis.Analysis) section {
	s := section{Name: "Prediction", Title: "Could the clustering have been predicted?"}
	if a.Clustering != nil && a.Clustering.HeldOut != nil {
		s.say(a.Clustering.HeldOut.Verdict)
		s.show(heldOutPanel(a.Clustering.HeldOut))
	}
	if a.Kernels != nil {
		s.say(a.Kernels.Recommendation)
		s.show(kernelPanels(a.Kernels)...)
	}
	return s
}

func heldOutPanel(h *cluster.HeldOut) panel {
	rows := figure.Rows{Axis: clusteringAxis, Rules: []figure.Rule{{Name: "chance", At: h.Chance}}}
	estimates := accuracyEstimates(h.KernelAccuracy)
	if h.Lead == "gaussian" {
		slices.Reverse(estimates[1:])
	}
	for _, e := range estimates {
		label := e.Name
		e.Name = "" // The label makes a legend needless.
		rows.Add(label, e)
	}
	return panel{Title: "Predicted and observed accuracy", Figure: rows,
		Caption: "The prediction uses only each class's mean and covariance, taken from other images. The twin is " +
			"synthetic Gaussian data with those means and covariances. Whiskers are one standard deviation."}
}

var clusteringAxis = figure.Axis{Label: "clustering accuracy on held-out images", Percent: true}

// accuracyEstimates returns the observed accuracy, then the predicted one and the twin's where there are any.
func accuracyEstimates(k cluster.KernelAccuracy) (estimates []figure.Estimate) {
	add := func(name string, style figure.Style, value, spread *float64) {
		if value == nil {
			return
		}
		e := figure.Estimate{Name: name, Style: style, Value: *value}
		if spread != nil {
			e.Interval = around(*value, *spread)
		}
		estimates = append(estimates, e)
	}
	add("observed", figure.Observed, &k.Observed, &k.ObservedSpread)
	add("predicted", figure.Predicted, k.Predicted, k.PredictedSpread)
	add("Gaussian twin", figure.Twin, k.Gaussian, k.GaussianSpread)
	return estimates
}

func kernelPanels(kernels *cluster.KernelTable) []panel {
	rows := figure.Rows{Axis: clusteringAxis}
	t := &table{Head: []string{"Kernel", "Predicted", "Observed", "Linearisation error", "Note"}, Text: []int{4}}
	for _, k := range kernels.Rows {
		k.Gaussian = nil
		rows.Add(k.Kernel, accuracyEstimates(k.KernelAccuracy)...)
		note := k.Reason
		if k.Chosen {
			note = "Used here. " + note
		}
		if k.Kernel == kernels.Recommended {
			note = "Recommended. " + note
		}
		t.add(k.Kernel, optional(k.Predicted, percent), percent(k.Observed), optional(k.TaylorError, percent), note)
	}
	return []panel{
		{Title: "Which kernel?", Figure: rows, Caption: "Best prediction first; the number is the observed accuracy. Choose one with " + SpellOption("Kernel") + "."},
		{Title: "The kernels in numbers", Table: t, Folded: true,
			Caption: "The linearisation error is ‖K − K̃‖/‖K‖. The larger it is, the less the prediction can be trusted."},
	}
}

func gaussianStat(c *rmt.Concentration) stat {
	passed := 0
	for _, check := range c.Checks {
		if check.Answer == "yes" {
			passed++
		}
	}
	return stat{"Like a Gaussian mixture?", capitalised(string(c.Answer)), count(passed) + " of " + counted(len(c.Checks), "check") + " say yes"}
}

func gaussianSection(c *rmt.Concentration) section {
	s := section{Name: "Gaussian?", Title: "Do the features behave like a Gaussian mixture?"}
	if c == nil {
		return s
	}
	s.say(c.Verdict)
	checks := &table{Head: []string{"Check", "Answer", "Value", "Yes up to", "Roughly up to", "What it measures"}, Text: []int{1, 5}}
	for _, check := range c.Checks {
		checks.add(capitalised(string(check.Name)), string(check.Answer), number(check.Value), number(check.Yes), number(check.Roughly), check.Meaning)
	}
	s.show(panel{Title: "The checks", Table: checks, Wide: true})
	for _, tail := range c.Tails {
		s.show(panel{Title: "Tails: " + tail.Name, Narrow: true,
			Figure: figure.Plot{
				X: figure.Axis{Label: "distance from the class's mean, in the twin's deviations"},
				Y: figure.Axis{Label: "share that lies further", Log: true, Percent: true},
				Series: []figure.Series{
					{Name: "observed", Style: figure.Observed, Mark: figure.Line, X: tail.T, Y: tail.Observed},
					{Name: "Gaussian twin", Style: figure.Twin, Mark: figure.Dashes, X: tail.T, Y: tail.Gaussian},
				},
			},
			Caption: "A line above the twin's means more outliers than Gaussian data would have. The spread is " +
				number(tail.Spread) + " times the twin's, and the tail's exponent is " + number(tail.Exponent) +
				" against " + number(tail.ExponentGaussian) + "."})
	}
	return s
}
