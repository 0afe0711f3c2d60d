package datasets

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Note is a fact about how the input was read. Its kind says what Names and Counts hold.
type Note struct {
	Kind   NoteKind `json:"kind"`
	Names  []string `json:"names,omitempty"`
	Counts []int    `json:"counts,omitempty"`
}

// NoteKind tells notes apart. The values are stored in feature files, so they never change.
type NoteKind string

// The kinds of note, each with its names and counts.
const (
	Remark           NoteKind = "remark"            // A finished sentence, from an older file or the maker of a source.
	NoLabels         NoteKind = "no_labels"         // Nothing.
	SplitsPooled     NoteKind = "splits_pooled"     // The splits; the images of each.
	ClassRespelled   NoteKind = "class_respelled"   // A spelling, and the class that it was read as.
	LabelColumn      NoteKind = "label_column"      // The heading of the column that was taken for the labels.
	ClassesReplaced  NoteKind = "classes_replaced"  // The classes that the given labels replaced.
	CompoundClasses  NoteKind = "compound_classes"  // Classes whose names are lists of other classes.
	SeveralLabels    NoteKind = "several_labels"    // The first images that a table gives several labels, and so none; how many there are.
	UnmatchedLabels  NoteKind = "unmatched_labels"  // A table, and its first ids that match no image; how many do so.
	UnlabelledKept   NoteKind = "unlabelled_kept"   // The first images without a label; how many there are.
	UnlabelledUnused NoteKind = "unlabelled_unused" // The same, when they were left out.
	EmptyFolders     NoteKind = "empty_folders"     // Folders without images, beside those of the classes.
	MasksLeftOut     NoteKind = "masks_left_out"    // The first masks; how many there are.
	NamesEscaped     NoteKind = "names_escaped"     // The first paths that aren't UTF-8, as spelled here; how many there are.
	BitDepthUsed     NoteKind = "bit_depth"         // No names; the bits of a 16-bit sample that are used.
	BandIgnored      NoteKind = "band_ignored"      // An image whose fourth band isn't transparency.
	GroupsFound      NoteKind = "groups_found"      // No names; the groups, and the images in none.
	ClassesLimited   NoteKind = "classes_limited"   // No names; the most a class, the images taken, and all images.
	ImagesChosen     NoteKind = "images_chosen"     // No names; the labelled images that are [Chosen], and all labelled images.
)

// The kinds of note that package features adds.
const (
	NearCopies      NoteKind = "near_copies"       // One pair of the images that share a fold for this reason; how many were found.
	NamedCopies     NoteKind = "named_copies"      // The same, for images that are named as variants of one original.
	EqualRows       NoteKind = "equal_rows"        // The same, for equal features.
	NearlyEqualRows NoteKind = "nearly_equal_rows" // The same, for nearly equal features.
	UniformClasses  NoteKind = "uniform_classes"   // A class whose images look alike, and weren't taken for copies; how many such classes.
	SplitsOverlap   NoteKind = "splits_overlap"    // A held-out image whose group is also in the training split; how many there are.
	ArraysUnused    NoteKind = "arrays_unused"     // A file without labels, and its arrays of unknown names.
)

// UnmarshalJSON also reads the sentences that feature files of format 1 hold.
func (n *Note) UnmarshalJSON(data []byte) error {
	var sentence string
	if json.Unmarshal(data, &sentence) != nil {
		type fields Note
		return json.Unmarshal(data, (*fields)(n))
	}
	if *n = (Note{Kind: Remark, Names: []string{sentence}}); strings.HasPrefix(sentence, "The images have no labels") {
		*n = Note{Kind: NoLabels} // Later labels withdraw it.
	}
	return nil
}

// maxExamples is how many names stand for a long list in a note or an error.
const maxExamples = 3

func noteWithExamples(kind NoteKind, names []string) Note {
	return Note{kind, slices.Clone(names[:min(len(names), maxExamples)]), []int{len(names)}}
}

func (s *Source) note(n Note) { s.Notes = append(slices.Clip(s.Notes), n) }

// Skip names a file that was left out.
type Skip struct {
	Path   string   `json:"path"`
	Reason string   `json:"reason"`
	Kind   SkipKind `json:"kind,omitempty"` // Empty in older files.
}

// SkipKind says why a file was left out. The values are stored in feature files, so they never change.
type SkipKind string

// The kinds of skip.
const (
	Unreadable        SkipKind = "unreadable"
	Duplicate         SkipKind = "duplicate"
	ConflictingLabels SkipKind = "conflicting_labels"
	Unlabelled        SkipKind = "unlabelled"
	Mask              SkipKind = "mask"
	BeyondBitDepth    SkipKind = "beyond_bit_depth"
)

// SkipFor describes an image that couldn't be read or decoded.
func SkipFor(path string, err error) Skip {
	if _, ok := errors.AsType[*BitDepthError](err); ok {
		return Skip{path, err.Error(), BeyondBitDepth}
	}
	return Skip{path, err.Error(), Unreadable}
}
