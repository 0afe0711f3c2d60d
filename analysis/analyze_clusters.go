package analysis

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/words"
)

// What is drawn is bounded, so that the report stays small.
const (
	mostPoints     = 2000
	mostConfusion  = 100
	mostPictured   = 24  // clusters
	mostThumbnails = 120 // in all; each costs a decode
)

// cluster runs spectral clustering on all the samples.
func (a *analyzer) cluster(ctx context.Context) error {
	labelled, count := len(a.set.Classes) > 1, a.Clusters
	if count == 0 && labelled {
		count = len(a.set.Classes)
	}
	found, err := cluster.Spectral(ctx, a.x, a.kernel, count, a.Seed)
	if err != nil {
		return err
	}
	result := &Clustering{Kernel: a.kernel.Name, Count: len(found.Sizes), Proposed: count == 0}
	a.result.Clustering = result
	if landmarks := found.Embedding.Landmarks; landmarks > 0 {
		a.result.Notes = append(a.result.Notes, "For clustering, the kernel matrix was approximated from "+words.Count(landmarks)+" of the images.")
	}
	members, classes := found.Members(), slices.Repeat([]int{-1}, result.Count)
	if labelled {
		members, classes = inClassOrder(members, cluster.Score(a.set.Labels, found.Labels).Class)
	}
	a.found = make([]int, a.set.Len())
	for c, rows := range members {
		for _, row := range rows {
			a.found[row] = c
		}
		summary := ClusterSummary{Size: len(rows), Class: classes[c]}
		if c < mostPictured {
			a.pickThumbnails(&summary, rows, min(12, mostThumbnails/min(len(members), mostPictured)))
		}
		result.Clusters = append(result.Clusters, summary)
	}
	if labelled {
		a.score(result)
	} else {
		a.omit("clustering.accuracy", errNoClasses)
	}
	result.Embedding = a.embeddedPoints(found.Embedding)
	for row, c := range a.found {
		assignment := Assignment{Path: a.path(row), Cluster: c}
		if a.set.Labels != nil {
			assignment.Class = a.set.Classes[a.label(row)]
		}
		a.result.Assignments = append(a.result.Assignments, assignment)
	}
	return nil
}

// inClassOrder sorts clusters by the class that each is matched with, and puts those with none last.
func inClassOrder(members [][]int, classes []int) (sorted [][]int, matched []int) {
	order := make([]int, len(members))
	for c := range order {
		order[c] = c
	}
	slices.SortStableFunc(order, func(c, d int) int { return cmp.Compare(uint(classes[c]), uint(classes[d])) })
	for _, c := range order {
		sorted, matched = append(sorted, members[c]), append(matched, classes[c])
	}
	return sorted, matched
}

func (a *analyzer) score(result *Clustering) {
	scores := cluster.Score(a.set.Labels, a.found)
	result.Accuracy, result.NMI, result.ARI = &scores.Accuracy, &scores.NMI, &scores.ARI
	result.Chance = new(chanceAccuracy(a.set.Labels, a.found, a.Seed))
	if max(result.Count, len(a.set.Classes)) <= mostConfusion {
		result.Confusion = scores.Confusion
	}
}

// pickThumbnails names up to most of a cluster's rows, which come most typical first. A third may be strays.
func (a *analyzer) pickThumbnails(summary *ClusterSummary, rows []int, most int) {
	for _, row := range rows {
		thumbnail := Thumbnail{Path: a.path(row), Class: a.label(row)}
		if len(summary.Typical) < most-(most+1)/3 {
			summary.Typical = append(summary.Typical, thumbnail)
		}
		if summary.Class >= 0 && thumbnail.Class != summary.Class && len(summary.Strays) < (most+1)/3 {
			summary.Strays = append(summary.Strays, thumbnail)
		}
	}
}

func (a *analyzer) embeddedPoints(embedding *cluster.Embedding) []EmbeddedPoint {
	rows := rand.New(rand.NewPCG(a.Seed, 0xe3bed)).Perm(a.set.Len())
	rows = rows[:min(len(rows), mostPoints)]
	slices.SortStableFunc(rows, func(i, j int) int { return a.label(i) - a.label(j) })
	points := make([]EmbeddedPoint, len(rows))
	for i, row := range rows {
		var at [2]float64
		copy(at[:], embedding.Vectors.RawRowView(row))
		points[i] = EmbeddedPoint{a.path(row), a.label(row), a.found[row], narrow(at[:])}
	}
	return points
}

// path names a row: by its number where the features came without paths.
func (a *analyzer) path(row int) string {
	if a.set.Paths == nil {
		return strconv.Itoa(row)
	}
	return a.set.Paths[row]
}
