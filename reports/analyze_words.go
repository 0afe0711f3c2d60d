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
	say(mistakesSentence(r))
	say(suspectsSentence(r))
	say(chosenLayersSentence(r.Probe))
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
		"mistakes": f.Mistakes, "reduction": f.Reduction,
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
	if p.Pool != nil {
		return poolSentence(p.Pool)
	}
	if !aboveChance(p) {
		return fmt.Sprintf("These features show no sign of the classes: a classifier scores %s, and chance is %s.",
			words.Percent(p.Accuracy), words.Percent(p.Chance))
	}
	return fmt.Sprintf("A classifier on these features labels %s of unseen images correctly.", words.Percent(p.Accuracy))
}

func clusteringSentence(r *analysis.Analysis) string {
	switch c := r.Clustering; {
	case c == nil:
		return "The images couldn't be clustered. " + r.Omitted["clustering"]
	case c.Accuracy == nil && c.Proposed && c.Count == 1:
		return "The images show no separate clusters."
	case c.Accuracy == nil && c.Proposed:
		return fmt.Sprintf("The images seem to form %d clusters; %s sets another number.", c.Count, SpellOption("Clusters"))
	case c.Accuracy == nil:
		return fmt.Sprintf("The images were put in %d clusters, as asked.", c.Count)
	case cluster.AtChance(*c.Accuracy, *c.Chance, r.Samples):
		return fmt.Sprintf("Clustering is not clearly better than chance: it puts %s of the images with their class, and %s with the labels shuffled.",
			words.Percent(*c.Accuracy), words.Percent(*c.Chance))
	default:
		return fmt.Sprintf("Without seeing the labels, clustering puts %s of the images with their class (chance is %s).",
			words.Percent(*c.Accuracy), words.Percent(*c.Chance))
	}
}

// heldOutVerdict leads with the theory, or with the twin where the kernel is far from the theory's expansion of it.
func heldOutVerdict(r *analysis.Analysis) string {
	const closeGap, fairGap = 0.03, 0.06 // One held-out part's accuracy varies by about the first.
	held := r.Clustering.HeldOut
	compare := func(source string, estimate float64) string {
		gap := math.Abs(words.Difference(estimate, held.Observed))
		return fmt.Sprintf("For %s images that it never saw, %s predicted a clustering accuracy of %s. It was %s, %s of %s.",
			words.Count(len(r.Gram.Eigenvalues)), source, words.Percent(estimate), words.Percent(held.Observed),
			grade(gap, closeGap, fairGap, "a close match with a gap", "a gap", "a clear miss"), words.Points(gap))
	}
	const simulation = "a simulation of these features (their twin)"
	switch {
	case held.Lead == cluster.ByTheory:
		return compare("the theory", *held.Predicted)
	case held.Predicted == nil:
		return compare(simulation, *held.Twin) + " The theory gives no number here. " + errorSentence(held.PredictionErr)
	}
	return compare(simulation, *held.Twin) + fmt.Sprintf(" The theory says %s, but its approximation of this kernel is %s off.",
		words.Percent(*held.Predicted), words.Percent(r.Taylor.Error))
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

// densityFit says how well a predicted density fits, to follow "the eigenvalues".
func densityFit(d *rmt.DensityCurve) string {
	return fmt.Sprintf("%s the predicted curve, which misplaces up to %s of them",
		grade(d.Distance, rmt.CloseDistance, roughDistance, "follow", "only roughly follow", "don't follow"), words.Percent(d.Distance))
}

// distanceFactor turns the standard deviation of log τ into how far a distance from the class's mean typically strays.
func distanceFactor(spread float64) string { return fmt.Sprintf("%.0f%%", 100*(math.Exp(spread/2)-1)) }

// scaleSentence says what a scale for each image adds to the Gaussian mixture.
func scaleSentence(g *rmt.GramComparison) string {
	if g.Scale == nil || g.Scale.GaussianDensity == nil {
		return ""
	}
	text := fmt.Sprintf("Images of one class lie at different distances from its centre, by about %s beyond chance, so the theory gives each its own scale. "+
		"A plain Gaussian mixture misplaces up to %s of the eigenvalues, and with the scales it is %s",
		distanceFactor(g.Scale.Spread), words.Percent(g.Scale.GaussianDensity.Distance), words.Percent(g.Density.Distance))
	if g.Scale.Explained == nil {
		return text + ": there is little here for them to explain."
	}
	return text + fmt.Sprintf(": they explain %.0f%% of the miss.", 100**g.Scale.Explained)
}

func gramVerdict(g *rmt.GramComparison) string {
	const closeDelta = 0.05 // Gaussian data of a few hundred images are off by half as much.
	var sentences []string
	if g.Density != nil {
		sentences = append(sentences, "The theory also predicts how much unseen images vary in each direction. Those variances, the eigenvalues, "+densityFit(g.Density)+".")
	}
	if g.DeltaError != nil && *g.DeltaError > closeDelta {
		sentences = append(sentences, fmt.Sprintf("It misses how varied each class is, by %s.", words.Percent(*g.DeltaError)))
	}
	informative := 0
	for _, spike := range g.Spikes {
		if spike.Informative {
			informative++
		}
	}
	switch {
	case g.Edge == nil:
		sentences = append(sentences, "The strongest directions couldn't be predicted.")
	case len(g.Classes) < 2:
		sentences = append(sentences, fmt.Sprintf("It finds %s.", words.Plural(len(g.Spikes), "strong direction", "strong directions")))
	case informative == 0:
		sentences = append(sentences, "No strong direction tells the classes apart by more than chance.")
	default:
		sentences = append(sentences, fmt.Sprintf("The classes show in %d of the %d strongest directions.", informative, len(g.Spikes)))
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
	return fmt.Sprintf("The theory of the kernel %s is for features that are uncorrelated and equally spread, so %d directions of these were made so first. "+
		"Its eigenvalues then %s.", h.Kernel, h.Dimension, densityFit(&h.Density))
}

var checkMeanings = map[rmt.CheckName]string{
	rmt.CheckScale:       "Whether some images lie much further from their class's centre than others: the standard deviation of the logarithm of their scales.",
	rmt.CheckTails:       "Whether there are more outliers than Gaussian data would have: the Gaussian tail exponent over that of the features, at its worst.",
	rmt.CheckSubclusters: "Whether a class falls apart: how many times more tightly the worst one splits into two to five groups than a Gaussian would.",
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
		c.Verdict = "The classes are not the bell-shaped clouds of a Gaussian mixture: they clearly have " + words.List(worst) + "."
	case rmt.Roughly:
		c.Verdict = "The classes are roughly the bell-shaped clouds of a Gaussian mixture, with mild " + words.List(worst) + "."
	default:
		c.Verdict = "The classes are the bell-shaped clouds of a Gaussian mixture, in every check."
	}
	if !labelled {
		c.Verdict += " With no classes to go by, all the images were tested as one Gaussian, which is a harder test."
	}
}
