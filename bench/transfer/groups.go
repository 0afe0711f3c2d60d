package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// A layout says how simulated images fall into groups. A cell is the images of one class in one group.
type layout struct {
	name            string
	classes, groups int // groups in each class
	cell            int // the mean images in a cell
	mixed           bool
}

// A population is Gaussian classes. Half of a group's effect is common to its classes, and half is each cell's own.
type population struct {
	layout
	means  [][]float64
	effect float64 // the share of the variance within a class that lies between groups
}

func normal(random *rand.Rand, dimensions int, deviation float64) []float64 {
	v := make([]float64, dimensions)
	for j := range v {
		v[j] = deviation * random.NormFloat64()
	}
	return v
}

// newPopulation has class means of about the given length.
func newPopulation(random *rand.Rand, l layout, dimensions int, length, effect float64) population {
	p := population{layout: l, effect: effect}
	for range l.classes {
		p.means = append(p.means, normal(random, dimensions, length/math.Sqrt(float64(dimensions))))
	}
	return p
}

// draw makes fresh groups, whose cells have from a half to one and a half times the mean size.
// The sizes depend only on the seed, so that several populations can describe the same images.
func (p population) draw(random *rand.Rand, seed uint64) transfer.Samples {
	s, sizes, dimensions := transfer.Samples{Classes: make([]string, p.classes)}, rand.New(rand.NewPCG(seed, 2)), len(p.means[0])
	for g := range p.groups {
		common := normal(random, dimensions, math.Sqrt(p.effect/2))
		for a, mean := range p.means {
			group := g
			if !p.mixed {
				group, common = g*p.classes+a, normal(random, dimensions, math.Sqrt(p.effect/2))
			}
			own := normal(random, dimensions, math.Sqrt(p.effect/2))
			for range p.cell - p.cell/2 + sizes.IntN(p.cell/2*2+1) {
				row := make([]float32, dimensions)
				for j := range row {
					row[j] = float32(mean[j] + common[j] + own[j] + math.Sqrt(1-p.effect)*random.NormFloat64())
				}
				s.Rows = append(s.Rows, row)
				s.Labels = append(s.Labels, a)
				s.Groups = append(s.Groups, group)
			}
		}
	}
	return s
}

// groups tests intervals and races on simulated data with a real group effect.
func groups([]dataSet) {
	header("groups", "variance between groups", "trials", "true accuracy", "bias", "width", "intervals that cover")
	for _, l := range []layout{
		{"None: 5 classes of 80", 5, 80, 1, false},
		{"2 classes, 4 groups of 40 each", 2, 4, 40, false},
		{"5 classes, 2 groups of 40 each", 5, 2, 40, false},
		{"10 classes, 3 groups of 20 each", 10, 3, 20, false},
		{"5 classes, 10 groups of 10 each", 5, 10, 10, false},
		{"5 classes, 40 groups of 3 each", 5, 40, 3, false},
		{"6 groups of 100 that hold both of 2 classes", 2, 6, 50, true},
		{"6 groups of 100 that hold all of 10 classes", 10, 6, 10, true},
		{"25 groups of 20 that hold all of 5 classes", 5, 25, 4, true},
	} {
		for _, effect := range []float64{0.1, 0.5} {
			if !must(regexp.MatchString(*only, l.name)) {
				continue
			}
			t := tally{}
			for seed := range uint64(*runs) {
				tryInterval(l, effect, seed, t)
			}
			fmt.Printf("| %s | %.0f%% | %d | %.1f%% | %+.1f | %.1f | %.1f%% |\n", l.name, 100*effect, *runs,
				t.percent("truth"), t.percent("bias"), t.percent("width"), t.percent("covered"))
		}
	}
	fmt.Println()
	header("groups", "races", "ended on the exhaustive winner", "or on one tied with it", "images saved")
	for _, l := range []layout{
		{"None: 5 classes of 700", 5, 700, 1, false},
		{"5 classes, 10 groups of 70 each", 5, 10, 70, false},
		{"5 classes, 140 groups of 5 each", 5, 140, 5, false},
		{"14 groups of 250 that hold all of 5 classes", 5, 14, 50, true},
	} {
		if !must(regexp.MatchString(*only, l.name)) {
			continue
		}
		t := tally{}
		for seed := range uint64(*runs / 4) {
			tryRace(l, seed, t)
		}
		fmt.Printf("| %s | %d | %.1f%% | %.1f%% | %.1f× |\n", l.name, *runs/4, t.percent("winner"), t.percent("tied"), t.sum("all images")/t.sum("images"))
	}
}

// tryInterval compares an interval with the accuracy, on 4,000 images of fresh groups, of the probe of all the images.
func tryInterval(l layout, effect float64, seed uint64, t tally) {
	const dimensions, tested = 24, 4000
	random := rand.New(rand.NewPCG(seed, 3))
	p := newPopulation(random, l, dimensions, 1.5+2*random.Float64(), effect)
	s := p.draw(random, seed)
	probe := must(transfer.CrossValidate(ctx, s, transfer.Options{Seed: seed}))
	p.groups, p.cell = tested/p.classes, 1
	fresh := p.draw(random, seed)
	predicted := must(must(transfer.Train(ctx, s, seed)).Predict(fresh.Rows))
	hits := make([]float64, len(predicted))
	for i, class := range predicted {
		hits[i] = indicator(class == fresh.Labels[i])
	}
	truth := fresh.BalancedMean(hits).Mean
	add("truth", truth, t)
	add("bias", probe.Accuracy-truth, t)
	add("width", probe.Interval[1]-probe.Interval[0], t)
	add("covered", indicator(probe.Interval[0] <= truth && truth <= probe.Interval[1]), t)
}

// tryRace races four candidates that differ in width, in quality and in how much they see of the groups.
func tryRace(l layout, seed uint64, t tally) {
	random := rand.New(rand.NewPCG(seed, 3))
	var candidates []transfer.Samples
	for _, dimensions := range []int{12, 24, 36, 48} {
		candidates = append(candidates, newPopulation(random, l, dimensions, 2+random.Float64(), 0.1+0.4*random.Float64()).draw(random, seed))
	}
	early, exhaustive := raceOf(candidates, seed, false), raceOf(candidates, seed, true)
	chosen := exhaustive[slices.IndexFunc(exhaustive, func(s transfer.Standing) bool { return s.Candidate == early[0].Candidate })]
	add("winner", indicator(chosen.Candidate == exhaustive[0].Candidate), t)
	add("tied", indicator(exhaustive[0].Compare(chosen).Tied), t)
	for i := range candidates {
		add("images", float64(early[i].Probe.Samples), t)
		add("all images", float64(exhaustive[i].Probe.Samples), t)
	}
}
