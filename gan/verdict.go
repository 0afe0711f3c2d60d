package gan

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/collect"
)

// What the verdict on a class can say. All but the first two are faults.
const (
	OK            = "ok"
	TooFewImages  = "too few images"
	Memorised     = "memorised"
	Collapsed     = "collapsed"
	NotRecognised = "not recognised"
)

// Is reports whether the class's verdict includes a fault.
func (c ClassComparison) Is(fault string) bool {
	return slices.Contains(strings.Split(c.Verdict, ", "), fault)
}

// judge gives each class its verdict. Every measure is judged against that of other real images.
func (r *Comparison) judge() {
	for i, c := range r.ByClass {
		var found []string
		if c.Copies != nil && c.Copies.Generated >= c.Copies.Real+0.1 {
			found = append(found, Memorised)
		}
		if c.Frechet != nil && (c.DiversityRatio.Generated < c.DiversityRatio.Real/4 || c.VarianceRatio.Generated < c.VarianceRatio.Real/10) {
			found = append(found, Collapsed)
		}
		if c.Recognised != nil && c.Recognised.Generated < c.Recognised.Real/2 {
			found = append(found, NotRecognised)
		}
		if c.Frechet == nil {
			found = append(found, TooFewImages)
		}
		r.ByClass[i].Verdict = cmp.Or(strings.Join(found, ", "), OK)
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
		if recall, ok := sets.Recall[c.Name]; ok {
			c.Recognised = &Measure{counts[slices.Index(sets.Real.Classes, c.Name)] / float64(len(class.generated)), recall}
			scored = append(scored, c.Recognised)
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
	made := make([]float64, len(sets.Real.Classes))
	for _, class := range sets.Predicted {
		made[class]++
	}
	for class, count := range sets.Real.Counts() {
		share := Measure{made[class] / float64(len(sets.Predicted)), float64(count) / float64(sets.Real.Len())}
		shares = append(shares, ClassShare{sets.Real.Classes[class], share})
	}
	return shares
}
