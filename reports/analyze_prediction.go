package reports

import (
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
	"github.com/rmtfeat/rmtfeat/rmt"
)

func predictionStats(h *cluster.HeldOut) []stat {
	observed := percent(h.Observed) + " observed, held out"
	switch {
	case h.Lead == cluster.ByTwin && h.Twin != nil:
		return []stat{{"Simulated clustering", percent(*h.Twin), observed}}
	case h.Lead == cluster.ByGaussianTwin && h.Gaussian != nil:
		return []stat{{"Simulated clustering", percent(*h.Gaussian), observed}}
	case h.Predicted != nil:
		return []stat{{"Predicted clustering", percent(*h.Predicted), observed}}
	}
	return nil
}

func predictionSection(a *analysis.Analysis) section {
	s := section{Name: "Prediction", Title: "Could the clustering have been predicted?"}
	if a.Clustering != nil && a.Clustering.HeldOut != nil {
		s.say(a.Clustering.HeldOut.Verdict, twinsSentence(a.Clustering.HeldOut))
		s.show(heldOutPanel(a.Clustering.HeldOut))
	}
	if a.Kernels != nil {
		s.say(a.Kernels.Recommendation)
		s.show(kernelPanels(a.Kernels)...)
	}
	return s
}

func twinsSentence(h *cluster.HeldOut) string {
	if h.Twin == nil || h.Gaussian == nil {
		return ""
	}
	return fmt.Sprintf("Simulated Gaussian data with the same class means and covariances cluster at %s. "+
		"With each image's own scale, and the real shape of the classes in the strongest directions, they cluster at %s.", percent(*h.Gaussian), percent(*h.Twin))
}

func heldOutPanel(h *cluster.HeldOut) panel {
	rows := figure.Rows{Axis: clusteringAxis, Rules: []figure.Rule{{Name: "chance", At: h.Chance}}}
	for _, e := range accuracyEstimates(h.KernelAccuracy) {
		label := e.Name
		e.Name = "" // The label makes a legend needless.
		rows.Add(label, e)
	}
	return panel{Title: "Predicted and observed accuracy", Figure: rows,
		Caption: "All the estimates come from other images. The twin is simulated data that share each class's mean and covariance, " +
			"its images' scales and its shape in the few strongest directions. The Gaussian twin shares only the means and covariances. " +
			"Whiskers are one standard deviation."}
}

var clusteringAxis = figure.Axis{Label: "clustering accuracy on held-out images", Percent: true}

// accuracyEstimates returns the observed accuracy, then the predicted one and the twins' where there are any.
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
	add("twin", figure.Generated, k.Twin, k.TwinSpread)
	add("Gaussian twin", figure.Twin, k.Gaussian, k.GaussianSpread)
	return estimates
}

func kernelPanels(kernels *cluster.KernelTable) []panel {
	rows := figure.Rows{Axis: clusteringAxis}
	t := &table{Head: []string{"Kernel", "Predicted", "Observed", "Approximation's error", "Note"}, Text: []int{4}}
	for _, k := range kernels.Rows {
		k.Gaussian, k.Twin = nil, nil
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
		{Title: "Which kernel?", Figure: rows, Caption: "A kernel is how clustering measures the likeness of two images. Best prediction first; the number is the observed accuracy. Choose one with " + SpellOption("Kernel") + "."},
		{Title: "The kernels in numbers", Table: t, Folded: true,
			Caption: "The theory approximates each kernel by a quadratic. The larger that error is, the less the prediction can be trusted."},
	}
}

// gaussianStat adds the spread of the scales, which tells apart features that get the same answer.
func gaussianStat(c *rmt.Concentration) stat {
	s := stat{Label: "Like a Gaussian mixture?", Value: capitalised(string(c.Answer))}
	if i := slices.IndexFunc(c.Checks, func(check rmt.GaussianCheck) bool { return check.Name == rmt.CheckScale }); i >= 0 {
		s.Detail = "distances from a class's centre vary by " + distanceFactor(c.Checks[i].Value)
	}
	return s
}

// departures say how much of a departure from the Gaussian mixture each answer means.
var departures = map[rmt.Answer]string{rmt.Yes: "none", rmt.Roughly: "mild", rmt.No: "strong"}

func gaussianSection(c *rmt.Concentration) section {
	s := section{Name: "Gaussian?", Title: "Do the features behave like a Gaussian mixture?"}
	if c == nil {
		return s
	}
	s.say(c.Verdict)
	checks := &table{Head: []string{"Departure", "Found", "Value", "None up to", "Mild up to", "What it measures"}, Text: []int{1, 5}}
	for _, check := range c.Checks {
		checks.add(capitalised(string(check.Name)), departures[check.Answer], number(check.Value), number(check.Yes), number(check.Roughly), check.Meaning)
	}
	s.show(panel{Title: "The checks", Table: checks, Wide: true})
	for _, tail := range c.Tails {
		s.show(panel{Title: "Tails: " + tail.Name, Narrow: true,
			Figure: figure.Plot{
				X: figure.Axis{Label: "distance from the class's mean, in Gaussian deviations"},
				Y: figure.Axis{Label: "share that lies further", Log: true, Percent: true},
				Series: []figure.Series{
					{Name: "observed", Style: figure.Observed, Mark: figure.Line, X: tail.T, Y: tail.Observed},
					{Name: "Gaussian twin", Style: figure.Twin, Mark: figure.Dashes, X: tail.T, Y: tail.Gaussian},
				},
			},
			Caption: "A line above the dashes means more outliers than Gaussian data would have. The spread is " +
				number(tail.Spread) + " times the Gaussian one, and the tail's exponent is " + number(tail.Exponent) +
				" against " + number(tail.ExponentGaussian) + "."})
	}
	return s
}
