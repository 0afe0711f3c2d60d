package datasets

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// CleanLabels undoes what tables do to numbers, so that 1.0 and 1 are one class. The label -1 becomes the empty one,
// which is none, as in scikit-learn. Only where all labels are -1 and 1 are those two classes.
func CleanLabels(labels []string) []string {
	labels = lists.Map(labels, wholeNumber)
	if slices.Contains(labels, "1") && lists.Without(labels, []string{"1", "-1", ""}) == nil {
		return labels
	}
	for i, label := range labels {
		if label == "-1" {
			labels[i] = ""
		}
	}
	return labels
}

// decimal matches a number with a fraction or a signed exponent. An id such as 1e5 is none, nor is 1,000.
var decimal = regexp.MustCompile(`^-?\d+(\.\d*|,\d\d?|(\.\d+|,\d+)?[eE][-+]\d+)$`)

// wholeNumber spells 1.0, 1,00, 1.000e+00 and the full-width １ as 1. Other text stays as it is.
func wholeNumber(text string) string {
	narrow := width.Fold.String(text)
	if strings.Trim(narrow, "-0123456789") == "" {
		return narrow
	} else if !strings.ContainsAny(narrow, ".,+") || !decimal.MatchString(narrow) {
		return text
	}
	value, err := strconv.ParseFloat(strings.Replace(narrow, ",", ".", 1), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return text
	}
	return strconv.FormatInt(int64(value), 10)
}

func parseFlag(text string) (set, ok bool) {
	text = strings.ToLower(wholeNumber(text))
	set = text == "1" || text == "true"
	return set, set || text == "0" || text == "false"
}
