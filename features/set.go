// Package features turns images into feature vectors, caches them, and keeps them in .npz files.
package features

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/memory"
	"github.com/rmtfeat/rmtfeat/internal/split"
	"github.com/rmtfeat/rmtfeat/models"
)

// Set holds one model's features of some images, a row an image.
//
// A set from [Extract], [Read] or [New] has at least one row, finite values that are not all the same,
// no image twice and no empty class.
type Set struct {
	Name  string      // The model's, or else the file's.
	Model models.Info // Zero when a file didn't say.

	Dimension int
	Values    []float32 // Row after row.
	// Taps are the layers that lie side by side in each row, if the model was opened with [models.AutoLayer]; else nil.
	Taps []models.Tap

	Classes []string // Empty without labels.
	// Labels are indices into Classes, or nil without labels. Only options that keep the unlabelled
	// images give a mix of those and [datasets.NoLabel]; [Set.Labelled] then returns the former.
	Labels []int
	// Groups numbers the rows from 0 in order of first appearance, giving one number to near copies
	// and to pictures of one object. Rows of a group must share a fold. Never nil.
	Groups []int
	// GivenGroups are the Groups before any were inferred from the values. They are nil if none could have been.
	GivenGroups []int
	Splits      []string          // [datasets.Train] and so on; nil when the data came without splits.
	Picked      []string          // [datasets.Chosen], [datasets.Random] or empty; nil when no image was picked for labelling.
	Paths       []string          // Nil when a file didn't have them.
	Digests     []datasets.Digest // Of the images; nil when a file didn't have them.

	Skipped []datasets.Skip
	Notes   []datasets.Note // How the input was read.
	// BitDepth is that of the [datasets.Source]. Other images give comparable features only if they are read with it.
	BitDepth int

	// ImagesPerSecond is the speed of the model on all cores, from decoded image to vector, on the
	// images that it ran on. It is 0 when unknown, as it is when the cache held them all.
	ImagesPerSecond float64
	// Computed counts the images that the model ran on, for want of them in the cache.
	Computed int

	// Until its copies are resolved, and so in a shard, these stand in for Groups.
	groupNames    []string
	sketches      []sketch
	polarSketches []polarSketch
	shard         *shardRecord
}

// Len returns the number of rows.
func (s *Set) Len() int { return len(s.Values) / s.Dimension }

// Row returns row i, without copying it.
func (s *Set) Row(i int) []float32 { return s.Values[i*s.Dimension : (i+1)*s.Dimension] }

func (s *Set) rows() [][]float32 { return slices.Collect(slices.Chunk(s.Values, s.Dimension)) }

func (s *Set) label(i int) int {
	if s.Labels == nil {
		return datasets.NoLabel
	}
	return s.Labels[i]
}

// Counts returns the number of rows in each class.
func (s *Set) Counts() []int {
	counts := make([]int, len(s.Classes))
	for _, label := range s.Labels {
		if label != datasets.NoLabel {
			counts[label]++
		}
	}
	return counts
}

// Subset returns a copy of these rows, in that order, with the same classes.
func (s *Set) Subset(rows []int) *Set {
	subset := *s
	subset.Values = slices.Concat(lists.Map(rows, s.Row)...)
	subset.pickColumns(rows)
	return &subset
}

// UnlabelledRows returns the rows that have no label, which without classes are all of them.
func (s *Set) UnlabelledRows() []int { return s.rowsWhere(false) }

// LabelledRows returns the rows that have a label.
func (s *Set) LabelledRows() []int { return s.rowsWhere(true) }

func (s *Set) rowsWhere(labelled bool) []int {
	return lists.Where(s.Len(), func(i int) bool { return (s.label(i) != datasets.NoLabel) == labelled })
}

// Labelled returns a copy of the labelled rows, with a note on the others. If all rows or none have a label, it returns s.
func (s *Set) Labelled() *Set {
	if !slices.Contains(s.Labels, datasets.NoLabel) {
		return s
	}
	labelled := s.Subset(s.LabelledRows())
	labelled.Notes = slices.DeleteFunc(slices.Clone(s.Notes), func(n datasets.Note) bool { return n.Kind == datasets.UnlabelledKept })
	labelled.note(datasets.UnlabelledUnused, s.Len()-labelled.Len(), s.rowName(slices.Index(s.Labels, datasets.NoLabel)))
	return labelled
}

// keepValues moves these rows, which must ascend, to the front of the values, and drops the rest.
func (s *Set) keepValues(rows []int) {
	for to, from := range rows {
		if to != from {
			copy(s.Row(to), s.Row(from))
		}
	}
	s.Values = s.Values[:len(rows)*s.Dimension]
}

// rowName is how messages refer to row i.
func (s *Set) rowName(i int) string {
	if s.Paths != nil {
		return s.Paths[i]
	}
	return datasets.RowName(i)
}

// note adds one, unless the file that the set came from had it already.
func (s *Set) note(kind datasets.NoteKind, count int, names ...string) {
	note := datasets.Note{Kind: kind, Names: names, Counts: []int{count}}
	if !slices.ContainsFunc(s.Notes, func(n datasets.Note) bool { return reflect.DeepEqual(n, note) }) {
		s.Notes = append(s.Notes, note)
	}
}

// checkVaried refuses features that are the same for every image, of which nothing can be said.
func (s *Set) checkVaried() error {
	if s.Len() < 2 || !slices.Equal(s.Values[s.Dimension:], s.Values[:len(s.Values)-s.Dimension]) { // Each row against the one before.
		return nil
	}
	return fmt.Errorf("%w: %s and all %d other images have the same vector", ErrConstant, s.rowName(0), s.Len()-1)
}

func checkMemory(rows, dimension int) error {
	return memory.Check(4*int64(rows)*int64(dimension), fmt.Sprintf("%d rows of %d features", rows, dimension))
}

func finite(vector []float32) bool {
	const exponent = 0x7f800000
	for _, v := range vector {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}

// pickColumns keeps these rows of everything but the values.
func (s *Set) pickColumns(rows []int) {
	s.Labels, s.Groups = lists.Pick(s.Labels, rows), renumbered(lists.Pick(s.Groups, rows))
	s.GivenGroups = renumbered(lists.Pick(s.GivenGroups, rows))
	s.Splits, s.Paths, s.Digests = lists.Pick(s.Splits, rows), lists.Pick(s.Paths, rows), lists.Pick(s.Digests, rows)
	s.Picked = lists.Pick(s.Picked, rows)
	s.groupNames, s.sketches, s.polarSketches = lists.Pick(s.groupNames, rows), lists.Pick(s.sketches, rows), lists.Pick(s.polarSketches, rows)
	s.Skipped, s.Notes = slices.Clip(s.Skipped), slices.Clip(s.Notes)
}

// renumbered numbers groups from 0 in order of first appearance.
func renumbered(groups []int) []int {
	if groups == nil {
		return nil
	}
	return split.Union(len(groups), groups)
}
