package figure

import (
	"math"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/words"
)

// An Axis says how numbers are placed and written. Its range comes from the data.
type Axis struct {
	Label   string
	Log     bool
	Percent bool    // the values are fractions
	Points  bool    // the values are differences of fractions
	Zero    bool    // the range includes 0
	Whole   bool    // the ticks are whole numbers
	Cap     float64 // if not 0, the range ends near here, whatever lies beyond
	Bare    bool    // the values mean nothing by themselves: no ticks
}

// Number writes x with three significant digits, or all of them before the point.
func Number(x float64) string {
	size := math.Abs(x)
	switch {
	case size >= 1e7 || (size < 1e-3 && size > 0):
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', 2, 64), "e")
		power, _ := strconv.Atoi(exponent)
		return minus(strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".") + "e" + strconv.Itoa(power))
	case size >= 100:
		return Count(int(math.Round(x)))
	case size == 0:
		return "0"
	}
	return minus(strconv.FormatFloat(x, 'g', 3, 64))
}

// Count writes n with commas between the thousands.
func Count(n int) string {
	if n < 0 {
		return "−" + Count(-n)
	}
	return words.Count(n)
}

// Percent writes a fraction as a percentage with one decimal.
func Percent(x float64) string {
	return minus(strconv.FormatFloat(100*x, 'f', 1, 64)) + "%"
}

// Gap writes a difference of two fractions in percentage points, with its sign.
func Gap(x float64) string {
	size := strconv.FormatFloat(100*math.Abs(x), 'f', 1, 64)
	switch {
	case size == "0.0":
		return size
	case x < 0:
		return "−" + size
	}
	return "+" + size
}

func minus(number string) string { return strings.ReplaceAll(number, "-", "−") }

func (a Axis) format(x float64) string {
	switch {
	case a.Percent:
		return Percent(x)
	case a.Points:
		return Gap(x)
	}
	return Number(x)
}

func (a Axis) tickLabel(x float64) string {
	switch {
	case a.Percent:
		return Number(100*x) + "%"
	case a.Points:
		return Number(100 * x)
	}
	return Number(x)
}

// admits says whether x has a place on the axis.
func (a Axis) admits(x float64) bool {
	return !math.IsNaN(x) && !math.IsInf(x, 0) && (x > 0 || !a.Log)
}

// scale maps an axis's values to the canvas.
type scale struct {
	Axis
	low, high float64 // values, or their logarithms
	from, to  float64 // coordinates
}

// fit returns a scale that holds the values, with a margin.
func (a Axis) fit(values []float64) scale {
	s := scale{Axis: a, low: math.Inf(1), high: math.Inf(-1)}
	if a.Zero && !a.Log {
		s.low, s.high = 0, 0
	}
	for _, x := range values {
		if a.Cap != 0 {
			x = min(x, a.Cap)
		}
		if a.admits(x) {
			s.low, s.high = min(s.low, s.level(x)), max(s.high, s.level(x))
		}
	}
	if s.low > s.high {
		s.low, s.high = 0, 1
	}
	// Three digits must tell the ticks apart.
	size := max(math.Abs(s.low), math.Abs(s.high))
	if a.Log || size == 0 {
		size = 1
	}
	margin := max(0.04*(s.high-s.low), (0.05*size-(s.high-s.low))/2)
	if a.Percent && !a.Log && s.high <= 1 && s.high+margin > 1 { // Shares end at 100%, so the room goes below.
		over := max(0, margin-0.04*(s.high-s.low+2*margin)-(1-s.high))
		s.high -= over
		s.low -= over
	}
	if !a.Zero || a.Log || s.low < 0 {
		s.low -= margin
	}
	s.high += margin
	return s
}

func (s scale) level(x float64) float64 {
	if s.Log {
		return math.Log10(x)
	}
	return x
}

// at is the coordinate of x. What lies off the scale, such as 0 on a logarithmic one, is put at its end.
func (s scale) at(x float64) float64 {
	share := 0.0
	if s.admits(x) {
		share = min(max((s.level(x)-s.low)/(s.high-s.low), 0), 1)
	}
	return s.from + share*(s.to-s.from)
}

// ticks returns at most limit round values.
func (s scale) ticks(limit int) []float64 {
	switch {
	case s.Bare:
		return nil
	case !s.Log:
		return s.evenTicks(s.low, s.high, limit)
	case s.high-s.low < 0.9:
		return s.evenTicks(math.Pow(10, s.low), math.Pow(10, s.high), limit-1)
	}
	for _, leads := range [][]float64{{1, 2, 5}, {1, 3}} {
		if ticks := s.decadeTicks(leads, 1); len(ticks) <= limit {
			return ticks
		}
	}
	return s.decadeTicks([]float64{1}, math.Ceil((s.high-s.low)/float64(limit)))
}

func (s scale) evenTicks(low, high float64, limit int) (ticks []float64) {
	least := (high - low) / float64(limit)
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * unit
	for _, lead := range []float64{5, 2, 1} {
		if lead*unit > least {
			step = lead * unit
		}
	}
	if s.Whole {
		step = max(step, 1)
	}
	for i := math.Ceil(low / step); i*step <= high; i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

func (s scale) decadeTicks(leads []float64, stride float64) (ticks []float64) {
	for power := stride * math.Floor(s.low/stride); power <= s.high; power += stride {
		for _, lead := range leads {
			if level := power + math.Log10(lead); level >= s.low && level <= s.high {
				ticks = append(ticks, lead*math.Pow(10, power))
			}
		}
	}
	return ticks
}

// horizontalAxis draws grid lines from top to bottom, with the ticks and the label under them. It returns the
// height of the figure.
func (c *canvas) horizontalAxis(s scale, top, bottom float64) float64 {
	ticks := s.ticks(int((s.to - s.from) / 48))
	taken := math.Inf(-1)
	for _, tick := range ticks {
		x, label := s.at(tick), s.tickLabel(tick)
		c.segment("grid", x, top, x, bottom)
		half := textWidth(label) / 2
		// The end labels move inwards, clear of the other axis's ticks and of the edge.
		if x = min(max(x, s.from-4+half), width-half); x-half > taken {
			c.text("middle tick", x, bottom+11, label)
			taken = x + half
		}
	}
	c.segment("axis", s.from, bottom, s.to, bottom)
	y := bottom + 12
	if len(ticks) > 0 {
		y += lineHeight
	}
	for _, line := range wrap(s.Label, width) {
		c.text("middle", min((s.from+s.to)/2, width-textWidth(line)/2), y, line)
		y += lineHeight
	}
	return y - lineHeight/2 + 1
}
