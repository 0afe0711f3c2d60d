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
	Lead     *panel // a figure beside the answers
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
	Title   string
	Caption string // how to read it
	Wide    bool   // it takes a whole row
	Narrow  bool   // three fit in a row, instead of two
	Folded  bool   // it opens on a click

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
	Marked []int // the rows to look at first
}

// A strip is a labelled row of pictures.
type strip struct {
	Label    string
	Pictures []picture
	Whole    bool // the pictures keep their shapes, and aren't cropped to squares
}

// A picture is an encoded image.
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

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

// IsText says whether a column holds text, which is aligned to the left.
func (t *table) IsText(column int) bool { return column == 0 || slices.Contains(t.Text, column) }

// IsMarked says whether a row stands out.
func (t *table) IsMarked(row int) bool { return slices.Contains(t.Marked, row) }

// IsBroad says whether the table is too broad for a phone, where each of its rows then becomes a block.
func (t *table) IsBroad() bool { return len(t.Head)+len(t.Text) > 3 }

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
