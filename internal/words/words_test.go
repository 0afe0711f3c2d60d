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
