package reports

import (
	"cmp"
	"slices"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/gan"
	"github.com/rmtfeat/rmtfeat/internal/lists"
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
	{"Fréchet distance", "How far the features are from the real ones. A perfect generator would be as near as other real images are.",
		figure.Axis{Label: "squared distance", Zero: true},
		func(c gan.ClassComparison) *gan.Measure { return c.Frechet }},
	{"Variance", "How much the images of a class differ from each other. Under the real images' value, they are less varied.",
		figure.Axis{Label: "variance, over a real sample's", Zero: true},
		func(c gan.ClassComparison) *gan.Measure { return c.VarianceRatio }},
	{"Diversity", "In how many ways they differ. Far under the real images' value, the class has collapsed to a few looks.",
		figure.Axis{Label: "diversity, over a real sample's", Zero: true},
		func(c gan.ClassComparison) *gan.Measure { return c.DiversityRatio }},
	{"Nearest real image", "Far under the real images' value, the generator is copying them.",
		figure.Axis{Label: "median distance", Zero: true},
		func(c gan.ClassComparison) *gan.Measure { return c.Nearest }},
}

func qualitySection(g analysis.GeneratorReport) section {
	s := section{Name: "Generator", Title: "Is the generator good?"}
	s.say(append(qualitySentences(&g), distanceSentence(&g))...)
	for _, side := range g.Sides {
		if strips := sampleStrips(side); len(strips) > 0 {
			s.show(panel{Title: capitalised(side.Name) + " images", Strips: strips, Wide: len(g.Sides) < 3, Caption: sampleCaption(side, len(g.ByClass))})
		}
	}
	if len(g.ByClass) == 0 {
		return s
	}
	faultsFirst := slices.Concat(
		lists.Filter(g.ByClass, func(c gan.ClassComparison) bool { return c.Verdict != gan.OK }),
		lists.Filter(g.ByClass, func(c gan.ClassComparison) bool { return c.Verdict == gan.OK }))
	s.show(fidelityTable(faultsFirst))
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
	if closest := closestStrips(classes); len(closest) > 0 {
		s.show(panel{Title: "The nearest pairs", Strips: closest, Wide: true,
			Caption: "In each class, the generated image that is nearest to a real one, then that real one. They shouldn't be copies." + cut})
	}
	return s
}

// sampleCaption says so if some of the classes have no picture.
func sampleCaption(side gan.Side, classes int) string {
	pictured := map[int]bool{}
	for _, picture := range side.Pictures {
		pictured[picture.Class] = true
	}
	if len(pictured) >= classes {
		return ""
	}
	return "These are from " + count(len(pictured)) + " of the " + counted(classes, "class") + "."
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
	t := &table{Head: []string{"Class", "Label", "Verdict", "Most mistaken for", "Recognised", "Variance", "Copies", "Images"}, Text: []int{2, 3}}
	besideReal := func(f *gan.Measure, format func(float64) string) string {
		if f == nil {
			return missing
		}
		return explained(format(f.Generated), format(f.Real))
	}
	for _, c := range classes {
		index, variance := missing, missing
		if c.VarianceRatio != nil {
			variance = percent(c.VarianceRatio.OfBothSamples())
		}
		if c.Label != nil {
			index = count(*c.Label)
		}
		t.add(c.Name, index, c.Verdict, cmp.Or(c.MistakenFor, missing),
			besideReal(c.Recognised, percent), variance, besideReal(c.Copies, percent), count(c.Count))
	}
	return panel{Title: "Verdict by class", Table: t, Wide: true, Folded: len(classes) > maxClassRows,
		Caption: "Variance is a share of the real class's; under 75%, the class is less varied. Copies are images that nearly equal a real one. In brackets is what other real images score." + cut}
}
