// Package words writes numbers and lists the way that the reports' sentences do.
package words

import (
	"fmt"
	"strconv"
	"strings"
)

// Count writes a count with commas, as in "3,670".
func Count[T int | int64](n T) string {
	if n < 1000 {
		return strconv.FormatInt(int64(n), 10)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}

// Plural writes a count and its noun, as in "1 image" and "2 classes".
func Plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + many
}

// Percent writes a fraction, as in "91.2%".
func Percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// Points writes a difference of fractions, as in "4.0 points".
func Points(difference float64) string { return fmt.Sprintf("%.1f points", 100*difference) }

// Difference is a − b as a reader works it out from the two percentages that [Percent] writes.
// Print it, and not the exact difference, wherever both are printed too.
func Difference(a, b float64) float64 {
	printed := func(fraction float64) float64 {
		percent, _ := strconv.ParseFloat(strings.TrimSuffix(Percent(fraction), "%"), 64) // Percent wrote a number.
		return percent
	}
	return (printed(a) - printed(b)) / 100
}

// List writes "a, b and c". Past five items it counts the rest.
func List(items []string) string {
	const most = 5
	switch last := len(items) - 1; {
	case last < 1:
		return strings.Join(items, "")
	case last >= most:
		return strings.Join(items[:most-1], ", ") + " and " + Count(len(items)-most+1) + " more"
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}
