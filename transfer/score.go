package transfer

import "github.com/rmtfeat/rmtfeat/internal/lists"

// Interval is a 95% interval.
type Interval [2]float64

// Score is a balanced accuracy with its parts.
type Score struct {
	Accuracy float64      `json:"accuracy"`
	Interval Interval     `json:"interval"`
	Chance   float64      `json:"chance"`
	Samples  int          `json:"samples"`            // that were scored
	Classes  []ClassScore `json:"classes"`            // that were scored
	Unscored []Unscored   `json:"unscored,omitempty"` // the other classes that have samples
}

// ClassScore is the recall of one class.
type ClassScore struct {
	Name     string   `json:"name"`
	Count    int      `json:"count"`
	Accuracy float64  `json:"accuracy"`
	Interval Interval `json:"interval"`
}

// Unscored is a class that has no accuracy, since it has too few independent samples to train on.
type Unscored struct {
	Name   string `json:"name"`
	Reason string `json:"reason"` // written by package reports
}

// newScore scores the predictions for the labelled samples of s. The classes of all that s lacks are unscored.
func newScore(s, all Samples, predicted []int) Score {
	hits, byClass := hits(s.Labels, predicted), s.ByClass()
	k, n := present(s.counts())
	overall := s.BalancedMean(hits)
	score := Score{Accuracy: overall.Mean, Interval: overall.Interval(), Chance: 1 / float64(k), Samples: n}
	for a, count := range all.counts() {
		if len(byClass[a]) > 0 {
			recall := Samples{Labels: make([]int, len(byClass[a])), Classes: s.Classes[a : a+1], Groups: lists.Pick(s.Groups, byClass[a])}.
				BalancedMean(lists.Pick(hits, byClass[a]))
			score.Classes = append(score.Classes, ClassScore{s.Classes[a], len(byClass[a]), recall.Mean, recall.Interval()})
		} else if count > 0 {
			score.Unscored = append(score.Unscored, Unscored{Name: s.Classes[a]})
		}
	}
	return score
}

// hits returns 1 for each right prediction and 0 for the others.
func hits(labels, predicted []int) []float64 {
	hits := make([]float64, len(labels))
	for i, a := range labels {
		if a >= 0 && predicted[i] == a {
			hits[i] = 1
		}
	}
	return hits
}
