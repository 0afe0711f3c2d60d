package reports

import (
	"maps"
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
)

func analysisPage(a *analysis.Analysis) page {
	p := page{
		Command: "analyze",
		Subject: append(dataSubject(a.Samples, a.Classes), counted(a.Dimension, "feature")),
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
		p.Headline, p.Answers = a.Summary[0], a.Summary[1:]
	}
	if a.Clustering != nil && len(a.Clustering.Embedding) > 0 {
		p.Lead = new(embeddingPanel(a.Clustering, a.Classes))
	}
	p.add(
		probeSection(a.Probe),
		pairsSection(a),
		clusteringSection(a),
		predictionSection(a),
		gaussianSection(a.Concentration),
		gramSection(a.Gram),
		kernelSection(a),
		section{Name: "Left out", Title: "What couldn't be computed", Panels: omissionPanels(a.Omitted)},
		inputSection(seenStrips("the model", a.Seen), a.Classes, a.Skipped),
		methodSection(a),
	)
	return p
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
	return section{Name: "Method", Title: "Formulas and provenance", Panels: []panel{
		{Title: "Formulas", Facts: formulas, Caption: "X holds n samples of p features, nₐ of them in class a, " +
			"whose mean is μₐ and covariance Σₐ. M = [μ₁ … μₖ], and J marks each sample's class."},
		{Title: "Provenance", Facts: known(provenance...)},
	}}
}

var formulas = []fact{
	{"Probe", probeMethod},
	{"Gram matrix", "G = XᵀX/p, with the resolvent Q(z) = (G + zI)⁻¹"},
	{"δ", "δₐ = tr(Σₐ R)/p, where R = (∑ₐ (nₐ/p) Σₐ/(1 + δₐ) + zI)⁻¹"},
	{"Ω", "Ω = −D W (I + diag(nₐ/p) D W)⁻¹ D, where W = MᵀRM and D = diag(1/(1 + δₐ))"},
	{"Prediction", "E Q(z) ≈ diag(1/(1 + δ))/z + J Ω Jᵀ/(pz)"},
	{"Spikes", "x is an eigenvalue of ∑ₐ (nₐ/p) (Σₐ + μₐμₐᵀ)/(1 + δₐ(−x))"},
	{"Alignment", "∑ₐ (Jᵀu)ₐ²/nₐ, for a unit eigenvector u"},
	{"Gaussian twin", "Samples of N(μₐ, Σₐ), put through the same algorithm"},
}
