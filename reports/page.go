package reports

import (
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

// A page is a result laid out, in no particular format. Its text is raw: each format escapes it.
// A summary shows everything but the figures and sections.
type page struct {
	Command  string
	Subject  []string // what was measured
	Outcome  *outcome
	Headline string
	Next     []step
	Stats    []stat
	Answers  []string
	Further  []string // answers that a summary lists, and a page leaves to its sections
	Lead     *panel   // a figure beside the answers
	Table    *table
	Notes    []string
	Sections []section
}

// An outcome is a verdict at a glance.
type outcome struct{ Class, Sign, Word string }

// A step is what to do next, with the command that does it if there is one.
type step struct{ Text, Command string }

// A stat is a number that the reader came for.
type stat struct{ Label, Value, Detail string }

// A section answers one question.
type section struct {
	Name   string // a word or two, for the contents
	Title  string
	Text   []string
	Panels []panel
}

// A panel holds a figure, a table, pictures or facts.
type panel struct {
	ID      string // for links to it
	Title   string
	Caption string // how to read it
	Wide    bool   // it takes a whole row
	Narrow  bool   // three fit in a row, instead of two
	Folded  bool   // it opens on a click
	Tiles   bool   // each of its strips is one picture, with the label under it

	Figure figure.Figure
	Table  *table
	Strips []strip
	Facts  []fact
}

// A table's first column is text. The others are numbers, unless Text lists them.
type table struct {
	Head   []string
	Rows   [][]string
	Text   []int
	Marked []int             // the rows to look at first
	Links  map[[2]int]string // by row and column, the ID of a panel
}

// A strip is a labelled row of pictures.
type strip struct {
	Label    string
	Pictures []picture
}

// A picture is an encoded image, if there is one, above its name.
type picture struct {
	Name  string
	Image []byte
}

type fact struct{ Name, Value string }

// These limits keep a page small whatever the size of the data.
const (
	maxRows   = 50  // of a figure or an open table
	maxListed = 200 // rows of a folded table
)

// add keeps the sections that have something to show.
func (p *page) add(sections ...section) {
	for _, s := range sections {
		s.Text = slices.DeleteFunc(s.Text, func(text string) bool { return text == "" })
		if len(s.Text)+len(s.Panels) > 0 {
			p.Sections = append(p.Sections, s)
		}
	}
}

func (s *section) say(text ...string) { s.Text = append(s.Text, text...) }

func (s *section) show(panels ...panel) { s.Panels = append(s.Panels, panels...) }

// IsLong says whether a panel may take more than a page of print, which then has to break inside it.
func (p panel) IsLong() bool {
	const lines, pictures = 16, 20
	shown := 0
	for _, s := range p.Strips {
		shown += len(s.Pictures)
	}
	return shown > pictures || p.Table != nil && len(p.Table.Rows) > lines
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

// IsText says whether a column holds text, which is aligned to the left.
func (t *table) IsText(column int) bool { return column == 0 || slices.Contains(t.Text, column) }

// IsMarked says whether a row stands out.
func (t *table) IsMarked(row int) bool { return slices.Contains(t.Marked, row) }

// Link is the ID of the panel that a cell leads to, or empty.
func (t *table) Link(row, column int) string { return t.Links[[2]int{row, column}] }

// Width is the least number of pixels in which no column is cut and no word is split.
// With less room, each row becomes a block.
func (t *table) Width() int {
	const padding, textSize, comfortable = 16, 14, 100
	total := 0.0
	for j, head := range t.Head {
		least := widestPiece(head, textSize)
		for _, row := range t.Rows {
			whole := figure.TextWidth(Plain(row[j]), textSize)
			if t.IsText(j) {
				whole = max(min(whole, comfortable), widestPiece(row[j], textSize))
			}
			least = max(least, whole)
		}
		total += least + padding
	}
	return int(total)
}

// known drops the facts that have no value.
func known(facts ...fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

// first returns at most limit items and, if that leaves some out, a sentence for the caption that says so.
func first[T any](items []T, limit int) ([]T, string) {
	if len(items) <= limit {
		return items, ""
	}
	return items[:limit], fmt.Sprintf(" These are the first %d of %s; report.json has them all.", limit, figure.Count(len(items)))
}
