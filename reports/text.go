package reports

import (
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// A Terminal says how to write a summary. The zero value suits a file or a pipe.
type Terminal struct {
	Width int  // the columns to wrap at, or 0 for no wrapping
	Color bool // whether to use ANSI styles
	// Report, if set, is where the page was saved. It is given just before the next steps, with which a summary ends.
	Report string
}

// readableWidth is the longest line of prose, however wide the terminal.
const readableWidth = 110

// ANSI's codes for text styles.
const (
	bold  = "1"
	faint = "2"
)

// Text writes the summary of a result for a terminal.
func Text(w io.Writer, result any, t Terminal) error {
	p, err := layOut(result)
	if err != nil {
		return err
	}
	headline := p.Headline
	if p.Outcome != nil {
		headline = strings.ToUpper(p.Outcome.Word) + ": " + headline
	}
	blocks := []string{t.styled(bold, t.wrap("", headline))}
	if len(p.Stats) > 0 {
		stats := &table{Head: make([]string, 3), Text: []int{2}}
		for _, s := range p.Stats {
			stats.add(s.Label, s.Value, s.Detail)
		}
		blocks = append(blocks, strings.Join(t.lines(stats)[1:], "\n"))
	}
	if answers := slices.Concat(p.Answers, p.Further); len(answers) > 0 {
		blocks = append(blocks, t.list("- ", answers))
	}
	if p.Table != nil {
		blocks = append(blocks, t.table(p.Table))
	}
	if len(p.Notes) > 0 {
		blocks = append(blocks, t.list("Note: ", p.Notes))
	}
	if t.Report != "" {
		blocks = append(blocks, "Report: "+t.Report)
	}
	for _, next := range p.Next {
		block := t.wrap("Next: ", next.Text)
		if next.Command != "" {
			block += "\n  " + t.styled(bold, Plain(next.Command)) // Wrapped, it couldn't be pasted.
		}
		blocks = append(blocks, block)
	}
	_, err = io.WriteString(w, strings.Join(blocks, "\n\n")+"\n")
	return err
}

func (t Terminal) styled(code, text string) string {
	if !t.Color {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (t Terminal) list(bullet string, items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = t.wrap(bullet, item)
	}
	return strings.Join(lines, "\n")
}

// wrap puts text after a prefix, and breaks it into lines that start under its first word.
func (t Terminal) wrap(prefix, text string) string {
	indent := uniseg.StringWidth(prefix)
	wrapped, column := prefix, indent
	for i, word := range strings.Split(Plain(text), " ") {
		size := uniseg.StringWidth(word)
		switch {
		case i == 0:
		case t.Width > indent+20 && column+1+size > min(t.Width, max(readableWidth, indent+40)):
			wrapped, column = wrapped+"\n"+strings.Repeat(" ", indent), indent
		default:
			wrapped, column = wrapped+" ", column+1
		}
		wrapped, column = wrapped+word, column+size
	}
	return wrapped
}

// table aligns the columns if they fit, and otherwise gives each row a paragraph.
func (t Terminal) table(tab *table) string {
	lines := t.lines(tab)
	tooLong := func(line string) bool { return t.Width > 0 && uniseg.StringWidth(line) > t.Width }
	if !slices.ContainsFunc(strings.Split(strings.Join(lines, "\n"), "\n"), tooLong) {
		lines[0] = t.styled(faint, lines[0])
		return strings.Join(lines, "\n")
	}
	lines = nil
	for _, row := range tab.Rows {
		var cells []string
		for j := 1; j < len(row); j++ {
			cells = append(cells, tab.Head[j]+": "+strings.TrimSuffix(row[j], ".")+".")
		}
		lines = append(lines, t.styled(bold, t.wrap("  ", row[0])), t.wrap("    ", strings.Join(cells, " ")))
	}
	return strings.Join(lines, "\n")
}

// lines aligns a table's head and rows. A last column of text is wrapped.
func (t Terminal) lines(tab *table) []string {
	rows := append([][]string{tab.Head}, tab.Rows...)
	widths := make([]int, len(tab.Head))
	for _, row := range rows {
		for j, cell := range row {
			widths[j] = max(widths[j], uniseg.StringWidth(Plain(cell)))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		line := ""
		for j, cell := range row {
			padding := strings.Repeat(" ", widths[j]-uniseg.StringWidth(Plain(cell)))
			switch {
			case !tab.IsText(j):
				line += "  " + padding + Plain(cell)
			case j == len(row)-1:
				line = t.wrap(line+"  ", cell)
			default:
				line += "  " + Plain(cell) + padding
			}
		}
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}
