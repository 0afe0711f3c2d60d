package reports

import (
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

// missing stands in a table for a number that there isn't.
const missing = "–"

var (
	number  = figure.Number
	percent = figure.Percent
	count   = figure.Count
	points  = figure.Gap
)

// optional formats a number that may be missing.
func optional(x *float64, format func(float64) string) string {
	if x == nil {
		return missing
	}
	return format(*x)
}

// counted writes "1 image" or "2,000 images".
func counted(n int, noun string) string {
	if strings.HasSuffix(noun, "s") {
		return words.Plural(n, noun, noun+"es")
	}
	return words.Plural(n, noun, noun+"s")
}

func between(interval [2]float64, format func(float64) string) string {
	return strings.TrimSuffix(format(interval[0]), "%") + " to " + format(interval[1])
}

func capitalised(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

func seedFact(seed uint64) fact { return fact{"Seed", strconv.FormatUint(seed, 10)} }

// around is the interval of one spread on each side of x.
func around(x, spread float64) [2]float64 { return [2]float64{x - spread, x + spread} }
