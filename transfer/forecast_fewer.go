package transfer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// fewSamples is the most samples for which a probe is so cheap, and its accuracy so noisy, that more of them are tried.
const fewSamples = 1000

// A pilot is some of the samples, to train a smaller probe on.
type pilot struct {
	train []int
	test  []int // shares no group with train; the pilots of one size test every sample between them, if they can
}

func pilotCount(size int) int {
	if size <= fewSamples {
		return 8
	}
	return 4
}

// newPilot tests on the samples that share no group with train: all of them, or only those of fold if they are many.
func (t *tuned) newPilot(train, fold []int) pilot {
	trained := map[int]bool{}
	for _, i := range train {
		trained[t.group(i)] = true
	}
	if t.n <= 2*fewSamples {
		fold = t.labelled
	}
	return pilot{train, slices.DeleteFunc(slices.Clone(fold), func(i int) bool { return trained[t.group(i)] })}
}

// spreadPilots returns pilots of a size that take a few samples from many groups, as one who labels few would.
func (t *tuned) spreadPilots(size int, seed uint64) (pilots []pilot) {
	count := max(pilotCount(size), t.n/(t.n-size)+1) // A pilot must fit outside a fold.
	count = min(count, t.foldCount())
	if t.pilotFolds[count] == nil {
		t.pilotFolds[count] = t.splitter().Folds(count, seed)
	}
	folds := t.pilotFolds[count]
	for draw := range max(len(folds), pilotCount(size)) {
		fold := folds[draw%len(folds)]
		heldOut := make([]bool, len(t.Labels))
		for _, i := range fold {
			heldOut[i] = true
		}
		outside := lists.Filter(t.order(seed+uint64(draw)), func(i int) bool { return !heldOut[i] })
		pilots = append(pilots, t.newPilot(outside[:min(size, len(outside))], fold))
	}
	return pilots
}

func (t *tuned) order(seed uint64) []int {
	if t.pilotOrders[seed] == nil {
		t.pilotOrders[seed] = t.Order(seed)
	}
	return t.pilotOrders[seed]
}

// wholeGroupPilots returns pilots of a quarter of the groups, since further labels will come in groups too.
// A class that a quarter lacks is given one of its groups.
func (t *tuned) wholeGroupPilots(seed uint64) (pilots []pilot) {
	members, byClass := map[int][]int{}, t.ByClass()
	for _, group := range t.ByGroup() {
		members[t.group(group[0])] = group
	}
	for round := range pilotCount(t.n/4) / 4 {
		parts := t.splitter().Folds(min(4, t.splitter().MaxFolds()), seed+uint64(round))
		for q, part := range parts {
			train, counts := slices.Clone(part), t.Subset(part).counts()
			for a, class := range byClass {
				if len(class) > 0 && counts[a] == 0 {
					for _, i := range members[t.group(class[len(pilots)%len(class)])] {
						train = append(train, i)
						counts[t.Labels[i]]++
					}
				}
			}
			pilots = append(pilots, t.newPilot(train, parts[(q+1)%len(parts)]))
		}
	}
	return pilots
}

// scorePilots returns the mean outcomes of the pilots' probes, and each one's accuracy.
// A sample that none of them could test keeps its outcome in untested.
func (t *tuned) scorePilots(ctx context.Context, pilots []pilot, penalty float64, untested *outcomes) (*outcomes, []float64, error) {
	o := &outcomes{slices.Clone(untested.hits), slices.Clone(untested.own), slices.Clone(untested.squares), make([]float64, len(t.Labels))}
	var accuracies []float64
	for _, pilot := range pilots {
		if len(pilot.test) == 0 {
			continue
		}
		c, err := newTrainer(t.Subset(pilot.train), t.mean).fit(ctx, lists.Indices(len(pilot.train)), penalty)
		if err != nil {
			return nil, nil, err
		}
		tested := t.Subset(pilot.test)
		hits := make([]float64, len(pilot.test))
		err = c.score(tested.Rows, func(row int, scores []float64) {
			hits[row] = o.add(pilot.test[row], tested.Labels[row], c.Classes, scores)
		})
		if err != nil {
			return nil, nil, err
		}
		accuracies = append(accuracies, tested.BalancedMean(hits).Mean)
	}
	return o, accuracies, nil
}

// penaltyAt returns the penalty for a pilot. It is chosen on one, or for a large pilot lies between a small one's and
// that of all the samples, in the logarithms.
func (t *tuned) penaltyAt(ctx context.Context, size int, seed uint64) (float64, error) {
	small := min(size, max(fewSamples/2, 2*t.k))
	if _, known := t.pilotPenalties[small]; !known {
		pilot, err := newTuned(ctx, t.Subset(t.order(seed)[:small]), seed)
		if err != nil {
			return 0, err
		}
		t.pilotPenalties[small] = pilot.penalty
	}
	along := math.Log(float64(size)/float64(small)) / math.Log(float64(t.n)/float64(small))
	return t.pilotPenalties[small] * math.Pow(t.penalty/t.pilotPenalties[small], along), nil
}

// measureAt finds the accuracy at fewer labels than are at hand, which needs no forecast.
func (t *tuned) measureAt(ctx context.Context, size int, seed uint64, untested *outcomes) (*pointEstimate, error) {
	if size < 2*t.k {
		return nil, ErrTooFew
	}
	penalty, err := t.penaltyAt(ctx, size, seed)
	if err != nil {
		return nil, err
	}
	o, accuracies, err := t.scorePilots(ctx, t.spreadPilots(size, seed), penalty, untested)
	if err != nil {
		return nil, err
	}
	// Other pilots of this size would train other probes.
	e := &pointEstimate{influence: o.hits, modelStdErr: stat.StdErr(stat.StdDev(accuracies, nil), float64(len(accuracies)))}
	e.Point = e.point(t.Samples, size, t.BalancedMean(o.hits).Mean)
	return e, nil
}

// measureCurve fills in the accuracies at a half of the labels, a quarter and so on, down to two a class.
func (p *Probe) measureCurve(ctx context.Context, t *tuned, seed uint64) error {
	for size := t.n; size > 2*t.k; {
		if size /= 2; size < 3*t.k {
			size = 2 * t.k
		}
		e, err := t.measureAt(ctx, size, seed, p.now)
		if errors.Is(err, ErrTooFew) || errors.Is(err, ErrConstant) {
			break
		} else if err != nil {
			return err
		}
		p.Measured = append(p.Measured, e.Point)
	}
	slices.Reverse(p.Measured)
	return nil
}
