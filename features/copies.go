package features

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// maxUnreadable is the share of unreadable files beyond which the rest can't stand for the data.
const maxUnreadable = 0.10

// Likeness is a trait of a class, and no sign of copying, when it takes in more than a share of the
// class and at least fewestUniform images.
const (
	pictureClassShare = 0.5
	rowClassShare     = 0.75 // For nearly equal rows and for names, whose likeness says more.
	fewestUniform     = 6
)

// resolveCopies does what needs all images at once, for a single run and for joined shards alike: it drops
// identical files and empty classes, and forms the groups. It returns the rows kept, and leaves the values alone.
func (s *Set) resolveCopies(ctx context.Context, unreadable []datasets.Skip) ([]int, error) {
	if total := len(s.Paths) + len(unreadable); float64(len(unreadable)) > maxUnreadable*float64(total) {
		return nil, &UnreadableError{unreadable, total}
	}
	s.Skipped = slices.Concat(s.Skipped, unreadable)
	groups := split.NewPartition(len(s.Paths))
	split.JoinEqual(groups, s.groupNames, "")
	rows := s.distinctRows(groups)
	s.Groups = groups.Groups()
	if len(rows) == 0 {
		return nil, errors.New("no image is left: each is in more than one class")
	}
	s.pickColumns(rows)
	s.dropEmptyClasses()
	pictures, err := pictureFamilies(ctx, s.sketches, s.polarSketches)
	if err != nil {
		return nil, err
	}
	s.groupFamilies(pictures, pictureClassShare, datasets.NearCopies)
	s.groupNamedCopies()
	s.noteSharedSplits()
	s.groupNames, s.sketches, s.polarSketches = nil, nil, nil
	return rows, nil
}

// distinctRows keeps the first labelled one of identical files, or none if their labels differ, and lists the others.
// The one that is kept joins the groups of all.
func (s *Set) distinctRows(groups split.Partition) (rows []int) {
	first, rival := make(map[datasets.Digest]int, len(s.Digests)), map[datasets.Digest]int{}
	for i, digest := range s.Digests {
		j, seen := first[digest]
		switch labelled := s.label(i) != datasets.NoLabel; {
		case !seen || labelled && s.label(j) == datasets.NoLabel:
			first[digest] = i
		case labelled && s.label(i) != s.label(j):
			rival[digest] = i
		}
	}
	for i, digest := range s.Digests {
		groups.Join(i, first[digest])
		other, disputed := rival[digest]
		if disputed && s.Labels[other] == s.Labels[i] {
			other = first[digest]
		}
		switch {
		case disputed:
			s.skip(i, datasets.ConflictingLabels, "the same file is also in class %q, as %s", s.Classes[s.Labels[other]], s.Paths[other])
		case first[digest] != i:
			s.skip(i, datasets.Duplicate, "a copy of %s, counted once", s.Paths[first[digest]])
		default:
			rows = append(rows, i)
		}
	}
	return rows
}

func (s *Set) skip(i int, kind datasets.SkipKind, format string, args ...any) {
	s.Skipped = append(s.Skipped, datasets.Skip{Path: s.rowName(i), Reason: fmt.Sprintf(format, args...), Kind: kind})
}

func (s *Set) dropEmptyClasses() {
	var classes []string
	newLabel := make([]int, len(s.Classes))
	for a, count := range s.Counts() {
		if count > 0 {
			newLabel[a] = len(classes)
			classes = append(classes, s.Classes[a])
		}
	}
	if s.Classes = classes; classes == nil {
		s.Labels = nil
	}
	for i, label := range s.Labels {
		if label != datasets.NoLabel {
			s.Labels[i] = newLabel[label]
		}
	}
}

func (s *Set) groupNamedCopies() {
	s.groupFamilies(s.nameFamilies(), rowClassShare, datasets.NamedCopies)
}

// groupFamilies gives each family of copies one group, unless it takes in more than a share of a class,
// as parts under a fixed camera do. There the likeness is the class itself, and one group would leave
// nothing to validate on.
func (s *Set) groupFamilies(families split.Partition, classShare float64, kind datasets.NoteKind) {
	uniform, sizes, counts := map[int]bool{}, map[[2]int]int{}, s.Counts()
	var classes []int
	for i := range min(len(s.Labels), len(families)) {
		root, label := families.Root(i), s.Labels[i]
		key := [2]int{root, label}
		if sizes[key]++; label != datasets.NoLabel && sizes[key] == max(fewestUniform, int(classShare*float64(counts[label]))+1) {
			uniform[root] = true
			classes = append(classes, label)
		}
	}
	s.noteUniform(classes)
	s.joinFamilies(families, uniform, kind)
}

// joinFamilies adds the families to the groups, but for those whose first rows are excepted, and notes what that changed.
func (s *Set) joinFamilies(families split.Partition, except map[int]bool, kind datasets.NoteKind) {
	groups := split.NewPartition(len(s.Groups), s.Groups)
	count := 0
	var example []string
	for i := range families {
		if first := families.Root(i); !except[first] && groups.Join(first, i) {
			if count++; count == 1 {
				example = []string{s.rowName(first), s.rowName(i)}
			}
		}
	}
	if s.Groups = groups.Groups(); count > 0 {
		s.note(kind, count, example...)
	}
}

func (s *Set) noteUniform(classes []int) {
	slices.Sort(classes)
	if classes = slices.Compact(classes); len(classes) > 0 {
		s.note(datasets.UniformClasses, len(classes), s.Classes[classes[0]])
	}
}

// noteSharedSplits warns of groups that lie on both sides of the given split, and so flatter its score.
func (s *Set) noteSharedSplits() {
	training := lists.Where(len(s.Splits), func(i int) bool { return s.Splits[i] == datasets.Train })
	trained := lists.Set(lists.Pick(s.Groups, training)...)
	leaked := lists.Where(len(s.Splits), func(i int) bool { return s.Splits[i] != datasets.Train && s.Splits[i] != "" && trained[s.Groups[i]] })
	if len(leaked) > 0 {
		s.note(datasets.SplitsOverlap, len(leaked), s.rowName(leaked[0]))
	}
}
