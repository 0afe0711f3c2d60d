// Package reports renders the results of package analysis: as one offline HTML page, as JSON, and as a summary for
// a terminal or in Markdown. A check also has a JUnit file, and an analysis a CSV file of its clusters.
//
// A result is a pointer to an [analysis.Analysis], [analysis.GeneratorAnalysis], [analysis.Ranking],
// [analysis.CheckResult] or [analysis.Simulation], fresh or decoded from report.json. The package computes
// nothing: it lays out what the result holds. Names from the user's data stay text in every format.
package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/internal/atomicfile"
)

// PageName is the name that Save gives the HTML page.
const PageName = "report.html"

// Save writes report.html and report.json to a folder, and clusters.csv for an analysis that has clusters.
// If it fails, the folder's earlier files stay as they were.
func Save(dir string, result any) error {
	writers := map[string]func(io.Writer, any) error{PageName: HTML, "report.json": JSON}
	a, _ := result.(*analysis.Analysis)
	if g, ok := result.(*analysis.GeneratorAnalysis); ok {
		a = g.Analysis
	}
	if a != nil && len(a.Assignments) > 0 {
		writers["clusters.csv"] = func(w io.Writer, _ any) error { return Clusters(w, a) }
	}
	files := map[string][]byte{}
	for name, write := range writers {
		var content bytes.Buffer
		if err := write(&content, result); err != nil {
			return fmt.Errorf("rendering %s: %w", name, err)
		}
		files[filepath.Join(dir, name)] = content.Bytes()
	}
	return atomicfile.WriteAll(files)
}

// JSON writes a result as indented JSON.
func JSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

func layOut(result any) (page, error) {
	switch result := result.(type) {
	case *analysis.Analysis:
		return analysisPage(result), nil
	case *analysis.GeneratorAnalysis:
		return generatorPage(result), nil
	case *analysis.Ranking:
		return rankingPage(result), nil
	case *analysis.CheckResult:
		return checkPage(result), nil
	case *analysis.Simulation:
		return simulationPage(result), nil
	}
	return page{}, fmt.Errorf("a %T has no report", result)
}
