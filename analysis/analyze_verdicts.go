package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/words"
)

// taylorLimit is the largest ‖K − K̃‖/‖K‖ at which a prediction is trusted.
// Up to there, on real features, it is usually closer to the observed accuracy than the twin.
const taylorLimit = 0.5

// grade picks one of three words by the size of an error.
func grade(value, good, fair float64, grades ...string) string {
	switch {
	case value <= good:
		return grades[0]
	case value <= fair:
		return grades[1]
	}
	return grades[2]
}

// conclude writes the verdicts, and the summary that opens the report.
func (a *analyzer) conclude() {
	r := a.result
	say := func(sentences ...string) {
		if text := strings.TrimSpace(strings.Join(sentences, " ")); text != "" {
			r.Summary = append(r.Summary, text)
		}
	}
	say(r.probeSentence())
	say(r.clusteringSentence())
	if r.Clustering != nil && r.Clustering.HeldOut != nil {
		r.concludeHeldOut(len(a.split.labels))
		say(r.Clustering.HeldOut.Verdict)
		if r.Kernels != nil {
			r.Kernels.conclude(r.Clustering.HeldOut.Chance, len(a.split.labels))
		}
	}
	if r.Gram == nil {
		say(r.Omitted["gram"])
		return
	}
	r.Gram.conclude()
	say(r.Gram.Verdict, a.split.leftOut(len(r.Classes)))
	if r.Concentration != nil {
		if len(r.Classes) < 2 {
			r.Concentration.Verdict += " With no classes to go by, all the images were tested as one Gaussian, which is a harder test."
		}
		say(r.Concentration.Verdict)
	}
}

func (r *Analysis) probeSentence() string {
	p := r.Probe
	if p == nil {
		return ""
	}
	if p.Interval[0] <= p.Chance {
		return fmt.Sprintf("These features show no sign of the classes: a linear probe scores %s, and chance is %s.",
			words.Percent(p.Accuracy), words.Percent(p.Chance))
	}
	return fmt.Sprintf("A linear probe on these features labels %s of unseen images correctly (95%% interval: %s to %s).",
		words.Percent(p.Accuracy), words.Percent(p.Interval[0]), words.Percent(p.Interval[1]))
}

func (r *Analysis) clusteringSentence() string {
	switch c := r.Clustering; {
	case c == nil:
		return "The images couldn't be clustered. " + r.Omitted["clustering"]
	case c.Accuracy == nil && c.Proposed && c.Count == 1:
		return "The images show no separate clusters."
	case c.Accuracy == nil && c.Proposed:
		return fmt.Sprintf("The spectrum suggests %d clusters; --clusters sets another number.", c.Count)
	case c.Accuracy == nil:
		return fmt.Sprintf("The images were put in %d clusters, as asked.", c.Count)
	case atChance(*c.Accuracy, *c.Chance, r.Samples):
		return fmt.Sprintf("Clustering is not clearly better than chance: it puts %s of the images with their class, and %s with the labels shuffled.",
			words.Percent(*c.Accuracy), words.Percent(*c.Chance))
	default:
		return fmt.Sprintf("Without seeing the labels, spectral clustering puts %s of the images with their class (chance is %s).",
			words.Percent(*c.Accuracy), words.Percent(*c.Chance))
	}
}

// atChance reports whether an accuracy on n samples is within two standard errors of chance, or below it.
func atChance(accuracy, chance float64, n int) bool {
	return accuracy-chance <= 2*math.Sqrt(chance*(1-chance)/float64(n))
}

// concludeHeldOut leads with the twin where the prediction's assumptions fail.
func (r *Analysis) concludeHeldOut(n int) {
	held := r.Clustering.HeldOut
	var doubt string
	switch {
	case held.Predicted == nil:
		doubt = "The theory gives no number here. " + r.Omitted["clustering.held_out.predicted"]
	case r.Taylor.Error > taylorLimit:
		doubt = fmt.Sprintf("The theory's %s is less to be trusted: it assumes that distances vary little, and here its linear model of the kernel is %s off.",
			words.Percent(*held.Predicted), words.Percent(r.Taylor.Error))
	case r.Concentration != nil && r.Concentration.Answer == "no":
		doubt = fmt.Sprintf("The theory says %s, but both assume a Gaussian mixture, which these features are not.", words.Percent(*held.Predicted))
	}
	gap := func(estimate float64) string {
		points := math.Abs(estimate - held.Observed)
		return fmt.Sprintf("%s was observed, %s of %s.", words.Percent(held.Observed),
			grade(points, 0.03, 0.06, "a close match with a gap", "a gap", "a clear miss"), words.Points(points))
	}
	if doubt != "" {
		held.Lead = "gaussian"
		held.Verdict = fmt.Sprintf("On %s held-out images, a Gaussian twin of the features clusters at %s and %s %s", words.Count(n), words.Percent(*held.Gaussian), gap(*held.Gaussian), doubt)
		return
	}
	held.Lead = "predicted"
	held.Verdict = fmt.Sprintf("On %s held-out images, the theory predicted a clustering accuracy of %s and %s A Gaussian twin of the features gives %s.",
		words.Count(n), words.Percent(*held.Predicted), gap(*held.Predicted), words.Percent(*held.Gaussian))
}

// conclude recommends the best trusted prediction, but keeps the chosen kernel unless that is clearly better.
func (t *KernelTable) conclude(chance float64, n int) {
	trusted := func(row KernelRow) bool { return row.Predicted != nil && *row.TaylorError <= taylorLimit }
	index := slices.IndexFunc(t.Rows, trusted)
	if index < 0 {
		t.Recommendation = "The theory holds for none of these kernels here, so go by their observed accuracies."
		return
	}
	best, chosen := t.Rows[index], t.Rows[slices.IndexFunc(t.Rows, func(row KernelRow) bool { return row.Chosen })]
	t.Recommended = best.Kernel
	switch {
	case atChance(*best.Predicted, chance, n):
		t.Recommended, t.Recommendation = "", "No kernel is predicted to cluster a sample of this size better than chance."
	case chosen.Predicted != nil && *best.Predicted-*chosen.Predicted <= max(0.01, *best.PredictedSpread):
		t.Recommended = chosen.Kernel
		t.Recommendation = fmt.Sprintf("Keep %s: no other kernel is predicted to do clearly better than its %s.", chosen.Kernel, words.Percent(*chosen.Predicted))
	default:
		t.Recommendation = fmt.Sprintf("Use --kernel %s, which is predicted to reach %s.", best.Kernel, words.Percent(*best.Predicted))
	}
}

func (g *Gram) conclude() {
	var sentences []string
	if g.DeltaError != nil {
		sentences = append(sentences, fmt.Sprintf("Class means and covariances alone %s the spectrum of images that the theory never saw: its central quantity δ is %s off.",
			grade(*g.DeltaError, 0.05, 0.15, "explain", "roughly explain", "don't explain"), words.Percent(*g.DeltaError)))
	}
	if g.Density != nil && g.Density.Distance > 0.05 {
		sentences = append(sentences, fmt.Sprintf("The predicted spread of the eigenvalues misses by up to %s of them.", words.Percent(g.Density.Distance)))
	}
	informative := 0
	for _, spike := range g.Spikes {
		if spike.Informative {
			informative++
		}
	}
	switch {
	case g.Edge == nil:
		sentences = append(sentences, "The leading eigenvalues couldn't be predicted.")
	case len(g.Classes) < 2:
		sentences = append(sentences, fmt.Sprintf("The spectrum has %s beyond its bulk.", words.Plural(len(g.Spikes), "spike", "spikes")))
	case informative == 0:
		sentences = append(sentences, "There is no informative spike: no leading direction tells the classes apart by more than chance.")
	default:
		sentences = append(sentences, fmt.Sprintf("The classes show in %d of the %d leading directions.", informative, len(g.Spikes)))
	}
	g.Verdict = strings.Join(sentences, " ")
}

func (c *Concentration) conclude() {
	named := map[string][]string{}
	for _, check := range c.Checks {
		named[check.Answer] = append(named[check.Answer], check.Name)
	}
	switch {
	case named["no"] != nil:
		c.Answer, c.Verdict = "no", "These features don't behave like a Gaussian mixture. They are far from one in: "+words.List(named["no"])+"."
	case named["roughly"] != nil:
		c.Answer, c.Verdict = "roughly", "These features behave roughly like a Gaussian mixture. They depart from one in: "+words.List(named["roughly"])+"."
	default:
		c.Answer, c.Verdict = "yes", "These features behave like a Gaussian mixture in every check."
	}
}
