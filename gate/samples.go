package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
	"github.com/rmtfeat/rmtfeat/transfer"
)

// ErrNoLabels means that the features don't have labels of two classes.
var ErrNoLabels = errors.New("a check needs labels of two classes or more: put the images in a folder for each class")

// A snapshot is one model's features of some labelled images.
type snapshot struct {
	transfer.Samples
	// keys tell which samples are the same images as in another snapshot. Without them, two snapshots
	// are taken for the same images if their labels are the same, row by row.
	keys  []string
	model *Model // nil if unknown
}

// snapshotOf identifies images by their content or, failing that, by their class and path.
func snapshotOf(set *features.Set) (snapshot, error) {
	if len(set.Classes) < 2 {
		return snapshot{}, ErrNoLabels
	}
	if set.Dimension < 1 {
		return snapshot{}, errors.New("the features have no dimension")
	}
	s := snapshot{Samples: transfer.SamplesOf(set), model: modelOf(set.Model)}
	if s.model != nil {
		s.model.Pinned.BitDepth = set.BitDepth
	}
	if err := s.Validate(); err != nil {
		return snapshot{}, err
	}
	if set.Paths != nil && len(set.Paths) != len(s.Rows) || set.Digests != nil && len(set.Digests) != len(s.Rows) {
		return snapshot{}, fmt.Errorf("%d vectors have %d paths and %d digests", len(s.Rows), len(set.Paths), len(set.Digests))
	}
	for i, label := range set.Labels {
		switch {
		case set.Digests != nil:
			s.keys = append(s.keys, set.Digests[i].String())
		case set.Paths != nil && label >= 0:
			s.keys = append(s.keys, set.Classes[label]+"\x00"+set.Paths[i])
		case set.Paths != nil:
			s.keys = append(s.keys, set.Paths[i])
		}
	}
	return s, nil
}

// images are the labelled samples of a snapshot, in an order and a numbering that don't depend on the snapshot's:
// samples by their IDs, classes by their names, and groups by their first sample.
type images struct {
	transfer.Samples
	ids []string
}

// labelledImages returns the snapshot's images, and apart from them the few whose vectors lie far from all others.
// Many such vectors are a fault of the model, and stay in.
func (s snapshot) labelledImages() (usable, wild images) {
	all := images{Samples: withSortedClasses(s.Samples), ids: s.ids()}
	labelled := slices.Concat(all.ByClass()...)
	slices.SortFunc(labelled, func(i, j int) int { return cmp.Compare(all.ids[i], all.ids[j]) })
	all = all.subset(labelled)

	_, found := all.ClipWild()
	var far []int
	if few := max(3, len(all.Rows)/1000); len(found.Wild) <= few {
		far = lists.Map(found.Wild, func(w transfer.WildRow) int { return w.Row })
	}
	return all.where(func(i int) bool { return !slices.Contains(far, i) }), all.subset(far)
}

func (m images) subset(indices []int) images {
	subset := images{m.Subset(indices), lists.Pick(m.ids, indices)}
	subset.Groups = split.Union(len(indices), subset.Groups)
	return subset
}

func (m images) where(keep func(i int) bool) images { return m.subset(lists.Where(len(m.Rows), keep)) }

// scorable drops the classes that a probe can't be scored on, and their images.
func (m images) scorable() images {
	m.Samples = m.Scorable()
	return m.withoutEmptyClasses()
}

// withoutEmptyClasses keeps the labelled images, and renumbers the classes that have any.
func (m images) withoutEmptyClasses() images {
	m = m.where(func(i int) bool { return m.Labels[i] >= 0 })
	var classes []string
	for a, members := range m.ByClass() {
		for _, i := range members {
			m.Labels[i] = len(classes)
		}
		if len(members) > 0 {
			classes = append(classes, m.Classes[a])
		}
	}
	m.Classes = classes
	return m
}

// ids returns a different ID for each sample, even where keys repeat.
func (s snapshot) ids() []string {
	keys := s.keys
	if keys == nil {
		labels := sha256.Sum256(fmt.Append(nil, s.Labels))
		keys = slices.Repeat([]string{string(labels[:])}, len(s.Rows))
	}
	ids, repeats, taken := make([]string, len(keys)), map[string]int{}, map[string]bool{"": true}
	for i, key := range keys {
		for ; taken[ids[i]]; repeats[key]++ {
			hash := sha256.Sum256(fmt.Appendf(nil, "%d %s", repeats[key], key))
			ids[i] = base64.RawURLEncoding.EncodeToString(hash[:6])
		}
		taken[ids[i]] = true
	}
	return ids
}

// withSortedClasses renumbers the classes in the order of their names, and quotes a name that JSON can't hold.
func withSortedClasses(s transfer.Samples) transfer.Samples {
	names := slices.Clone(s.Classes)
	for a, name := range names {
		if !utf8.ValidString(name) {
			names[a] = strconv.Quote(name)
		}
	}
	s.Classes = slices.Compact(slices.Sorted(slices.Values(names)))
	s.Labels = slices.Clone(s.Labels)
	for i, a := range s.Labels {
		if a >= 0 {
			s.Labels[i], _ = slices.BinarySearch(s.Classes, names[a])
		}
	}
	return s
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// hits returns 1 for each right prediction and 0 for the others.
func hits(labels, predicted []int) []float64 {
	return lists.Of(len(labels), func(i int) float64 { return indicator(predicted[i] == labels[i]) })
}
