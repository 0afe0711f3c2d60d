package figure

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNumber(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0", 0.30000000000000004: "0.3", -1.2345: "−1.23", 99.94: "99.9", 99.97: "100", 1234.5: "1,235",
		-123456: "−123,456", 0.001: "0.001", 0.00025: "2.5e−4", 1e-10: "1e−10", 3.456e12: "3.46e12",
	} {
		if got := Number(x); got != want {
			t.Errorf("Number(%v) = %s, want %s", x, got, want)
		}
	}
}

// anyValue has every size that features scaled by 1e±6 can give their eigenvalues.
var anyValue = rapid.Custom(func(t *rapid.T) float64 {
	return float64(rapid.IntRange(-9999, 9999).Draw(t, "digits")) * math.Pow10(rapid.IntRange(-18, 15).Draw(t, "power"))
})

func TestTicksAreOnTheScaleAndReadDifferently(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := Axis{Log: rapid.Bool().Draw(t, "log"), Zero: rapid.Bool().Draw(t, "zero"), Percent: rapid.Bool().Draw(t, "percent")}
		s := axis.fit(rapid.SliceOfN(anyValue, 0, 3).Draw(t, "values"))
		var labels []string
		for _, tick := range s.ticks(6) {
			if level, slack := s.level(tick), 1e-9*(s.high-s.low); level < s.low-slack || level > s.high+slack {
				t.Fatalf("tick %v is off the scale %+v", tick, s)
			}
			labels = append(labels, s.tickLabel(tick))
		}
		if n := len(labels); n < 2 || n > 7 || len(slices.Compact(slices.Clone(labels))) < n {
			t.Fatalf("ticks %v on %+v", labels, s)
		}
	})
}

func TestHistogramHasTheMassOfItsValues(t *testing.T) {
	for _, axis := range []Axis{{}, {Log: true}} {
		for _, values := range [][]float64{{0.01, 0.5, 0.5, 3, 40}, {2, 2, 2, 2, 2}} {
			histogram := axis.Bins(values[0], values[4], 7).Histogram(values, 10)
			s, mass := scale{Axis: axis}, 0.0
			for i, height := range histogram.Y {
				mass += height * (s.level(histogram.X[i+1]) - s.level(histogram.X[i]))
			}
			if math.Abs(mass-0.5) > 1e-12 {
				t.Errorf("%+v: five of ten values %v have mass %v", axis, values, mass)
			}
		}
	}
}

func TestAnyDataGivesWellFormedSVG(t *testing.T) {
	const name = `</text><script>&"'`
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.SliceOfN(anyValue, 1, 4).Draw(t, "x"), rapid.SliceOfN(anyValue, 0, 4).Draw(t, "y")
		axis := Axis{Label: name, Log: rapid.Bool().Draw(t, "log")}
		mark := rapid.SampledFrom([]Mark{Line, Points, Cloud, Bars}).Draw(t, "mark")
		rules := []Rule{{Name: name, At: x[0]}}
		for _, f := range []Figure{
			Plot{X: axis, Y: axis, Rules: rules, Series: []Series{{Name: name, Style: Nth(len(x)), Mark: mark, X: x, Y: y}}},
			Rows{Axis: axis, Rules: rules, Rows: []Row{{name, []Estimate{{Name: name, Style: Observed, Value: x[0]}}}}},
			Matrix{Rows: []string{name}, Columns: slices.Repeat([]string{name}, len(y)), Values: [][]float64{y}},
		} {
			svg := string(SVG(f, name))
			if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil {
				t.Fatalf("%v in %s", err, svg)
			}
			if strings.Contains(svg, "<script") || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
				t.Fatal(svg)
			}
		}
	})
}
