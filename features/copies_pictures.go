package features

import (
	"context"
	"math"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/neighbors"
	"github.com/rmtfeat/rmtfeat/internal/split"
)

// Two pictures are near copies when they are much closer to each other than to the rest. No fixed
// distance would do: unrelated trousers on black are closer than two shots of one flower.
const (
	anchorCount = 1024 // The pictures that stand for the rest.
	// A picture's radius is a share of its distance to the anchor of some rank. The wide one catches
	// burst shots. The tight one catches copies so many that they are their own nearest anchors.
	wideRank              = 6
	tightShare, tightRank = 0.1, 32
	gridShare             = 0.3
	polarShare            = 0.4

	candidateCount = 4 // The neighbours of a picture that are examined.
)

// A pictureSpace is one way to compare pictures.
type pictureSpace struct {
	points    [][]float32 // Near copies have near points.
	noise     []float32   // For each point, the distance that rounding to bytes can hide.
	wideShare float32
	// distance, if set, is a stricter measure than that between the points, and has the last word.
	distance func(i, j int) float32
}

// pictureFamilies joins the pictures that are near copies, as they are or when turned or mirrored.
// Shards of format 1 may have no polar sketches.
func pictureFamilies(ctx context.Context, sketches []sketch, polar []polarSketch) (split.Partition, error) {
	families := split.NewPartition(len(sketches))
	if len(sketches) < 3 { // There is no rest.
		return families, nil
	}
	if err := gridSpace(sketches).joinCopies(ctx, families); err != nil || polar == nil {
		return families, err
	}
	return families, polarSpace(polar).joinCopies(ctx, families)
}

// gridSpace compares sketches less their mean brightness, scaled to a length near 1 to forgive exposure.
func gridSpace(sketches []sketch) pictureSpace {
	space := newPictureSpace(len(sketches), len(sketch{}), gridShare)
	for i := range sketches {
		space.noise[i] = standardise(space.points[i], sketches[i][:], lumaCells)
	}
	return space
}

func newPictureSpace(n, dimension int, wideShare float32) pictureSpace {
	points := slices.Collect(slices.Chunk(make([]float32, n*dimension), dimension))
	return pictureSpace{points: points, noise: make([]float32, n), wideShare: wideShare}
}

// standardise centres the samples, of which the first lumas are brightnesses and the others colours,
// and scales them to a length near 1. It returns the scale.
func standardise(dst []float32, samples []uint8, lumas int) float32 {
	var mean float32
	for _, v := range samples[:lumas] {
		mean += float32(v) / float32(lumas)
	}
	square := 4 * float32(lumas) // This keeps a blank picture's noise from being magnified.
	for j, v := range samples {
		if dst[j] = float32(v) - 128; j < lumas {
			dst[j] = float32(v) - mean
		}
		square += dst[j] * dst[j]
	}
	scale := float32(1 / math.Sqrt(float64(square)))
	for j := range samples {
		dst[j] *= scale
	}
	return scale
}

// joinCopies examines each picture's nearest neighbours. Where those are all copies they may hide
// others, so it searches again with one picture for each family.
func (s pictureSpace) joinCopies(ctx context.Context, families split.Partition) error {
	radii, err := s.radii(ctx)
	if err != nil {
		return err
	}
	near := func(i, j int, between float32) bool {
		limit := min(radii[i], radii[j]) - max(s.noise[i], s.noise[j])
		return between < limit && (s.distance == nil || s.distance(i, j) < limit)
	}
	for rows, again := lists.Indices(len(s.points)), true; again; rows = families.Roots() {
		found, err := neighbors.Search{K: candidateCount}.Among(ctx, lists.Pick(s.points, rows))
		if err != nil {
			return err
		}
		again = false
		for at, list := range found {
			i, copies := rows[at], 0
			for _, neighbor := range list {
				if j := rows[neighbor.Index]; families.Root(i) == families.Root(j) || near(i, j, neighbor.Distance) {
					families.Join(i, j)
					copies++
				}
			}
			again = again || copies == candidateCount
		}
	}
	return nil
}

// radii returns the distance within which each point's near copies lie.
func (s pictureSpace) radii(ctx context.Context) ([]float32, error) {
	n, anchors := len(s.points), spreadSample(s.points, anchorCount)
	wide, tight := min(max(wideRank, len(anchors)/100), (n+1)/2), min(tightRank, (n+1)/2)
	radii := make([]float32, 0, n)
	for points := range slices.Chunk(s.points, 1<<15) { // The chunks bound the memory of the lists.
		found, err := neighbors.Search{K: tight + 1}.Nearest(ctx, points, anchors)
		if err != nil {
			return nil, err
		}
		for _, nearest := range found {
			radii = append(radii, max(s.wideShare*nearest[wide].Distance, tightShare*nearest[tight].Distance))
		}
	}
	return radii, nil
}

// spreadSample returns at most count of the items, at even steps.
func spreadSample[T any](items []T, count int) []T {
	count = min(count, len(items))
	return lists.Of(count, func(i int) T { return items[i*len(items)/count] })
}
