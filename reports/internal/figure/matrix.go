package figure

import (
	"math"
	"strconv"
)

// A Matrix shades a cell for each value: blue above zero, orange below.
type Matrix struct {
	RowTitle, ColumnTitle string
	Rows, Columns         []string
	Values                [][]float64
	Limit                 float64 // the size that gets the full colour; by default the largest
}

// Largest is the size of the largest entry of the matrices, for a Limit that they share.
func Largest(matrices ...[][]float64) (largest float64) {
	for _, matrix := range matrices {
		for _, row := range matrix {
			for _, value := range row {
				largest = max(largest, math.Abs(value))
			}
		}
	}
	return largest
}

func (m Matrix) draw(c *canvas) float64 {
	if m.Limit == 0 {
		m.Limit = max(Largest(m.Values), math.SmallestNonzeroFloat64)
	}
	rows, columns := float64(max(len(m.Rows), 1)), float64(max(len(m.Columns), 1))
	room := widest(m.Rows, width/4)
	left, top := lineHeight+room+6, lineHeight+8
	cellWidth := min((width-left-2)/columns, 110)
	cellHeight := min(cellWidth, 300/rows, max(200/rows, 22), 70)
	bottom := top + rows*cellHeight
	numbered := cellHeight > fontSize+3 && m.widestValue() < cellWidth-1
	m.colourKey(c, left)
	columnTips := make([]string, len(m.Columns))
	for j, name := range m.Columns {
		columnTips[j] = m.ColumnTitle + " " + clip(name, width/3)
	}
	for i, name := range m.Rows {
		y := top + float64(i)*cellHeight
		if i%stride(cellHeight) == 0 {
			c.text("end tick", left-5, y+cellHeight/2, clip(name, room))
		}
		c.printf(`<g data-name="%s">`, name)
		for j, value := range m.Values[i][:len(m.Columns)] {
			if value == 0 {
				continue
			}
			x := left + float64(j)*cellWidth
			c.printf(`<path %s d="M%v %vh%vv%vh-%vz" data-tip="%s: %s"/>`,
				m.shade(value), x, y, cellWidth, cellHeight, cellWidth, columnTips[j], Number(value))
			if numbered {
				c.text(m.ink(value), x+cellWidth/2, y+cellHeight/2, Number(value))
			}
		}
		c.printf(`</g>`)
	}
	c.printf(`<rect class="axis" x="%v" y="%v" width="%v" height="%v"/>`, left, top, columns*cellWidth, bottom-top)
	c.uprightText("middle", lineHeight/2, (top+bottom)/2, m.RowTitle)
	bottom += m.columnLabels(c, left, bottom, cellWidth)
	c.text("middle", left+columns*cellWidth/2, bottom+lineHeight/2, m.ColumnTitle)
	return bottom + lineHeight + 1
}

// stride is how many cells of a size it takes to make room for one label.
func stride(size float64) int { return int(math.Ceil((fontSize + 2) / size)) }

func (m Matrix) widestValue() (room float64) {
	for _, row := range m.Values {
		for _, value := range row {
			room = max(room, textWidth(Number(value)))
		}
	}
	return room
}

// ink is the class of the text on a value's cell.
func (m Matrix) ink(value float64) string {
	if math.Abs(value) > 0.75*m.Limit {
		return "middle inverse"
	}
	return "middle"
}

// shade is the attributes that colour a value's cell.
func (m Matrix) shade(value float64) markup {
	class := "up"
	if value < 0 {
		class = "down"
	}
	return markup(`class="` + class + `" fill-opacity="` + strconv.FormatFloat(min(math.Abs(value)/m.Limit, 1), 'f', 2, 64) + `"`)
}

func (m Matrix) colourKey(c *canvas, x float64) {
	const steps, size = 6, 11.0
	first := 0
	for _, row := range m.Values {
		for _, value := range row {
			if value < 0 {
				first = -steps
			}
		}
	}
	low := Number(m.Limit * float64(first) / steps)
	c.text("start tick", x, lineHeight/2, low)
	x += textWidth(low) + 4
	for step := first; step <= steps; step++ {
		c.printf(`<rect %s x="%v" y="3" width="%v" height="%v"/>`, m.shade(m.Limit*float64(step)/steps), x, size, size)
		x += size
	}
	c.text("start tick", x+4, lineHeight/2, Number(m.Limit))
}

// columnLabels writes the labels under the columns, upright if they don't fit level, and returns their height.
func (m Matrix) columnLabels(c *canvas, left, top, cellWidth float64) float64 {
	room := widest(m.Columns, width/4)
	level := room+8 < cellWidth || widest(m.Columns, width) < textWidth("0000")
	step := stride(cellWidth)
	if level {
		step = int(math.Ceil((room + 8) / cellWidth))
	}
	for j := 0; j < len(m.Columns); j += step {
		x, label := left+(float64(j)+0.5)*cellWidth, clip(m.Columns[j], room)
		if level {
			c.text("middle tick", min(x, width-room/2), top+11, label)
		} else {
			c.uprightText("end tick", min(x, width-lineHeight/2), top+5, label)
		}
	}
	if level {
		return lineHeight + 3
	}
	return room + 6
}
