package reports

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode"

	"github.com/rmtfeat/rmtfeat/analysis"
	"github.com/rmtfeat/rmtfeat/datasets"
)

var toLabelHeader = []string{"path", "label", datasets.PickedHeading}

// byteOrderMark makes Excel read a CSV file as UTF-8. Without it, names in other scripts come back changed.
const byteOrderMark = "\uFEFF"

// ToLabel writes the images to label as CSV, with an empty column for their labels.
func ToLabel(w io.Writer, s *analysis.Selection) error {
	records := [][]string{toLabelHeader}
	for _, image := range s.Images {
		records = append(records, []string{noFormula(image.Path), "", image.Picked})
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	mark := ""
	if bytes.ContainsFunc(text.Bytes(), func(r rune) bool { return r > unicode.MaxASCII }) {
		mark = byteOrderMark
	}
	_, err := io.WriteString(w, mark+text.String())
	return err
}

// IsBlankToLabel reports whether a file is as [ToLabel] wrote it, with nothing typed into it since.
func IsBlankToLabel(path string) bool {
	text, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	records, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte(byteOrderMark)))).ReadAll()
	if err != nil || len(records) == 0 || !slices.Equal(records[0], toLabelHeader) {
		return false
	}
	return !slices.ContainsFunc(records[1:], func(record []string) bool {
		return record[1] != "" || record[2] != datasets.Chosen && record[2] != datasets.Random
	})
}

func selectionPage(s *analysis.Selection) page {
	p := page{
		Command:  "select",
		Headline: fmt.Sprintf("Picked %s to label, of %s without a label.", counted(len(s.Images), "image"), count(s.Samples-s.Labelled)),
		Notes:    slices.Concat(s.Notes, skippedFiles(s.Skipped)),
	}
	random := 0
	for _, image := range s.Images {
		if image.Picked == datasets.Random {
			random++
		}
	}
	switch chosen := count(len(s.Images) - random); {
	case random == len(s.Images):
	case len(s.Classes) > 1:
		p.Answers = append(p.Answers, fmt.Sprintf("Chosen where your %s in %s leave the most doubt: %s.", counted(s.Labelled, "label"), counted(len(s.Classes), "class"), chosen))
	default:
		p.Answers = append(p.Answers, fmt.Sprintf("Chosen to cover the kinds of image that there are: %s.", chosen))
	}
	if 0 < random && random < len(s.Images) {
		p.Answers = append(p.Answers, fmt.Sprintf("Drawn at random, so that fit can tell you its accuracy: %s. Label the hard ones too, and keep the column %q.",
			count(random), datasets.PickedHeading))
	}
	if s.LeftBlank > 0 {
		p.Answers = append(p.Answers, fmt.Sprintf("Passed over %s that an earlier list has no label for. If you labelled them on the page, "+
			"put the file from your downloads in that list's place, and run this again.", counted(s.LeftBlank, "image")))
	}
	if len(s.Images) < s.Budget {
		p.Answers = append(p.Answers, fmt.Sprintf("That is fewer than the %s that you asked for: every other image was labelled or picked before, or is a copy or in the group of one that is.", count(s.Budget)))
	}
	return p
}

// describeSelection leaves out the notes that matter only to an accuracy, or that state what the command is for.
func describeSelection(s *analysis.Selection) {
	s.InputNotes = withoutNotes(s.InputNotes, datasets.NoLabels, datasets.UnlabelledKept, datasets.ImagesChosen, datasets.SplitsOverlap)
	moveInputNotes(&s.Notes, &s.InputNotes)
}

func withoutNotes(notes []datasets.Note, kinds ...datasets.NoteKind) []datasets.Note {
	return slices.DeleteFunc(slices.Clone(notes), func(n datasets.Note) bool { return slices.Contains(kinds, n.Kind) })
}
