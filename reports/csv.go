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
