package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

func (c Change) words() string {
	from, to := words.Percent(c.Baseline), words.Percent(c.Today)
	switch {
	case from == to:
		return "stayed at " + to
	case c.Change < 0:
		return fmt.Sprintf("fell from %s to %s", from, to)
	}
	return fmt.Sprintf("rose from %s to %s", from, to)
}

// blame says, for a failure, whether the images could be its cause.
func (c *check) blame() string {
	switch {
	case !c.Data.any() || c.Paired && !c.unchanged():
		return ""
	case c.unchanged():
		return "The images changed, and the model did not."
	}
	return "The images are not the baseline's, so the cause may be the images or the model."
}

func (c *check) movedSpace() string {
	how := "The vectors have moved"
	if c.Dimension.Today != c.Dimension.Baseline {
		how = fmt.Sprintf("The vectors have %.0f dimensions and had %.0f", c.Dimension.Today, c.Dimension.Baseline)
	}
	return how + ", so a head or an index built on the old features won't work with these."
}

// describe notes what changed, apart from the accuracy.
func (c *check) describe(today Snapshot) {
	note := func(when bool, sentence string) {
		if when {
			c.Notes = append(c.Notes, sentence)
		}
	}
	d := c.Data
	note(c.Space == Different, c.movedSpace())
	note(c.Space == Close, "The vectors moved by under a tenth of their spread: a head or an index built on the old ones should still work.")
	note(d.any(), "The images changed: "+d.words()+".")
	note(len(d.AddedClasses) > 0, "New classes: "+words.List(d.AddedClasses)+".")
	note(len(d.RemovedClasses) > 0, "Classes that are gone: "+words.List(d.RemovedClasses)+".")
	note(d.any() && d.Shared > 0 && c.Paired, fmt.Sprintf(
		"The comparison uses the %s images that the baseline has too, with its labels. --update takes in the changes.", words.Count(d.Shared)))
	note(!c.Paired, "Most images are new, so this compares two samples, which shows only larger drops.")
	note(today.Keys == nil && d.Shared > 0 && c.Space != Identical,
		"The features don't name their images. Their labels are the baseline's, row by row, so they are taken for the same images.")
	if c.baseline.Model != nil && today.Model != nil {
		c.Notes = append(c.Notes, modelChanges(c.baseline.Model, today.Model)...)
	}
}

func (d DataChanges) words() string {
	var parts []string
	for i, count := range []int{d.Added, d.Removed, d.Relabelled} {
		if count > 0 {
			parts = append(parts, words.Count(count)+" "+strings.Fields("added removed relabelled")[i])
		}
	}
	return words.List(parts)
}

func modelChanges(was, is *Model) (sentences []string) {
	if was.SHA256 != is.SHA256 {
		sentences = append(sentences, "The model file changed.")
	} else if was.Layer != is.Layer {
		sentences = append(sentences, fmt.Sprintf("The layer was %q and is %q.", was.Layer, is.Layer))
	}
	for _, part := range [][3]string{
		{"rule that chose the layer", was.LayerRule, is.LayerRule},
		{"normalisation", was.Preprocess, is.Preprocess},
		{"resizing", was.Resize, is.Resize},
	} {
		if part[1] != part[2] {
			sentences = append(sentences, fmt.Sprintf("The %s was %q and is %q.", part[0], part[1], part[2]))
		}
	}
	return sentences
}

// advice says how to make a check sensitive enough.
func (v *Verdict) advice(p *transfer.Probe) string {
	rarest := slices.MinFunc(p.Classes, func(a, b transfer.ClassScore) int { return a.Count - b.Count })
	switch {
	case v.Limits.Tolerance >= blind:
		return "Lower the tolerance."
	case 4*rarest.Count*len(p.Classes) < p.Samples:
		return fmt.Sprintf("Every class counts the same, and %q has only %d: add images to the smallest classes, or leave those out.", rarest.Name, rarest.Count)
	}
	return fmt.Sprintf("Use %s or more, spread over the classes.", words.Count(roundUp(1.2*float64(p.Samples)*v.Detectable/blind)))
}
