package transfer

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/models"
)

// MinLength is the least length that a [Component] is divided by.
const MinLength = 1e-12

// A Mixture makes one vector of a model's taps: its parts, side by side.
//
// The name "mix4" stands for the first four taps, whose squared lengths are as 1 : 2 : 3 : 4, since later layers tell
// more. In "mix7-50" the seventh tap has 50% of the squared length, and the six before it share the rest in that way.
// The name of a tap stands for that tap alone, as it is.
type Mixture struct {
	Name  string      `json:"name"`
	Parts []Component `json:"parts"`
}

// A Component is one tap of a [Mixture]. It maps the tap's x to Weight·u/max(‖u‖, MinLength), with
// u = (x − Centre)∘Scale. Without a Centre it leaves x as it is.
type Component struct {
	models.Tap
	Index  int       `json:"index"` // among the model's taps
	Weight float32   `json:"weight"`
	Centre []float32 `json:"centre,omitempty"`
	Scale  []float32 `json:"scale,omitempty"`
}

// A recipe is a mixture before it is fitted to any rows.
type recipe struct {
	depth   int // the number of taps, from the first
	percent int // the last tap's share, or 0 for one in proportion to its number
}

var mixtureName = regexp.MustCompile(`^mix([1-9][0-9]?)(?:-([1-9][0-9]?))?$`)

func parseRecipe(name string) (r recipe, ok bool) {
	match := mixtureName.FindStringSubmatch(name)
	if match == nil {
		return r, false
	}
	r.depth, _ = strconv.Atoi(match[1])
	r.percent, _ = strconv.Atoi(match[2])
	return r, r.depth > 1 || r.percent == 0
}

func (r recipe) String() string {
	if r.percent == 0 {
		return fmt.Sprintf("mix%d", r.depth)
	}
	return fmt.Sprintf("mix%d-%d", r.depth, r.percent)
}

// share returns a tap's part of the mixture's squared length.
func (r recipe) share(tap int) float64 {
	last, number := float64(r.percent)/100, float64(tap+1)
	switch {
	case r.percent == 0:
		return number / float64(r.depth*(r.depth+1)/2)
	case tap == r.depth-1:
		return last
	}
	return (1 - last) * number / float64(r.depth*(r.depth-1)/2)
}

// MixtureDepth returns how many taps the mixture of this name reads, or 0 if it is not the name of a mixture.
func MixtureDepth(name string) int {
	if r, ok := parseRecipe(name); ok {
		return r.depth
	}
	return 0
}

// FitMixture returns the mixture or the single tap of this name, with the centres and scales of these rows.
// Each row holds the taps side by side.
func FitMixture(name string, taps []models.Tap, rows [][]float32) (*Mixture, error) {
	if err := CheckLayer(name, taps); err != nil {
		return nil, err
	}
	r, isMixture := parseRecipe(name)
	if !isMixture {
		return &Mixture{name, slices.DeleteFunc(plainComponents(taps), func(c Component) bool { return c.Name != name })}, nil
	}
	if err := checkTaps(taps[:r.depth], rows); err != nil {
		return nil, err
	}
	return r.mixture(fitComponents(taps[:r.depth], rows)), nil
}

// CheckLayer returns an error unless the name is that of one of the taps, or of a mixture of them.
func CheckLayer(name string, taps []models.Tap) error {
	var names []string
	for _, tap := range taps {
		names = append(names, tap.Name)
	}
	if depth := MixtureDepth(name); depth > len(taps) || depth == 0 && !slices.Contains(names, name) {
		return fmt.Errorf("there is no layer %q: the taps are %s, and their mixtures go up to mix%d", name, strings.Join(names, ", "), len(taps))
	}
	return nil
}

func lastAlone(taps []models.Tap) *Mixture {
	return &Mixture{taps[len(taps)-1].Name, plainComponents(taps)[len(taps)-1:]}
}

// plainComponents leave each tap as it is.
func plainComponents(taps []models.Tap) (components []Component) {
	for i, tap := range taps {
		components = append(components, Component{Tap: tap, Index: i, Weight: 1})
	}
	return components
}

func checkTaps(taps []models.Tap, rows [][]float32) error {
	if len(rows) == 0 {
		return ErrTooFew
	}
	for _, tap := range taps {
		if tap.Offset < 0 || tap.Width < 1 || slices.ContainsFunc(rows, func(row []float32) bool { return len(row)-tap.Offset < tap.Width }) {
			return fmt.Errorf("the tap %s, of %d features from %d on, lies outside the rows", tap.Name, tap.Width, tap.Offset)
		}
	}
	return nil
}

func (r recipe) mixture(fitted []Component) *Mixture {
	m := &Mixture{r.String(), slices.Clone(fitted[:r.depth])}
	for i := range m.Parts {
		m.Parts[i].Weight = float32(math.Sqrt(r.share(i)))
	}
	return m
}

// fitComponents standardises each dimension. A tenth of the tap's mean deviation is added to each divisor, so that a
// unit that seldom fires is not blown up. A tap is fitted alone, and so is the same in every mixture.
func fitComponents(taps []models.Tap, rows [][]float32) []Component {
	components := plainComponents(taps)
	parallel.For(len(taps), func(i int) {
		c := &components[i]
		clipped, _ := Samples{Rows: c.columns(rows)}.ClipWild()
		n, mean, deviation := float64(len(rows)), make([]float64, c.Width), make([]float64, c.Width)
		for _, row := range clipped.Rows {
			for j, x := range row {
				mean[j] += float64(x)
			}
		}
		c.Centre = make([]float32, c.Width)
		for j, sum := range mean {
			c.Centre[j] = float32(sum / n)
		}
		for _, row := range clipped.Rows {
			for j, x := range row {
				deviation[j] += float64(x-c.Centre[j]) * float64(x-c.Centre[j])
			}
		}
		for j, sum := range deviation {
			deviation[j] = math.Sqrt(sum / n)
		}
		floor := floats.Sum(deviation) / float64(c.Width) / 10
		c.Scale = make([]float32, c.Width)
		for j := 0; j < c.Width && floor > 1/math.MaxFloat32; j++ { // A constant tap gives zeros.
			c.Scale[j] = float32(1 / (deviation[j] + floor))
		}
	})
	return components
}

// columns returns the tap's part of each row, without copying it.
func (c Component) columns(rows [][]float32) [][]float32 {
	columns := make([][]float32, len(rows))
	for i, row := range rows {
		columns[i] = row[c.Offset:][:c.Width]
	}
	return columns
}

func (c Component) apply(out, row []float32) {
	x := row[c.Offset:][:c.Width]
	if c.Centre == nil {
		copy(out, x)
		return
	}
	scaled := func(j int) float64 { return (float64(x[j]) - float64(c.Centre[j])) * float64(c.Scale[j]) }
	var square float64
	for j := range x {
		square += scaled(j) * scaled(j)
	}
	factor := float64(c.Weight) / max(math.Sqrt(square), MinLength)
	for j := range x {
		out[j] = float32(factor * scaled(j))
	}
}

// Depth returns how many of the model's taps, from the first, it takes to compute the mixture.
func (m *Mixture) Depth() int { return m.Parts[len(m.Parts)-1].Index + 1 }

// Dimension returns the length of the mixture's vectors.
func (m *Mixture) Dimension() (width int) {
	for _, c := range m.Parts {
		width += c.Width
	}
	return width
}

// Apply returns the mixture of each row of taps. It panics if a row is too short for them.
func (m *Mixture) Apply(rows [][]float32) [][]float32 {
	return slices.Collect(slices.Chunk(m.values(rows), m.Dimension()))
}

func (m *Mixture) values(rows [][]float32) []float32 {
	width := m.Dimension()
	values := make([]float32, len(rows)*width)
	parallel.For(len(rows), func(i int) {
		out := values[i*width:][:width]
		for _, c := range m.Parts {
			c.apply(out[:c.Width], rows[i])
			out = out[c.Width:]
		}
	})
	return values
}

// Mix returns the samples with the mixture of each row in its place.
func (m *Mixture) Mix(s Samples) Samples {
	s.Rows = m.Apply(s.Rows)
	return s
}
