package reports_test

import (
	"encoding/json"
	"log"
	"os"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/reports"
)

// A stored report.json can be rendered again, here for a comment on a pull request.
func ExampleMarkdown() {
	data, err := os.ReadFile("testdata/format1/rank.json")
	if err != nil {
		log.Fatal(err)
	}
	var ranking analysis.Ranking
	if err := json.Unmarshal(data, &ranking); err != nil {
		log.Fatal(err)
	}
	if err := reports.Markdown(os.Stdout, &ranking); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ### rmtfeat rank
	//
	// Use good: it reaches 97.9% accuracy, 36.5 points ahead of poor.
	//
	// | Candidate | Accuracy | 95% interval | Loss | Verdict |
	// |---|--:|--:|--:|---|
	// | good | 97.9% | 92.3 to 99.5% | 0.301 | best, recommended |
	// | poor | 61.5% | 53.7 to 68.6% | 0.678 | −36.4 points |
	//
	// > A forecast needs 100 labelled images, and 4 a class on average.
}
