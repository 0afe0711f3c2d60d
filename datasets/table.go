package datasets

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// sampleRows is how many rows are looked at to find the separator and the header.
const sampleRows = 100

// listSeparator joins the elements of a JSON list in a cell.
const listSeparator = "\x1f"

// row is a record of a table, trimmed, and without empty cells at its end.
type row struct {
	line  int
	cells []string
}

// guardedFormula matches a cell that was given an apostrophe so that a spreadsheet wouldn't run it.
var guardedFormula = regexp.MustCompile(`^'\s*[-=+@]`)

func newRow(line int, cells []string) row {
	for i, cell := range cells {
		if strings.HasPrefix(cell, "'") && guardedFormula.MatchString(cell) {
			cell = cell[1:]
		}
		cells[i] = trimCell(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return row{line, cells}
}

func trimCell(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
}

func (r row) cell(c int) string {
	if c < 0 || c >= len(r.cells) {
		return ""
	}
	return r.cells[c]
}

func (r row) filled() int { return lists.Count(r.cells, func(cell string) bool { return cell != "" }) }

func (r row) imageColumn() int { return slices.IndexFunc(r.cells, namedAsImage) }

func (r row) isComment() bool { return strings.HasPrefix(r.cell(0), "#") && r.imageColumn() != 0 }

// readRows returns the rows that aren't empty of a CSV file with any usual separator, of JSON lines,
// or of lines that hold a file's name, a space and a label.
func readRows(name string) ([]row, error) {
	text, err := readText(name)
	if err != nil {
		return nil, err
	}
	if jsonStart.MatchString(text) {
		return parseJSON(text)
	}
	separator := findSeparator(text)
	if separator == ' ' {
		return splitAtSpaces(parseLines(text)), nil
	}
	rows, err := parseCSV(text, separator, MaxImages+sampleRows, false)
	if errors.Is(err, csv.ErrBareQuote) { // As in 12" pizza.
		rows, err = parseCSV(text, separator, MaxImages+sampleRows, true)
	}
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf("line %d: a quoted value doesn't end where it should; close it, and double any quote inside it", parseErr.StartLine)
	}
	return rows, err
}

func readText(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && info.Size() > MaxFileBytes {
		return "", fmt.Errorf("it is over a table's limit of %d MiB; unpack it if it is an archive", MaxFileBytes>>20)
	}
	data, err := os.ReadFile(name)
	if err == nil {
		data, _, err = transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		return "", withoutPath(err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New(`it isn't a text table; unpack an archive, save a spreadsheet as "CSV UTF-8", or give an image's folder`)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if i := strings.IndexRune(text, utf8.RuneError); i >= 0 {
		return "", fmt.Errorf(`line %d isn't UTF-8; save the table as "CSV UTF-8"`, 1+strings.Count(text[:i], "\n"))
	}
	return text, nil
}

// findSeparator takes the one that sets apart the most file names and headings, and then the one that splits the most rows.
func findSeparator(text string) rune {
	separator, mostKnown, mostSplit := ',', 0, 0
	for _, candidate := range ",;\t| " {
		rows, _ := parseCSV(text, candidate, sampleRows, true)
		known, split := 0, 0
		for _, r := range rows {
			switch {
			case len(r.cells) < 2:
			case candidate == ' ':
				if nameThenLabel.MatchString(strings.Join(r.cells, " ")) && !namedAsImage(r.cells[len(r.cells)-1]) {
					known++
				}
			case r.imageColumn() >= 0 || r.hasKnownHeading():
				known++
				fallthrough
			default:
				split++
			}
		}
		if candidate == ' ' && 2*known < len(rows) {
			continue
		}
		if cmp.Or(cmp.Compare(known, mostKnown), cmp.Compare(split, mostSplit)) > 0 {
			separator, mostKnown, mostSplit = candidate, known, split
		}
	}
	return separator
}

func parseCSV(text string, separator rune, limit int, lazyQuotes bool) ([]row, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = lazyQuotes
	reader.TrimLeadingSpace = separator != '\t'
	var rows []row
	for len(rows) < limit {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		line, _ := reader.FieldPos(0)
		if lazyQuotes && slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
			return rows, &csv.ParseError{StartLine: line, Err: csv.ErrQuote} // An unclosed quote may have swallowed rows.
		}
		if r := newRow(line, cells); len(r.cells) > 0 {
			rows = append(rows, r)
		}
	}
	return rows, nil
}

var (
	nameThenLabel = regexp.MustCompile(`(?i)^"?(.*?(?:\` + strings.Join(extensions, `|\`) + `))"?(?:\s+"?(.*?)"?)?$`)
	columnGap     = regexp.MustCompile(`\s{2,}`)
	onlyNumbers   = regexp.MustCompile(`^[-\d.\s]+$`)
)

// parseLines returns a row of one cell for each line that isn't empty.
func parseLines(text string) (rows []row) {
	for i, line := range strings.Split(text, "\n") {
		if line = trimCell(line); line != "" {
			rows = append(rows, row{i + 1, []string{line}})
		}
	}
	return rows
}

// splitAtSpaces splits rows of one cell. If most labels then hold a run of spaces, they are columns that were aligned.
func splitAtSpaces(rows []row) []row {
	rows = lists.Map(rows, splitAtSpace)
	gapped := lists.Filter(rows, func(r row) bool { return columnGap.MatchString(r.cell(1)) })
	if len(gapped) == 0 || 2*len(gapped) < len(rows) {
		return rows
	}
	count := len(columnGap.Split(gapped[len(gapped)/2].cells[1], -1))
	for i, r := range rows {
		if len(r.cells) != 2 {
			continue
		}
		columns := columnGap.Split(r.cells[1], -1)
		if len(columns) < count { // A long value leaves a single space.
			columns = strings.Fields(r.cells[1])
		}
		rows[i] = newRow(r.line, append(r.cells[:1], columns...))
	}
	return rows
}

// splitAtSpace splits a row of one cell after the image's name or id. The label may hold spaces,
// and so may a name with an extension, but numbers and headings are columns of their own.
func splitAtSpace(r row) row {
	words := row{r.line, strings.Fields(r.cell(0))}
	if len(words.cells) == 0 || words.column(imageHeadings...) == 0 {
		return words
	}
	name, label := words.cells[0], strings.TrimPrefix(r.cell(0), words.cells[0])
	if match := nameThenLabel.FindStringSubmatch(r.cell(0)); match != nil {
		name, label = match[1], match[2]
	}
	if onlyNumbers.MatchString(label) {
		return newRow(r.line, append([]string{name}, strings.Fields(label)...))
	}
	return newRow(r.line, []string{name, label})
}

var jsonStart = regexp.MustCompile(`^\s*\[?\s*\{\s*"`)

// parseJSON reads objects, one a line or in one list, as rows under a header of their keys.
func parseJSON(text string) ([]row, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = decoder.Token() // The bracket that was just seen.
	}
	const mostKeys = 1000
	rows, columns := []row{{line: headerOfKeys}}, map[string]int{}
	for line, offset := 1, 0; decoder.More() && len(rows) <= MaxImages; {
		start := int(decoder.InputOffset())
		line, offset = line+strings.Count(text[offset:start], "\n"), start
		var object map[string]any
		if err := decoder.Decode(&object); err != nil {
			return nil, fmt.Errorf("line %d isn't a JSON object: %w", line, err)
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if _, ok := columns[key]; !ok {
				columns[key] = len(columns)
				rows[0].cells = append(rows[0].cells, key)
			}
		}
		if len(columns) > mostKeys {
			return nil, errors.New(`JSON needs an object for each image, such as {"file_name": "1.jpg", "label": "cat"}`)
		}
		cells := make([]string, len(columns))
		for key, value := range object {
			cells[columns[key]] = jsonCell(value)
		}
		rows = append(rows, newRow(line, cells))
	}
	return rows, nil
}

// headerOfKeys is the line of a header that stands on none.
const headerOfKeys = -1

func jsonCell(value any) string {
	switch value := value.(type) {
	case nil, map[string]any:
		return ""
	case []any:
		return strings.Join(lists.Map(value, jsonCell), listSeparator)
	}
	return fmt.Sprint(value)
}
