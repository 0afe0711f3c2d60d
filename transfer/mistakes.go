package transfer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// What [Mistakes] holds is bounded, so that a report stays small.
const (
	costliestPairs  = 3
	hardestClasses  = 3
	pairsPerClass   = 2
	examplesPerSide = 4
	maxSuspects     = 24
)

// Mistakes says where a probe's held-out predictions go wrong. Classes are indices into [Samples.Classes].
type Mistakes struct {
	// Confusion is the confusion matrix without its zeros, by class and then from the largest count.
	Confusion []Confusion `json:"confusion"`
	// Pairs are the three costliest, and the two main confusions of each of the three hardest classes, costliest first.
	Pairs []ConfusedPair `json:"pairs"`
	// Suspects are up to 24 of the mistakes, the likeliest to be wrongly labelled first.
	Suspects []Outcome `json:"suspects"`
	// Outcomes has an entry for each sample.
	Outcomes []Outcome `json:"-"`
}

// An Outcome is what the probe made of a sample that it wasn't trained on. The thumbnail has no picture yet.
type Outcome struct {
	datasets.Thumbnail
	Predicted  int     `json:"predicted"`  // -1 if the sample wasn't scored
	Confidence float64 `json:"confidence"` // the calibrated probability of Predicted
	Suspicion  float64 `json:"suspicion"`  // from 0 to 1; the larger, the likelier that the label is wrong
}

// FindMistakes describes the mistakes of the probe that [CrossValidate] made of these samples with [Options.KeepScores].
func FindMistakes(ctx context.Context, s Samples, p *Probe) (*Mistakes, error) {
	if len(p.Scores) != len(s.Rows) {
		return nil, errors.New("the probe has no held-out scores for these samples")
	}
	suspicions, err := suspicions(ctx, s, p.Scores)
	if err != nil {
		return nil, err
	}
	m := &Mistakes{Confusion: confusions(s.Labels, p.Predicted), Pairs: []ConfusedPair{}, Outcomes: make([]Outcome, len(s.Rows))}
	temperature, wrong := Temperature(p.Scores, s.Labels), []Outcome{}
	for i, predicted := range p.Predicted {
		o := &m.Outcomes[i]
		o.Class, o.Predicted = s.Labels[i], predicted
		if s.Names != nil {
			o.Path = s.Names[i]
		}
		if predicted < 0 {
			continue
		}
		o.Confidence, o.Suspicion = Softmax(p.Scores[i], temperature)[predicted], suspicions[i]
		if predicted != o.Class {
			wrong = append(wrong, *o)
		}
	}
	slices.SortStableFunc(wrong, func(x, y Outcome) int { return cmp.Compare(y.Suspicion, x.Suspicion) })
	m.Suspects = slices.Clone(wrong[:min(len(wrong), maxSuspects)])
	m.choosePairs(len(s.Classes), wrong)
	return m, ctx.Err()
}

// Examples returns the suspects and the examples of the pairs, so that a caller can add their pictures.
func (m *Mistakes) Examples() (all []*Outcome) {
	lists := [][]Outcome{m.Suspects}
	for _, pair := range m.Pairs {
		lists = append(lists, pair.Examples[:]...)
	}
	for _, list := range lists {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// choosePairs keeps the pairs that are worth a look, with examples from the mistakes.
func (m *Mistakes) choosePairs(classes int, wrong []Outcome) {
	var ofHardest []Confusion
	rows := m.HardestFirst()
	for _, row := range rows[:min(len(rows), hardestClasses)] {
		ofHardest = append(ofHardest, row.TakenFor[:min(len(row.TakenFor), pairsPerClass)]...)
	}
	for rank, pair := range confusedPairs(m.Confusion, classes) {
		if rank < costliestPairs || slices.ContainsFunc(ofHardest, func(c Confusion) bool { return pair.Is(c.Class, c.Predicted) }) {
			a, b := pair.Classes[0], pair.Classes[1]
			pair.Examples = [2][]Outcome{examples(wrong, a, b), examples(wrong, b, a)}
			m.Pairs = append(m.Pairs, pair)
		}
	}
}

// examples spreads its picks over a cell's mistakes, since the surest alone would mostly be wrong labels.
func examples(wrong []Outcome, class, predicted int) []Outcome {
	cell := lists.Filter(wrong, func(o Outcome) bool { return o.Class == class && o.Predicted == predicted })
	slices.SortStableFunc(cell, func(x, y Outcome) int { return cmp.Compare(y.Confidence, x.Confidence) })
	picked := make([]Outcome, min(len(cell), examplesPerSide))
	for i := range picked {
		picked[i] = cell[i*len(cell)/len(picked)]
	}
	return picked
}
