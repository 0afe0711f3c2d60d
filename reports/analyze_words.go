package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// describeAnalysis writes, in place, an analysis's verdicts and the summary that opens its report.
// A stored one, which has them and has lost its errors, stays as it is.
func describeAnalysis(r *analysis.Analysis) {
	if r == nil || r.Omitted != nil {
		return
	}
	r.Omitted = omissions(r)
	say := func(sentences ...string) {
		if text := strings.TrimSpace(strings.Join(sentences, " ")); text != "" {
			r.Summary = append(r.Summary, text)
		}
	}
	say(probeSentence(r))
	say(clusteringSentence(r))
	if c := r.Clustering; c != nil && c.Landmarks > 0 {
		r.Notes = append(r.Notes, "For clustering, the kernel matrix was approximated from "+words.Count(c.Landmarks)+" of the images.")
	}
	if c := r.Clustering; c != nil && c.HeldOut != nil {
		c.HeldOut.Verdict = heldOutVerdict(r)
		say(c.HeldOut.Verdict)
	}
	if r.Gram == nil {
		say(r.Omitted["gram"])
		return
	}
	r.Gram.Verdict = gramVerdict(r.Gram)
	say(r.Gram.Verdict, classesLeftOut(len(r.Gram.Classes), len(r.Classes)))
	if r.Kernels != nil {
		describeKernels(r.Kernels)
	}
	if r.Hermite != nil {
		r.Hermite.Verdict = hermiteVerdict(r.Hermite)
	}
	if r.Concentration != nil {
		describeConcentration(r.Concentration, len(r.Classes) > 1)
		say(r.Concentration.Verdict)
	}
}

// omissions maps the JSON path of each missing part to the reason.
func omissions(r *analysis.Analysis) map[string]string {
	f := r.Failures
	reasons := map[string]error{
		"probe": f.Probe, "close_pairs": f.ClosePairs, "clustering": f.Clustering, "clustering.held_out": f.HeldOut, "gram": f.Gram,
		"taylor": f.Taylor, "kernels": f.Kernels, "hermite": f.Hermite, "concentration": f.Concentration,
	}
	if c := r.Clustering; c != nil && c.Accuracy == nil {
		reasons["clustering.accuracy"] = cluster.ErrNoClasses
	} else if c != nil && c.HeldOut != nil {
		reasons["clustering.held_out.predicted"] = c.HeldOut.PredictionErr
	}
	if g := r.Gram; g != nil {
		reasons["gram.spikes"], reasons["gram.density"], reasons["gram.resolvent"] = g.SpikesErr, g.DensityErr, g.ResolventErr
	}
	if t := r.Taylor; t != nil {
		reasons["taylor.signal"], reasons["taylor.spectrum"] = t.SignalErr, t.SpectrumErr
		if t.Spectrum != nil {
			reasons["taylor.spectrum.density"] = t.Spectrum.DensityErr
		}
	}
	if r.Kernels != nil {
		for name, err := range r.Kernels.Failed {
			reasons["kernels."+name] = err
		}
	}
	omitted := map[string]string{}
	for path, err := range reasons {
		if err != nil {
			omitted[path] = errorSentence(err)
		}
	}
	if f.Gram != nil {
		for _, path := range []string{"gram.resolvent", "clustering.held_out", "taylor", "kernels", "hermite", "concentration"} {
			omitted[path] = "This rests on the moments of the classes, which couldn't be estimated."
		}
	}
	return omitted
}

// errorSentence leaves a Greek letter at the start as it is, since its capital is another symbol.
func errorSentence(err error) string {
	if text := err.Error(); text[0] > 'z' {
		return text + "."
	}
	return capitalised(err.Error()) + "."
}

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

func probeSentence(r *analysis.Analysis) string {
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

func clusteringSentence(r *analysis.Analysis) string {
	switch c := r.Clustering; {
	case c == nil:
		return "The images couldn't be clustered. " + r.Omitted["clustering"]
	case c.Accuracy == nil && c.Proposed && c.Count == 1:
		return "The images show no separate clusters."
	case c.Accuracy == nil && c.Proposed:
		return fmt.Sprintf("The spectrum suggests %d clusters; %s sets another number.", c.Count, SpellOption("Clusters"))
	case c.Accuracy == nil:
		return fmt.Sprintf("The images were put in %d clusters, as asked.", c.Count)
	case cluster.AtChance(*c.Accuracy, *c.Chance, r.Samples):
		return fmt.Sprintf("Clustering is not clearly better than chance: it puts %s of the images with their class, and %s with the labels shuffled.",
			words.Percent(*c.Accuracy), words.Percent(*c.Chance))
	default:
		return fmt.Sprintf("Without seeing the labels, spectral clustering puts %s of the images with their class (chance is %s).",
			words.Percent(*c.Accuracy), words.Percent(*c.Chance))
	}
}

func heldOutVerdict(r *analysis.Analysis) string {
	held, n := r.Clustering.HeldOut, words.Count(len(r.Gram.Eigenvalues))
	gap := func(estimate float64) string {
		points := math.Abs(words.Difference(estimate, held.Observed))
		return fmt.Sprintf("%s was observed, %s of %s.", words.Percent(held.Observed),
			grade(points, 0.03, 0.06, "a close match with a gap", "a gap", "a clear miss"), words.Points(points))
	}
	var doubt string
	switch {
	case held.Lead == cluster.ByTheory:
		return fmt.Sprintf("On %s held-out images, the theory predicted a clustering accuracy of %s and %s A Gaussian twin of the features gives %s.",
			n, words.Percent(*held.Predicted), gap(*held.Predicted), words.Percent(*held.Gaussian))
	case held.Predicted == nil:
		doubt = "The theory gives no number here. " + errorSentence(held.PredictionErr)
	case r.Taylor.Error > cluster.TaylorLimit:
		doubt = fmt.Sprintf("The theory's %s is less to be trusted: it assumes that distances vary little, and here its linear model of the kernel is %s off.",
			words.Percent(*held.Predicted), words.Percent(r.Taylor.Error))
	default:
		doubt = fmt.Sprintf("The theory says %s, but both assume a Gaussian mixture, which these features are not.", words.Percent(*held.Predicted))
	}
	return fmt.Sprintf("On %s held-out images, a Gaussian twin of the features clusters at %s and %s %s", n, words.Percent(*held.Gaussian), gap(*held.Gaussian), doubt)
}

func describeKernels(t *cluster.KernelTable) {
	for i, row := range t.Rows {
		if row.PredictionErr != nil {
			t.Rows[i].Reason = errorSentence(row.PredictionErr)
		}
	}
	switch best := slices.IndexFunc(t.Rows, func(row cluster.KernelRow) bool { return row.Kernel == t.Recommended }); {
	case !slices.ContainsFunc(t.Rows, cluster.KernelRow.Trusted):
		t.Recommendation = "The theory holds for none of these kernels here, so go by their observed accuracies."
	case best < 0:
		t.Recommendation = "No kernel is predicted to cluster a sample of this size better than chance."
	case t.Rows[best].Chosen:
		t.Recommendation = fmt.Sprintf("Keep %s: no other kernel is predicted to do clearly better than its %s.", t.Recommended, words.Percent(*t.Rows[best].Predicted))
	default:
		t.Recommendation = fmt.Sprintf("Use %s %s, which is predicted to reach %s.", SpellOption("Kernel"), t.Recommended, words.Percent(*t.Rows[best].Predicted))
	}
}

func gramVerdict(g *rmt.GramComparison) string {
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
	return strings.Join(sentences, " ")
}

// classesLeftOut says which classes the theory doesn't cover, if any.
func classesLeftOut(covered, classes int) string {
	switch {
	case covered >= classes:
		return ""
	case covered == rmt.MaxClasses:
		return fmt.Sprintf("The theory is for a bounded number of classes, so it covers the %d largest of the %d.", covered, classes)
	}
	return fmt.Sprintf("The theory covers %d of the %d classes: the others have under eight images, or under four unrelated groups.", covered, classes)
}

func hermiteVerdict(h *cluster.HermiteComparison) string {
	return fmt.Sprintf("The law for %s holds for white data, so the features were whitened first, on %d principal axes of the other images. "+
		"The eigenvalues then %s it: the two distributions differ by at most %s.",
		h.Kernel, h.Dimension, grade(h.Density.Distance, 0.03, 0.1, "follow", "roughly follow", "don't follow"), words.Percent(h.Density.Distance))
}

var checkMeanings = map[rmt.CheckName]string{
	rmt.CheckDelta:       "The relative error of the predicted δ.",
	rmt.CheckScale:       "How much each image's own δ varies within its class, as a multiple of the twin's.",
	rmt.CheckTails:       "The twin's tail exponent over that of the features, for the worst of norms, projections and pair distances.",
	rmt.CheckSubclusters: "How many times more tightly the worst class falls into two to five groups than a Gaussian does.",
	rmt.CheckClustering:  "The gap in clustering accuracy between the features and their twin.",
}

func describeConcentration(c *rmt.Concentration, labelled bool) {
	var worst []string
	for i, check := range c.Checks {
		c.Checks[i].Meaning = checkMeanings[check.Name]
		if check.Answer == c.Answer {
			worst = append(worst, string(check.Name))
		}
	}
	switch c.Answer {
	case rmt.No:
		c.Verdict = "These features don't behave like a Gaussian mixture. They are far from one in: " + words.List(worst) + "."
	case rmt.Roughly:
		c.Verdict = "These features behave roughly like a Gaussian mixture. They depart from one in: " + words.List(worst) + "."
	default:
		c.Verdict = "These features behave like a Gaussian mixture in every check."
	}
	if !labelled {
		c.Verdict += " With no classes to go by, all the images were tested as one Gaussian, which is a harder test."
	}
}
