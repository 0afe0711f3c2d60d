package datasets

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Restrict returns the source with options applied, taking [Options.Groups] for a pattern.
func (s *Source) Restrict(options Options) (*Source, error) {
	if options.MaxPerClass < 0 {
		return nil, fmt.Errorf("--max-per-class is %d; give a positive number", options.MaxPerClass)
	}
	if options.Groups != "" {
		grouped := *s
		grouped.Items = slices.Clone(s.Items)
		if err := grouped.groupByPattern(options.Groups); err != nil {
			return nil, err
		}
		s = &grouped
	}
	if options.MaxPerClass > 0 {
		s = s.limitPerClass(options.MaxPerClass)
	}
	return s, nil
}

func (s *Source) groupByPattern(pattern string) error {
	const advice = "give a manifest's column, or a regular expression whose brackets capture the object's name, such as '^([^_]+)_'"
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("--groups: %w; %s", err, advice)
	}
	groups, unmatched := map[string]bool{}, 0
	for i, item := range s.Items {
		name := item.Path
		if !strings.Contains(pattern, "/") {
			name = path.Base(name)
		}
		if match := expression.FindStringSubmatch(name); match != nil && match[min(1, len(match)-1)] != "" {
			s.Items[i].Group = match[min(1, len(match)-1)]
			groups[s.Items[i].Group] = true
		} else {
			unmatched++
		}
	}
	if len(groups) == 0 || len(groups) == 1 && unmatched == 0 {
		return fmt.Errorf("--groups %q finds %d groups in names such as %s; %s", pattern, len(groups), s.Items[0].Path, advice)
	}
	s.Notes = append(slices.Clip(s.Notes), fmt.Sprintf("Groups that share a fold: %d, and %d images that match none.", len(groups), unmatched))
	return nil
}

// Sample returns about n items, drawn from the classes in turn, in the source's order.
// The choice depends on the file names and labels alone, so it is the same on every machine.
func (s *Source) Sample(n int) *Source {
	ranks := s.ranksInClass()
	order := make([]int, len(s.Items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	chosen := order[:min(n, len(order))]
	slices.Sort(chosen)
	return s.Subset(chosen)
}

// limitPerClass keeps at most n items of each class.
func (s *Source) limitPerClass(n int) *Source {
	var chosen []int
	for i, rank := range s.ranksInClass() {
		if rank < n {
			chosen = append(chosen, i)
		}
	}
	subset := s.Subset(chosen)
	if len(chosen) < len(s.Items) {
		subset.Notes = append(slices.Clip(s.Notes), fmt.Sprintf("With at most %d a class, %d of %d images were taken.", n, len(chosen), len(s.Items)))
	}
	return subset
}

// ranksInClass shuffles each class by a hash of the file names and returns each item's place. Unlike the
// order of names, this favours no camera, date or split, and one more file displaces at most one other.
func (s *Source) ranksInClass() []int {
	hashes := make([]uint64, len(s.Items))
	order := make([]int, len(s.Items))
	for i, item := range s.Items {
		sum := sha256.Sum256([]byte(path.Base(item.Path)))
		hashes[i], order[i] = binary.BigEndian.Uint64(sum[:]), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(hashes[a], hashes[b]) })
	ranks := make([]int, len(s.Items))
	seen := map[int]int{}
	for _, i := range order {
		ranks[i] = seen[s.Items[i].Label]
		seen[s.Items[i].Label]++
	}
	return ranks
}
