package datasets

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/npz"
)

// RowName is the path of row i of features that came without the images' names.
func RowName(i int) string { return fmt.Sprintf("row %d", i) }

var rowName = regexp.MustCompile(`^row \d+$`)

// inOrder returns the table as exactly n rows, since one more or less would shift every label after it.
func inOrder(rows []row, n int) (*table, error) {
	// A heading is no number, and doesn't recur as a value.
	t := findHeader(rows, func(header row) bool {
		last := len(header.cells) - 1
		recurs := slices.ContainsFunc(rows, func(r row) bool { return r.line > header.line && r.cell(last) == header.cell(last) })
		return header.hasKnownHeading() || !recurs && !onlyNumbers.MatchString(header.cell(last))
	})
	if first := rows[0]; len(rows) == n+1 && first.cell(0) == "" { // The header that pandas gives a series: ",0".
		t = tableUnder(first, rows, 0)
	} else if len(rows) == n && !t.header.hasKnownHeading() && rows[n-1].line == n {
		t = tableUnder(row{}, rows, 0)
	}
	above := max(t.header.line, 0)
	if len(t.rows) < n && len(t.rows) > 0 && t.rows[len(t.rows)-1].line == above+n { // Empty lines are rows without a label.
		all := make([]row, n)
		for _, r := range t.rows {
			all[r.line-above-1] = r
		}
		t.rows = all
	}
	if len(t.rows) != n {
		return nil, fmt.Errorf(`it has %d labels for %d rows of features; give one for each row, in order, under the heading "label"`, len(t.rows), n)
	}
	t.inOrder = true
	if names, found := findNames(t.rows); found { // File names are no classes.
		t.image = names.image
	}
	return t, nil
}

// readArray reads a .npy file of n labels, or of n one-hot rows, as a table.
func readArray(name string, n int) (*table, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, withoutPath(err)
	}
	array, err := npz.OpenArray(file, info.Size(), "labels").Array("labels")
	if err != nil {
		return nil, err
	}
	if len(array.Shape) == 0 || array.Shape[0] != n || array.Len() == 0 || array.Len() > MaxFileBytes/16 {
		return nil, fmt.Errorf("it has shape %v, but should hold one label for each of %d rows of features", array.Shape, n)
	}
	cells, err := array.Strings()
	if err != nil {
		return nil, err
	}
	width := len(cells) / n
	t := tableUnder(row{headerOfKeys, []string{"label"}}, nil, 0)
	if t.inOrder = true; width > 1 {
		t.header.cells = lists.Of(width, strconv.Itoa)
	}
	for i, cell := range cells {
		if _, isFlag := parseFlag(cell); width > 1 && !isFlag || !array.Text() && strings.Contains(cell, ".") {
			return nil, fmt.Errorf("row %d holds %s; labels are classes, as integers, strings or one-hot rows", i/width, cell)
		}
		cells[i] = escapeInvalid(cell)
	}
	t.rows = lists.Of(n, func(i int) row { return newRow(i+1, cells[i*width:][:width]) })
	return t, nil
}
