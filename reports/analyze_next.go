package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// analysisSteps says what to do after an analysis.
func analysisSteps(a *analysis.Analysis) []step {
	c := a.Commands
	if c == (analysis.Commands{}) {
		return nil
	}
	steps := []step{{"Try it on your own images, with a folder for each class.", c.Own}}
	var improvement []step
	switch {
	case len(a.Classes) < 2:
		steps = append(steps, step{"For a classifier you need labels. This picks the images that are most worth labelling.", c.Select})
	case a.Probe == nil:
		return []step{{Text: "Add images: a classifier needs two or more different ones of each class."}}
	case !aboveChance(a.Probe):
		return []step{{"Check that the labels belong to these images. If they do, try other backbones.", c.Backbones}}
	default:
		steps = append(steps, step{"Save the classifier as one file.", c.Fit})
		improvement = improvementSteps(a.Probe, c)
	}
	return append(slices.DeleteFunc(steps, func(s step) bool { return s.Command == "" }), improvement...)
}

// improvementSteps advises the remedy for most of the confusion, and names the worst pair that it is for.
func improvementSteps(p *transfer.Probe, c analysis.Commands) []step {
	if len(p.Pairs) == 0 || len(p.Forecast) == 0 {
		return nil
	}
	confusion := map[transfer.Remedy]float64{}
	for _, pair := range p.Pairs {
		confusion[pair.Remedy] += pair.Error
	}
	pair := slices.MaxFunc(p.Pairs, func(a, b transfer.PairError) int { return cmp.Compare(confusion[a.Remedy], confusion[b.Remedy]) })
	most := p.Forecast[len(p.Forecast)-1]
	forecast := fmt.Sprintf("With %s, expect %s.", counted(most.N, "label"), percent(most.Accuracy))
	share := fmt.Sprintf("about %s of the confusion between %s and %s", removableShare(pair), pair.Classes[0], pair.Classes[1])
	if pair.Remedy == transfer.MoreLabels {
		return []step{{Text: fmt.Sprintf("To do better, label more images. %s They would remove %s.", forecast, share)}}
	}
	command := map[transfer.Remedy]string{transfer.OtherLayers: c.Layers, transfer.OtherBackbone: c.Backbones}[pair.Remedy]
	return []step{{fmt.Sprintf("%s They would remove only %s, so try %s.", forecast, share, remedyNames[pair.Remedy]), command}}
}
