package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// A Matrix shades a cell for each value: blue above zero, orange below.
type Matrix struct {
	RowTitle, ColumnTitle string
	Rows, Columns         []string
	Values                [][]float64
	Limit                 float64 // the size that gets the full colour; by default the largest
	// Confusion says that the values count samples, and that those on the diagonal are right. A cell is then shaded by
	// its share of the row: blue on the diagonal, and orange elsewhere, where the largest share gets the full colour.
	// A column beyond the diagonal sums up other classes, and is not shaded.
	Confusion bool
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
	shades := m.shades()
	rows, columns := float64(max(len(m.Rows), 1)), float64(max(len(m.Columns), 1))
	room := widest(m.Rows, width/4)
	left, top := lineHeight+room+6, lineHeight+8
	cellWidth := min((width-left-2)/columns, 110)
	cellHeight := min(cellWidth, 300/rows, max(200/rows, 22), 70)
	bottom := top + rows*cellHeight
	numbered := cellHeight > fontSize+3 && (m.Confusion || m.widestValue() < cellWidth-1)
	if m.Confusion {
		c.legend([]key{{"recognised", Observed, Bars}, {"mistaken", Predicted, Bars}})
	} else {
		m.colourKey(c, left)
	}
	columnTips := make([]string, len(m.Columns))
	for j, name := range m.Columns {
		columnTips[j] = m.ColumnTitle + " " + clip(name, width/3)
	}
	for i, name := range m.Rows {
		y := top + float64(i)*cellHeight
		if i%stride(cellHeight) == 0 {
			c.text("end tick", left-5, y+cellHeight/2, clip(name, room))
		}
		c.printf(`<g data-name="%s">`, clip(name, width))
		for j, value := range m.Values[i][:len(m.Columns)] {
			if value == 0 {
				continue
			}
			x := left + float64(j)*cellWidth
			c.printf(`<path %s d="M%v %vh%vv%vh-%vz" data-tip="%s: %s"/>`,
				shade(shades[i][j]), x, y, cellWidth, cellHeight, cellWidth, columnTips[j], Number(value))
			if numbered && textWidth(Number(value)) < cellWidth+1.5 {
				c.text(ink(shades[i][j]), x+cellWidth/2, y+cellHeight/2, Number(value))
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

// shades returns each cell's colour, from −1 for full orange to 1 for full blue.
func (m Matrix) shades() [][]float64 {
	shades, worst := make([][]float64, len(m.Values)), math.SmallestNonzeroFloat64
	for i, row := range m.Values {
		full := m.Limit
		if m.Confusion {
			full = max(floats.Sum(row), 1)
		}
		for j, value := range row {
			if m.Confusion && j >= len(m.Rows) {
				value = 0
			}
			shades[i] = append(shades[i], value/full)
			if i != j {
				worst = max(worst, value/full)
			}
		}
	}
	for i, row := range shades {
		for j := range row {
			if m.Confusion && i != j {
				row[j] /= -worst
			}
		}
	}
	return shades
}

// ink is the class of the text on a cell of this shade.
func ink(level float64) string {
	if math.Abs(level) > 0.75 {
		return "middle inverse"
	}
	return "middle"
}

// shade is the attributes that colour a cell.
func shade(level float64) markup {
	class := "up"
	if level < 0 {
		class = "down"
	}
	return markup(`class="` + class + `" fill-opacity="` + strconv.FormatFloat(min(math.Abs(level), 1), 'f', 2, 64) + `"`)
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
		c.printf(`<rect %s x="%v" y="3" width="%v" height="%v"/>`, shade(float64(step)/steps), x, size, size)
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
