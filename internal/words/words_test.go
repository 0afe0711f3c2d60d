package words

import (
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{Count(999), "999"},
		{Count(1_002_003), "1,002,003"},
		{Plural(1, "class", "classes"), "1 class"},
		{Plural(1000, "class", "classes"), "1,000 classes"},
		{Percent(0.9124), "91.2%"},
		{Points(0.04), "4.0 points"},
		{List(nil), ""},
		{List(strings.Fields("a b c")), "a, b and c"},
		{List(strings.Fields("a b c d e f")), "a, b, c, d and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestDifferenceAgreesWithWhatIsPrinted(t *testing.T) {
	for _, c := range []struct {
		a, b float64
		want string
	}{{0.8814, 0.8676, "1.3 points"}, {0.8806, 0.8684, "1.3 points"}, {0.5004, 0.4996, "0.0 points"}, {0.0625, 0, "6.2 points"}} {
		if got := Points(Difference(c.a, c.b)); got != c.want {
			t.Errorf("%s less %s is printed as %s, want %s", Percent(c.a), Percent(c.b), got, c.want)
		}
	}
}
