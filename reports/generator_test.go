package reports

import (
	"strings"
	"testing"

	"github.com/rmtfeat/rmtfeat/analysis"
)

// The sample is a report of format 1, without its pictures and the parts that analyze.json covers.
func TestAGeneratorOfFormat1KeepsItsSentences(t *testing.T) {
	result := stored[analysis.GeneratorAnalysis](t, "generator")
	page := render[any](t, HTML, result)
	for _, want := range []string{result.Generator.Summary[0], "Verdict by class", "Bounds and observed spread"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
