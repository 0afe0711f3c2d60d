package main

import (
	"regexp"
	"strings"

	"github.com/rmtfeat/rmtfeat/reports"
)

func init() { reports.SpellOption = flagFor }

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// flagFor returns the flag that sets a field of the library's options: --class-map for ClassMap.
func flagFor(field string) string {
	return "--" + strings.ToLower(wordBoundary.ReplaceAllString(field, "$1-$2"))
}
