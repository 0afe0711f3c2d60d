package figure

import (
	"cmp"
	"slices"
	"strings"
)

// A Mark is how a series is drawn.
type Mark string

// The marks. Each is a class in the style sheet.
const (
	Line   Mark = "line"
	Dashes Mark = "dashes"
	Points Mark = "points"
	Cloud  Mark = "cloud" // small and translucent, for thousands
	Bars   Mark = "bars"  // a histogram: X holds the edges, one more than Y
)

// A Series is a set of values in one style.
type Series struct {
	Name  string // for the legend and on hover
	Style Style
	Mark  Mark
	X, Y  []float64
	Range [][2]float64 // optional, around each Y: a band behind a line, whiskers on points
	Tips  []string     // optional, shown on hover before each point's values

	key string // what the legend calls it, if not Name
}

// A Rule is a named line across a figure, such as chance.
type Rule struct {
	Name     string
	At       float64
	Vertical bool
}

// A Plot draws series on two axes, the first at the back.
type Plot struct {
	X, Y   Axis
	Series []Series
	Rugs   []Series // values of X alone, each series in a lane of its own above the axis
	Rules  []Rule
}

const (
	plotHeight = 200
	// Of more than maxClouds clouds, colouredClouds have a colour: the next one would be grey too.
	maxClouds, colouredClouds = 12, 8
)

// colourFew leaves the first of many clouds their colours, and greys the rest, so that the legend explains every mark.
func colourFew(series []Series) []Series {
	var coloured, grey []Series
	clouds := 0
	for _, s := range series {
		if s.Mark == Cloud && len(s.X) > 0 {
			clouds++
		}
		if s.Mark == Cloud && clouds > colouredClouds {
			s.Style, s.key = Muted, "all others"
			grey = append(grey, s)
		} else {
			coloured = append(coloured, s)
		}
	}
	if clouds <= maxClouds {
		return series
	}
	return append(grey, coloured...)
}

func (p Plot) draw(c *canvas) float64 {
	p.Series = colourFew(p.Series)
	var keys []key
	var xs, ys []float64
	for _, s := range slices.Concat(p.Series, p.Rugs) {
		if len(s.X) > 0 {
			keys = append(keys, key{cmp.Or(s.key, s.Name), s.Style, s.Mark})
		}
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
		for _, r := range s.Range {
			ys = append(ys, r[:]...)
		}
	}
	for _, rule := range p.Rules {
		keys = append(keys, key{rule.Name, Muted, Dashes})
		if rule.Vertical {
			xs = append(xs, rule.At)
		} else {
			ys = append(ys, rule.At)
		}
	}
	x, y := p.X.fit(xs), p.Y.fit(ys)
	y.to = c.legend(keys) + 9
	y.from = y.to + plotHeight
	x.from, x.to = c.verticalAxis(y, width-8), width-8
	height := c.horizontalAxis(x, y.to, y.from)
	for _, rule := range p.Rules {
		if rule.Vertical {
			c.rule(rule.Name+": "+x.format(rule.At), x.at(rule.At), y.from, x.at(rule.At), y.to)
		} else {
			c.rule(rule.Name+": "+y.format(rule.At), x.from, y.at(rule.At), x.to, y.at(rule.At))
		}
	}
	for _, s := range p.Series {
		c.printf(`<g class="%s" data-name="%s">`, s.Style.class, clip(s.Name, width))
		s.draw(c, x, y)
		c.printf(`</g>`)
	}
	for lane, s := range p.Rugs {
		s.rug(c, x, y.from-plotHeight/4-float64(9*lane))
	}
	return height
}

func (s Series) rug(c *canvas, x scale, y float64) {
	for _, value := range s.X {
		c.printf(`<path class="%s points" d="M%v %v%s" data-tip="%s: %s"/>`, s.Style.class, x.at(value), y, s.Style.shape.small, s.Name, x.format(value))
	}
}

// verticalAxis draws grid lines as far as right, with their ticks and label, and returns where they start.
func (c *canvas) verticalAxis(s scale, right float64) float64 {
	ticks := s.ticks(6)
	labels := make([]string, len(ticks))
	for i, tick := range ticks {
		labels[i] = s.tickLabel(tick)
	}
	lines := wrap(s.Label, plotHeight+18)
	left := lineHeight*float64(len(lines)) + widest(labels, width/4) + 7
	for i, tick := range ticks {
		c.segment("grid", left, s.at(tick), right, s.at(tick))
		c.text("end tick", left-5, s.at(tick), labels[i])
	}
	for i, line := range lines {
		c.uprightText("middle", lineHeight*(float64(i)+0.5), (s.from+s.to)/2, line)
	}
	return left
}

func (c *canvas) rule(tip string, x1, y1, x2, y2 float64) {
	c.printf(`<path class="muted dashes" d="M%v %vL%v %v" data-tip="%s"/>`, x1, y1, x2, y2, tip)
}

func (s Series) draw(c *canvas, x, y scale) {
	var placed []int
	for i := range min(len(s.X), len(s.Y)) {
		if x.admits(s.X[i]) && y.admits(s.Y[i]) {
			placed = append(placed, i)
		}
	}
	if len(placed) == 0 {
		return
	}
	switch s.Mark {
	case Bars:
		for _, i := range placed {
			s.bar(c, x, y, i)
		}
	case Line, Dashes:
		s.curve(c, x, y, placed)
	default:
		for _, i := range placed {
			s.point(c, x, y, i)
		}
	}
}

func (s Series) bar(c *canvas, x, y scale, i int) {
	if i+1 == len(s.X) || s.Y[i] == 0 {
		return
	}
	left, top := x.at(s.X[i]), y.at(s.Y[i])
	c.printf(`<rect class="bars" x="%v" y="%v" width="%v" height="%v" data-tip="%s to %s: %s"/>`,
		left, top, max(x.at(s.X[i+1])-left-0.5, 0.5), y.at(0)-top, x.format(s.X[i]), x.format(s.X[i+1]), y.format(s.Y[i]))
}

func (s Series) curve(c *canvas, x, y scale, placed []int) {
	if len(s.Range) > 0 {
		c.printf(`<polygon class="band" points="`)
		for _, i := range placed {
			c.printf("%v,%v ", x.at(s.X[i]), y.at(s.Range[i][0]))
		}
		for _, i := range slices.Backward(placed) {
			c.printf("%v,%v ", x.at(s.X[i]), y.at(s.Range[i][1]))
		}
		c.printf(`"/>`)
	}
	c.printf(`<polyline class="%s" points="`, s.Mark)
	for _, i := range placed {
		c.printf("%v,%v ", x.at(s.X[i]), y.at(s.Y[i]))
	}
	c.printf(`"/>`)
	const maxHandles = 40
	for j := 0; j < len(placed); j += 1 + len(placed)/maxHandles {
		i := placed[j]
		c.printf(`<circle class="handle" cx="%v" cy="%v" r="4" data-tip="%s"/>`, x.at(s.X[i]), y.at(s.Y[i]), s.tip(x, y, i))
	}
}

func (s Series) point(c *canvas, x, y scale, i int) {
	at := x.at(s.X[i])
	if len(s.Range) > 0 {
		c.segment("whisker", at, y.at(s.Range[i][0]), at, y.at(s.Range[i][1]))
	}
	marker := s.Style.shape.large
	if s.Mark == Cloud {
		marker = s.Style.shape.small
	}
	c.printf(`<path class="%s" d="M%v %v%s" data-tip="%s"/>`, s.Mark, at, y.at(s.Y[i]), marker, s.tip(x, y, i))
}

// tip is the hover text of point i. The page's script puts the series' name before it.
func (s Series) tip(x, y scale, i int) string {
	name := ""
	if len(s.Tips) > 0 {
		name = clip(s.Tips[i], 1.5*width)
	}
	if name != "" && s.Mark == Cloud && x.Bare && y.Bare {
		return name
	}
	tip := y.format(s.Y[i])
	if len(s.Range) > 0 {
		tip += y.interval(s.Range[i])
	}
	tip += " at " + x.format(s.X[i])
	return strings.TrimPrefix(name+"\n"+tip, "\n")
}

// interval writes a range in brackets, unless it is empty.
func (a Axis) interval(r [2]float64) string {
	if r[0] == r[1] {
		return ""
	}
	return " (" + a.format(r[0]) + " to " + a.format(r[1]) + ")"
}
