package reports

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/rmtfeat/rmtfeat/reports/internal/figure"
)

// The lengths of text on a page, in characters.
const (
	shortName   = 12  // A line may end after the separators of a longer one.
	longestWord = 20  // Anything longer without a space or a separator is a name, which a line's end may split.
	longestName = 160 // Of a longer one the page shows both ends, and report.json all.
)

// pieces splits a word where a line may end: nowhere in an ordinary one, and in a long name after its separators.
func pieces(word string) (all []string) {
	if uniseg.StringWidth(word) <= shortName {
		return []string{word}
	}
	piece := ""
	for letters := uniseg.NewGraphemes(word); letters.Next(); {
		piece += letters.Str()
		if strings.ContainsAny(letters.Str(), `/\_:`) || uniseg.StringWidth(piece) >= longestWord {
			all = append(all, piece)
			piece = ""
		}
	}
	if piece != "" {
		all = append(all, piece)
	}
	return all
}

// shortened keeps both ends of a name that is too long to show.
func shortened(name string) string {
	runes := []rune(name)
	if len(runes) <= longestName {
		return name
	}
	return string(runes[:longestName/2]) + "…" + string(runes[len(runes)-longestName/2:])
}

// widestPiece is the width in pixels of the longest part of a text that must stay on one line.
func widestPiece(text string, size float64) (widest float64) {
	for word := range strings.FieldsSeq(Plain(text)) {
		for _, piece := range pieces(shortened(word)) {
			widest = max(widest, figure.TextWidth(piece, size))
		}
	}
	return widest
}
