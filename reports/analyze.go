package reports

import (
	"maps"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func analysisPage(a *analysis.Analysis) page {
	p := page{
		Command: "analyze",
		Subject: append(dataSubject(a.Samples, a.Classes), counted(a.Dimension, "feature")),
		Next:    analysisSteps(a),
		Stats:   analysisStats(a),
		Notes:   slices.Concat(a.Notes, pairsNotes(a), skippedNotes(a.Skipped)),
	}
	if note := wildNote(a.Wildness); note != "" {
		p.Notes = append(p.Notes, note)
	}
	if a.Model != nil {
		p.Subject = slices.Insert(p.Subject, 0, a.Model.Name)
	}
	if len(a.Summary) > 0 {
		theory := slices.IndexFunc(a.Summary, func(s string) bool { return a.Gram != nil && strings.HasPrefix(s, a.Gram.Verdict) })
		if theory < 1 {
			theory = len(a.Summary)
		}
		p.Headline, p.Answers, p.Further = a.Summary[0], a.Summary[1:theory], a.Summary[theory:]
	}
	clusters := clusteringSection(a)
	if a.Clustering != nil && len(a.Clustering.Embedding) > 0 {
		p.Lead = new(embeddingPanel(a.Clustering, a.Classes))
	}
	if p.Lead != nil && a.Probe != nil && len(a.Classes) > maxMatrixClasses { // A map can't tell so many apart.
		clusters.Panels = slices.Insert(clusters.Panels, 0, *p.Lead)
		p.Lead = new(hardestPanel("The hardest classes", a.Probe, 8))
	}
	p.add(
		probeSection(a.Probe),
		mistakesSection(a),
		suspectsSection(a),
		pairsSection(a),
		layersSection(a.Probe, chosenLayersSentence(a.Probe)),
		reductionSection(a),
		clusters,
		predictionSection(a),
		gaussianSection(a.Concentration),
		gramSection(a.Gram, len(a.Classes)),
		kernelSection(a),
		section{Name: "Left out", Title: "What couldn't be computed", Panels: omissionPanels(a.Omitted)},
		inputSection(seenStrips("the model", a.Seen), a.Classes, a.Skipped),
		methodSection(a),
	)
	return p
}

func chosenLayersSentence(p *transfer.Probe) string {
	if p == nil {
		return ""
	}
	return layersSentence(p.Layers)
}

// omissionPanels lists the missing parts of an analysis, by their names in the JSON, with each reason once.
func omissionPanels(omitted map[string]string) []panel {
	var facts []fact
	for _, path := range slices.Sorted(maps.Keys(omitted)) {
		if i := slices.IndexFunc(facts, func(f fact) bool { return f.Value == omitted[path] }); i >= 0 {
			facts[i].Name += ", " + path
		} else {
			facts = append(facts, fact{path, omitted[path]})
		}
	}
	if len(facts) == 0 {
		return nil
	}
	return []panel{{Title: "Missing parts, and why", Facts: facts, Wide: true}}
}

func analysisStats(a *analysis.Analysis) (stats []stat) {
	if a.Probe != nil {
		stats = append(stats, probeStat(a.Probe))
	}
	if a.Clustering != nil {
		stats = append(stats, clusteringStat(a.Clustering))
	}
	switch {
	case a.Clustering != nil && a.Clustering.HeldOut != nil:
		stats = append(stats, predictionStats(a.Clustering.HeldOut)...)
	case a.Gram != nil && a.Gram.DeltaError != nil:
		stats = append(stats, stat{"Theory's error", percent(*a.Gram.DeltaError), "on the spectrum of held-out images"})
	}
	if a.Concentration != nil {
		stats = append(stats, gaussianStat(a.Concentration))
	}
	return stats
}

func methodSection(a *analysis.Analysis) section {
	provenance := append(modelFacts(a.Model), fact{"Normalisation", a.Normalize}, seedFact(a.Seed))
	if c := a.Clustering; c != nil {
		provenance = append(provenance, fact{"Clustering", "Spectral, with the " + c.Kernel + " kernel"})
		if c.NMI != nil && c.ARI != nil {
			provenance = append(provenance, fact{"Its agreement with the classes",
				"Normalised mutual information (NMI) " + number(*c.NMI) + ", adjusted Rand index (ARI) " + number(*c.ARI)})
		}
	}
	return section{Name: "Method", Title: "Formulas and provenance", Panels: []panel{
		{Title: "Formulas", Facts: formulas, Caption: "The rows of X are n samples of p features, nₐ of them in class a, " +
			"whose mean is μₐ and covariance Σₐ. The rows of M are the k means, and J marks each sample's class."},
		{Title: "Provenance", Facts: known(provenance...)},
	}}
}

var formulas = []fact{
	{"Probe", probeMethod},
	{"Confidence", "softmax(s/T) of the held-out scores s, at the temperature T that makes the labels likeliest"},
	{"Suspicion", "1 − softmax((s + v/3)/T) at the given label, where v is each class's share of the 10 nearest images by cosine, and T is fitted anew"},
	{"Fewer dimensions", "The probe on the leading principal components, whose axes come from up to 2,048 of the images without their labels"},
	{"Model", "xᵢ = μₐ + √τᵢ Σₐ^½ zᵢ, where zᵢ is white noise and the scale τᵢ has mean 1; τ = 1 is the Gaussian mixture"},
	{"Gram matrix", "G = XXᵀ/p, with the resolvent Q(z) = (G + zI)⁻¹"},
	{"δ", "δₐ = tr(Σₐ R)/p, where R = (∑ₐ (nₐ − 1)/p · E[τ/(1 + τδₐ)] Σₐ + zI)⁻¹. The figure shows 1/Dₐ − 1, where Dₐ = E 1/(1 + τδₐ)"},
	{"Ω", "Ω = −D W (I + diag(nₐ/p) D W)⁻¹ D, where W = MRMᵀ and D = diag(Dₐ)"},
	{"Prediction", "E Q(z) ≈ diag(1/(1 + τᵢδₐ))/z + J Ω Jᵀ/(pz), with Σₐ and M corrected for having been estimated"},
	{"Density", "−Im tr Q(−x)/(πn), with each image's τᵢδₐ measured at each x. Its error is the Kolmogorov–Smirnov distance"},
	{"Spikes", "x is an eigenvalue of ∑ₐ (nₐ/p) E[yyᵀ/(1 + τδₐ(−x))], for an image y of class a"},
	{"Alignment", "∑ₐ (Jᵀu)ₐ²/nₐ, for a unit eigenvector u"},
	{"Gaussian twin", "Each class's images, mixed by a random rotation that keeps their mean and covariance"},
	{"Twin", "The same for the bulk alone, divided by √τᵢ; an image lends its τᵢ and its k + 10 leading coordinates"},
}
