package datasets

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sampleRows is how many rows are looked at to find the separator and the header.
const sampleRows = 100

// row is a record of a CSV file, trimmed, and without empty cells at its end.
type row struct {
	line  int
	cells []string
}

func (r row) cell(c int) string {
	if c < 0 || c >= len(r.cells) {
		return ""
	}
	return r.cells[c]
}

func (r row) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func (r row) imageColumn() int { return slices.IndexFunc(r.cells, namedAsImage) }

// readTable returns the rows of a CSV file that aren't empty, whichever separator it uses.
func readTable(name string) ([]row, error) {
	text, err := readText(name)
	if err != nil {
		return nil, err
	}
	separator, best := ',', 0
	for _, candidate := range ",;\t|" {
		rows, _ := parseRows(text, candidate, sampleRows, true)
		score := 0
		for _, r := range rows {
			if len(r.cells) > 1 && (r.imageColumn() >= 0 || r.column(pathHeadings...) >= 0) {
				score++
			}
		}
		if score > best {
			separator, best = candidate, score
		}
	}
	rows, err := parseRows(text, separator, MaxImages+sampleRows, false)
	if errors.Is(err, csv.ErrBareQuote) { // As in 12" pizza.
		rows, err = parseRows(text, separator, MaxImages+sampleRows, true)
	}
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf("line %d: a quoted value doesn't end where it should; close it, and double any quote inside it", parseErr.StartLine)
	}
	return rows, err
}

func readText(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && info.Size() > MaxFileBytes {
		return "", fmt.Errorf("it isn't a folder, and is over a manifest's limit of %d MiB; unpack it if it is an archive", MaxFileBytes>>20)
	}
	data, err := os.ReadFile(name)
	if err == nil {
		data, _, err = transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		return "", reason(err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New(`it is neither a folder nor a text manifest; unpack an archive, save a spreadsheet as "CSV UTF-8", or give an image's folder`)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if i := strings.IndexRune(text, utf8.RuneError); i >= 0 {
		return "", fmt.Errorf(`line %d isn't UTF-8; save the manifest as "CSV UTF-8"`, 1+strings.Count(text[:i], "\n"))
	}
	return text, nil
}

func parseRows(text string, separator rune, limit int, lazyQuotes bool) ([]row, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, lazyQuotes, separator != '\t'
	var rows []row
	for len(rows) < limit {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		line, _ := reader.FieldPos(0)
		for i, cell := range cells {
			if lazyQuotes && strings.Contains(cell, "\n") { // An unclosed quote may have swallowed rows.
				return rows, &csv.ParseError{StartLine: line, Err: csv.ErrQuote}
			}
			cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			rows = append(rows, row{line, cells})
		}
	}
	return rows, nil
}
