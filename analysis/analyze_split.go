package analysis

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/rmtfeat/rmtfeat/features"
	splitter "github.com/rmtfeat/rmtfeat/internal/split"
)

const (
	parts       = 4  // One is held out while the others give the moments, in turn.
	mostClasses = 50 // The theory is for a bounded number of classes.
)

// A split is four samples with the same class sizes and no group in common.
type split struct {
	names  []string
	counts []int
	labels []int        // of each part's rows: indices into names, ascending
	rows   [parts][]int // of the set
}

// heldOutLimit caps a part, so that the matrices to factor stay of order 1,536 or less at any dimension.
func heldOutLimit(dimension int) int {
	if dimension <= 1024 {
		return 1000
	}
	return 512
}

func newSplit(set *features.Set, seed uint64) (*split, error) {
	rng := rand.New(rand.NewPCG(seed, 0x5b117))
	names, labels := set.Classes, set.Labels
	if labels == nil {
		names, labels = []string{"all"}, make([]int, set.Len())
	}
	dealt := splitter.Samples{Labels: labels, Groups: set.Groups}.Parts(parts, seed)
	room := func(class int) int {
		return len(slices.MinFunc(dealt[class], func(a, b []int) int { return len(a) - len(b) }))
	}
	classes := slices.DeleteFunc(rng.Perm(len(dealt)), func(class int) bool { return room(class) < 2 })
	if len(classes) == 0 {
		return nil, errors.New("the theory needs a class with eight images or more, in at least four unrelated groups")
	}
	slices.SortStableFunc(classes, func(a, b int) int { return room(b) - room(a) })
	classes = classes[:min(len(classes), mostClasses)]
	slices.Sort(classes)

	s, total := &split{}, 0
	for _, class := range classes {
		total += room(class)
	}
	for label, class := range classes {
		// Classes keep their proportions, but a rare one isn't cut below ten.
		count := min(room(class), max(10, room(class)*heldOutLimit(set.Dimension)/total))
		s.names, s.counts = append(s.names, names[class]), append(s.counts, count)
		s.labels = append(s.labels, slices.Repeat([]int{label}, count)...)
		for part, rows := range dealt[class] {
			s.rows[part] = append(s.rows[part], rows[:count]...)
		}
	}
	return s, nil
}

// others returns the rows of every part but one, with their labels.
func (s *split) others(held int) (rows, labels []int) {
	for part := range parts {
		if part != held {
			rows, labels = append(rows, s.rows[part]...), append(labels, s.labels...)
		}
	}
	return rows, labels
}

// leftOut says which of the set's classes the theory doesn't cover, if any.
func (s *split) leftOut(classes int) string {
	switch {
	case len(s.names) >= classes:
		return ""
	case len(s.names) == mostClasses:
		return fmt.Sprintf("The theory is for a bounded number of classes, so it covers the %d largest of the %d.", mostClasses, classes)
	}
	return fmt.Sprintf("The theory covers %d of the %d classes: the others have under eight images, or under four unrelated groups.", len(s.names), classes)
}
