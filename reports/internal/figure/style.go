package figure

import "strconv"

// A Style is a colour and a marker's shape. Shapes keep series apart for readers who can't tell the colours.
type Style struct {
	class string
	shape shape
}

// A shape is a marker in two sizes, as paths relative to the point that they mark.
type shape struct{ large, small string }

var (
	circle   = shape{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"}
	diamond  = shape{"m0-5l5 5-5 5-5-5z", "m0-2.6l2.6 2.6-2.6 2.6-2.6-2.6z"}
	square   = shape{"m-3.5-3.5h7v7h-7z", "m-1.8-1.8h3.6v3.6h-3.6z"}
	triangle = shape{"m0-5l4.5 8h-9z", "m0-3l2.6 4.6h-5.2z"}
	wedge    = shape{"m0 5l4.5-8h-9z", "m0 3l2.6-4.6h-5.2z"}
)

// The styles that mean the same on every page.
var (
	Observed  = Style{"observed", circle}
	Predicted = Style{"predicted", diamond}
	Twin      = Style{"twin", square}
	Generated = Style{"generated", triangle}
	Muted     = Style{"muted", circle}
)

// Nth is the style of the i-th class or candidate. The first 50 differ.
func Nth(i int) Style {
	const colours = 10
	shapes := []shape{circle, diamond, square, triangle, wedge}
	return Style{"c" + strconv.Itoa(i%colours), shapes[(i+i/colours)%len(shapes)]}
}

// key is one entry of a legend.
type key struct {
	name  string
	style Style
	mark  Mark
}

// legend draws the named keys, once each, in rows at the top of the canvas, and returns their height.
func (c *canvas) legend(keys []key) float64 {
	var shown []key
	seen := map[string]bool{"": true}
	for _, k := range keys {
		if !seen[k.name] {
			seen[k.name], shown = true, append(shown, k)
		}
	}
	if len(shown) == 0 {
		return 0
	}
	const swatch, gap = 20, 10
	x, y := 2.0, lineHeight/2
	for _, k := range shown {
		name := clip(k.name, width-swatch-gap)
		if x+swatch+textWidth(name) > width {
			x, y = 2, y+lineHeight
		}
		c.printf(`<g class="%s">`, k.style.class)
		switch k.mark {
		case Line, Dashes:
			c.segment(string(k.mark), x, y, x+15, y)
		case Bars:
			c.printf(`<rect class="bars" x="%v" y="%v" width="12" height="10"/>`, x+2, y-5)
		default:
			c.printf(`<path class="points" d="M%v %v%s"/>`, x+8, y, k.style.shape.large)
		}
		c.printf(`</g>`)
		c.text("start", x+swatch, y, name)
		x += swatch + textWidth(name) + gap
	}
	return y + lineHeight/2
}
