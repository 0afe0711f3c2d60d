package transfer

import (
	"math"
)

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959964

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

// Unscored is a class that has no accuracy, and why.
type Unscored struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// newScore scores the predictions for the labelled samples of s. The classes of all that s lacks get the reason.
func newScore(s, all Samples, predicted []int, reason string) Score {
	hits, byClass := hits(s.Labels, predicted), s.classMembers()
	k, n := present(s.counts())
	overall := s.balancedMean(hits)
	score := Score{Accuracy: overall.mean, Interval: overall.wilson(), Chance: 1 / float64(k), Samples: n}
	for a, count := range all.counts() {
		if len(byClass[a]) > 0 {
			recall := s.Subset(byClass[a]).balancedMean(pick(hits, byClass[a]))
			score.Classes = append(score.Classes, ClassScore{s.Classes[a], len(byClass[a]), recall.mean, recall.wilson()})
		} else if count > 0 {
			score.Unscored = append(score.Unscored, Unscored{s.Classes[a], reason})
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

// An estimate is a mean over samples, with its sampling variance.
type estimate struct {
	mean, variance float64
	draws          float64 // how many independent samples of equal weight the groups are worth, at the least
	heaviest       float64 // the largest weight of a group
}

// balancedMean returns the mean of the class means of values. Its variance is that of resampling whole groups.
func (s Samples) balancedMean(values []float64) estimate {
	counts := s.counts()
	k, _ := present(counts)
	sums := make([]float64, len(counts))
	for i, a := range s.Labels {
		if a >= 0 {
			sums[a] += values[i]
		}
	}
	var e estimate
	for a, sum := range sums {
		e.mean += sum / float64(max(counts[a], 1))
	}
	e.mean /= float64(k)
	var squaredWeights float64
	for _, group := range s.members() {
		var deviation, weight float64
		for _, i := range group {
			count := float64(counts[s.Labels[i]])
			// The root makes up for the class mean having been fitted to the same samples.
			deviation += (values[i] - sums[s.Labels[i]]/count) / math.Sqrt(count*max(count-1, 1)) / float64(k)
			weight += 1 / count / float64(k)
		}
		e.variance += deviation * deviation
		squaredWeights, e.heaviest = squaredWeights+weight*weight, max(e.heaviest, weight)
	}
	e.draws = 1 / squaredWeights
	return e
}

// cautious returns the variance with one imagined draw more that could go either way, which keeps
// a few samples that all agree from looking certain.
func (e estimate) cautious() float64 { return e.variance + e.heaviest*e.heaviest }

// wilson returns Wilson's interval for a proportion, at the sample size that would give its variance.
func (e estimate) wilson() Interval {
	p := e.mean
	n := (p*(1-p) + 1/e.draws) / e.cautious()
	centre := (p + z95*z95/(2*n)) / (1 + z95*z95/n)
	half := z95 * math.Sqrt(p*(1-p)/n+z95*z95/(4*n*n)) / (1 + z95*z95/n)
	return Interval{max(0, min(p, centre-half)), min(1, max(p, centre+half))}
}
