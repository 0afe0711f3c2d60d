package reports

import (
	"strconv"
	"strings"
	"unicode"
)

// Plain makes a name from the user's data safe to show. Control characters, which a terminal would obey, and
// those that reverse the direction of the text around them become visible escapes such as \x1b.
func Plain(name string) string {
	var b strings.Builder
	for _, r := range name {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
