package figure

// An Estimate is a value on a row, with its interval if it has one.
type Estimate struct {
	Name     string // for the legend and on hover
	Style    Style
	Value    float64
	Interval [2]float64 // none when both ends are equal
}

// A Row is a label and its estimates. The first one's value is written beside the row.
type Row struct {
	Label     string
	Estimates []Estimate
}

// Rows draws labelled estimates against one horizontal axis.
type Rows struct {
	Axis  Axis
	Rows  []Row
	Rules []Rule
}

// Add appends a row.
func (r *Rows) Add(label string, estimates ...Estimate) {
	r.Rows = append(r.Rows, Row{label, estimates})
}

func (r Rows) draw(c *canvas) float64 {
	var keys []key
	var labels, numbers []string
	var values []float64
	lanes := 1
	for _, row := range r.Rows {
		labels, lanes = append(labels, row.Label), max(lanes, len(row.Estimates))
		for _, e := range row.Estimates {
			keys, values = append(keys, key{e.Name, e.Style, Points}), append(values, e.Value)
			numbers = append(numbers, r.Axis.format(e.Value))
			if e.Interval[0] != e.Interval[1] {
				values = append(values, e.Interval[:]...)
			}
		}
	}
	for _, rule := range r.Rules {
		keys, values = append(keys, key{rule.Name, Muted, Dashes}), append(values, rule.At)
	}
	room := widest(labels, 0.42*width)
	x := r.Axis.fit(values)
	x.from, x.to = room+12, width-widest(numbers, width/4)-10
	// A few rows get air; many stay compact.
	rowHeight := max(float64(9*lanes+8), min(plotHeight/float64(max(len(r.Rows), 1)), 48))
	top := c.legend(keys) + 6
	bottom := top + rowHeight*float64(len(r.Rows))
	height := c.horizontalAxis(x, top, bottom)
	for _, rule := range r.Rules {
		c.rule(rule.Name+": "+x.format(rule.At), x.at(rule.At), top, x.at(rule.At), bottom)
	}
	for i, row := range r.Rows {
		y := top + rowHeight*(float64(i)+0.5)
		if i%2 == 1 {
			c.printf(`<rect class="stripe" y="%v" width="%v" height="%v"/>`, y-rowHeight/2, width, rowHeight)
		}
		c.text("end", room+3, y, clip(row.Label, room))
		row.draw(c, x, y)
	}
	return height
}

// draw gives each estimate a lane of its own around y, so that equal values don't hide each other.
func (row Row) draw(c *canvas, x scale, y float64) {
	for i, e := range row.Estimates {
		if i == 0 {
			c.text("end tick", width-3, y, x.format(e.Value))
		}
		lane := y + 9*(float64(i)-float64(len(row.Estimates)-1)/2)
		c.printf(`<g class="%s" data-name="%s">`, e.Style.class, e.Name)
		if x.Zero && len(row.Estimates) == 1 {
			c.printf(`<rect class="band" x="%v" y="%v" width="%v" height="8"/>`, x.at(0), lane-4, max(x.at(e.Value)-x.at(0), 0))
		}
		if e.Interval[0] != e.Interval[1] {
			c.segment("whisker", x.at(e.Interval[0]), lane, x.at(e.Interval[1]), lane)
		}
		c.printf(`<path class="points" d="M%v %v%s" data-tip="%s: %s"/></g>`,
			x.at(e.Value), lane, e.Style.shape.large, clip(row.Label, 2*width), x.format(e.Value)+x.interval(e.Interval))
	}
}
