package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gate"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// describeCheck writes, in place, the summary, the notes and the message of each test. A stored result stays as it is.
func describeCheck(c *analysis.CheckResult) {
	describeProbe(c.Probe)
	if c.Summary != "" {
		return
	}
	for i, test := range c.Tests {
		c.Tests[i].Message = testMessage(c, test)
	}
	c.Summary = joinSentences(checkSummary(c)...)
	c.Notes = append(checkNotes(c), c.Notes...)
}

func joinSentences(sentences ...string) string { return strings.Join(nonEmpty(sentences), " ") }

func checkSummary(c *analysis.CheckResult) []string {
	switch c.Outcome {
	case gate.Updated:
		return []string{
			fmt.Sprintf("The new baseline has an accuracy of %s on %s, on which a check can detect a drop of %s.",
				words.Percent(c.Probe.Accuracy), counted(c.Probe.Samples, "image"), words.Points(c.Detectable)),
			replacedSentence(c),
		}
	case gate.Inconclusive:
		return []string{c.First(gate.Inconclusive).Message}
	case gate.Fail:
		first := c.First(gate.Fail)
		switch {
		case c.Updating:
			return []string{first.Message, "No baseline was made."}
		case first.Name == gate.NormalisationTest:
			return []string{first.Message}
		}
		if first.Name == gate.AccuracyTest && fallenClasses(c.Classes) != "" {
			return []string{first.Message, causeSentence(c), "Class " + fallenClasses(c.Classes) + "."}
		}
		return []string{first.Message, causeSentence(c)}
	}
	if c.Overall == nil {
		return []string{"The features are unchanged."}
	}
	return []string{passSentence(c), detectableSentence(c)}
}

// passSentence calls the features unchanged only if no figure below it has changed.
func passSentence(c *analysis.CheckResult) string {
	same := c.Space == gate.Identical && c.Paired
	switch {
	case same && isZero(c.Overall.Change) && (c.OldHead == nil || isZero(c.OldHead.Overall.Change)):
		return "The features are unchanged."
	case same:
		return fmt.Sprintf("The model gives the features that it gave. Accuracy %s%s.", changeWords(*c.Overall), sameFeaturesCause(c))
	}
	return "No significant drop beyond the tolerance: accuracy " + changeWords(*c.Overall) + "."
}

// isZero says whether a change is written as 0.0 points.
func isZero(change float64) bool { return math.Abs(change) < 0.0005 }

// sameFeaturesCause says why the same features have another accuracy.
func sameFeaturesCause(c *analysis.CheckResult) string {
	switch {
	case isZero(c.Overall.Change):
		return ""
	case c.Data.Removed > 0:
		return ", as images were removed"
	case c.BaselineFormat == 1 && c.Data.Groups != nil:
		return ", as the images are now grouped otherwise"
	case c.BaselineFormat == 1:
		return ", as an earlier release scored the baseline, on other folds"
	}
	return ", through rounding or other folds"
}

func detectableSentence(c *analysis.CheckResult) string {
	return fmt.Sprintf("These images can detect a drop of %s.", words.Points(c.Detectable))
}

func replacedSentence(c *analysis.CheckResult) string {
	switch old := c.Replaced; {
	case old == nil:
		return ""
	case old.Format == 0:
		return "It replaces a baseline that can't be read."
	default:
		of := ""
		if old.Model != nil {
			of = " of " + old.Model.Name
		}
		how := "the accuracy stayed the same"
		if !isZero(old.Change) {
			how = "the accuracy " + either(old.Change < 0, "fell", "rose") + " by " + words.Points(math.Abs(old.Change))
		}
		return fmt.Sprintf("It replaces a baseline%s with %s on %s in %s: %s.",
			of, words.Percent(old.Accuracy), counted(old.Images, "image"), counted(old.Classes, "class"), how)
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func causeSentence(c *analysis.CheckResult) string {
	switch c.Cause {
	case "":
		return ""
	case gate.Images:
		return "The images changed, and the model did not."
	case gate.ImagesOrModel:
		return "The images are not the baseline's, so the cause may be the images or the model."
	case gate.ModelFile:
		if pinned := c.BaselineModel.Pinned.Preprocess; pinned != "" {
			return fmt.Sprintf("The likely cause is the new model file, which may also expect another normalisation than the baseline's %q.", pinned)
		}
		return "The likely cause is the new model file."
	}
	change := c.ModelChanges[0]
	return fmt.Sprintf("The likely cause is the %s, which was %q and is %q.", partName(change.Part), change.Baseline, change.Today)
}

func partName(part gate.Cause) string {
	return either(part == gate.LayerRule, "rule that chose the layer", string(part))
}

// printedChange agrees with the two accuracies that are printed beside it.
func printedChange(c gate.Change) string { return points(words.Difference(c.Today, c.Baseline)) }

func changeWords(c gate.Change) string {
	from, to := words.Percent(c.Baseline), words.Percent(c.Today)
	if from == to {
		return "stayed at " + to
	}
	return fmt.Sprintf("%s from %s to %s", either(c.Change < 0, "fell", "rose"), from, to)
}

// fallenClasses lists the classes that fail, which come with the worst first.
func fallenClasses(classes []gate.Change) string {
	fallen := lists.Filter(classes, func(c gate.Change) bool { return c.Failed })
	return words.List(lists.Map(fallen, func(c gate.Change) string { return fmt.Sprintf("%q %s", c.Name, changeWords(c)) }))
}

func testMessage(c *analysis.CheckResult, test gate.Test) string {
	if test.Outcome == gate.Inconclusive {
		return inconclusiveMessage(c, test.Reason)
	}
	failed := test.Outcome == gate.Fail
	switch test.Name {
	case gate.AccuracyTest:
		return accuracyMessage(c, test)
	case gate.ClassAccuracyTest:
		switch {
		case failed:
			return "Class " + fallenClasses(c.Classes) + "."
		case test.Reason == gate.SameFeatures:
			return "Some classes fell, but the model gives the features that it gave."
		}
		return fmt.Sprintf("No class fell significantly by more than %s.", words.Points(c.Limits.ClassTolerance))
	case gate.OldHeadTest:
		return oldHeadMessage(c, test)
	case gate.SensitivityTest:
		return detectableSentence(c)
	case gate.RankTest:
		return either(failed, "The features collapsed: their effective rank fell", "The effective rank went") +
			fmt.Sprintf(" from %.1f to %.1f.", c.EffectiveRank.Baseline, c.EffectiveRank.Today)
	case gate.DistinctVectorsTest:
		return distinctVectorsMessage(c, test)
	case gate.NormalisationTest:
		return normalisationMessage(c, test)
	case gate.SameSpaceTest:
		return sameSpaceMessage(c, test)
	}
	return floorMessage(c, test.Name)
}

func inconclusiveMessage(c *analysis.CheckResult, reason gate.Reason) string {
	const updateFirst = " Update the baseline with the old model first, and then check the new one."
	switch reason {
	case gate.NoCommonClasses:
		return "Today's images and the baseline's have fewer than two classes in common that can be scored. Make a new baseline."
	case gate.NoSharedImages:
		return "Without some of the baseline's images, a change of the feature space can't be seen."
	case gate.TooFewImages:
		return fmt.Sprintf("The features may have changed, and these images can't detect a drop of less than %s. %s",
			words.Points(c.Detectable), sensitivityAdvice(c))
	case gate.TooFewLeft:
		return "Too few images are left to compare with the baseline's accuracy." + updateFirst
	case gate.ClassesGone:
		return "Some of the baseline's classes are gone or too small to score, and the easier task could hide a drop." + updateFirst
	case gate.ClassThinned:
		return "A class fell that has also lost many of its images, so the cause may be the images or the model." + updateFirst
	}
	return groupsSentence(c) + " The accuracies can't be compared." +
		either(c.Data.Groups.Today > c.Data.Groups.Baseline, " Give the images the groups that they had.", updateFirst)
}

func groupsSentence(c *analysis.CheckResult) string {
	return fmt.Sprintf("The baseline's images formed %s, and today's form %s.",
		counted(int(c.Data.Groups.Baseline), "group"), count(int(c.Data.Groups.Today)))
}

// sensitivityAdvice says how to make a check sensitive enough.
func sensitivityAdvice(c *analysis.CheckResult) string {
	p := c.Probe
	rarest := slices.MinFunc(p.Classes, func(a, b transfer.ClassScore) int { return cmp.Compare(a.Count, b.Count) })
	switch {
	case c.Limits.Tolerance >= gate.MaxDetectableDrop:
		return "Lower the tolerance."
	case 4*rarest.Count*len(p.Classes) < p.Samples:
		return fmt.Sprintf("Every class counts the same, and %q has only %d: add images to the smallest classes, or leave those out.", rarest.Name, rarest.Count)
	}
	return fmt.Sprintf("Use %s or more, spread over the classes.", count(c.ImagesNeeded))
}

func accuracyMessage(c *analysis.CheckResult, test gate.Test) string {
	switch {
	case c.Overall == nil:
		return "The model gives the features that it gave."
	case test.Reason == gate.SameFeatures:
		return "Accuracy " + changeWords(*c.Overall) + sameFeaturesCause(c) + "."
	case c.Overall.Allowance >= 0.001:
		return fmt.Sprintf("Accuracy %s. Training on fewer images accounts for a drop of %s.", changeWords(*c.Overall), words.Points(c.Overall.Allowance))
	}
	return "Accuracy " + changeWords(*c.Overall) + "."
}

// oldHeadSentence gives the old head's accuracy, and its classes if only they fail.
func oldHeadSentence(h *gate.OldHead) string {
	sentence := "The accuracy of a head trained on the old features " + changeWords(h.Overall)
	if h.Loses() && !h.Overall.Failed {
		sentence += ", and its class " + fallenClasses(h.Classes)
	}
	return sentence + "."
}

func oldHeadMessage(c *analysis.CheckResult, test gate.Test) string {
	if c.OldHead == nil {
		return "The old head can't read features of another width, so only a new head counts."
	}
	smoothed := ""
	if test.Reason != "" && !c.OldHead.Loses() {
		smoothed = "Counting how narrowly each image is right or wrong, it lost " + words.Points(-c.OldHead.SmoothedChange) + "."
	}
	return joinSentences(oldHeadSentence(c.OldHead), smoothed, map[gate.Reason]string{
		gate.NoGain:         "The features are still the same network's, and a new head gains nothing, so the change has only damaged them.",
		gate.OtherSpace:     "The features are rotated, rescaled or another network's, so only a new head counts.",
		gate.NewHeadGains:   "A new head does better than it did.",
		gate.AlwaysRetrain:  "You always train a new head, so only that counts.",
		gate.NoSharedImages: "Without the baseline's images this may be another network, so only a new head counts.",
	}[test.Reason])
}

func distinctVectorsMessage(c *analysis.CheckResult, test gate.Test) string {
	switch {
	case test.Reason == gate.Constant:
		return "The features collapsed: every image has the same vector."
	case c.Collapsed == 0:
		return "No image newly shares its vector with another."
	}
	return either(test.Outcome == gate.Fail, "The features collapsed: ", "") + counted(c.Collapsed, "image") + " now share a vector with an unrelated image."
}

func normalisationMessage(c *analysis.CheckResult, test gate.Test) string {
	i := slices.IndexFunc(c.ModelChanges, func(change gate.ModelChange) bool { return change.Part == gate.Normalisation })
	if i < 0 {
		return fmt.Sprintf("The normalisation is %q, as in the baseline.", c.BaselineModel.Preprocess)
	}
	changed := fmt.Sprintf("normalisation changed from %q to %q", c.ModelChanges[i].Baseline, c.ModelChanges[i].Today)
	switch test.Reason {
	case gate.ExplainsDrop:
		return "The " + changed + ", which is the likely cause of the failure."
	case gate.NoGain:
		return "The same model's " + changed + ", which moved the vectors and gained no accuracy."
	}
	return "The " + changed + ", at no significant cost."
}

func sameSpaceMessage(c *analysis.CheckResult, test gate.Test) string {
	switch {
	case test.Reason == gate.OtherSpace:
		return movedSpace(c)
	case c.OldHead != nil:
		return oldHeadSentence(c.OldHead)
	}
	return "The vectors are where they were."
}

func movedSpace(c *analysis.CheckResult) string {
	how := "The vectors have moved"
	if c.Dimension.Today != c.Dimension.Baseline {
		how = fmt.Sprintf("The vectors have %.0f dimensions and had %.0f", c.Dimension.Today, c.Dimension.Baseline)
	}
	return how + ", so a head or an index built on the old features won't work with these."
}

func floorMessage(c *analysis.CheckResult, name gate.TestName) string {
	p := c.Probe
	switch name {
	case gate.MinAccuracyTest:
		return fmt.Sprintf("Accuracy is %s, against a floor of %s.", words.Percent(p.Accuracy), words.Percent(c.Limits.MinAccuracy))
	case gate.MinClassAccuracyTest:
		worst := slices.MinFunc(p.Classes, func(a, b transfer.ClassScore) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
		return fmt.Sprintf("The accuracy of the worst class, %q, is %s, against a floor of %s.",
			worst.Name, words.Percent(worst.Accuracy), words.Percent(c.Limits.MinClassAccuracy))
	}
	return fmt.Sprintf("The effective rank is %.1f, against a floor of %.1f.", p.EffectiveRank, c.Limits.MinRank)
}
