package reports

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"

	"github.com/rmtfeat/rmtfeat/analysis"
)

// Clusters writes each image's path, class and cluster as CSV.
// A name that a spreadsheet would run as a formula gets an apostrophe in front.
func Clusters(w io.Writer, a *analysis.Analysis) error {
	records := [][]string{{"path", "class", "cluster"}}
	for _, image := range a.Assignments {
		records = append(records, []string{noFormula(image.Path), noFormula(image.Class), strconv.Itoa(image.Cluster)})
	}
	return csv.NewWriter(w).WriteAll(records)
}

// Predictions writes, as CSV, what the probe made of each image while it was held out. An image that wasn't scored
// has only its path and class. Names are guarded as in [Clusters].
func Predictions(w io.Writer, a *analysis.Analysis) error {
	records := [][]string{{"path", "class", "predicted", "confidence", "suspicion"}}
	if a.Mistakes != nil {
		for _, o := range a.Mistakes.Outcomes {
			record := []string{noFormula(o.Path), noFormula(className(a.Classes, o.Class)), "", "", ""}
			if o.Predicted >= 0 {
				record[2] = noFormula(className(a.Classes, o.Predicted))
				record[3] = strconv.FormatFloat(o.Confidence, 'f', 4, 64)
				record[4] = strconv.FormatFloat(o.Suspicion, 'f', 8, 64) // The suspects crowd just below 1.
			}
			records = append(records, record)
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

var formulaStart = regexp.MustCompile(`^\s*[-=+@]`)

func noFormula(cell string) string {
	if !formulaStart.MatchString(cell) {
		return cell
	}
	if _, err := strconv.Atoi(cell); err == nil {
		return cell // A label such as -1.
	}
	return "'" + cell
}
