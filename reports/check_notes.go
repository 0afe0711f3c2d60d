package reports

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// checkNotes tell what changed, apart from the accuracy.
func checkNotes(c *analysis.CheckResult) []string {
	notes := []string{}
	switch {
	case c.Updating && c.ImagesNeeded > 0:
		notes = append(notes, "These images are too few to pass any change of the features. "+sensitivityAdvice(c))
	case c.Overall != nil:
		notes = append(notes, spaceNote(c), flipsNote(c.OldHead))
		notes = append(notes, imageNotes(c)...)
	default:
		notes = append(notes, classNotes(c.Data)...)
	}
	if wild := c.Data.Wild; len(wild) > 0 {
		notes = append(notes, fmt.Sprintf("Left out, since the features lie far from all the others: %s.", words.List(wild)))
	}
	if c.Probe != nil {
		notes = append(notes, wildNote(c.Probe.Wildness))
	}
	for _, change := range c.ModelChanges {
		notes = append(notes, either(change.Part == gate.ModelFile, "The model file changed.",
			fmt.Sprintf("The %s was %q and is %q.", partName(change.Part), change.Baseline, change.Today)))
	}
	if c.BaselineFormat == 1 {
		notes = append(notes, "The baseline has format 1, which holds no head to score. Update it with a model that you trust to get that test.")
	} else if c.Headless {
		notes = append(notes, "The baseline holds no head to score: its classes have too few images, or its weights would be too many.")
	}
	return nonEmpty(notes)
}

func spaceNote(c *analysis.CheckResult) string {
	switch {
	case c.Space == gate.Close:
		return "The vectors moved by under a tenth of their spread: a head or an index built on the old ones should still work."
	case c.Space != gate.Different:
		return ""
	case c.OldHead != nil && !c.OldHead.Loses():
		return "The vectors have moved, so an index of the old vectors should be built again."
	case c.OldHead != nil:
		return "The vectors have moved, so a head or an index built on the old features won't work as well with these."
	}
	return movedSpace(c)
}

func flipsNote(h *gate.OldHead) string {
	if h == nil || h.Flips == 0 {
		return ""
	}
	var examples []string
	for _, flip := range h.Flipped[:min(3, len(h.Flipped))] {
		examples = append(examples, fmt.Sprintf("%s (%q, now %q)", flip.Image, flip.Baseline, flip.Today))
	}
	if len(examples) == h.Flips {
		return "The old head gives another class to " + words.List(examples) + "."
	}
	return fmt.Sprintf("The old head gives another class to %s, such as %s. The report lists them.", counted(h.Flips, "image"), words.List(examples))
}

func imageNotes(c *analysis.CheckResult) (notes []string) {
	d := c.Data
	if d.Any() {
		var parts []string
		for i, n := range []int{d.Added, d.Removed, d.Relabelled} {
			if n > 0 {
				parts = append(parts, count(n)+" "+[]string{"added", "removed", "relabelled"}[i])
			}
		}
		notes = append(notes, "The images changed: "+words.List(parts)+".")
	}
	notes = append(notes, classNotes(d)...)
	if !c.Paired {
		notes = append(notes, "Most images are new, so this compares two samples, which shows only larger drops.")
	} else if d.Any() {
		notes = append(notes, fmt.Sprintf(
			"The comparison uses the %s that the baseline has too, with its labels. An update of the baseline takes in the changes.", counted(d.Shared, "image")))
	}
	if d.Groups != nil {
		notes = append(notes, groupsSentence(c)+either(c.Paired && c.BaselineFormat > 1, " The comparison keeps the baseline's groups.", ""))
	}
	if d.ByRow && c.Space != gate.Identical {
		notes = append(notes, "The features don't name their images. Their labels are the baseline's, row by row, so they are taken for the same images.")
	}
	return notes
}

func classNotes(d gate.DataChanges) (notes []string) {
	if len(d.AddedClasses) > 0 {
		notes = append(notes, "New classes: "+words.List(d.AddedClasses)+".")
	}
	if len(d.RemovedClasses) > 0 {
		notes = append(notes, "Classes that are gone: "+words.List(d.RemovedClasses)+".")
	}
	return notes
}
