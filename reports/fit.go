package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func classifierPage(c *analysis.Classifier) page {
	p := page{
		Command:  "fit",
		Subject:  []string{c.Model.Name, counted(c.Samples, "image"), counted(len(c.Classes), "class")},
		Headline: fmt.Sprintf("Expect about %s accuracy on new images like these.", percent(c.Accuracy)),
		Notes:    slices.Concat(c.Notes, skippedFiles(c.Skipped)),
	}
	if c.Interval[0] <= c.Chance {
		p.Headline = fmt.Sprintf("This classifier is not clearly better than guessing, which gives %s.", percent(c.Chance))
	}
	p.Stats = append(p.Stats, scoreStat("Accuracy", &c.Score, "held-out images"))
	if c.OnPicks != nil {
		p.Headline, p.Stats[0] = randomPicksAnswer(c)
	}
	if c.Split != nil {
		p.Stats = append(p.Stats, scoreStat("On the given split", c.Split, "images, when trained without them"))
	}
	size := fmt.Sprintf("%.1f MB", float64(c.Bytes)/1e6)
	if c.Bytes < 1e6 {
		size = fmt.Sprintf("%d kB", (c.Bytes+999)/1000)
	}
	p.Stats = append(p.Stats, stat{"File", size, fileContents(c)})

	p.Answers = append(poolUseSentences(c), modelSentence(c))
	if len(c.Layers) > 1 {
		p.Answers = append(p.Answers, fmt.Sprintf("The head reads %s, a mixture of the layers %s.", c.Model.Layer, strings.Join(c.Layers, ", ")))
	} else if len(c.Layers) == 1 {
		p.Answers = append(p.Answers, "The head reads the layer "+c.Layers[0]+".")
	}
	if c.Cut != nil && !c.HeadOnly {
		p.Answers = append(p.Answers, fmt.Sprintf("For a smaller, faster file, give %s %s: it is within %s, and does %s of the whole network's work.",
			SpellOption("Layer"), c.Cut.Name, words.Points(transfer.CutMargin), percent(c.Cut.Share)))
	}
	p.Answers = append(p.Answers, weakestClass(&c.Score)...)
	return p
}

func fileContents(c *analysis.Classifier) string {
	if c.HeadOnly {
		return "the head alone, which takes features like these"
	}
	return fmt.Sprintf("the backbone and the head, for images of %d×%d", c.Model.Width, c.Model.Height)
}

func modelSentence(c *analysis.Classifier) string {
	text := fmt.Sprintf("The model is %s (licence: %s).", c.Model.Name, cmp.Or(c.Model.Licence, "none stated; check before you ship it"))
	if c.Model.SHA256 == "" {
		text = "The features are those of " + c.Model.Name + "."
	}
	switch {
	case c.Choice.Saving > 0:
		text += fmt.Sprintf(" It is within %s of the best of %d candidates, and %.1f times %s.", words.Points(transfer.CutMargin), c.ChosenAmong, c.Choice.Saving, c.Choice.Reason)
	case c.ChosenAmong > 1:
		text += fmt.Sprintf(" It is the best of %d candidates.", c.ChosenAmong)
	default:
		return text
	}
	return text + " The accuracy allows for that choice."
}

func scoreStat(label string, s *transfer.Score, images string) stat {
	return stat{label, percent(s.Accuracy), fmt.Sprintf("95%% interval %s; the mean over %s, on %s %s",
		between(s.Interval, percent), counted(len(s.Classes), "class"), count(s.Samples), images)}
}

// weakestClass names the class with the lowest accuracy, if that is clearly under the mean.
func weakestClass(s *transfer.Score) []string {
	if len(s.Classes) == 0 {
		return nil
	}
	worst := slices.MinFunc(s.Classes, func(a, b transfer.ClassScore) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
	if worst.Interval[1] >= s.Accuracy {
		return nil
	}
	return []string{fmt.Sprintf("The weakest class is %s, with %s of %s right.", worst.Name, percent(worst.Accuracy), counted(worst.Count, "image"))}
}

// skippedFiles is skippedNotes for a command that writes no report.
func skippedFiles(skipped []datasets.Skip) []string {
	notes := skippedNotes(skipped)
	for i := range notes {
		notes[i] = strings.Replace(notes[i], "The report lists", "The JSON output lists", 1)
	}
	return notes
}

func describeClassifier(c *analysis.Classifier) {
	if note := wildNote(c.Wildness); note != "" && !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
	c.InputNotes = withoutNotes(c.InputNotes, datasets.UnlabelledKept)
	moveInputNotes(&c.Notes, &c.InputNotes)
}
