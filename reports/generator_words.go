package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// describeGenerator writes, in place, a generator's summary and notes. Stored ones stay as they are.
func describeGenerator(result *analysis.GeneratorAnalysis) {
	r := &result.Generator
	if r.Summary != nil {
		return
	}
	r.Summary = nonEmpty(append(qualitySentences(r), distanceSentence(r), sidesSentence(r), lipschitzSentence(r)))
	if r.RealResized {
		result.Notes = slices.Insert(result.Notes, 0, fmt.Sprintf("Real images are cropped and resized to %v, like the generated ones, in all of this report.", r.Resolution))
	}
	if r.GeneratedResized {
		result.Notes = slices.Insert(result.Notes, 0, fmt.Sprintf("Generated images are reduced to %v, like the real ones.", r.Resolution))
	}
}

// ClassMatches says in a line which real class each of a generator's labels stands for.
func ClassMatches(classes []string) string {
	var matches []string
	for label, name := range classes {
		if name != "" {
			matches = append(matches, fmt.Sprintf("%d=%s", label, name))
		}
	}
	if len(matches) > maxRows {
		matches = append(matches[:maxRows], "… (report.json has them all)")
	}
	return fmt.Sprintf("Labels are matched with classes as %s; %s overrides it.", strings.Join(matches, ", "), SpellOption("ClassMap"))
}

func nonEmpty(sentences []string) []string {
	return slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
}

// qualitySentences give the verdict on the generator, and then its reasons.
func qualitySentences(r *analysis.GeneratorReport) []string {
	if r.Quality == "" && len(measuredClasses(r)) > 0 {
		return slices.Clip(r.Summary) // An older report has no verdict on the whole, so its own sentences stand.
	}
	return nonEmpty(slices.Concat([]string{qualitySentence(r), fewImagesSentence(r), orderSentence(r)}, faultSentences(r),
		[]string{coverageSentence(r), recognitionSentence(r)}))
}

// qualitySentence says whether the generator is good.
func qualitySentence(r *analysis.GeneratorReport) string {
	switch {
	case r.Resolution == nil:
		return "Whether the generator is good can't be said without real images to compare with: give them with " + SpellOption("Data") + "."
	case r.Quality == "":
		return "Whether the generator is good can't be said: a class needs 8 or more independent real images."
	case r.Quality == gan.Good:
		return "The generator is good: as this backbone sees them, its images are like the real ones, about as varied, and no copies of them."
	}
	judged := lists.Count(r.ByClass, gan.ClassComparison.IsJudged)
	faulty := lists.Count(r.ByClass, func(c gan.ClassComparison) bool { return c.IsJudged() && c.Verdict != gan.OK })
	opening := either(r.Quality == gan.Poor, "The generator is poor", "The generator is only fair")
	switch {
	case r.ByClass[0].Label == nil:
		return opening + ": its images can't fully stand in for real ones."
	case faulty == judged:
		return opening + ": every class falls short of the real images."
	}
	return fmt.Sprintf("%s: %s of its %s %s short of the real images.", opening, count(faulty), counted(judged, "class"), either(faulty == 1, "falls", "fall"))
}

// fewImagesSentence warns where chance alone gives many faults, as bench/gan measures.
func fewImagesSentence(r *analysis.GeneratorReport) string {
	const steady = 15 // images in each of a class's three samples
	if !slices.ContainsFunc(r.ByClass, func(c gan.ClassComparison) bool { return c.Frechet != nil && c.Count < steady }) {
		return ""
	}
	return fmt.Sprintf("Some verdicts may be chance: a steady one needs %d real and %d generated images of a class.", 2*steady, steady)
}

func recognitionSentence(r *analysis.GeneratorReport) string {
	if r.Recognised == nil {
		return ""
	}
	return fmt.Sprintf("A classifier trained on real images recognises %s of generated images, and %s of real ones.",
		percent(r.Recognised.Generated), percent(r.Recognised.Real))
}

var faultMeanings = []struct{ fault, meaning string }{
	{gan.Memorised, "Memorised, with copies of real images"},
	{gan.Collapsed, "Collapsed, with far less variety than the real images"},
	{gan.NotRecognised, "Seldom recognised as the class that was asked for"},
	{gan.LessVaried, "Less varied than the real images"},
	{gan.OftenMistaken, "Often mistaken for another class"},
	{gan.UnlikeReal, "Unlike the real images, as the backbone sees them"},
	{gan.TooFewImages, "Too few real images to measure"},
}

// faultSentences names the classes that have each fault.
func faultSentences(r *analysis.GeneratorReport) (sentences []string) {
	for _, f := range faultMeanings {
		faulty := lists.Filter(r.ByClass, func(c gan.ClassComparison) bool { return c.Is(f.fault) })
		classes := lists.Map(faulty, func(c gan.ClassComparison) string { return c.Name })
		if faulty != nil && r.ByClass[0].Label == nil {
			sentences = append(sentences, f.meaning+".")
		} else if faulty != nil {
			sentences = append(sentences, fmt.Sprintf("%s: %s.", f.meaning, words.List(classes)))
		}
	}
	return sentences
}

// orderSentence suspects the matching of classes when two of them or more are plainly seen as each other.
func orderSentence(r *analysis.GeneratorReport) string {
	var matches, seen []string
	moved := 0
	for _, c := range r.ByClass {
		if c.Label == nil || c.RecognisedAs == "" || slices.Contains(seen, c.RecognisedAs) {
			return ""
		}
		if c.RecognisedAs != c.Name {
			moved++
		}
		matches = append(matches, fmt.Sprintf("%d=%s", *c.Label, c.RecognisedAs))
		seen = append(seen, c.RecognisedAs)
	}
	if moved < 2 || len(matches) > maxRows {
		return ""
	}
	return fmt.Sprintf("The labels seem to be in another order: try %s %q.", SpellOption("ClassMap"), strings.Join(matches, ","))
}

func coverageSentence(r *analysis.GeneratorReport) string {
	dropped := lists.Filter(r.Coverage, func(c gan.ClassShare) bool { return c.Dropped })
	if dropped == nil {
		return ""
	}
	names := lists.Map(dropped, func(c gan.ClassShare) string { return c.Name })
	return fmt.Sprintf("Classes that it makes under a quarter as often as they occur: %s.", words.List(names))
}

// measuredClasses returns the classes that had enough images for their distances.
func measuredClasses(r *analysis.GeneratorReport) []gan.ClassComparison {
	return lists.Filter(r.ByClass, func(c gan.ClassComparison) bool { return c.Frechet != nil })
}

func distanceSentence(r *analysis.GeneratorReport) string {
	measured := measuredClasses(r)
	if len(measured) == 0 {
		return ""
	}
	return fmt.Sprintf("The distance between generated and real features (Fréchet's) is %s on average. A perfect generator would score about %s, as other real images do.",
		number(collect.Mean(measured, func(c gan.ClassComparison) float64 { return c.Frechet.Generated })),
		number(collect.Mean(measured, func(c gan.ClassComparison) float64 { return c.Frechet.Real })))
}

func sidesSentence(r *analysis.GeneratorReport) string {
	var scores []string
	for _, side := range r.Sides {
		if side.Accuracy != nil {
			what := map[string]string{"real": "real images", "generated": "generated images", "twin": "their Gaussian twin"}[side.Name]
			scores = append(scores, words.Percent(*side.Accuracy)+" of "+what)
		}
	}
	if scores == nil {
		return ""
	}
	samples := len(r.Sides[0].Eigenvectors[0])
	return fmt.Sprintf("In equal samples of %s, clustering finds the class of %s.", words.Count(samples), words.List(scores))
}

func lipschitzSentence(r *analysis.GeneratorReport) string {
	l := r.Lipschitz
	if l.Upper == nil {
		return fmt.Sprintf("The generator's Lipschitz constant is at least %.3g, and has no upper bound: %s.", l.Lower, l.NoBound)
	}
	return fmt.Sprintf("The generator's Lipschitz constant is between %.4g and %.4g, which caps the spread of its images along any direction; %.3g was observed.",
		l.Lower, *l.Upper, l.Spread.Direction)
}
