package datasets

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// record is what a row of a table says of an image.
type record struct {
	line                            int
	id, label, group, split, picked string
}

// records returns what the rows say. A row for which isNoise is true, such as a total, can't make the table wrong.
//
// An image with several labels gets none. If over a tenth have several, the table is for another task than ours.
func (t *table) records(isNoise func(id string) bool) ([]record, error) {
	// The label -1 means none, as in scikit-learn, except that -1 and 1 alone are two classes.
	values := t.distinct(t.label)
	signs := len(values) > 1 && !slices.ContainsFunc(values, func(v string) bool { return strings.TrimPrefix(wholeNumber(v), "-") != "1" })
	records, classes := make([]record, 0, len(t.rows)), map[string]bool{}
	var several, firstSeveral []string
	for _, r := range t.rows {
		rec := record{line: r.line, id: r.cell(t.image), group: strings.ToLower(r.value(t.group)), split: SplitNamed(r.cell(t.split))}
		rec.picked = pickedAs(r.cell(t.picked))
		if r.isComment() && isNoise(rec.id) {
			continue
		}
		if err := t.check(r); err != nil && !isNoise(rec.id) {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
		if labels := t.labelsOf(r); len(labels) > 1 {
			if several = append(several, rec.name()); firstSeveral == nil {
				firstSeveral = labels
			}
		} else if len(labels) == 1 && (labels[0] != "-1" || signs) {
			rec.label = labels[0]
			classes[rec.label] = true
		}
		records = append(records, rec)
	}
	if 10*len(several) > len(records) {
		return nil, &SeveralLabelsError{len(several), several[0], firstSeveral}
	} else if several != nil {
		t.notes = append(t.notes, noteWithExamples(SeveralLabels, several))
	}
	if compound := compoundClasses(classes); compound != nil {
		t.notes = append(t.notes, noteWithExamples(CompoundClasses, compound))
	}
	return records, nil
}

// name is how a message refers to the record.
func (r record) name() string {
	if r.id == "" {
		return fmt.Sprintf("line %d", r.line)
	}
	return r.id
}

func (t *table) check(r row) error {
	if t.header.cells != nil && len(r.cells) > len(t.header.cells) {
		return fmt.Errorf("it has %d values under %d headings; put quotes around a value that holds the separator", len(r.cells), len(t.header.cells))
	}
	if split := r.value(t.split); split != "" && SplitNamed(split) == "" {
		return fmt.Errorf("the split %q isn't train, val or test; change it, or rename the column %q", split, t.header.cell(t.split))
	}
	return nil
}

func (t *table) labelsOf(r row) (labels []string) {
	for _, c := range t.oneHot {
		if set, _ := parseFlag(r.value(c)); set && !isUnlabelledName(heading(t.header.cell(c))) {
			labels = append(labels, t.header.cell(c))
		}
	}
	for label := range strings.SplitSeq(r.value(t.label), listSeparator) {
		if label != "" {
			labels = append(labels, wholeNumber(label))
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
