package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// InputNotes returns a sentence for each note on how the input was read.
func InputNotes(notes []datasets.Note) []string { return lists.Map(notes, inputNote) }

// moveInputNotes appends the sentences of a result's notes, once.
func moveInputNotes(sentences *[]string, notes *[]datasets.Note) {
	*sentences = append(*sentences, InputNotes(*notes)...)
	*notes = nil
}

// ClassNames is a line that names the classes, or the first of many.
func ClassNames(classes []string) string {
	const most = 30
	return counted(len(classes), "class") + ": " + examples(classes[:min(most, len(classes))], len(classes)) + "."
}

// examples lists the first of so many names.
func examples(names []string, total int) string {
	list := strings.Join(names, ", ")
	if total > len(names) {
		list += " and " + count(total-len(names)) + " more"
	}
	return list
}

var copyKinds = map[datasets.NoteKind]string{
	datasets.NearCopies: "Near copies", datasets.NamedCopies: "Images named as variants of one original",
	datasets.EqualRows: "Equal rows", datasets.NearlyEqualRows: "Nearly equal rows",
}

func inputNote(note datasets.Note) string {
	// A note from a file may lack any of its values.
	names, counts := slices.Concat(note.Names, make([]string, 2)), slices.Concat(note.Counts, make([]int, 3))
	n, afterFirst := counts[0], note.Names[min(1, len(note.Names)):]
	listed := examples(note.Names, n)
	switch note.Kind {
	case datasets.Remark:
		return names[0]
	case datasets.NoLabels:
		return "The images have no labels: those come from two or more class folders, a table, or a pattern in the names."
	case datasets.SplitsPooled:
		parts := slices.Clone(note.Names[:min(len(note.Names), len(counts))])
		for i := range parts {
			parts[i] += " (" + strconv.Itoa(counts[i]) + ")"
		}
		return "The images of the splits were pooled: " + strings.Join(parts, ", ") + "."
	case datasets.ClassRespelled:
		return fmt.Sprintf("The class %q was read as %q.", names[0], names[1])
	case datasets.LabelColumn:
		return fmt.Sprintf("The classes were read from the column %q.", names[0])
	case datasets.ClassesReplaced:
		return "The given labels replace the classes that the images came with: " + listed + "."
	case datasets.CompoundClasses:
		return "These labels look like several at once, and each was read as a class of its own: " + examples(lists.Map(note.Names, strconv.Quote), n) + "."
	case datasets.SeveralLabels:
		return "An image has one class, so those with several labels were given none: " + listed + "."
	case datasets.UnmatchedLabels:
		return fmt.Sprintf("In %s, %s no image: %s.", names[0], words.Plural(n, "row names", "rows name"), examples(afterFirst, n))
	case datasets.UnlabelledKept:
		return fmt.Sprintf("Kept %s without a label: %s.", counted(n, "image"), listed)
	case datasets.UnlabelledUnused:
		return fmt.Sprintf("Only the labelled images were used, and not the %s without a label: %s.", count(n), listed)
	case datasets.EmptyFolders:
		return "These folders hold no images, and so are no classes: " + examples(note.Names[:min(len(note.Names), 20)], n) + "."
	case datasets.MasksLeftOut:
		return fmt.Sprintf("Left out %s: %s.", words.Plural(n, "mask or annotation", "masks or annotations"), listed)
	case datasets.NamesEscaped:
		return "Names that aren't UTF-8 are spelled as in a URL: " + listed + "."
	case datasets.BitDepthUsed:
		return fmt.Sprintf("The 16-bit images were read as %d-bit data, with one range for all: 0 to %s.", n, count(1<<min(max(n, 0), 16)-1))
	case datasets.BandIgnored:
		return "In images such as " + names[0] + " the fourth band is nowhere opaque, so it isn't transparency. Only the colours were used."
	case datasets.GroupsFound:
		return fmt.Sprintf("Groups that share a fold: %d, and %d images that match none.", n, counts[1])
	case datasets.ClassesLimited:
		return fmt.Sprintf("With at most %d a class, %d of %d images were taken.", n, counts[1], counts[2])
	case datasets.ImagesChosen:
		return fmt.Sprintf("Of the %s, %s were chosen for what they would teach. They are no random sample, so accuracy on them is not the accuracy on your other images.",
			counted(counts[1], "labelled image"), count(n))
	case datasets.NearCopies, datasets.NamedCopies, datasets.EqualRows, datasets.NearlyEqualRows:
		return fmt.Sprintf("%s share a fold: found %d, such as %s and %s.", copyKinds[note.Kind], n, names[0], names[1])
	case datasets.UniformClasses:
		if n == 1 {
			return fmt.Sprintf("Most images of class %q look the same, and were not taken for near copies. If they are, its accuracy is too high.", names[0])
		}
		return fmt.Sprintf("In each of %d classes, such as %q, most images look the same, and were not taken for near copies. If they are, the accuracy is too high.", n, names[0])
	case datasets.SplitsOverlap:
		return fmt.Sprintf("Held-out images with a near copy or a picture of the same object in the training split: %d, such as %s.", n, names[0])
	case datasets.ArraysUnused:
		return fmt.Sprintf("%s has no array named labels, and %q went unused.", names[0], afterFirst)
	}
	return fmt.Sprintf("A note from a later release (%s): %s.", note.Kind, listed)
}
