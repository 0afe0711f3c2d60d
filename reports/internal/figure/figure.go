// Package figure draws the reports' three kinds of figure as SVG: a [Plot] on two axes, [Rows] of estimates on one
// axis, and a [Matrix] of cells.
//
// Colours come from the page's style sheet, through the class of each mark, and a mark's data-tip attribute is
// shown on hover, from the keyboard and in print. All text is escaped here, so callers pass names as they are.
package figure

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A Figure can draw itself.
type Figure interface {
	// draw starts at the top of the canvas and returns the height that it used.
	draw(c *canvas) float64
}

// Every figure has the same width, so that text has the same size in all. On a phone of 360 pixels that is 11.
const (
	width      = 380.0
	fontSize   = 12.0
	lineHeight = 17.0
)

// SVG returns the figure as an svg element whose accessible name is label.
func SVG(f Figure, label string) template.HTML {
	var body, svg canvas
	height := f.draw(&body)
	svg.printf(`<svg viewBox="0 0 %v %v" role="img" tabindex="0" aria-label="%s">`, width, height, label)
	return template.HTML(svg.String() + body.String() + "</svg>")
}

// canvas collects SVG elements.
type canvas struct{ strings.Builder }

// markup is SVG that holds none of the user's text.
type markup string

// printf escapes every argument but markup, and rounds coordinates to a tenth.
func (c *canvas) printf(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case markup:
			safe[i] = arg
		case float64:
			safe[i] = strconv.FormatFloat(math.Round(arg*10)/10, 'f', -1, 64)
		default:
			safe[i] = html.EscapeString(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(c, format, safe...)
}

// text writes a label that is centred on y. The class start, middle or end says which part of it is at x.
func (c *canvas) text(class string, x, y float64, label string) {
	c.printf(`<text class="%s" x="%v" y="%v">%s</text>`, class, x, y+fontSize/3, label)
}

// uprightText writes a label that reads from bottom to top.
func (c *canvas) uprightText(class string, x, y float64, label string) {
	c.printf(`<text class="%s" transform="translate(%v %v) rotate(-90)">%s</text>`, class, x+fontSize/3, y, label)
}

func (c *canvas) segment(class string, x1, y1, x2, y2 float64) {
	c.printf(`<path class="%s" d="M%v %vL%v %v"/>`, class, x1, y1, x2, y2)
}

func textWidth(s string) float64 { return TextWidth(s, fontSize) }

// TextWidth is a generous estimate for a font of this size: the reader's font is unknown.
func TextWidth(s string, size float64) float64 {
	var ems float64
	for _, r := range s {
		switch {
		case r >= 0x1100 && r != '…' && r != '−', strings.ContainsRune("MWmw%@…", r):
			ems += 1.05
		case strings.ContainsRune(" .,:;'|()/-fijlrt", r):
			ems += 0.39
		case unicode.IsLower(r), unicode.IsDigit(r):
			ems += 0.64
		default:
			ems += 0.82
		}
	}
	return ems * size
}

// clip shortens a label to fit. It keeps both ends, since the names of models and classes often share a start.
func clip(label string, room float64) string {
	runes := []rune(label)
	for keep := min(len(runes)-1, int(room)); keep > 0 && textWidth(label) > room; keep-- {
		label = string(runes[:(keep+1)/2]) + "…" + string(runes[len(runes)-keep/2:])
	}
	return label
}

// wrap breaks a label into lines that fit.
func wrap(label string, room float64) (lines []string) {
	for word := range strings.FieldsSeq(label) {
		if last := len(lines) - 1; last >= 0 && textWidth(lines[last]+" "+word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, clip(word, room))
		}
	}
	return lines
}

// widest is the room that the labels need, up to a limit.
func widest(labels []string, limit float64) float64 {
	var room float64
	for _, label := range labels {
		room = max(room, textWidth(label))
	}
	return min(room, limit)
}
