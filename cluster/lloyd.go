package cluster

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// points are the rows of x with their squared norms, which turn products into distances.
type points struct {
	x     *mat.Dense
	norms []float64
}

func newPoints(x *mat.Dense) points { return points{x, squaredNorms(x)} }

// A run is a partition with the centres that gave it.
type run struct {
	*Partition
	centres *mat.Dense
}

// compare calls visit, from several goroutines, with each block of points from first on. Row i of
// its table holds −2·x_{first+i}ᵀc for each centre c.
func (p points) compare(centres *mat.Dense, visit func(first, count int, table simd.Rows[float64])) {
	const blockRows, tableRows, vector = 4096, 256, 8
	k, dims := centres.Dims()
	width := max(k, vector) // narrower products take a slow path
	transposed := make([]float64, dims*width)
	for c := range k {
		for j, v := range centres.RawRowView(c) {
			transposed[j*width+c] = -2 * v
		}
	}
	packed, x := simd.Matrix[float64]{Data: transposed, RowStep: width, ColStep: 1}, p.x.RawMatrix()
	parallel.For((x.Rows+blockRows-1)/blockRows, func(block int) {
		table := simd.Rows[float64]{Data: make([]float64, tableRows*width), Step: width}
		for first, end := block*blockRows, min((block+1)*blockRows, x.Rows); first < end; first += tableRows {
			count := min(tableRows, end-first)
			simd.Gemm(count, width, dims, 1, simd.Matrix[float64]{Data: x.Data[first*x.Stride:], RowStep: x.Stride, ColStep: 1}, packed, table, false)
			visit(first, count, table)
		}
	})
}

// seedCentres picks k rows by greedy k-means++: each is the best of a few candidates, drawn in
// proportion to their squared distance from the rows picked so far.
func (p points) seedCentres(k int, rng *rand.Rand) *mat.Dense {
	n, tries := len(p.norms), 2+int(math.Log(float64(k)))
	nearest, cumulative := slices.Repeat([]float64{math.MaxFloat64}, n), make([]float64, n)
	outcomes, picked := mat.NewDense(tries, n, nil), make([]int, k)
	candidates := []int{rng.IntN(n)}
	for c := range picked {
		p.compare(linalg.PickRows(p.x, candidates), func(first, count int, table simd.Rows[float64]) {
			for t, candidate := range candidates {
				outcome := outcomes.RawRowView(t)
				for i := first; i < first+count; i++ {
					distance := math.Abs(p.norms[i] + p.norms[candidate] + table.Data[(i-first)*table.Step+t])
					outcome[i] = math.Float64frombits(min(math.Float64bits(distance), math.Float64bits(nearest[i])))
				}
			}
		})
		sums := make([]float64, len(candidates))
		for t := range sums {
			sums[t] = floats.Sum(outcomes.RawRowView(t))
		}
		best := floats.MinIdx(sums)
		picked[c] = candidates[best]
		copy(nearest, outcomes.RawRowView(best))
		floats.CumSum(cumulative, nearest)
		candidates = make([]int, tries)
		for t := range candidates {
			candidates[t], _ = slices.BinarySearch(cumulative, rng.Float64()*cumulative[n-1])
		}
	}
	return linalg.PickRows(p.x, picked)
}

// lloyd moves the centres to the means of their points, in place, until a step lowers the inertia
// by less than the given share. Where steps take seconds, it takes only the first few, which gain the most.
func (p points) lloyd(centres *mat.Dense, tolerance float64) run {
	const minSteps, maxSteps = 5, 300 // The most is scikit-learn's.
	const budget = 100 * stepBudget
	n := len(p.norms)
	k, dims := centres.Dims()
	steps := int(min(maxSteps, minSteps+budget/float64(n)/float64(k*dims)))
	r := run{&Partition{make([]int, n), make([]int, k), make([]float64, n)}, centres}
	sums, counted := mat.NewDense(k, dims, nil), slices.Repeat([]int{-1}, n)
	previous := math.Inf(1)
	for step := 1; ; step++ {
		p.assign(r)
		for i, to := range r.Labels { // few points move after the first steps
			if from := counted[i]; from != to {
				if from >= 0 {
					floats.Sub(sums.RawRowView(from), p.x.RawRowView(i))
					r.Sizes[from]--
				}
				floats.Add(sums.RawRowView(to), p.x.RawRowView(i))
				r.Sizes[to]++
				counted[i] = to
			}
		}
		inertia := r.inertia()
		if inertia >= previous*(1-tolerance) || step == steps {
			return r
		}
		previous = inertia
		for c, size := range r.Sizes {
			if size > 0 {
				floats.ScaleTo(centres.RawRowView(c), 1/float64(size), sums.RawRowView(c))
				continue
			}
			far := floats.MaxIdx(r.Distances) // an empty cluster starts again at the worst served point
			centres.SetRow(c, p.x.RawRowView(far))
			r.Distances[far] = 0
		}
	}
}

// assign gives each point to its nearest centre. Positive floats are ordered as their bits are, so
// with the centre's number in the last few bits, the search needs no branch.
func (p points) assign(r run) {
	norms := squaredNorms(r.centres)
	number := uint64(1)<<bits.Len(uint(len(norms))) - 1
	p.compare(r.centres, func(first, count int, table simd.Rows[float64]) {
		for i, norm := range p.norms[first : first+count] {
			row, least := table.Data[i*table.Step:][:len(norms)], uint64(math.MaxUint64)
			for c, centre := range norms {
				least = min(least, math.Float64bits(norm+centre+row[c])&^(number|1<<63)|uint64(c))
			}
			r.Labels[first+i], r.Distances[first+i] = int(least&number), math.Float64frombits(least&^number)
		}
	})
}
