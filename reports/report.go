// Package reports renders the results of package analysis: as one offline HTML page, as JSON, and as a summary for
// a terminal or in Markdown. A check also has a JUnit file, and an analysis CSV files of its clusters and predictions.
//
// A result is a pointer to an [analysis.Analysis], [analysis.GeneratorAnalysis], [analysis.Ranking],
// [analysis.CheckResult] or [simulate.Simulation], fresh or decoded from report.json. The package computes
// nothing: it lays out what the result holds. Names from the user's data stay text in every format.
package reports

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/simulate"
)

// JSON writes a result as indented JSON.
func JSON(w io.Writer, result any) error {
	describeProbes(result)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func layOut(result any) (page, error) {
	describeProbes(result)
	switch result := result.(type) {
	case *analysis.Analysis:
		return analysisPage(result), nil
	case *analysis.GeneratorAnalysis:
		return generatorPage(result), nil
	case *analysis.Ranking:
		return rankingPage(result), nil
	case *analysis.CheckResult:
		return checkPage(result), nil
	case *analysis.Classifier:
		return classifierPage(result), nil
	case *analysis.Selection:
		return selectionPage(result), nil
	case *analysis.Predictions:
		return predictionsPage(result), nil
	case *simulate.Simulation:
		return simulationPage(result), nil
	}
	return page{}, fmt.Errorf("a %T has no report", result)
}
