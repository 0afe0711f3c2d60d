package reports

import (
	"fmt"
	"math"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

func kernelSection(a *analysis.Analysis) section {
	s := section{Name: "Kernel", Title: "What does the kernel add?"}
	if t := a.Taylor; t != nil {
		s.say(fmt.Sprintf("The kernel is how clustering measures the likeness of two images. In high dimension distances are nearly equal, so a kernel acts like a simple quadratic. "+
			"Here they vary by %s, and that quadratic is %s away from the %s kernel.", percent(t.DistanceSpread), percent(t.Error), t.Kernel))
		if t.Spectrum != nil && t.Spectrum.Density != nil {
			s.say("The kernel's eigenvalues, on images that the prediction never saw, " + densityFit(t.Spectrum.Density) + ".")
		}
		if t.Spectrum != nil {
			s.show(spectrumPanel("Eigenvalues of the kernel matrix", *t.Spectrum))
		}
		if t.Signal != nil {
			s.show(signalPanel(t.Signal))
		}
		if t.Spectrum != nil {
			s.show(spikePanels(" of the kernel", *t.Spectrum, len(t.Traces) > 1)...)
		}
	}
	if h := a.Hermite; h != nil {
		s.say(h.Verdict)
		s.show(hermitePanel(h))
	}
	if facts := coefficients(a.Taylor, a.Hermite); len(facts) > 0 {
		s.show(panel{Title: "Coefficients", Facts: facts, Folded: true})
	}
	if a.Taylor != nil && a.Gram != nil && len(a.Taylor.Traces) == len(a.Gram.Classes) {
		s.show(covariancePanel(a.Taylor, a.Gram.Classes))
	}
	return s
}

func signalPanel(shares *cluster.SignalShares) panel {
	rows := figure.Rows{Axis: figure.Axis{Label: "share of the class signal", Percent: true, Zero: true}}
	rows.Add("means", figure.Estimate{Style: figure.Predicted, Value: shares.Means})
	rows.Add("sizes of covariances", figure.Estimate{Style: figure.Predicted, Value: shares.Traces})
	rows.Add("shapes of covariances", figure.Estimate{Style: figure.Predicted, Value: shares.Shapes})
	return panel{Title: "What tells the classes apart", Figure: rows,
		Caption: "A linear method sees only the means. The rest is what the kernel adds."}
}

func hermitePanel(h *cluster.HermiteComparison) panel {
	plot := densityPlot(&h.Density, math.Inf(1),
		eigenvalues{"observed", figure.Observed, h.Eigenvalues},
		eigenvalues{"linear model", figure.Twin, h.Linear})
	return panel{Title: "Eigenvalues of the kernel " + h.Kernel, Figure: plot,
		Caption: fmt.Sprintf("On %s, each scaled to the same variance. An inner-product kernel should have the spectrum of a linear one plus noise.",
			counted(h.Dimension, "principal component"))}
}

func coefficients(t *cluster.TaylorComparison, h *cluster.HermiteComparison) (facts []fact) {
	if t != nil {
		facts = append(facts,
			fact{"Taylor expansion", t.Kernel},
			fact{"τ", number(t.Tau) + ", the mean of ‖x − y‖²/p"},
			fact{"f, f′, f″", number(t.Derivatives[0]) + ", " + number(t.Derivatives[1]) + ", " + number(t.Derivatives[2])},
			fact{"κ", number(t.Kappa) + ", the shift of the spectrum"},
			fact{"‖K − K̃‖/‖K‖", percent(t.Error)})
	}
	if h != nil {
		facts = append(facts,
			fact{"Hermite expansion", h.Kernel},
			fact{"a₀, a₁, a₂", coefficient(h.A0) + ", " + coefficient(h.A1) + ", " + coefficient(h.A2)},
			fact{"ν", number(h.Nu)},
			fact{"Linear model", "a₁XXᵀ/p + √(ν − a₁²) Z/√p, less its diagonal"})
	}
	return facts
}

// coefficient hides the rounding error of a quadrature whose exact value is 0.
func coefficient(x float64) string { return number(math.Round(x*1e9) / 1e9) }

func covariancePanel(t *cluster.TaylorComparison, classes []string) panel {
	rows := &table{Head: []string{"Class", "Size, tₐ", "Shape, Tₐₐ", "Spread of ψ"}}
	for a, class := range classes {
		rows.add(class, number(t.Traces[a]), number(t.Products[a][a]), number(t.PsiSpread[a]))
	}
	return panel{Title: "Covariances by class", Table: rows, Folded: true,
		Caption: "tₐ = tr(Σₐ − Σ°)/√p and Tₐₐ = tr(Σₐ²)/p, where Σ° is the pooled covariance; ψ = (‖x − μₐ‖² − tr Σₐ)/p."}
}
