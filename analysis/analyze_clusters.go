package analysis

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// What is drawn is bounded, so that the report stays small.
const maxPoints, maxPicturedClusters, maxThumbnails, maxThumbnailsPerCluster = 2000, 24, 120, 12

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
		result.Clusters = append(result.Clusters, ClusterSummary{Size: len(rows), Class: classes[c]})
		if c < maxPicturedClusters {
			result.Clusters[c].pickThumbnails(set, rows, min(maxThumbnailsPerCluster, maxThumbnails/min(result.Count, maxPicturedClusters)))
		}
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

// pickThumbnails names up to limit of a cluster's rows, which come most typical first. A third may be strays.
func (s *ClusterSummary) pickThumbnails(set *features.Set, rows []int, limit int) {
	for _, row := range rows {
		thumbnail := Thumbnail{Path: pathOf(set, row), Class: labelOf(set, row)}
		if len(s.Typical) < limit-(limit+1)/3 {
			s.Typical = append(s.Typical, thumbnail)
		}
		if s.Class >= 0 && thumbnail.Class != s.Class && len(s.Strays) < (limit+1)/3 {
			s.Strays = append(s.Strays, thumbnail)
		}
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
