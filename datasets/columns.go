package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// The headings that name each column, best first, in lower case without spaces or punctuation.
var (
	pathHeadings  = strings.Fields("path filepath imagepath imgpath filename file image img imagename imagefile")
	imageHeadings = slices.Concat(pathHeadings, strings.Fields("imageid imgid fileid idcode id name"))
	labelHeadings = strings.Fields("label class classname labelname category labels target")
	splitHeadings = strings.Fields("split subset set partition dataset")
	noteHeadings  = strings.Fields("note notes remark remarks comment comments description caption")
	indexHeadings = []string{"", "id", "index", "no", "row", "unnamed0"}
)

// missingValues are what spreadsheets, R and pandas write for no value.
var missingValues = []string{"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL"}

// table is a manifest or a file of labels, with the meaning of its columns. A column that it lacks is -1.
type table struct {
	header                     row // Without cells if there is none.
	rows                       []row
	image, label, split, group int
	picked                     int
	oneHot                     []int // In place of label: a column for each class.
	inOrder                    bool  // Row i is about image i, whatever it names.
	notes                      []Note
}

var errNoImageColumn = errors.New("no column holds image paths, names or ids; a table has the columns path and label")

// findNames finds the column of file names with extensions, and the header above it if there is one.
func findNames(rows []row) (t *table, found bool) {
	top := rows[:min(len(rows), sampleRows)]
	first := slices.IndexFunc(top, func(r row) bool { return r.imageColumn() >= 0 && r.filled() >= min(2, top[len(top)/2].filled()) })
	if first < 0 {
		return nil, false
	}
	var header row
	for _, r := range top[:first] {
		if r.hasKnownHeading() && r.filled() >= header.filled() {
			header = r
		}
	}
	if header.cells == nil && first > 0 && top[first-1].filled() >= min(2, top[first].filled()) {
		header = top[first-1]
	}
	t = tableUnder(header, rows, first)
	if t.image = header.column(pathHeadings...); !namedAsImage(top[first].cell(t.image)) {
		t.image = top[first].imageColumn()
	}
	return t, true
}

// findIDs finds the column of ids without extensions: of those that name any image, the one with
// the best heading, or else the one that names the most.
func findIDs(rows []row, images *nameIndex) (*table, error) {
	if len(rows) == 0 {
		return nil, errNoImageColumn
	}
	matches := func(cell string) bool { return len(images.find(cell, true)) > 0 }
	if middle := rows[len(rows)/2]; len(middle.cells) == 1 && !matches(middle.cell(0)) && matches(splitAtSpace(middle).cell(0)) {
		rows = splitAtSpaces(rows)
	}
	t := findHeader(rows, func(r row) bool { return !slices.ContainsFunc(r.cells, matches) })
	named := make([]int, t.width())
	for c := range named {
		isIndex := t.header.cells != nil && heading(t.header.cell(c)) != "id" && t.isIndex(c)
		if !isIndex && c != t.header.column(labelHeadings...) {
			named[c] = lists.Count(t.distinct(c), matches)
		}
	}
	for _, wanted := range imageHeadings {
		if c := t.header.column(wanted); c >= 0 && (named[c] > 0 || wanted != "id" && wanted != "name") {
			t.image = c
			return t, nil
		}
	}
	if most := slices.Max(named); most > 0 {
		t.image = slices.Index(named, most)
	} else if t.image = t.header.column(imageHeadings...); t.image < 0 {
		return nil, errNoImageColumn
	}
	return t, nil
}

// findHeader takes, of the rows that couldBe allows, one near the top with a usual heading, or else the first full one.
func findHeader(rows []row, couldBe func(row) bool) *table {
	top := rows[:min(len(rows), sampleRows)]
	first := max(0, slices.IndexFunc(top, func(r row) bool { return r.filled() >= min(2, top[len(top)/2].filled()) && !r.isComment() }))
	const mostTitleRows = 5
	var header row
	for _, r := range top[:min(len(top), first+mostTitleRows)] {
		if r.hasKnownHeading() && r.filled() > header.filled() && couldBe(r) {
			header = r
		}
	}
	if header.cells == nil && couldBe(top[first]) {
		header = top[first]
	}
	return tableUnder(header, rows, first)
}

// tableUnder returns the rows below the header, less its repeats, or without a header those from the first on.
func tableUnder(header row, rows []row, first int) *table {
	t := &table{header: header, rows: rows[first:], image: -1, label: -1, split: -1, group: -1, picked: -1}
	if header.cells != nil {
		t.rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.line <= header.line || slices.Equal(r.cells, header.cells) })
	}
	return t
}

func (t *table) width() int {
	width := len(t.header.cells)
	if width == 0 {
		for _, r := range t.rows {
			width = max(width, len(r.cells))
		}
	}
	return width
}

func (t *table) isIndex(c int) bool {
	return t.header.cells != nil && slices.Contains(indexHeadings, heading(t.header.cell(c)))
}

// distinct returns the values of a column, without the missing ones.
func (t *table) distinct(c int) (values []string) {
	seen := map[string]bool{"": true}
	for _, r := range t.rows {
		if value := r.value(c); !seen[value] && !r.isComment() {
			seen[value] = true
			values = append(values, value)
		}
	}
	return values
}

// findColumns finds those of the groups, the splits, the picks and the labels. The user may have named the first and the last.
func (t *table) findColumns(groups, labels string, isNoise func(id string) bool) error {
	if isWords(groups) {
		t.group = t.header.column(heading(groups))
	}
	t.split = t.header.column(splitHeadings...)
	if t.header.column("split") < 0 && !slices.ContainsFunc(t.rows, func(r row) bool { return SplitNamed(r.cell(t.split)) != "" }) {
		t.split = -1
	}
	t.picked = t.pickedColumn()
	headings := labelHeadings
	if labels != "" {
		headings = []string{heading(labels)}
	}
	t.label = t.header.column(headings...)
	if number, _ := strconv.Atoi(labels); t.label < 0 && number > 0 && number <= t.width() && number-1 != t.image {
		t.label = number - 1
		return nil
	}
	switch {
	case t.label < 0 && labels != "":
		return fmt.Errorf("%w: none of %q is headed %q", ErrLabelColumn, t.header.cells, labels)
	case t.label < 0:
		return t.inferLabels(isNoise)
	case row{cells: t.header.cells[t.label+1:]}.column(heading(t.header.cell(t.label))) >= 0:
		return fmt.Errorf("line %d: two columns are headed %q; rename one", t.header.line, t.header.cell(t.label))
	}
	return nil
}

// inferLabels takes the only column that is left, or all of them if they are one-hot.
func (t *table) inferLabels(isNoise func(id string) bool) error {
	const fewestUnique = 20 // So many different values, and none twice, are captions or ids.
	data := &table{rows: lists.Filter(t.rows, func(r row) bool { return !isNoise(r.cell(t.image)) })}
	if len(data.rows) == 0 {
		data = t
	}
	var left []int
	binary := t.header.cells != nil
	for c := range t.width() {
		if t.isIndex(c) || c == t.image || c == t.split || c == t.group || c == t.picked || slices.Contains(noteHeadings, heading(t.header.cell(c))) {
			continue
		}
		if values := data.distinct(c); len(values) > 0 && (len(values) < fewestUnique || len(values) < len(data.rows)) {
			left = append(left, c)
			binary = binary && !slices.ContainsFunc(values, func(v string) bool { _, ok := parseFlag(v); return !ok })
		}
	}
	switch {
	case len(left) > 1 && binary:
		t.oneHot = left
	case len(left) > 1:
		return unclearColumnError(lists.Map(left, func(c int) string { return cmp.Or(t.header.cell(c), strconv.Itoa(c+1)) }))
	case len(left) == 1:
		if t.label = left[0]; t.header.cells != nil {
			t.notes = append(t.notes, Note{Kind: LabelColumn, Names: []string{t.header.cell(t.label)}})
		}
	}
	return nil
}

// column returns the index of the best heading that the row has, or -1.
func (r row) column(headings ...string) int {
	for _, wanted := range headings {
		if c := slices.IndexFunc(r.cells, func(cell string) bool { return heading(cell) == wanted }); c >= 0 {
			return c
		}
	}
	return -1
}

// hasKnownHeading doesn't go by "category" or "target", since either can be a class.
func (r row) hasKnownHeading() bool {
	return r.column(imageHeadings...) >= 0 || r.column("label", "labels", "class") >= 0
}

// value is a cell's text, or "" for a missing value.
func (r row) value(c int) string {
	if slices.Contains(missingValues, r.cell(c)) {
		return ""
	}
	return r.cell(c)
}

func heading(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// isWords tells a column's name from a regular expression.
func isWords(text string) bool { return text != "" && !strings.ContainsAny(text, `^$\[*+`) }
