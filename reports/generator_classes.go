package reports

import (
	"cmp"
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

// A fidelityMeasure is one way to set a generated class against the real one.
type fidelityMeasure struct {
	title, caption string
	axis           figure.Axis
	of             func(gan.ClassComparison) *gan.Measure
}

var fidelityMeasures = []fidelityMeasure{
	{"Recognised as the class", "How often a classifier trained on real images gives the class that was asked for.",
		figure.Axis{Label: "share recognised", Percent: true},
		func(c gan.ClassComparison) *gan.Measure { return c.Recognised }},
	{"Fréchet distance", "How far the features are from the real ones. Other real images set the floor.",
		figure.Axis{Label: "squared distance", Zero: true},
		func(c gan.ClassComparison) *gan.Measure { return c.Frechet }},
	{"Variety", "Far under the real images' value, the class has collapsed to a few looks.",
		figure.Axis{Label: "diversity, over the real one", Zero: true},
		func(c gan.ClassComparison) *gan.Measure { return c.DiversityRatio }},
	{"Nearest real image", "Far under the real images' value, the generator is copying them.",
		figure.Axis{Label: "median distance", Zero: true},
		func(c gan.ClassComparison) *gan.Measure { return c.Nearest }},
}

func fidelitySection(g analysis.GeneratorReport) section {
	s := section{Name: "Generated: classes", Title: "Is each generated class like the real one?"}
	if len(g.ByClass) == 0 {
		return s
	}
	faultsFirst := slices.SortedStableFunc(slices.Values(g.ByClass), func(a, b gan.ClassComparison) int {
		return cmp.Compare(soundness(a), soundness(b))
	})
	classes, cut := first(faultsFirst, maxClassRows)
	for _, measure := range fidelityMeasures {
		rows := figure.Rows{Axis: measure.axis}
		for _, class := range classes {
			if value := measure.of(class); value != nil {
				rows.Add(class.Name, generatedAndReal(*value)...)
			}
		}
		if len(rows.Rows) > 0 {
			s.show(panel{Title: measure.title, Figure: rows, Caption: measure.caption + cut})
		}
	}
	if len(g.Coverage) > 0 {
		s.show(coveragePanel(g.Coverage))
	}
	if closest := closestStrips(faultsFirst); len(closest) > 0 {
		s.show(panel{Title: "The nearest pairs", Strips: closest, Wide: true,
			Caption: "In each class, the generated image that is nearest to a real one, then that real one. They shouldn't be copies."})
	}
	s.show(fidelityTable(faultsFirst))
	return s
}

func soundness(c gan.ClassComparison) int {
	if c.Verdict == "ok" {
		return 1
	}
	return 0
}

func generatedAndReal(f gan.Measure) []figure.Estimate {
	return []figure.Estimate{
		{Name: "generated", Style: figure.Generated, Value: f.Generated},
		{Name: "real", Style: figure.Observed, Value: f.Real},
	}
}

func coveragePanel(coverage []gan.ClassShare) panel {
	coverage, cut := first(coverage, maxRows)
	rows := figure.Rows{Axis: figure.Axis{Label: "share of the images", Percent: true, Zero: true}}
	for _, class := range coverage {
		rows.Add(class.Name, generatedAndReal(class.Share)...)
	}
	return panel{Title: "Which classes it makes", Figure: rows,
		Caption: "By a classifier trained on real images. A share near zero is a class that the generator has dropped." + cut}
}

func closestStrips(classes []gan.ClassComparison) (strips []strip) {
	for _, class := range classes {
		strips = appendStrip(strips, class.Name, class.Closest, nil)
	}
	return strips
}

func fidelityTable(classes []gan.ClassComparison) panel {
	classes, cut := first(classes, maxListed)
	t := &table{Head: []string{"Class", "Index", "Verdict", "Taken for", "Images", "Variance", "Copies"}, Text: []int{2, 3}}
	floored := func(f *gan.Measure, format func(float64) string) string {
		if f == nil {
			return missing
		}
		return explained(format(f.Generated), format(f.Real))
	}
	for _, c := range classes {
		index := missing
		if c.Label != nil {
			index = count(*c.Label)
		}
		t.add(c.Name, index, c.Verdict, c.RecognisedAs, count(c.Count), floored(c.VarianceRatio, number), floored(c.Copies, percent))
	}
	return panel{Title: "Verdict by class", Table: t, Wide: true, Folded: len(classes) > maxClassRows,
		Caption: "Index is the generator's label for the class. Variance is over the real class's. In brackets, the same for other real images." + cut}
}
