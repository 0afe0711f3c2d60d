package features

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
)

// maxUnreadable is the share of unreadable files beyond which the rest can't stand for the data.
const maxUnreadable = 0.10

// settle does what needs all images at once, for a single run and for joined shards alike: it drops
// copies and empty classes, and forms the groups. It returns the rows kept, and leaves the values alone.
func (s *Set) settle(unreadable []datasets.Skip) ([]int, error) {
	if total := len(s.Paths) + len(unreadable); float64(len(unreadable)) > maxUnreadable*float64(total) {
		return nil, tooManyUnreadable(unreadable, total)
	}
	s.Skipped = slices.Concat(s.Skipped, unreadable)
	groups := newPartition(len(s.Paths))
	joinEqual(groups, s.groupNames)
	rows := s.distinctRows(groups)
	s.Groups = groups.numbers()
	if len(rows) == 0 {
		return nil, errors.New("no image is left: each is in more than one class")
	}
	s.pickColumns(rows)
	s.dropEmptyClasses()
	s.groupNearCopies()
	s.noteSharedSplits()
	s.groupNames, s.sketches = nil, nil
	return rows, nil
}

func tooManyUnreadable(unreadable []datasets.Skip, total int) error {
	const shown = 10
	message := fmt.Sprintf("%d of %d images can't be read, which is over %.0f%%; convert or remove them:", len(unreadable), total, 100*maxUnreadable)
	for _, skip := range unreadable[:min(shown, len(unreadable))] {
		message += fmt.Sprintf("\n  %s: %s", skip.Path, skip.Reason)
	}
	if len(unreadable) > shown {
		message += fmt.Sprintf("\n  and %d more", len(unreadable)-shown)
	}
	return errors.New(message)
}

// distinctRows keeps the first of identical files, or none if their labels differ, and lists the others.
// The one that is kept joins the groups of all.
func (s *Set) distinctRows(groups partition) (rows []int) {
	first, rival := make(map[datasets.Digest]int, len(s.Digests)), map[datasets.Digest]int{}
	for i, digest := range s.Digests {
		if j, ok := first[digest]; !ok {
			first[digest] = i
		} else if s.Labels != nil && s.Labels[i] != s.Labels[j] {
			rival[digest] = i
		}
	}
	for i, digest := range s.Digests {
		groups.join(i, first[digest])
		other, disputed := rival[digest]
		if disputed && s.Labels[other] == s.Labels[i] {
			other = first[digest]
		}
		switch {
		case disputed:
			s.skip(i, "the same file is also in class %q, as %s", s.Classes[s.Labels[other]], s.Paths[other])
		case first[digest] != i:
			s.skip(i, "a copy of %s, counted once", s.Paths[first[digest]])
		default:
			rows = append(rows, i)
		}
	}
	return rows
}

func (s *Set) skip(i int, format string, args ...any) {
	s.Skipped = append(s.Skipped, datasets.Skip{Path: s.rowName(i), Reason: fmt.Sprintf(format, args...)})
}

func (s *Set) dropEmptyClasses() {
	var classes []string
	renumbered := make([]int, len(s.Classes))
	for a, count := range s.Counts() {
		if count > 0 {
			renumbered[a], classes = len(classes), append(classes, s.Classes[a])
		}
	}
	s.Classes = classes
	if s.Labels != nil {
		s.Labels = pick(renumbered, s.Labels)
	}
}

func (s *Set) groupNearCopies() {
	near := newPartition(len(s.sketches))
	nearCopies(s.sketches, func(i, j int) { near.join(i, j) })
	uniform := s.uniformFamilies(near)
	groups := partitionOf(s.Groups)
	count, example := 0, ""
	for i := range near {
		if first := near.root(i); !uniform[first] && groups.join(first, i) {
			if count++; count == 1 {
				example = s.Paths[first] + " and " + s.Paths[i]
			}
		}
	}
	if s.Groups = groups.numbers(); count > 0 {
		s.notef("Near copies share a fold: found %d, such as %s.", count, example)
	}
}

// uniformFamilies finds the families that take in most of a class, as parts under a fixed camera do.
// There the likeness is the class itself, and one group would leave nothing to validate on.
func (s *Set) uniformFamilies(near partition) map[int]bool {
	const fewest = 6
	uniform, sizes, counts := map[int]bool{}, map[[2]int]int{}, s.Counts()
	for i, label := range s.Labels {
		key := [2]int{near.root(i), label}
		if sizes[key]++; sizes[key] == max(fewest, counts[label]/2+1) {
			uniform[key[0]] = true
			s.notef("Most images of class %q look the same, and were not taken for near copies. If they are, its accuracy is too high.", s.Classes[label])
		}
	}
	return uniform
}

// noteSharedSplits warns of groups that lie on both sides of the given split, and so flatter its score.
func (s *Set) noteSharedSplits() {
	trained := map[int]bool{}
	for i, split := range s.Splits {
		if split == datasets.Train {
			trained[s.Groups[i]] = true
		}
	}
	var leaked []int
	for i, split := range s.Splits {
		if split != datasets.Train && split != "" && trained[s.Groups[i]] {
			leaked = append(leaked, i)
		}
	}
	if len(leaked) > 0 {
		s.notef("Held-out images with a near copy or a picture of the same object in the training split: %d, such as %s.", len(leaked), s.rowName(leaked[0]))
	}
}
