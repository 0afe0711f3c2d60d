package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// matched is today's images under the baseline's labels, each with a record of the baseline:
// its own or, in a fresh sample, that of another image of its class.
type matched struct {
	images
	records []record
}

// A match sets today's images against the baseline's, as a task with the baseline's classes, labels and groups,
// so that new, relabelled, regrouped or removed images can't pass for a change in the model.
type match struct {
	shared   matched // the images that the baseline has too
	compared matched // those or, if they are few, a fresh sample; only of the classes that can be scored
	paired   bool
	data     DataChanges

	// all is every image of today, with two in one group if they are so today or were in the baseline.
	all images
	// ownGroups says that the compared images have the baseline's groups. Format 1 knows only their number.
	ownGroups bool
	// groups is about how many groups the compared images formed in the baseline, and how many they form today.
	groups           Pair
	joined, loosened bool // whether today's groups are clearly fewer, or more
}

func newMatch(b *Baseline, today, wild images) *match {
	classes := slices.Sorted(maps.Keys(b.Classes))
	rowOf := make(map[string]int, len(today.ids))
	for i, id := range today.ids {
		rowOf[id] = i
	}
	m := &match{all: today, data: DataChanges{Wild: wild.Names}}
	paired := matched{today, make([]record, len(today.ids))}
	paired.Classes, paired.Labels = classes, slices.Repeat([]int{-1}, len(today.ids))
	missing := make([][]record, len(classes))
	for a, name := range classes {
		for _, r := range b.Classes[name] {
			if i, shared := rowOf[r.id]; shared {
				paired.Labels[i], paired.records[i] = a, r
				m.data.Shared++
				m.data.Relabelled += int(indicator(today.Classes[today.Labels[i]] != name))
			} else if !slices.Contains(wild.ids, r.id) {
				missing[a] = append(missing[a], r)
				m.data.Removed++
			}
		}
	}
	oldGroups := baselineGroups(paired.records)
	m.all.Groups = split.Union(len(today.ids), today.Groups, oldGroups)
	m.shared = paired.labelled()

	// An image of a class that is too small to score is in no baseline, and so is not new.
	scorable := m.all.scorable()
	m.data.AddedClasses = lists.Without(scorable.Classes, classes)
	m.data.RemovedClasses = lists.Without(classes, today.presentClasses())
	m.data.Added = lists.Count(scorable.ids, func(id string) bool { return paired.Labels[rowOf[id]] < 0 })

	m.paired = 2*m.data.Shared >= b.Images || paired.addStandIns(today, missing) == 0
	m.ownGroups = m.paired && (b.Format > 1 || b.Groups == b.Images)
	if paired.Groups = m.all.Groups; m.ownGroups {
		paired.Groups = oldGroups
	}
	m.compared = paired.scorable()
	m.compareGroups(b, len(today.where(func(i int) bool { return paired.Labels[i] >= 0 }).ByGroup()), paired.labelled())
	return m
}

// baselineGroups returns the records' groups. A record without one is alone.
func baselineGroups(records []record) []int {
	return lists.Of(len(records), func(i int) int { return cmp.Or(records[i].group, -1-i) })
}

// addStandIns lets new images stand in for the baseline's missing ones of the same class, and counts them.
func (m *matched) addStandIns(today images, missing [][]record) (added int) {
	for i, label := range m.Labels {
		a, known := slices.BinarySearch(m.Classes, today.Classes[today.Labels[i]])
		if label < 0 && known && len(missing[a]) > 0 {
			m.Labels[i], m.records[i] = a, missing[a][0]
			missing[a] = missing[a][1:]
			added++
		}
	}
	return added
}

func (m matched) labelled() matched {
	kept := lists.Where(len(m.Labels), func(i int) bool { return m.Labels[i] >= 0 })
	return matched{m.subset(kept), lists.Pick(m.records, kept)}
}

func (m matched) scorable() matched {
	m.Samples = m.Scorable()
	m = m.labelled()
	m.images = m.images.scorable()
	return m
}

// compareGroups finds out whether the images are grouped otherwise than they were, which makes another task.
func (m *match) compareGroups(b *Baseline, groupsToday int, compared matched) {
	if b.Groups == 0 || len(compared.Rows) == 0 {
		return
	}
	// A new image can join up some near copies.
	slack := 1.05
	fewest, most := float64(b.Groups-(b.Images-len(compared.Rows))), float64(b.Groups)
	switch {
	case m.ownGroups:
		fewest = float64(len(compared.ByGroup()))
		most = fewest
	case !m.paired:
		// Another sample has about as many images in a group or, if it is smaller, as many groups.
		slack = 1.5
		fewest = float64(b.Groups) * float64(len(compared.Rows)) / float64(b.Images)
	}
	m.groups = Pair{most, float64(groupsToday)}
	m.joined, m.loosened = slack*m.groups.Today < fewest, m.groups.Today > slack*most
	if m.joined || m.loosened {
		m.data.Groups = &m.groups
	}
}
