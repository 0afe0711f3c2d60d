package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
	"github.com/rmtfeat/rmtfeat/internal/split"
	"github.com/rmtfeat/rmtfeat/models"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// layers sets the chosen layers beside the penultimate one, from files of all the taps. Both are trained on a pilot, and
// scored on the images that share no group with it.
func layers(sets []dataSet) {
	header("data", "penultimate", "chosen", "gain", "least gain of a backbone", "stated less true", "cuts named", "their loss")
	row := func(name string, t tally) {
		fmt.Printf("| %s | %.1f | %.1f | %+.1f | %+.1f | %+.1f | %d of %d | %s |\n", name, t.percent("last"), t.percent("chosen"),
			t.percent("gain"), 100*slices.Min(t["backbone"]), t.percent("stated"), len(t["cut"]), len(t["gain"]),
			map[bool]string{true: fmt.Sprintf("%.1f", t.percent("cut")), false: "–"}[len(t["cut"]) > 0])
	}
	all := tally{}
	for _, d := range sets {
		data := tally{}
		for _, b := range d.backbones {
			own := tally{}
			for seed := range uint64(*runs) {
				b.compareLayers(d, seed, all, data, own)
			}
			if add("backbone", own.percent("gain")/100, all, data, own); *verbose {
				row(b.key, own)
			}
		}
		row(d.name, data)
	}
	row("all", all)
}

func (b backbone) compareLayers(d dataSet, seed uint64, tallies ...tally) {
	trained, untouched := wholeGroups(b.Labels, d.groups, seed)
	if seed == 0 { // for finetune.py
		list := ""
		for i, part := range [][]int{trained, untouched} {
			for _, image := range part {
				list += fmt.Sprintf("%s\t%d\t%s\n", []string{"train", "test"}[i], b.Labels[image], d.paths[image])
			}
		}
		stopOn(atomicfile.WriteBytes(filepath.Join(*work, d.name, "split.tsv"), []byte(list)))
	}
	b.Groups = d.groups
	train, test := b.Subset(trained), b.Subset(untouched)
	accuracy := func(layer string) float64 {
		m := must(transfer.FitMixture(layer, b.taps, train.Rows))
		hits := make([]float64, len(test.Rows))
		for i, class := range must(must(transfer.Train(ctx, m.Mix(train), seed)).Predict(m.Apply(test.Rows))) {
			hits[i] = indicator(class == test.Labels[i])
		}
		return test.BalancedMean(hits).Mean
	}
	probe := must(transfer.CrossValidateLayers(ctx, train, b.taps, transfer.Options{Seed: seed}))
	last, chosen := accuracy(models.PenultimateLayer), accuracy(probe.Layers.Chosen)
	add("last", last, tallies...)
	add("chosen", chosen, tallies...)
	add("gain", chosen-last, tallies...)
	add("stated", probe.Accuracy-chosen, tallies...)
	if cut := probe.Layers.Cut; cut != nil {
		add("cut", chosen-accuracy(cut.Name), tallies...)
	}
}

// wholeGroups returns a pilot of about the asked size, and the other images.
func wholeGroups(labels, groups []int, seed uint64) (pilot, others []int) {
	for _, fold := range (split.Samples{Labels: labels, Groups: groups}).Folds(len(labels)/20, seed) {
		if len(pilot) < *pilotSize {
			pilot = append(pilot, fold...)
		} else {
			others = append(others, fold...)
		}
	}
	return pilot, others
}
