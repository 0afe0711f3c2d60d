package analysis

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// What is drawn is bounded, so that the report stays small.
const maxPoints, maxPicturedClusters, maxThumbnails, maxThumbnailsPerCluster = 2000, 60, 180, 4

// clusterAll runs spectral clustering on all the samples.
func clusterAll(ctx context.Context, set *features.Set, x *rmt.Normalised, kernel cluster.Kernel, options AnalyzeOptions) (*Clustering, []Assignment, error) {
	labelled, count := len(set.Classes) > 1, options.Clusters
	if count == 0 && labelled {
		count = len(set.Classes)
	}
	found, err := cluster.Spectral(ctx, x, kernel, count, options.Seed)
	if err != nil {
		return nil, nil, err
	}
	result := &Clustering{Kernel: kernel.Name, Count: len(found.Sizes), Proposed: count == 0, Landmarks: found.Embedding.Landmarks}
	classes := slices.Repeat([]int{-1}, result.Count)
	if labelled {
		classes, result.Agreement = found.MatchClasses(set.Labels, options.Seed)
	}
	for c, rows := range found.Members() {
		summary := ClusterSummary{Size: len(rows), Class: -1}
		if labelled && len(rows) > 0 {
			summary.countClasses(set, rows, classes[c])
		}
		if c < maxPicturedClusters {
			for _, row := range rows[:min(len(rows), maxThumbnailsPerCluster, maxThumbnails/min(result.Count, maxPicturedClusters))] {
				summary.Typical = append(summary.Typical, datasets.Thumbnail{Path: pathOf(set, row), Class: labelOf(set, row)})
			}
		}
		result.Clusters = append(result.Clusters, summary)
	}
	drawn := rand.New(rand.NewPCG(options.Seed, 0xe3bed)).Perm(set.Len())[:min(set.Len(), maxPoints)]
	slices.SortStableFunc(drawn, func(i, j int) int { return labelOf(set, i) - labelOf(set, j) })
	for _, row := range drawn {
		var at [2]float64
		copy(at[:], found.Embedding.Vectors.RawRowView(row))
		result.Embedding = append(result.Embedding, EmbeddedPoint{pathOf(set, row), labelOf(set, row), found.Labels[row], collect.Float32s(at[:])})
	}
	assignments := make([]Assignment, set.Len())
	for row, c := range found.Labels {
		if assignments[row] = (Assignment{Path: pathOf(set, row), Cluster: c}); set.Labels != nil {
			assignments[row].Class = set.Classes[set.Labels[row]]
		}
	}
	return result, assignments, nil
}

// countClasses notes what a cluster's rows are. The best matching may pair it with a class that it has no image of.
func (s *ClusterSummary) countClasses(set *features.Set, rows []int, matched int) {
	counts := make([]int, len(set.Classes))
	for _, row := range rows {
		counts[set.Labels[row]]++
	}
	most := slices.Max(counts)
	s.Commonest = &ClassCount{set.Classes[slices.Index(counts, most)], most}
	if matched >= 0 && counts[matched] > 0 {
		s.Class = matched
	}
}

// labelOf returns a row's class, or -1 without labels.
func labelOf(set *features.Set, row int) int {
	if set.Labels == nil {
		return -1
	}
	return set.Labels[row]
}

// pathOf names a row: by its number where the features came without paths.
func pathOf(set *features.Set, row int) string {
	if set.Paths == nil {
		return strconv.Itoa(row)
	}
	return set.Paths[row]
}
