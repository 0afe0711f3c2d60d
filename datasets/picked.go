package datasets

import (
	"strings"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// PickedHeading heads the column of a table that says how each image was picked for labelling.
const PickedHeading = "picked"

// How an image was picked for labelling. The values are stored in tables and feature files, so they never change.
const (
	Chosen = "chosen" // For what its label would teach. Accuracy on such images is not that on the others.
	Random = "random" // With the same chance as every other image.
)

// pickedAs returns [Chosen] or [Random] for a cell that spells one, and otherwise "".
func pickedAs(cell string) string {
	if word := strings.ToLower(cell); word == Chosen || word == Random {
		return word
	}
	return ""
}

// noteChosen says how many of the labelled images are no random sample.
func (s *Source) noteChosen() {
	labelled := lists.Count(s.Items, func(item Item) bool { return item.Label != NoLabel })
	chosen := lists.Count(s.Items, func(item Item) bool { return item.Label != NoLabel && item.Picked == Chosen })
	if chosen > 0 && len(s.Classes) > 0 {
		s.note(Note{Kind: ImagesChosen, Counts: []int{chosen, labelled}})
	}
}
