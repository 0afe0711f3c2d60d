package features

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// Two pictures are near copies when they are much closer to each other than to the rest. No fixed
// distance would do: unrelated trousers on black are closer than two shots of one flower.
const (
	anchorCount = 1024 // The pictures that stand for the rest.
	// A picture's reach is a share of its distance to the anchor of some rank. The wide one catches
	// burst shots. The tight one catches copies so many that they are their own nearest anchors.
	wideShare, wideRank   = 0.3, 6
	tightShare, tightRank = 0.1, 32

	// Candidates are neighbours in the order of a random-hyperplane hash, so the search takes n log n.
	hashTables = 16
	hashBits   = 31
	hashWindow = 16

	pointSize = len(sketch{})
	blockRows = 256
)

// nearCopies calls join for pairs of pictures that are near copies, in an order that depends on the sketches alone.
func nearCopies(sketches []sketch, join func(i, j int)) {
	if len(sketches) < 3 { // There is no rest.
		return
	}
	points, grain := pointsOf(sketches)
	reach := reaches(points)
	var pairs [hashTables][][2]int32
	parallel.For(hashTables, func(table int) {
		order := hashOrder(points, uint64(table))
		for at, i := range order {
			for _, j := range order[at+1 : min(at+1+hashWindow, len(order))] {
				if points.within(i, j, min(reach[i], reach[j])-max(grain[i], grain[j])) {
					pairs[table] = append(pairs[table], [2]int32{int32(i), int32(j)})
					break // One link a table is enough to join a family, and bounds the memory.
				}
			}
		}
	})
	for _, table := range pairs {
		for _, pair := range table {
			join(int(pair[0]), int(pair[1]))
		}
	}
}

// cloud holds points row after row. A point is a sketch less its mean brightness, scaled to a length
// near 1 to forgive exposure.
type cloud []float32

func (c cloud) len() int           { return len(c) / pointSize }
func (c cloud) at(i int) []float32 { return c[i*pointSize : (i+1)*pointSize] }

// pointsOf returns the sketches' points, centred, and for each the distance that rounding can hide.
func pointsOf(sketches []sketch) (points cloud, grain []float32) {
	points, grain = make(cloud, len(sketches)*pointSize), make([]float32, len(sketches))
	var centre [pointSize]float64
	for i, s := range sketches {
		var mean float32
		for _, v := range s[:lumaCells] {
			mean += float32(v) / lumaCells
		}
		point := points.at(i)
		for j, v := range s {
			if point[j] = float32(v) - 128; j < lumaCells {
				point[j] = float32(v) - mean
			}
		}
		const noise = 4 * lumaCells // Keeps a blank picture's noise from being magnified.
		scale := float32(1 / math.Sqrt(float64(squaredLength(point)+noise)))
		for j := range point {
			point[j] *= scale
			centre[j] += float64(point[j]) / float64(len(sketches))
		}
		grain[i] = scale
	}
	for i := range points {
		points[i] -= float32(centre[i%pointSize])
	}
	return points, grain
}

func squaredLength(v []float32) (sum float32) {
	for _, x := range v {
		sum += x * x
	}
	return sum
}

func (c cloud) within(i, j int, distance float32) bool {
	a, b, left := c.at(i), c.at(j), distance*max(distance, 0)
	for k := 0; k < pointSize && left > 0; k++ {
		left -= (a[k] - b[k]) * (a[k] - b[k])
	}
	return left > 0
}

// products calls use with each point's inner products with the others, for the points of one block.
func (c cloud) products(block int, others cloud, use func(i int, products []float32)) {
	first, width := block*blockRows, others.len()
	rows := min(blockRows, c.len()-first)
	out := productBuffers.Get().(*[blockRows * anchorCount]float32)
	defer productBuffers.Put(out)
	simd.Gemm(rows, width, pointSize, 1,
		simd.Matrix[float32]{Data: c[first*pointSize:], RowStep: pointSize, ColStep: 1},
		simd.Matrix[float32]{Data: others, RowStep: 1, ColStep: pointSize},
		simd.Rows[float32]{Data: out[:], Step: width}, false)
	for i := range rows {
		use(first+i, out[i*width:(i+1)*width])
	}
}

var productBuffers = sync.Pool{New: func() any { return new([blockRows * anchorCount]float32) }}

func (c cloud) blocks() int { return (c.len() + blockRows - 1) / blockRows }

// reaches returns the distance within which each point's near copies lie.
func reaches(points cloud) []float32 {
	n := points.len()
	count := min(n, anchorCount)
	var anchors cloud
	lengths := make([]float32, count)
	for a := range count {
		anchors = append(anchors, points.at(a*n/count)...)
		lengths[a] = squaredLength(anchors.at(a))
	}
	wide, tight := min(max(wideRank, count/100), (n+1)/2), min(tightRank, (n+1)/2)
	reach := make([]float32, n)
	parallel.For(points.blocks(), func(block int) {
		nearest := make([]float32, 0, tight+2)
		points.products(block, anchors, func(i int, products []float32) {
			nearest = nearest[:0]
			own := squaredLength(points.at(i))
			for a, product := range products {
				if squared := max(own+lengths[a]-2*product, 0); len(nearest) <= tight || squared < nearest[tight] {
					at, _ := slices.BinarySearch(nearest, squared)
					nearest = slices.Insert(nearest, at, squared)[:min(len(nearest), tight)+1]
				}
			}
			reach[i] = float32(max(wideShare*math.Sqrt(float64(nearest[wide])), tightShare*math.Sqrt(float64(nearest[tight]))))
		})
	})
	return reach
}

// hashOrder sorts the points by which side of some random hyperplanes they lie on.
func hashOrder(points cloud, seed uint64) []int {
	random := rand.New(rand.NewPCG(seed, 0))
	planes := make(cloud, hashBits*pointSize)
	for i := range planes {
		planes[i] = float32(random.NormFloat64())
	}
	keys := make([]int, points.len()) // The hash, then the index.
	for block := range points.blocks() {
		points.products(block, planes, func(i int, products []float32) {
			for _, product := range products {
				keys[i] = keys[i]<<1 | int(math.Float32bits(product)>>31)
			}
			keys[i] = keys[i]<<32 | i
		})
	}
	slices.Sort(keys)
	for at, key := range keys {
		keys[at] = int(uint32(key))
	}
	return keys
}
