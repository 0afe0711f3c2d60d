package reports

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
)

// analysisSteps says what to do after an analysis.
func analysisSteps(a *analysis.Analysis) []step {
	c := a.Commands
	if c == (analysis.Commands{}) {
		return nil
	}
	steps := []step{{"Try it on your own images, with a folder for each class.", c.Own}}
	switch {
	case len(a.Classes) < 2:
		steps = append(steps, step{"For a classifier you need labels. This picks the images that are most worth labelling.", c.Select})
	case a.Probe == nil:
		return []step{{Text: "Add images: a classifier needs two or more different ones of each class."}}
	case !aboveChance(a.Probe):
		return []step{{"Check that the labels belong to these images. If they do, try other backbones.", c.Backbones}}
	default:
		steps = append(steps, step{"Save the classifier as one file.", c.Fit})
	}
	return slices.DeleteFunc(steps, func(s step) bool { return s.Command == "" })
}
