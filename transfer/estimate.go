package transfer

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959964

// oneSided95 is that of a one-sided 95% bound.
const oneSided95 = 1.644854

// An Estimate is a mean over samples in which every class counts the same.
type Estimate struct {
	Mean float64
	// Variance is that of Mean when whole groups are resampled, and is never 0. It is raised where the groups are few,
	// so that 1.96 standard errors make a 95% interval.
	Variance float64
	Draws    float64 // how many independent samples of equal weight the groups are worth, at the least

	// A few samples that all agree must not look certain, so one imagined draw that could go either way is added.
	// These are what it adds to Variance, and to the variance p(1 − p) of one draw.
	priorVariance, priorSpread float64
	fewGroups                  float64 // the factor by which Variance was raised
	designEffect               float64 // by how many times the groups raise the variance above that of independent samples; at least 1
}

// BalancedMean returns the mean of the class means of values, which has an entry of order 1 for each sample.
func (s Samples) BalancedMean(values []float64) Estimate {
	counts := s.counts()
	k, _ := present(counts)
	means := make([]float64, len(counts))
	for i, a := range s.Labels {
		if a >= 0 {
			means[a] += values[i]
		}
	}
	var e Estimate
	for a, count := range counts {
		means[a] /= float64(max(count, 1))
		e.Mean += means[a]
	}
	e.Mean /= float64(k)

	t := s.groupTotals(values, means, counts)
	e.Draws = 1 / t.groupWeights
	// The imagined draw is one sample if the samples of a cell vary freely, and a whole cell if they agree.
	prior := max(t.heaviestSample, t.heaviestCell*(1-t.withinCells/(t.withinClasses+1)))
	e.priorVariance, e.priorSpread = prior*prior, prior/t.heaviestGroup/e.Draws
	// Student's t allows for a variance that rests on few groups. Independent samples need none: theirs is binomial.
	e.fewGroups = 1
	if groupedShare := 1 - t.sampleWeights/t.groupWeights; groupedShare > 1e-9 {
		student := distuv.StudentsT{Sigma: 1, Nu: max(1, e.Draws*(1-t.leverage))}.Quantile(0.975)
		e.fewGroups += groupedShare * (student*student/(z95*z95) - 1)
	}
	e.designEffect = max(1, t.groupVariance/max(t.sampleVariance, math.SmallestNonzeroFloat32))
	e.Variance = max(t.groupVariance*e.fewGroups, t.sampleVariance) + e.priorVariance
	return e
}

// groupTotals are the sums behind an Estimate. A cell is the samples of one class in one group.
type groupTotals struct {
	groupVariance, sampleVariance               float64 // of the mean, with groups or with samples as the draws
	groupWeights, sampleWeights                 float64 // sums of squared weights
	heaviestGroup, heaviestCell, heaviestSample float64
	withinCells, withinClasses                  float64 // sums of squared deviations
	leverage                                    float64 // the weighted mean of a cell's share of its class
}

func (s Samples) groupTotals(values, means []float64, counts []int) (t groupTotals) {
	k, _ := present(counts)
	sizes, sums := make([]float64, len(counts)), make([]float64, len(counts)) // of the group's cells
	for _, group := range s.ByGroup() {
		for _, i := range group {
			a := s.Labels[i]
			sizes[a]++
			sums[a] += values[i] - means[a]
		}
		var groupDeviation, groupWeight float64
		for _, i := range group {
			a := s.Labels[i]
			count, deviation := float64(counts[a]), values[i]-means[a]
			weight, share := 1/(float64(k)*count), sizes[a]/count
			// The divisors make up for the class mean having been fitted to the same samples (Bell and McCaffrey 2002).
			groupDeviation += weight * deviation / math.Sqrt(max(1-share, 1/count))
			t.sampleVariance += weight * weight * deviation * deviation / max(1-1/count, 1/count)
			groupWeight += weight
			t.sampleWeights += weight * weight
			t.heaviestSample = max(t.heaviestSample, weight)
			t.heaviestCell = max(t.heaviestCell, weight*sizes[a])
			t.withinClasses += deviation * deviation
			fromCell := deviation - sums[a]/sizes[a]
			t.withinCells += fromCell * fromCell
			t.leverage += weight * share
		}
		for _, i := range group {
			sizes[s.Labels[i]], sums[s.Labels[i]] = 0, 0
		}
		t.groupVariance += groupDeviation * groupDeviation
		t.groupWeights += groupWeight * groupWeight
		t.heaviestGroup = max(t.heaviestGroup, groupWeight)
	}
	return t
}

// inflated returns e with the variance that was observed times a factor.
func (e Estimate) inflated(factor float64) Estimate {
	e.Variance = (e.Variance-e.priorVariance)*factor + e.priorVariance
	return e
}

// Interval returns Wilson's interval for a proportion, at the sample size that would give its variance.
func (e Estimate) Interval() Interval {
	p := e.Mean
	n := (p*(1-p) + e.priorSpread) / e.Variance
	n = max(n, min(n*e.fewGroups, e.Draws)) // However few the groups, each is worth one draw.
	centre := (p + z95*z95/(2*n)) / (1 + z95*z95/n)
	half := z95 * math.Sqrt(p*(1-p)/n+z95*z95/(4*n*n)) / (1 + z95*z95/n)
	return Interval{max(0, min(p, centre-half)), min(1, max(p, centre+half))}
}
