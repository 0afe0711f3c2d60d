package datasets

import (
	"slices"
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

// pickedAs reads a cell of that column. Only what is marked as random counts as a fair sample.
func pickedAs(cell string) string {
	switch strings.ToLower(cell) {
	case "":
		return ""
	case Random:
		return Random
	}
	return Chosen
}

// pickedColumn returns -1 unless the column of that heading has one of the two values, since it may mean something else.
func (t *table) pickedColumn() int {
	c := t.header.column(PickedHeading)
	if c >= 0 && slices.ContainsFunc(t.distinct(c), func(cell string) bool { return strings.EqualFold(cell, pickedAs(cell)) }) {
		return c
	}
	return -1
}

// noteChosen says how many of the labelled images are no random sample.
func (s *Source) noteChosen() {
	labelled := lists.Count(s.Items, func(item Item) bool { return item.Label != NoLabel })
	chosen := lists.Count(s.Items, func(item Item) bool { return item.Label != NoLabel && item.Picked == Chosen })
	if chosen > 0 && len(s.Classes) > 0 {
		s.note(Note{Kind: ImagesChosen, Counts: []int{chosen, labelled}})
	}
}
