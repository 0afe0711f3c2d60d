package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/words"
)

// faults are what can be wrong with a generated class. Each is judged against the real images' own floor.
var faults = []struct {
	name, meaning string
	found         func(ClassComparison) bool
}{
	{"memorised", "Memorised, with copies of real images", func(c ClassComparison) bool {
		return c.Copies != nil && c.Copies.Generated >= c.Copies.Real+0.1
	}},
	{"collapsed", "Collapsed, with far less variety than the real images", func(c ClassComparison) bool {
		return c.Frechet != nil && (c.RankRatio.Generated < c.RankRatio.Real/4 || c.VarianceRatio.Generated < c.VarianceRatio.Real/10)
	}},
	{"not recognised", "Seldom recognised as the class that was asked for", func(c ClassComparison) bool {
		return c.Recognised != nil && c.Recognised.Generated < c.Recognised.Real/2
	}},
}

// conclude writes each class's verdict, and the summary.
func (s *study) conclude() {
	r := s.report
	sentences := slices.Concat([]string{r.headline(s.generated.analysis)}, r.judgeClasses(), []string{
		r.orderSentence(), r.coverageSentence(), r.distanceSentence(), r.sidesSentence(), r.lipschitzSentence(),
	})
	r.Summary = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
}

func (r *GeneratorReport) headline(generated *Analysis) string {
	if r.Recognised != nil {
		return fmt.Sprintf("A probe trained on real images recognises %s of generated images, and %s of real ones.",
			words.Percent(r.Recognised.Generated), words.Percent(r.Recognised.Real))
	}
	if c := generated.Concentration; c != nil {
		return fmt.Sprintf("Do the generated features behave like a Gaussian mixture? %s%s.", strings.ToUpper(string(c.Answer[:1])), string(c.Answer[1:]))
	}
	return ""
}

// judgeClasses fills in the verdicts, and returns a sentence for each fault that it found.
func (r *GeneratorReport) judgeClasses() (sentences []string) {
	affected := map[string][]string{}
	measured := false
	for i := range r.ByClass {
		c := &r.ByClass[i]
		var found []string
		for _, fault := range faults {
			if fault.found(*c) {
				found, affected[fault.name] = append(found, fault.name), append(affected[fault.name], c.Name)
			}
		}
		if c.Frechet == nil {
			found = append(found, "too few images")
		}
		c.Verdict, measured = cmp.Or(strings.Join(found, ", "), "ok"), measured || c.Frechet != nil
	}
	for _, fault := range faults {
		if classes := affected[fault.name]; classes != nil && r.ByClass[0].Label == nil {
			sentences = append(sentences, fault.meaning+".")
		} else if classes != nil {
			sentences = append(sentences, fmt.Sprintf("%s: %s.", fault.meaning, words.List(classes)))
		}
	}
	if sentences == nil && measured {
		return []string{"There is no sign of collapse, or of copies of the real images."}
	}
	return sentences
}

// orderSentence suspects the matching of classes when two of them or more are plainly seen as each other.
func (r *GeneratorReport) orderSentence() string {
	var matches, seen []string
	moved := 0
	for _, c := range r.ByClass {
		if c.Label == nil || c.RecognisedAs == "" || slices.Contains(seen, c.RecognisedAs) {
			return ""
		}
		if c.RecognisedAs != c.Name {
			moved++
		}
		matches, seen = append(matches, fmt.Sprintf("%d=%s", *c.Label, c.RecognisedAs)), append(seen, c.RecognisedAs)
	}
	if moved < 2 || len(matches) > mostClasses {
		return ""
	}
	return fmt.Sprintf("The labels seem to be in another order: try --class-map %q.", strings.Join(matches, ","))
}

func (r *GeneratorReport) coverageSentence() string {
	var missing []string
	for _, c := range r.Coverage {
		if c.Share.Generated < c.Share.Real/4 && c.Share.Real*float64(r.Samples) >= 10 {
			missing = append(missing, c.Name)
		}
	}
	if missing == nil {
		return ""
	}
	return fmt.Sprintf("Classes that it makes under a quarter as often as they occur: %s.", words.List(missing))
}

func (r *GeneratorReport) distanceSentence() string {
	measured := slices.DeleteFunc(slices.Clone(r.ByClass), func(c ClassComparison) bool { return c.Frechet == nil })
	if len(measured) == 0 {
		return ""
	}
	return fmt.Sprintf("The Fréchet distance from real images is %.3g, where that of other real images is %.3g; the effective rank is %.0f%% of theirs.",
		meanOf(measured, func(c ClassComparison) float64 { return c.Frechet.Generated }),
		meanOf(measured, func(c ClassComparison) float64 { return c.Frechet.Real }),
		100*meanOf(measured, func(c ClassComparison) float64 { return c.RankRatio.Generated }))
}

func (r *GeneratorReport) sidesSentence() string {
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

func (r *GeneratorReport) lipschitzSentence() string {
	l := r.Lipschitz
	if l.Upper == nil {
		return fmt.Sprintf("The generator's Lipschitz constant is at least %.3g, and has no upper bound: %s.", l.Lower, l.NoBound)
	}
	return fmt.Sprintf("The generator's Lipschitz constant is between %.4g and %.4g, which caps the spread of its images along any direction; %.3g was observed.",
		l.Lower, *l.Upper, l.Spread.Direction)
}
