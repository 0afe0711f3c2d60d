package transfer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// Samples are feature vectors with their labels. No function of this package changes them.
type Samples struct {
	Rows    [][]float32 // one vector a sample, all of one length
	Labels  []int       // an index into Classes, or -1 for a sample that is ignored
	Classes []string
	Groups  []int    // samples with the same number share a fold and count as one draw; nil for no groups
	Names   []string // by which results refer to samples; may be nil
	Picked  []string // how each was picked for labelling, as in [features.Set]; may be nil
}

// ErrTooFew means that the samples don't hold two classes that a probe could be scored on.
var ErrTooFew = errors.New("a probe needs two classes with two or more independent images each")

// Subset returns the samples at the given indices. It shares their vectors.
func (s Samples) Subset(indices []int) Samples {
	return Samples{
		Rows: lists.Pick(s.Rows, indices), Labels: lists.Pick(s.Labels, indices), Classes: s.Classes,
		Groups: lists.Pick(s.Groups, indices), Names: lists.Pick(s.Names, indices), Picked: lists.Pick(s.Picked, indices),
	}
}

// Validate returns an error unless there is a label and a group for each row, the rows have one length,
// and the samples are within the limits of [CheckLimits].
func (s Samples) Validate() error {
	if len(s.Labels) != len(s.Rows) || s.Groups != nil && len(s.Groups) != len(s.Rows) {
		return fmt.Errorf("%d vectors have %d labels and %d groups", len(s.Rows), len(s.Labels), len(s.Groups))
	}
	if s.Names != nil && len(s.Names) != len(s.Rows) {
		return fmt.Errorf("%d vectors have %d names", len(s.Rows), len(s.Names))
	}
	if s.Picked != nil && len(s.Picked) != len(s.Rows) {
		return fmt.Errorf("%d vectors have %d picks", len(s.Rows), len(s.Picked))
	}
	for i, row := range s.Rows {
		if len(row) == 0 || len(row) != len(s.Rows[0]) {
			return fmt.Errorf("sample %d has %d dimensions and the first has %d", i, len(row), len(s.Rows[0]))
		}
		if s.Labels[i] >= len(s.Classes) {
			return fmt.Errorf("sample %d has label %d, but there are %d classes", i, s.Labels[i], len(s.Classes))
		}
	}
	_, n := present(s.counts())
	return CheckLimits(n, s.dimensions(), len(s.Classes))
}

func (s Samples) dimensions() int {
	if len(s.Rows) == 0 {
		return 0
	}
	return len(s.Rows[0])
}

func (s Samples) splitter() split.Samples { return split.Samples{Labels: s.Labels, Groups: s.Groups} }

func (s Samples) group(i int) int {
	if s.Groups == nil {
		return i
	}
	return s.Groups[i]
}

// counts returns the number of samples in each class.
func (s Samples) counts() []int {
	counts := make([]int, len(s.Classes))
	for _, a := range s.Labels {
		if a >= 0 {
			counts[a]++
		}
	}
	return counts
}

// ByClass returns the indices of each class's samples.
func (s Samples) ByClass() [][]int {
	members := make([][]int, len(s.Classes))
	for i, a := range s.Labels {
		if a >= 0 {
			members[a] = append(members[a], i)
		}
	}
	return members
}

// ByGroup returns the indices of each group's labelled samples, in order of first appearance.
func (s Samples) ByGroup() [][]int { return s.splitter().Members() }

// Scorable returns the samples with the label -1 for each class that lies within one group:
// held out, it would leave nothing to learn from.
func (s Samples) Scorable() Samples {
	groups := s.splitter().GroupsByClass()
	s.Labels = slices.Clone(s.Labels)
	for i, a := range s.Labels {
		if a >= 0 && groups[a] < 2 {
			s.Labels[i] = -1
		}
	}
	return s
}

// present returns how many classes have samples, and how many samples they have in all.
func present(counts []int) (classes, samples int) {
	for _, count := range counts {
		classes += min(count, 1)
		samples += count
	}
	return classes, samples
}

// Order returns the labelled samples in a random order, any start of which is a fair pilot. It begins with a sample
// of every class and then a second from another group; after those, classes and groups keep their proportions.
// It doesn't read Rows.
func (s Samples) Order(seed uint64) []int { return s.splitter().Order(seed) }
