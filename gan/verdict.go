package gan

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// What the verdict on a class can say. A class has at most one fault of variety and one of recognition.
const (
	OK           = "ok"
	TooFewImages = "too few images"

	// The serious faults.
	Memorised     = "memorised"
	Collapsed     = "collapsed"
	NotRecognised = "not recognised"

	// The milder ones.
	LessVaried    = "less varied"
	OftenMistaken = "often mistaken"
	UnlikeReal    = "unlike the real images"
)

// Quality is the verdict on a generator.
type Quality string

// The qualities. A class that a generator without labels drops counts as a serious fault.
const (
	Good Quality = "good" // No class has a fault.
	Fair Quality = "fair"
	Poor Quality = "poor" // A quarter of the classes or more have a serious fault.
)

// The limits of the verdicts are conventions, and are not fitted. Most are shares of what real images reach.
const (
	memorisedCopies     = 0.1 // over the share of copies among real images
	collapsedVariance   = 0.1
	collapsedDiversity  = 0.25
	lessVariedVariance  = 0.75
	lessVariedDiversity = 0.5
	notRecognisedRecall = 0.5
	oftenMistakenRecall = 0.75
	unlikeExcess        = 0.25 // of FrechetExcess
	farExcess           = 1    // of FrechetExcess, from which the fault is serious
	droppedShare        = 0.25
	poorClasses         = 0.25
)

// Is reports whether the class's verdict includes a fault.
func (c ClassComparison) Is(fault string) bool {
	return slices.Contains(strings.Split(c.Verdict, ", "), fault)
}

// IsJudged reports whether the class had enough images for a verdict.
func (c ClassComparison) IsJudged() bool { return c.Verdict != TooFewImages }

// OfBothSamples turns a ratio to the first real sample into a ratio to the mean of both, which is steadier.
func (m Measure) OfBothSamples() float64 { return m.Generated / ((1 + m.Real) / 2) }

// faults judges each measure against that of other real images.
func (c ClassComparison) faults() (found []string) {
	if c.Copies != nil && c.Copies.Generated >= c.Copies.Real+memorisedCopies {
		found = append(found, Memorised)
	}
	switch {
	case c.Frechet == nil:
	case c.VarianceRatio.OfBothSamples() < collapsedVariance || c.DiversityRatio.OfBothSamples() < collapsedDiversity:
		found = append(found, Collapsed)
	case c.VarianceRatio.OfBothSamples() < lessVariedVariance || c.DiversityRatio.OfBothSamples() < lessVariedDiversity:
		found = append(found, LessVaried)
	}
	switch {
	case c.Recognised == nil:
	case c.Recognised.Generated < notRecognisedRecall*c.Recognised.Real && c.RecognisedAs != c.Name:
		found = append(found, NotRecognised)
	case c.Recognised.Generated < oftenMistakenRecall*c.Recognised.Real:
		found = append(found, OftenMistaken)
	}
	if c.Frechet == nil {
		return append(found, TooFewImages)
	}
	if *c.FrechetExcess > unlikeExcess {
		found = append(found, UnlikeReal)
	}
	return found
}

// judge gives each class its verdict, and the generator its quality.
func (r *Comparison) judge() {
	var judged, faulty, serious float64
	for i := range r.ByClass {
		c := &r.ByClass[i]
		if c.Verdict = cmp.Or(strings.Join(c.faults(), ", "), OK); !c.IsJudged() {
			continue
		}
		judged++
		if c.Verdict != OK {
			faulty++
		}
		if c.Is(Memorised) || c.Is(Collapsed) || c.Is(NotRecognised) || c.FrechetExcess != nil && *c.FrechetExcess > farExcess {
			serious++
		}
	}
	dropped := float64(lists.Count(r.Coverage, func(class ClassShare) bool { return class.Dropped }))
	switch {
	case judged == 0:
	case serious >= poorClasses*judged || dropped > 0 && dropped >= poorClasses*float64(len(r.Coverage)):
		r.Quality = Poor
	case faulty+dropped > 0:
		r.Quality = Fair
	default:
		r.Quality = Good
	}
}

// recognise records how the classifier labels each generated class.
func (r *Comparison) recognise(sets Features, classes []classRows) {
	var scored []*Measure
	for i, class := range classes {
		c, counts := &r.ByClass[i], make([]float64, len(sets.Real.Classes))
		for _, row := range class.generated {
			counts[sets.Predicted[row]]++
		}
		c.RecognisedAs = sets.Real.Classes[floats.MaxIdx(counts)]
		own := slices.Index(sets.Real.Classes, c.Name)
		if recall, ok := sets.Recall[c.Name]; ok {
			c.Recognised = &Measure{counts[own] / float64(len(class.generated)), recall}
			scored = append(scored, c.Recognised)
		}
		if own >= 0 {
			counts[own] = 0
		}
		if other := floats.MaxIdx(counts); counts[other] > 0 {
			c.MistakenFor = sets.Real.Classes[other]
		}
	}
	if len(scored) > 0 {
		r.Recognised = &Measure{
			collect.Mean(scored, func(m *Measure) float64 { return m.Generated }),
			collect.Mean(scored, func(m *Measure) float64 { return m.Real }),
		}
	}
}

// coverage returns the share of each real class among the generated images, and among the real ones.
func coverage(sets Features) (shares []ClassShare) {
	const minExpected = 10 // Fewer images than this may be missing by chance.
	made := make([]float64, len(sets.Real.Classes))
	for _, class := range sets.Predicted {
		made[class]++
	}
	for class, count := range sets.Real.Counts() {
		share := Measure{made[class] / float64(len(sets.Predicted)), float64(count) / float64(sets.Real.Len())}
		dropped := share.Generated < droppedShare*share.Real && share.Real*float64(len(sets.Predicted)) >= minExpected
		shares = append(shares, ClassShare{sets.Real.Classes[class], share, dropped})
	}
	return shares
}
