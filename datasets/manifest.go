package datasets

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// The headings that name each column, best first, in lower case without spaces or punctuation.
var (
	pathHeadings  = strings.Fields("path filepath imagepath imgpath filename file image img imagename imagefile")
	labelHeadings = strings.Fields("label class classname labelname category labels target")
	splitHeadings = strings.Fields("split subset set partition dataset")
	indexHeadings = []string{"", "id", "index", "no", "row", "unnamed0"}
)

// missingValues are what spreadsheets, R and pandas write for no value.
var missingValues = []string{"NA", "N/A", "#N/A", "NaN", "nan", "NULL"}

// manifest is a table of images. A column that it lacks is -1.
type manifest struct {
	listing
	dir                       disk
	header                    row
	path, label, split, group int
}

func openManifest(name string, options Options) (*Source, error) {
	rows, err := readTable(name)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	m := &manifest{dir: disk(dir)}
	if rows, err = m.findHeader(rows); err != nil {
		return nil, err
	}
	if m.group = m.header.column(heading(options.Groups)); m.group >= 0 && isWords(options.Groups) {
		options.Groups = ""
	} else {
		m.group = -1
	}
	if err := m.findLabels(rows); err != nil {
		return nil, err
	}
	for _, r := range rows {
		if err := m.add(r); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	if err := m.checkPaths(); err != nil {
		return nil, err
	}
	return m.source(m.dir, options)
}

// findHeader finds the column of paths, by its content or else its heading, and the header above it if
// there is one. It returns the rows below.
func (m *manifest) findHeader(rows []row) ([]row, error) {
	top := rows[:min(len(rows), sampleRows)]
	first := slices.IndexFunc(top, func(r row) bool { return r.imageColumn() >= 0 && r.filled() >= min(2, top[len(top)/2].filled()) })
	for _, r := range top {
		if first >= 0 && r.line >= top[first].line {
			break
		}
		if r.column(pathHeadings...) >= 0 && r.filled() >= m.header.filled() {
			m.header = r
		}
	}
	m.path = m.header.column(pathHeadings...)
	if first >= 0 && !namedAsImage(top[first].cell(m.path)) {
		m.path = top[first].imageColumn()
	}
	if m.path < 0 {
		return nil, errors.New("no column holds image paths; a manifest is a CSV file with the columns path and label")
	}
	if m.header.line == 0 && first > 0 && top[first-1].filled() >= min(2, top[first].filled()) {
		m.header = top[first-1]
	}
	if m.header.line == 0 {
		return rows[first:], nil
	}
	return slices.DeleteFunc(rows, func(r row) bool { return r.line <= m.header.line || slices.Equal(r.cells, m.header.cells) }), nil
}

// findLabels takes the column with a usual heading or, failing that, the only one that is left.
func (m *manifest) findLabels(rows []row) error {
	m.label, m.split = m.header.column(labelHeadings...), m.header.column(splitHeadings...)
	if m.split >= 0 && m.header.column("split") < 0 && !slices.ContainsFunc(rows, func(r row) bool { return SplitNamed(r.cell(m.split)) != "" }) {
		m.split = -1
	}
	if m.label >= 0 {
		if twin := (row{cells: m.header.cells[m.label+1:]}); twin.column(heading(m.header.cell(m.label))) >= 0 {
			return fmt.Errorf("line %d: two columns are headed %q; rename one", m.header.line, m.header.cell(m.label))
		}
		return nil
	}
	width := len(m.header.cells)
	if width == 0 {
		for _, r := range rows {
			width = max(width, len(r.cells))
		}
	}
	for c := range width {
		index := m.header.line > 0 && slices.Contains(indexHeadings, heading(m.header.cell(c)))
		if index || c == m.path || c == m.split || c == m.group || !slices.ContainsFunc(rows, func(r row) bool { return r.cell(c) != "" }) {
			continue
		}
		if m.label >= 0 {
			return fmt.Errorf("column %d or column %d could hold the classes; head the right one \"label\", and the paths \"path\"", m.label+1, c+1)
		}
		m.label = c
	}
	if m.label >= 0 && m.header.line > 0 {
		m.notef("The classes were read from the column %q.", m.header.cell(m.label))
	}
	return nil
}

func (m *manifest) add(r row) error {
	e := entry{path: m.relative(r.cell(m.path)), class: r.value(m.label), group: strings.ToLower(r.value(m.group)), split: SplitNamed(r.cell(m.split))}
	if !namedAsImage(e.path) && (r.cell(m.path) == "" || !m.exists(e)) {
		if !strings.HasPrefix(r.cell(0), "#") {
			m.skipped = append(m.skipped, Skip{fmt.Sprintf("line %d", r.line), fmt.Sprintf("%q names no image", r.cell(m.path))})
		}
		return nil
	}
	switch {
	case m.header.line > 0 && len(r.cells) > len(m.header.cells):
		return fmt.Errorf("it has %d values under %d headings; put quotes around a value that holds the separator", len(r.cells), len(m.header.cells))
	case e.split == "" && r.value(m.split) != "":
		return fmt.Errorf("the split %q isn't train, val or test; change it, or rename the column %q", r.cell(m.split), m.header.cell(m.split))
	}
	m.entries = append(m.entries, e)
	return nil
}

// relative spells a path from the manifest's folder, with forward slashes.
func (m *manifest) relative(name string) string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if relative, err := filepath.Rel(string(m.dir), filepath.FromSlash(name)); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return name
}

func (m *manifest) exists(e entry) bool {
	_, err := fs.Stat(m.dir, e.path)
	return err == nil
}

// checkPaths catches a manifest whose paths start from somewhere else, before any model is loaded.
func (m *manifest) checkPaths() error {
	if slices.ContainsFunc(m.entries, m.exists) {
		return nil
	}
	example := ""
	if len(m.entries) > 0 {
		example = fmt.Sprintf(", such as %s,", m.entries[0].path)
	}
	return fmt.Errorf("none of its images%s exists; paths need their extensions, and start from the manifest's folder or the root", example)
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
