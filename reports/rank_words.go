package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// describeRanking writes the sentences of a ranking that has none yet.
func describeRanking(r *analysis.Ranking) {
	if r.Recommendation != "" || len(r.Ranking) == 0 {
		return
	}
	for _, c := range r.Ranking {
		describeProbe(c.Probe)
	}
	r.Recommendation, r.OrderedBy, r.Notes = recommendation(r), orderedBy(r), append(rankingNotes(r), r.Notes...)
}

func orderedBy(r *analysis.Ranking) string {
	switch best := r.Ranking[0]; {
	case r.Expected == nil:
		return "position in the input"
	case r.ByLoss:
		return "held-out loss"
	case r.Expected.N > best.Samples:
		return "forecast accuracy at " + counted(r.Expected.N, "label")
	case r.Expected.N < best.Samples:
		return "probe accuracy at " + counted(r.Expected.N, "label")
	}
	return "probe accuracy"
}

func recommendation(r *analysis.Ranking) string {
	best := r.Ranking[0]
	switch r.Choice.Reason {
	case transfer.NoLabels:
		return "No candidate can be recommended without labels of two classes or more. About 400 labelled images give an answer."
	case transfer.AtChance:
		return fmt.Sprintf("No candidate is clearly better than chance (%s): check the labels, or add images.", words.Percent(best.Chance))
	}
	score := words.Percent(r.Expected.Accuracy) + " accuracy" + onWhichImages(best.Probe)
	if r.Expected.N > best.Samples {
		score = "a forecast " + score
	}
	if r.Expected.N != best.Samples {
		score += " with " + counted(r.Expected.N, "label")
	}
	tied := 0
	for _, c := range r.Ranking[1:] {
		if c.Recommended {
			way := map[transfer.Reason]string{transfer.Faster: "faster", transfer.Smaller: "smaller"}[r.Choice.Reason]
			return fmt.Sprintf("Use %s: it is %.1f times %s than %s, which scores best (%s), and its gap of %s is within the noise.",
				label(c), r.Choice.Saving, way, label(best), score, words.Points(max(0, gapToBest(r, c))))
		}
		if c.TiedWithBest {
			tied++
		}
	}
	switch {
	case tied > 0:
		return fmt.Sprintf("Use %s: it reaches %s, in a tie with %s.", label(best), score, counted(tied, "other"))
	case len(r.Ranking) > 1 && r.Ranking[1].Behind.Tied:
		return fmt.Sprintf("Use %s: it reaches %s, and has the lowest loss.", label(best), score)
	case len(r.Ranking) > 1:
		return fmt.Sprintf("Use %s: it reaches %s, %s ahead of %s.", label(best), score, words.Points(gapToBest(r, r.Ranking[1])), label(r.Ranking[1]))
	}
	return fmt.Sprintf("%s, the only candidate, reaches %s.", label(best), score)
}

func rankingNotes(r *analysis.Ranking) []string {
	notes := []string{}
	if best := r.Ranking[0].Probe; best != nil {
		if best.Pool != nil {
			notes = append(notes, label(r.Ranking[0])+": "+poolSentence(best.Pool))
		}
		notes = append(notes, missingNotes(best)...)
		var unscored []string
		for _, class := range best.Unscored {
			unscored = append(unscored, class.Name)
		}
		if len(unscored) > 0 {
			notes = append(notes, "The accuracies leave out "+words.List(unscored)+": a class needs two or more independent images.")
		}
	} else {
		notes = append(notes, "RankMe counts the directions that the features use, whether or not they tell your classes apart. "+
			"It shows a collapse, but it orders sound backbones no better than chance does.")
	}
	dropped := 0
	for _, c := range r.Ranking {
		if note := wildNote(c.Wildness); note != "" {
			notes = append(notes, label(c)+": "+note)
		}
		if c.Dropped {
			dropped++
		}
	}
	if dropped > 0 {
		notes = append(notes, "Clear losers were dropped early, so their accuracy and loss come from fewer images. "+
			capitalised(SpellOption("Exhaustive"))+" runs every candidate on every image.")
	}
	if best := r.Ranking[0]; best.Probe != nil && r.ByLoss && r.Expected.N > best.Samples {
		notes = append(notes, "The ranking stopped after "+counted(best.Samples, "image")+", as more would change little.")
	}
	if r.Unshared > 0 {
		notes = append(notes, "The candidates are compared on the "+counted(r.Samples, "image")+" that all of them have.")
	}
	return notes
}
