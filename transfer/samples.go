package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Samples are feature vectors with their labels. No function of this package changes them.
type Samples struct {
	Rows    [][]float32 // one vector a sample, all of one length
	Labels  []int       // an index into Classes, or -1 for a sample that is ignored
	Classes []string
	Groups  []int // samples with the same number share a fold and count as one draw; nil for no groups
}

// ErrTooFew means that the samples don't hold two classes that a probe could be scored on.
var ErrTooFew = errors.New("a probe needs two classes with two or more independent images each")

const maxClasses = 5000

// tooSmall is why a class that lies within one group has no score.
const tooSmall = "it needs two or more independent images"

// Subset returns the samples at the given indices. It shares their vectors.
func (s Samples) Subset(indices []int) Samples {
	return Samples{Rows: pick(s.Rows, indices), Labels: pick(s.Labels, indices), Classes: s.Classes, Groups: pick(s.Groups, indices)}
}

func pick[T any](values []T, indices []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for j, i := range indices {
		picked[j] = values[i]
	}
	return picked
}

func (s Samples) validate() error {
	if len(s.Labels) != len(s.Rows) || s.Groups != nil && len(s.Groups) != len(s.Rows) {
		return fmt.Errorf("%d vectors have %d labels and %d groups", len(s.Rows), len(s.Labels), len(s.Groups))
	}
	if len(s.Classes) > maxClasses {
		return fmt.Errorf("there are %d classes, and a probe takes at most %d", len(s.Classes), maxClasses)
	}
	for i, row := range s.Rows {
		if len(row) == 0 || len(row) != len(s.Rows[0]) {
			return fmt.Errorf("sample %d has %d dimensions and the first has %d", i, len(row), len(s.Rows[0]))
		}
		if s.Labels[i] >= len(s.Classes) {
			return fmt.Errorf("sample %d has label %d, but there are %d classes", i, s.Labels[i], len(s.Classes))
		}
	}
	return nil
}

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

// classMembers returns the samples of each class.
func (s Samples) classMembers() [][]int {
	members := make([][]int, len(s.Classes))
	for i, a := range s.Labels {
		if a >= 0 {
			members[a] = append(members[a], i)
		}
	}
	return members
}

// members returns the labelled samples of each group, in order of first appearance.
func (s Samples) members() [][]int {
	var members [][]int
	position := map[int]int{}
	for i, a := range s.Labels {
		if a < 0 {
			continue
		}
		g, seen := position[s.group(i)]
		if !seen {
			g = len(members)
			position[s.group(i)] = g
			members = append(members, nil)
		}
		members[g] = append(members[g], i)
	}
	return members
}

// scorable unlabels the classes that lie within one group: held out, they leave nothing to learn from.
func (s Samples) scorable() Samples {
	first := map[int]int{}
	several := make([]bool, len(s.Classes))
	for i, a := range s.Labels {
		if g, seen := first[a]; !seen {
			first[a] = s.group(i)
		} else if a >= 0 && g != s.group(i) {
			several[a] = true
		}
	}
	s.Labels = slices.Clone(s.Labels)
	for i, a := range s.Labels {
		if a >= 0 && !several[a] {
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

// shuffledByClass returns the groups sorted by their rarest class, in random order within it, and that class.
func (s Samples) shuffledByClass(seed uint64) (groups [][]int, class func(group []int) int) {
	counts := s.counts()
	groups = s.members()
	for _, group := range groups {
		slices.SortStableFunc(group, func(i, j int) int { return cmp.Compare(counts[s.Labels[i]], counts[s.Labels[j]]) })
	}
	class = func(group []int) int { return s.Labels[group[0]] }
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	slices.SortStableFunc(groups, func(g, h []int) int { return cmp.Compare(class(g), class(h)) })
	return groups, class
}

// folds deals whole groups into small folds that each take the same share of every class.
// Leaving out one sample at a time would always leave its class the smallest, which costs up to 3 points.
func (s Samples) folds(seed uint64) [][]int {
	const enough, cheapSize = 50, 20
	k, n := present(s.counts())
	groups, _ := s.shuffledByClass(seed)
	folds := make([][]int, min(len(groups), n/k, max(enough, n/cheapSize)))
	for g, group := range groups {
		folds[g%len(folds)] = append(folds[g%len(folds)], group...)
	}
	return folds
}

// Order returns the labelled samples in a random order, any start of which is a fair pilot: groups stay
// together, the first samples are two groups of every class, and after them classes keep their proportions.
// It doesn't read Rows.
func (s Samples) Order(seed uint64) []int {
	groups, class := s.shuffledByClass(seed)
	total, seen := make([]int, len(s.Classes)), make([]int, len(s.Classes))
	for _, group := range groups {
		total[class(group)]++
	}
	place := map[int]float64{}
	for _, group := range groups {
		a := class(group)
		if seen[a]++; seen[a] > 2 {
			place[group[0]] = (float64(seen[a]) - 0.5) / float64(total[a])
		}
	}
	slices.SortStableFunc(groups, func(g, h []int) int { return cmp.Compare(place[g[0]], place[h[0]]) })
	return slices.Concat(groups...)
}
