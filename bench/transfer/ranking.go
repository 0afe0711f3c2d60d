package main

import (
	"cmp"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/transfer"
)

// gigaMACs are the billions of multiplications for an image of 224 pixels, by the name of a feature file.
var gigaMACs = map[string]float64{
	"mobilenetv3": 0.22, "efficientnet_b0": 0.38, "resnet18": 1.81, "resnet50": 4.09, "convnext_tiny": 4.46, "dinov2": 6.12,
}

func (b backbone) work() float64 {
	if gigaMACs[b.name] == 0 {
		log.Fatalf("add %s to gigaMACs", b.name)
	}
	return gigaMACs[b.name]
}

// eachTap makes a backbone of each tap of a file that has several.
func eachTap(backbones []backbone) (all []backbone) {
	for _, b := range backbones {
		if b.taps == nil {
			all = append(all, b)
		}
		for i, tap := range b.taps {
			all = append(all, backbone{Samples: must(transfer.FitMixture(tap.Name, b.taps, nil)).Mix(b.Samples), key: fmt.Sprint(b.key, "-", i)})
		}
	}
	return all
}

var methods = []string{"loss", "accuracy", "forecast", "LogME", "H-score", "kNN"}

// ranking orders the backbones from each pilot by each method, against logistic regression on all the data.
func ranking(sets []dataSet) {
	header(append([]string{"wrong pairs, τ, regret"}, methods...)...)
	row := func(name string, t tally) {
		fmt.Printf("| %s (%d pairs) |", name, len(t["wrong loss"]))
		for _, m := range methods {
			fmt.Printf(" %.0f, %.2f, %.2f |", t.sum("wrong "+m), t.percent("tau "+m)/100, t.percent("regret "+m))
		}
		fmt.Println()
	}
	all := tally{}
	for _, d := range sets {
		data := tally{}
		d.backbones = eachTap(d.backbones)
		var truth []float64
		for _, b := range d.backbones {
			truth = append(truth, read[float64](filepath.Join(*work, b.key+"-logistic.json")))
		}
		for seed := range uint64(*runs) {
			scores := tally{}
			for _, b := range d.backbones {
				b.scorePilot(seed, scores)
			}
			for _, m := range methods {
				judge(m, scores[m], truth, all, data)
			}
		}
		row(d.name, data)
	}
	row("all", all)
}

func (b backbone) scorePilot(seed uint64, scores tally) {
	probe := must(transfer.CrossValidate(ctx, b.pilot(seed), transfer.Options{}))
	measures := remember(fmt.Sprint(b.key, "-measures/", *pilotSize, "-", seed), func() transfer.Measures { return must(transfer.Measure(ctx, b.pilot(seed))) })
	forecast := probe.Accuracy + probe.GainAt(len(b.Rows))
	for i, score := range []float64{-probe.Loss, probe.Accuracy, forecast, *measures.LogME, *measures.HScore, *measures.KNN} {
		add(methods[i], score, scores)
	}
}

// judge counts the pairs a point or more apart that the scores put in the wrong order. A tie is half wrong.
func judge(method string, scores, truth []float64, tallies ...tally) {
	for i := range truth {
		for j := range truth {
			if truth[i]-truth[j] >= 0.01 {
				add("wrong "+method, float64(1+cmp.Compare(scores[j], scores[i]))/2, tallies...)
			}
		}
	}
	add("tau "+method, stat.Kendall(scores, truth, nil), tallies...)
	add("regret "+method, slices.Max(truth)-truth[floats.MaxIdx(scores)], tallies...)
}

// race draws five backbones, ranks them with early dropping, and compares the choice and the work with
// running all five on every image.
func race(sets []dataSet) {
	header("data", "races", "within 0.5 points", "worst regret", "images saved", "multiplications saved")
	row := func(name string, t tally) {
		fmt.Printf("| %s | %d | %.0f | %.2f | %.1f× | %.1f× |\n", name, len(t["regret"]), t.sum("close"), 100*slices.Max(t["regret"]),
			t.sum("all images")/t.sum("images"), t.sum("all work")/t.sum("work"))
	}
	all := tally{}
	for _, d := range sets {
		data := tally{}
		for i, b := range d.backbones {
			order := b.Order(0)
			d.backbones[i].Samples = b.Subset(order[:min(*images, len(order))])
		}
		for seed := range uint64(*runs) {
			drawn := slices.Clone(d.backbones)
			rand.New(rand.NewPCG(seed, 1)).Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
			runRace(drawn[:min(5, len(drawn))], seed, all, data)
		}
		row(d.name, data)
	}
	row("all", all)
}

// raceOf ranks features at hand as rank would rank the models that they came from.
func raceOf(candidates []transfer.Samples, seed uint64, exhaustive bool) []transfer.Standing {
	order := candidates[0].Order(seed)
	r := transfer.Race{Candidates: len(candidates), Images: len(order), Classes: len(candidates[0].Classes), Exhaustive: exhaustive}
	return must(r.Run(ctx, func(running []int, size int) (samples []transfer.Samples, errs []error) {
		for _, c := range running {
			samples = append(samples, candidates[c].Subset(slices.Sorted(slices.Values(order[:size]))))
		}
		return samples, make([]error, len(samples))
	}))
}

func runRace(drawn []backbone, seed uint64, tallies ...tally) {
	var candidates []transfer.Samples
	for _, b := range drawn {
		candidates = append(candidates, b.Samples)
	}
	standings := raceOf(candidates, seed, false)
	var regret float64
	for _, s := range standings {
		b := drawn[s.Candidate]
		regret = math.Max(regret, b.exhaustive()-drawn[standings[0].Candidate].exhaustive())
		add("images", float64(s.Probe.Samples), tallies...)
		add("all images", float64(len(b.Rows)), tallies...)
		add("work", b.work()*float64(s.Probe.Samples), tallies...)
		add("all work", b.work()*float64(len(b.Rows)), tallies...)
	}
	add("regret", regret, tallies...)
	add("close", indicator(regret <= 0.005), tallies...)
}

func (b backbone) exhaustive() float64 {
	return remember(fmt.Sprint(b.key, "-exhaustive-", len(b.Rows)), func() float64 { return must(transfer.CrossValidate(ctx, b.Samples, transfer.Options{})).Accuracy })
}

func (b backbone) pilot(seed uint64) transfer.Samples { return b.Subset(b.Order(seed)[:*pilotSize]) }
