package datasets

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Suggestion is a value for [Options.Labels] that would give classes to images that have none.
type Suggestion struct {
	Labels  string
	Classes []string
	Images  int // How many it would label.
}

// Where tables of labels are looked for.
const (
	maxTextDepth    = 2 // Folders below that of the images, for .txt files, of which a detection set has one for each image.
	maxColumnsTried = 3
	maxTablesTried  = 12
)

func namedAsTable(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt", ".jsonl"}, strings.ToLower(path.Ext(name)))
}

// usualPatterns take the class from names such as crazing_12.jpg, cat.12.jpg, 3_a9f.jpg and 12_cat.jpg.
var usualPatterns = []string{`^(.+)_\d+\.`, `^(\D+?)[-_. (]*\d`, `^([^_]+)_`, `_([^_]+)\.`}

// cameraPrefix matches the starts of names that tell devices apart, and not classes.
var cameraPrefix = regexp.MustCompile(`(?i)^(img|image|dsc[a-z]?|pxl|photo|screenshot|frame|train|val|test|\d{5,})$`)

// SuggestLabels returns the tables in and beside the folder that would give its images classes,
// or if there are none a pattern on their names. The one that labels the most comes first.
func (s *Source) SuggestLabels() (suggestions []Suggestion) {
	if len(s.Items) == 0 {
		return nil
	}
	entries := s.entries()
	var try func(labels string, accept func(Suggestion) bool)
	try = func(labels string, accept func(Suggestion) bool) {
		l := &listing{fsys: s.dir, entries: slices.Clone(entries)}
		err := l.applyLabels(Options{Labels: []string{labels}})
		columns, _ := errors.AsType[unclearColumnError](err)
		for _, column := range columns[:min(len(columns), maxColumnsTried)] {
			try(labels+":"+column, accept)
		}
		found := Suggestion{labels, l.unifyClasses(), lists.Count(l.entries, func(e entry) bool { return e.class != "" })}
		if err == nil && len(found.Classes) >= 2 && found.Images >= 2*len(found.Classes) && accept(found) {
			suggestions = append(suggestions, found)
		}
	}
	for _, file := range s.nearbyTables() {
		try(file, func(Suggestion) bool { return true })
	}
	slices.SortStableFunc(suggestions, func(a, b Suggestion) int { return cmp.Compare(b.Images, a.Images) })
	for i := 0; i < len(usualPatterns) && suggestions == nil; i++ {
		try(usualPatterns[i], func(found Suggestion) bool {
			return 10*found.Images >= 9*len(entries) && !slices.ContainsFunc(found.Classes, cameraPrefix.MatchString)
		})
	}
	return suggestions
}

// nearbyTables returns those in the folder, those beside it, and then those further down.
func (s *Source) nearbyTables() (files []string) {
	if s.dir == "" {
		return nil
	}
	var deeper []string
	for _, name := range s.tables {
		if file := filepath.Join(string(s.dir), name); strings.Contains(name, "/") {
			deeper = append(deeper, file)
		} else {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(deeper, func(a, b string) int { return depthOf(a) - depthOf(b) })
	parent := filepath.Join(string(s.dir), "..")
	siblings, _ := os.ReadDir(parent) // There may be none.
	for _, sibling := range siblings {
		if sibling.Type().IsRegular() && namedAsTable(sibling.Name()) {
			files = append(files, filepath.Join(parent, sibling.Name()))
		}
	}
	files = slices.DeleteFunc(append(files, deeper...), func(file string) bool { // A table far larger than the images need is about something else.
		info, err := os.Stat(file)
		return err != nil || info.Size() > 16<<20+int64(len(s.Items))<<10
	})
	isText := func(file string) int { return strings.Count(path.Ext(file), ".txt") }
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(isText(a), isText(b)) })
	return files[:min(len(files), maxTablesTried)]
}

func depthOf(file string) int { return strings.Count(file, string(filepath.Separator)) }
