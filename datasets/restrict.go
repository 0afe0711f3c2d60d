package datasets

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// Restrict returns the source with the options applied, but for the bit depth. The items keep their order.
func (s *Source) Restrict(options Options) (*Source, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	restricted, l := *s, &listing{}
	restricted.Items = slices.Clone(s.Items)
	if len(options.Labels) > 0 && len(s.Items) > 0 {
		l.entries = s.entries()
		if err := l.applyLabels(options); err != nil {
			return nil, err
		}
		l.describe(&restricted)
	}
	restricted.Notes = slices.DeleteFunc(slices.Clone(restricted.Notes), func(n Note) bool { // These may no longer hold.
		return n.Kind == UnlabelledKept || n.Kind == ImagesChosen || n.Kind == NoLabels && len(restricted.Classes) > 0
	})
	return restricted.choose(options, l.groupsRead)
}

func (s *Source) entries() []entry {
	entries := make([]entry, len(s.Items))
	for i, item := range s.Items {
		entries[i] = entry{path: item.Path, group: item.Group, split: item.Split, picked: item.Picked}
		if len(s.Classes) > 0 && item.Label != NoLabel {
			entries[i].class = s.Classes[item.Label]
		}
	}
	return entries
}

// choose applies the options that follow labelling. It changes s.
func (s *Source) choose(options Options, groupsRead bool) (*Source, error) {
	s.handleUnlabelled(options.KeepUnlabelled)
	if options.Groups != "" && !groupsRead {
		if err := s.groupByPattern(options.Groups); err != nil {
			return nil, &OptionError{"Groups", options.Groups, err}
		}
	}
	if options.MaxPerClass > 0 {
		s = s.limitPerClass(options.MaxPerClass)
	}
	if options.KeepUnlabelled && 0 < options.MaxUnlabelled && options.MaxUnlabelled < len(s.Items) {
		s = s.limitUnlabelled(options.MaxUnlabelled)
	}
	s.noteChosen()
	return s, nil
}

func (s *Source) isUnlabelled(item Item) bool { return len(s.Classes) > 0 && item.Label == NoLabel }

// handleUnlabelled keeps or drops the images that have no label while others do. A few are listed as well as counted.
func (s *Source) handleUnlabelled(keep bool) {
	paths := lists.Map(lists.Filter(s.Items, s.isUnlabelled), func(item Item) string { return item.Path })
	if len(paths) == 0 {
		return
	}
	if keep {
		s.note(noteWithExamples(UnlabelledKept, paths))
		return
	}
	s.note(noteWithExamples(UnlabelledUnused, paths))
	if s.Items = slices.DeleteFunc(s.Items, s.isUnlabelled); len(paths) <= len(s.Items) {
		s.Skipped = slices.Clip(s.Skipped)
		for _, path := range paths {
			s.Skipped = append(s.Skipped, Skip{path, "it has no label", Unlabelled})
		}
	}
}

func (s *Source) groupByPattern(text string) error {
	p, err := compilePattern(text)
	if err != nil {
		return fmt.Errorf("it is neither a column nor a regular expression: %w", err)
	}
	groups, unmatched := map[string]bool{}, 0
	for i, item := range s.Items {
		if group := p.capture(item.Path); group != "" {
			s.Items[i].Group = group
			groups[group] = true
		} else {
			unmatched++
		}
	}
	if len(groups) == 0 || len(groups) == 1 && unmatched == 0 {
		return fmt.Errorf("it is no column, and as a regular expression it finds %d groups in names such as %s", len(groups), s.Items[0].Path)
	}
	s.note(Note{Kind: GroupsFound, Counts: []int{len(groups), unmatched}})
	return nil
}

// Sample returns about n items, drawn from the classes in turn, in the source's order.
// The choice depends on the file names and labels alone, so it is the same on every machine.
func (s *Source) Sample(n int) *Source {
	ranks := s.ranksInClass()
	order := lists.Order(len(ranks), func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	chosen := order[:min(n, len(order))]
	slices.Sort(chosen)
	return s.Subset(chosen)
}

// limitPerClass keeps at most n items of each class, and all that lie beside the classes without a label.
func (s *Source) limitPerClass(n int) *Source {
	ranks := s.ranksInClass()
	chosen := lists.Where(len(ranks), func(i int) bool { return ranks[i] < n || s.isUnlabelled(s.Items[i]) })
	subset := s.Subset(chosen)
	if len(chosen) < len(s.Items) {
		subset.note(Note{Kind: ClassesLimited, Counts: []int{n, len(chosen), len(s.Items)}})
	}
	return subset
}

func (s *Source) limitUnlabelled(n int) *Source {
	var kept []int
	for i, rank := range s.ranksInClass() {
		if rank < n || !s.isUnlabelled(s.Items[i]) {
			kept = append(kept, i)
		}
	}
	return s.Subset(kept)
}

// ranksInClass shuffles each class by a hash of the file names and returns each item's place. Unlike the
// order of names, this favours no camera, date or split, and one more file displaces at most one other.
func (s *Source) ranksInClass() []int {
	hashes := lists.Map(s.Items, func(item Item) uint64 { return nameHash(item.Path) })
	order := lists.Order(len(hashes), func(a, b int) int { return cmp.Compare(hashes[a], hashes[b]) })
	ranks := make([]int, len(s.Items))
	seen := map[int]int{}
	for _, i := range order {
		ranks[i] = seen[s.Items[i].Label]
		seen[s.Items[i].Label]++
	}
	return ranks
}

func nameHash(name string) uint64 {
	sum := sha256.Sum256([]byte(path.Base(name)))
	return binary.BigEndian.Uint64(sum[:])
}
