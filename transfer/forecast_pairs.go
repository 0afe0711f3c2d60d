package transfer

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// maxPairs is how many of the most confused pairs of classes a probe describes.
const maxPairs = 10

// A Remedy is what would best tell two classes apart.
type Remedy string

// The remedies.
const (
	MoreLabels    Remedy = "more_labels"    // They would remove a third of the error or more.
	OtherLayers   Remedy = "other_layers"   // They wouldn't, and only one layer was tried.
	OtherBackbone Remedy = "other_backbone" // They wouldn't, and the layers were chosen already.
)

// PairError splits the confusion of two classes into what more labels would remove and what these features would leave.
type PairError struct {
	Classes [2]string `json:"classes"`
	// Error is the share of the one class that is taken for the other on new images, as a mean of both directions.
	// It is lower than the share that was counted, since the worst of many pairs owe some of their count to chance.
	Error     float64 `json:"error"`
	Removable float64 `json:"removable"` // the part of Error that N labels would remove
	Remaining float64 `json:"remaining"` // the rest
	N         int     `json:"n"`
	Remedy    Remedy  `json:"remedy"`
}

// Pair returns the entry of Pairs for two classes in either order, or nil.
func (p *Probe) Pair(a, b string) *PairError {
	for i, pair := range p.Pairs {
		if pair.Classes == [2]string{a, b} || pair.Classes == [2]string{b, a} {
			return &p.Pairs[i]
		}
	}
	return nil
}

// splitPairs fills in Pairs. Together they lose the same share of their error as the whole probe. Each loses alike, but no
// more than the fall in the scores' scatter can take from a choice between the two: nothing, if that is a toss-up.
func (p *Probe) splitPairs(layersChosen bool) {
	n, constants := Horizon*p.Samples, FittedConstants()
	left := (1 - p.curve.Accuracy(n, constants)) / max(1-p.curve.Now.Accuracy, 1e-9)
	widening := math.Exp(p.curve.scatterFall(n, constants) / 2)

	counts := p.scored.counts()
	recalls, counted := make([]float64, len(counts)), map[[2]int]float64{}
	for i, a := range p.scored.Labels {
		if b := p.Predicted[i]; a >= 0 && a == b {
			recalls[a] += 1 / float64(counts[a])
		} else if a >= 0 {
			counted[[2]int{min(a, b), max(a, b)}] += 0.5 / float64(counts[a])
		}
	}
	pairs := slices.SortedFunc(maps.Keys(counted), func(x, y [2]int) int { return slices.Compare(x[:], y[:]) })
	errs := shrinkRates(pairs, counted, counts)
	slices.SortStableFunc(pairs, func(x, y [2]int) int { return cmp.Compare(errs[y], errs[x]) })
	sizes, limits := make([]float64, len(pairs)), make([]float64, len(pairs))
	for i, pair := range pairs {
		// What chance added to the count was taken from the recalls.
		twoWay := min(0.5, errs[pair]/(counted[pair]+(recalls[pair[0]]+recalls[pair[1]])/2))
		sizes[i] = errs[pair]
		limits[i] = 1 - distuv.UnitNormal.CDF(distuv.UnitNormal.Quantile(twoWay)*widening)/twoWay
	}
	share := commonShare(sizes, limits, 1-left)
	for i, pair := range pairs[:min(maxPairs, len(pairs))] {
		e := PairError{Classes: [2]string{p.scored.Classes[pair[0]], p.scored.Classes[pair[1]]}, Error: errs[pair], N: n}
		e.Removable = e.Error * max(0, min(share, limits[i]))
		switch e.Remaining = e.Error - e.Removable; {
		case e.Removable >= e.Error/3:
			e.Remedy = MoreLabels
		case layersChosen:
			e.Remedy = OtherBackbone
		default:
			e.Remedy = OtherLayers
		}
		p.Pairs = append(p.Pairs, e)
	}
}

// commonShare returns the share which, taken from each of the sizes up to its limit, takes the share overall of their sum.
func commonShare(sizes, limits []float64, overall float64) float64 {
	low, high, goal := 0.0, 1.0, overall*floats.Sum(sizes)
	for range 20 {
		share, taken := (low+high)/2, 0.0
		for i, size := range sizes {
			taken += size * min(share, limits[i])
		}
		if taken < goal && goal > 0 {
			low = share
		} else {
			high = share
		}
	}
	return low
}

// shrinkRates draws the counted rate of each of the pairs toward the mean of all pairs, the more so the fewer its samples
// and the more alike the pairs are (empirical Bayes, for Poisson counts). The pairs that are not listed counted 0.
func shrinkRates(pairs [][2]int, counted map[[2]int]float64, counts []int) map[[2]int]float64 {
	k, _ := present(counts)
	if k == 2 {
		return counted
	}
	perSample := func(pair [2]int) float64 { return (1/float64(counts[pair[0]]) + 1/float64(counts[pair[1]])) / 4 }
	all := float64(k) * float64(k-1) / 2
	var mean, square float64
	for _, pair := range pairs {
		mean += counted[pair] / all
		square += counted[pair] * (counted[pair] - perSample(pair)) / all
	}
	variance := max(square-mean*mean, mean*mean/100)
	rates := map[[2]int]float64{}
	for _, pair := range pairs {
		rates[pair] = mean + (counted[pair]-mean)*variance/(variance+mean*perSample(pair))
	}
	return rates
}
