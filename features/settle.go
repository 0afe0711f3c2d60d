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
	joinEqual(groups, s.Digests)
	s.Groups = groups.numbers()
	rows := s.distinctRows()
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
func (s *Set) distinctRows() (rows []int) {
	first, rival := map[datasets.Digest]int{}, map[datasets.Digest]int{}
	for i, digest := range s.Digests {
		if j, ok := first[digest]; !ok {
			first[digest] = i
		} else if s.Labels != nil && s.Labels[i] != s.Labels[j] {
			rival[digest] = i
		}
	}
	for i, digest := range s.Digests {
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
	groups := partitionOf(s.Groups)
	count, example := 0, ""
	nearCopies(s.sketches, func(i, j int) {
		if groups.join(i, j) {
			if count++; count == 1 {
				example = s.Paths[min(i, j)] + " and " + s.Paths[max(i, j)]
			}
		}
	})
	if s.Groups = groups.numbers(); count > 0 {
		s.notef("Near copies share a fold: found %d, such as %s.", count, example)
	}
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

// partition is a union-find forest over rows.
type partition []int

func newPartition(n int) partition {
	p := make(partition, n)
	for i := range p {
		p[i] = i
	}
	return p
}

func partitionOf(groups []int) partition {
	p := newPartition(len(groups))
	first := map[int]int{}
	for i, group := range groups {
		if _, ok := first[group]; !ok {
			first[group] = i
		}
		p[i] = first[group]
	}
	return p
}

func (p partition) root(i int) int {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

// join reports whether i and j were apart.
func (p partition) join(i, j int) bool {
	i, j = p.root(i), p.root(j)
	p[max(i, j)] = min(i, j)
	return i != j
}

func (p partition) numbers() []int {
	for i := range p {
		p[i] = p.root(i)
	}
	return number(p)
}

// joinEqual joins the rows that have the same key, unless that is the zero value.
func joinEqual[T comparable](p partition, keys []T) {
	var none T
	last := map[T]int{}
	for i, key := range keys {
		if j, ok := last[key]; ok && key != none {
			p.join(i, j)
		}
		last[key] = i
	}
}
