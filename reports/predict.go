package reports

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// A PredictionWriter writes a classifier's predictions as CSV, one at a time. A name that a spreadsheet would run as
// a formula gets an apostrophe in front.
type PredictionWriter struct{ csv *csv.Writer }

// NewPredictionWriter starts a table with the columns path, label, confidence and unfamiliar.
func NewPredictionWriter(w io.Writer) *PredictionWriter {
	p := &PredictionWriter{csv.NewWriter(w)}
	_ = p.csv.Write([]string{"path", "label", "confidence", "unfamiliar"}) // Flush returns any error.
	return p
}

// Write adds a row.
func (w *PredictionWriter) Write(p transfer.Prediction) error {
	confidence := strconv.FormatFloat(float64(p.Confidence), 'f', 5, 32)
	return w.csv.Write([]string{noFormula(p.Path), noFormula(p.Label), confidence, strconv.FormatBool(p.Unfamiliar)})
}

// Flush ends the table.
func (w *PredictionWriter) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

func predictionsPage(r *analysis.Predictions) page {
	p := page{
		Command:  "predict",
		Subject:  []string{counted(r.Samples, "image")},
		Headline: fmt.Sprintf("Classified %s: %s.", counted(r.Samples, "image"), countedLabels(r.Predicted)),
		Notes:    slices.Concat(r.Notes, skippedFiles(r.Skipped)),
	}
	switch {
	case r.TrainedOn > 0:
		p.Stats = append(p.Stats, stat{"With training images", percent(r.Score.Accuracy), "too high, since the classifier has seen them"})
		p.Answers = append(p.Answers, trainedOnSentence(r))
		if r.Untrained != nil {
			p.Stats = append(p.Stats, scoreStat("Accuracy", r.Untrained, "images that it was not trained on"))
		}
	case r.Score != nil:
		p.Stats = append(p.Stats, scoreStat("Accuracy", r.Score, "labelled images"))
		p.Answers = append(p.Answers, weakestClass(r.Score)...)
	}
	share := float64(r.Unfamiliar) / float64(r.Samples)
	p.Stats = append(p.Stats, stat{"Unfamiliar", percent(share), fmt.Sprintf("%s unlike anything in training; about %.0f%% of ordinary images are marked so",
		counted(r.Unfamiliar, "image"), 100*transfer.UnfamiliarShare)})
	if share > 5*transfer.UnfamiliarShare && r.Unfamiliar >= 5 {
		p.Answers = append(p.Answers, "Many of these images differ from the training ones. Don't trust the labels or confidences of the unfamiliar ones: label some, and fit again.")
	}
	if len(r.UnknownLabels) > 0 {
		p.Answers = append(p.Answers, "Images with labels that the classifier doesn't know were classified, but not scored: "+countedLabels(r.UnknownLabels)+".")
	}
	return p
}

func trainedOnSentence(r *analysis.Predictions) string {
	which := "The labelled images are"
	if r.Untrained != nil {
		which = fmt.Sprintf("About %s of the %s labelled images are", count(r.TrainedOn), count(r.Score.Samples))
	}
	if r.Stated == 0 {
		return which + " ones that the classifier was trained on."
	}
	return fmt.Sprintf("%s ones that the classifier was trained on. Its held-out accuracy was %s.", which, percent(r.Stated))
}

// countedLabels writes "cat (30) and dog (2)", the commonest first.
func countedLabels(counts []transfer.ClassCount) string {
	counts = slices.Clone(counts)
	slices.SortStableFunc(counts, func(a, b transfer.ClassCount) int { return cmp.Compare(b.Count, a.Count) })
	var items []string
	for _, c := range counts {
		if c.Count > 0 {
			items = append(items, fmt.Sprintf("%s (%s)", c.Name, count(c.Count)))
		}
	}
	return words.List(items)
}

func describePredictions(r *analysis.Predictions) {
	// That images lack labels is no news here.
	r.InputNotes = slices.DeleteFunc(slices.Clone(r.InputNotes), func(n datasets.Note) bool {
		return n.Kind == datasets.UnlabelledKept || n.Kind == datasets.NoLabels
	})
	moveInputNotes(&r.Notes, &r.InputNotes)
}
