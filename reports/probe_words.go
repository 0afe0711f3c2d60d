package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/simulate"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// describeProbes writes, in place, the sentences of a result's probes and of a ranking. Stored ones stay as they are.
func describeProbes(result any) {
	switch result := result.(type) {
	case *analysis.Ranking:
		describeRanking(result)
		moveInputNotes(&result.Notes, &result.InputNotes)
	case *analysis.Analysis:
		describeProbe(result.Probe)
		describeAnalysis(result)
		moveInputNotes(&result.Notes, &result.InputNotes)
	case *analysis.GeneratorAnalysis:
		if result.Analysis != nil {
			describeProbes(result.Analysis)
		}
		describeAnalysis(result.Generator.Analysis)
		describeGenerator(result)
	case *analysis.CheckResult:
		describeCheck(result)
		moveInputNotes(&result.Notes, &result.InputNotes)
	case *analysis.Classifier:
		describeClassifier(result)
	case *analysis.Predictions:
		describePredictions(result)
	case *analysis.Selection:
		describeSelection(result)
	case *simulate.Simulation:
		describeSimulation(result)
	}
}

func describeProbe(p *transfer.Probe) {
	if p == nil {
		return
	}
	if p.Notes == nil {
		p.Notes = slices.DeleteFunc(append(missingNotes(p), wildNote(p.Wildness)), func(note string) bool { return note == "" })
	}
	explain := func(score *transfer.Score, reason string) {
		for i := range score.Unscored {
			score.Unscored[i].Reason = cmp.Or(score.Unscored[i].Reason, reason)
		}
	}
	explain(&p.Score, "it needs two or more independent images")
	if p.Split != nil {
		explain(p.Split, "the training split has too few of its images")
	}
	if needed := p.LabelsNeeded; needed != nil && needed.Text == "" {
		needed.Text = neededWords(needed)
	}
}

func missingNotes(p *transfer.Probe) (notes []string) {
	for _, missing := range p.Missing {
		notes = append(notes, map[transfer.Part]string{
			transfer.NoSplit:    "The given split has no score: it needs test images, and two classes with two or more independent training images each.",
			transfer.NoFewer:    "A probe on " + counted(missing.N, "label") + " has no score: it needs two different images of every class.",
			transfer.NoForecast: fmt.Sprintf("A forecast needs %d labelled images, and %d a class on average.", transfer.MinPilot, transfer.MinPerClass),
			transfer.BeyondHorizon: fmt.Sprintf("%s labels are beyond what can be forecast from %s, which reach to %s.",
				words.Count(missing.N), words.Count(p.Samples), words.Count(transfer.Horizon*p.Samples)),
		}[missing.Part])
	}
	return notes
}

// wildNote names the wild rows and says what became of them. It is empty if there are none.
func wildNote(w transfer.Wildness) string {
	var names []string
	for _, row := range w.Wild {
		names = append(names, fmt.Sprintf("%s (%s times as far as is usual)", row.Name, words.Count(int64(min(row.Ratio, 1e18)))))
	}
	switch {
	case len(names) == 0:
		return ""
	case w.WildKept:
		return fmt.Sprintf("The features of %s lie far from all the others: %s. So many point to a broken model, so they were left as they are.",
			counted(len(names), "image"), words.List(names))
	}
	return fmt.Sprintf("The features of %s lie far from all the others. They were pulled in to the usual distance, so that they don't sway the probe.",
		words.List(names))
}
