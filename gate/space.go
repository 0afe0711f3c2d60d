package gate

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/transfer"
)

const (
	// roundingError is the relative ℓ₂ error that counts as no change. The 16-bit integer engine makes up to 0.005.
	roundingError = 0.0075
	// decodingError takes its place where the weights, the layer and the preprocessing are known to be the same, so that
	// only our own arithmetic can differ. Decoders that round a few pixels otherwise move features by up to 0.03.
	decodingError = 0.04
	// Rounding may move the vectors by this share of their spread. It matters when a large mean or a few large
	// dimensions make the vectors far longer than what tells them apart.
	roundingShare = 0.03
	// closeShare is the move, as a share of the spread, up to which a space is [Close].
	closeShare = 0.1
	// One image's move along its random direction may be this many times the limit on the root mean square.
	largestMove = 6
)

// randomProjections returns the sum of each scaled vector under random signs that the image's ID chooses.
// As each image has its own signs, the mean squared change of these sums estimates that of the whole vectors.
func randomProjections(m images, s scaling) []float64 {
	projections := make([]float64, len(m.Rows))
	parallel.For(len(m.Rows), func(i int) {
		signs := rand.NewChaCha8(sha256.Sum256([]byte(m.ids[i])))
		var bits uint64
		for j, x := range m.Rows[i] {
			if bits >>= 1; j%64 == 0 {
				bits = signs.Uint64()
			}
			projections[i] += s.at(j, x) * (1 - 2*float64(bits&1))
		}
	})
	return projections
}

// compareSpace judges how far the images that the baseline has too have moved.
func compareSpace(b *Baseline, shared matched, today *moments, sameModel bool) Space {
	switch {
	case len(today.Mean) != b.Dimension:
		return Different
	case len(shared.Rows) == 0:
		return Unknown
	}
	scale, spread := identityScaling(b.Dimension), today.cappedSpread()
	if b.Moments != nil {
		scale, spread = b.Moments.capping(), b.Moments.cappedSpread()
	}
	moves := randomProjections(shared.images, scale)
	for i, r := range shared.records {
		// Half a step is the baseline's own rounding.
		moves[i] = max(0, math.Abs(moves[i]-float64(r.randomProjection)*b.ProjectionStep)-b.ProjectionStep/2)
	}
	within := func(limit float64) bool {
		return rootMeanSquare(moves) <= limit && slices.Max(moves) <= largestMove*limit
	}
	length := rootMeanSquare(lists.Map(shared.Rows, rootSumSquare))
	switch {
	case sameModel && within(decodingError*length), within(roundingError*length) && within(roundingShare*spread):
		return Identical
	case within(closeShare * spread):
		return Close
	}
	return Different
}

// correlation estimates that of the baseline's features with today's, when each of today's dimensions has been given
// the baseline's mean and deviation.
func correlation(b *Baseline, m matched, today *moments) float64 {
	rescaling, capping := today.standardising(), b.Moments.capping()
	for j, deviation := range b.Moments.Deviation {
		rescaling.factor[j] *= float64(deviation) * capping.factor[j]
	}
	was := lists.Map(m.records, func(r record) float64 { return float64(r.randomProjection) })
	is := randomProjections(m.images, rescaling)
	if lengths := rootSumSquare(was) * rootSumSquare(is); lengths > 0 {
		return floats.Dot(was, is) / lengths
	}
	return 0
}

// isSameNetwork says whether a correlation over n images shows the baseline's network. A tighter crop leaves about
// 0.6, and another network or a full rotation leaves 0, with a standard error of 1/√n.
func isSameNetwork(correlation float64, n int) bool {
	return correlation >= max(0.4, min(0.9, 3/math.Sqrt(float64(n))))
}

// relativeRadii returns each row's distance from the mean, over the root mean square of these distances.
func relativeRadii(rows [][]float32, mean vector) []float64 {
	radii := lists.Map(rows, func(row []float32) float64 {
		var sum float64
		for j, x := range row {
			d := float64(x) - float64(mean[j])
			sum += d * d
		}
		return math.Sqrt(sum)
	})
	if typical := rootMeanSquare(radii); typical > 0 {
		floats.Scale(1/typical, radii)
	}
	return radii
}

// isRotation says whether the images of every class have kept their relative distances from the mean, as they do under
// a rotation by any angle, a shift and a change of scale. A fault in a network changes them about as much as they differ.
func isRotation(m matched, today *moments) bool {
	const (
		largestChange = 0.2 // of the distances' deviation
		rounding      = 0.001
	)
	was := lists.Map(m.records, func(r record) float64 { return float64(r.radius) })
	floats.Scale(1/rootMeanSquare(was), was)
	limit := largestChange*stat.StdDev(was, nil) + rounding
	changes := floats.SubTo(was, was, relativeRadii(m.Rows, today.Mean))
	return !slices.ContainsFunc(m.ByClass(), func(class []int) bool { return rootMeanSquare(lists.Pick(changes, class)) > limit })
}

// repeatedVectors returns the samples whose vector equals that of a sample in another group.
func repeatedVectors(s transfer.Samples) []int {
	seed, sums := maphash.MakeSeed(), make([]uint64, len(s.Rows))
	parallel.For(len(s.Rows), func(i int) {
		data, _ := binary.Append(nil, binary.LittleEndian, s.Rows[i]) // It can't fail for numbers.
		sums[i] = maphash.Bytes(seed, data)
	})
	firstGroup, repeated := map[uint64]int{}, map[uint64]bool{}
	for i, sum := range sums {
		if group, seen := firstGroup[sum]; !seen {
			firstGroup[sum] = s.Groups[i]
		} else if group != s.Groups[i] {
			repeated[sum] = true
		}
	}
	return lists.Where(len(sums), func(i int) bool { return repeated[sums[i]] })
}
