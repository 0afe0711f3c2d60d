package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// A Partition assigns each sample to a cluster. Clusters are numbered from 0, largest first.
type Partition struct {
	Labels    []int     // each sample's cluster
	Sizes     []int     // each cluster's number of samples; 0 only with fewer distinct points than clusters
	Distances []float64 // each sample's squared distance to its cluster's centre
}

// Members lists each cluster's samples, the most typical (nearest to its centre) first.
func (p *Partition) Members() [][]int {
	members := make([][]int, len(p.Sizes))
	for i, c := range p.Labels {
		members[c] = append(members[c], i)
	}
	for _, m := range members {
		slices.SortStableFunc(m, func(i, j int) int { return cmp.Compare(p.Distances[i], p.Distances[j]) })
	}
	return members
}

// inertia is what k-means minimises.
func (p *Partition) inertia() float64 { return floats.Sum(p.Distances) }

func countError(k, n int) error {
	return fmt.Errorf("can't make %d clusters of %d samples: ask for 1 to %d", k, n, n)
}

// KMeans groups the rows of x into k clusters: the best of ten runs of Lloyd's algorithm from
// greedy k-means++ starts. On large inputs the runs are fewer and see a sample of the rows, and
// the best goes on with all of them.
func KMeans(x *mat.Dense, k int, seed uint64) (*Partition, error) {
	n, dims := x.Dims()
	if k < 1 || k > n {
		return nil, countError(k, n)
	}
	all := points{x, squaredNorms(x)}
	if sum := floats.Sum(all.norms); math.IsNaN(sum - sum) {
		return nil, errors.New("k-means needs finite points")
	}
	sample, size := all, min(n, max(10_000, 10*k))
	if size < n {
		sample.x = pickRows(x, rand.New(rand.NewPCG(seed, 0)).Perm(n)[:size])
		sample.norms = squaredNorms(sample.x)
	}
	const effort = 2e9 // multiplications that one step of all the runs may take
	runs := make([]run, int(min(10, 1+effort/float64(size)/float64(k*dims))))
	parallel.For(len(runs), func(r int) {
		runs[r] = sample.lloyd(sample.seedCentres(k, rand.New(rand.NewPCG(seed, uint64(r)+1))))
	})
	best := slices.MinFunc(runs, func(a, b run) int { return cmp.Compare(a.inertia(), b.inertia()) })
	if size < n {
		best = all.lloyd(best.centres)
	}
	best.renumber()
	return best.Partition, nil
}

// points are the rows of x with their squared norms, which turn products into distances.
type points struct {
	x     *mat.Dense
	norms []float64
}

// A run is a partition with the centres that gave it.
type run struct {
	*Partition
	centres *mat.Dense
}

// seedCentres picks k rows by greedy k-means++: each is the best of a few candidates, drawn in
// proportion to their squared distance from the rows picked so far.
func (p points) seedCentres(k int, rng *rand.Rand) *mat.Dense {
	n := len(p.norms)
	nearest, cumulative := slices.Repeat([]float64{math.Inf(1)}, n), make([]float64, n)
	candidates, picked := []int{rng.IntN(n)}, make([]int, k)
	for c := range picked {
		distances := linalg.Mul(pickRows(p.x, candidates), p.x.T())
		var best []float64
		least := math.Inf(1)
		for t, candidate := range candidates {
			row := distances.RawRowView(t)
			for i, product := range row {
				row[i] = min(nearest[i], max(p.norms[i]+p.norms[candidate]-2*product, 0))
			}
			if sum := floats.Sum(row); sum < least {
				picked[c], best, least = candidate, row, sum
			}
		}
		nearest = best
		floats.CumSum(cumulative, nearest)
		candidates = make([]int, 2+int(math.Log(float64(k))))
		for t := range candidates {
			candidates[t], _ = slices.BinarySearch(cumulative, rng.Float64()*cumulative[n-1])
		}
	}
	return pickRows(p.x, picked)
}

// lloyd moves the centres to the means of their points, in place, until that gains next to nothing.
func (p points) lloyd(centres *mat.Dense) run {
	const steps, tolerance = 300, 1e-5
	n := len(p.norms)
	r := run{&Partition{make([]int, n), make([]int, centres.RawMatrix().Rows), make([]float64, n)}, centres}
	previous := math.Inf(1)
	for range steps {
		p.assign(r)
		inertia := r.inertia()
		if inertia >= previous*(1-tolerance) {
			break
		}
		previous = inertia
		p.average(r)
	}
	return r
}

// assign gives each point to its nearest centre.
func (p points) assign(r run) {
	const blockRows = 2048
	n, dims := p.x.Dims()
	norms := squaredNorms(r.centres)
	parallel.For((n+blockRows-1)/blockRows, func(b int) {
		first, last := b*blockRows, min(n, (b+1)*blockRows)
		products := linalg.Mul(p.x.Slice(first, last, 0, dims), r.centres.T())
		for i := first; i < last; i++ {
			label, least := 0, math.Inf(1)
			for c, product := range products.RawRowView(i - first) {
				if d := norms[c] - 2*product; d < least {
					label, least = c, d
				}
			}
			r.Labels[i], r.Distances[i] = label, max(least+p.norms[i], 0)
		}
	})
	clear(r.Sizes)
	for _, c := range r.Labels {
		r.Sizes[c]++
	}
}

// average moves each centre to the mean of its points, or to the worst served point if it has none.
func (p points) average(r run) {
	r.centres.Zero()
	for i, c := range r.Labels {
		floats.AddScaled(r.centres.RawRowView(c), 1/float64(r.Sizes[c]), p.x.RawRowView(i))
	}
	for c, size := range r.Sizes {
		if size == 0 {
			far := floats.MaxIdx(r.Distances)
			r.centres.SetRow(c, p.x.RawRowView(far))
			r.Distances[far] = 0
		}
	}
}

// renumber orders the clusters by falling size.
func (p *Partition) renumber() {
	order := make([]int, len(p.Sizes))
	for c := range order {
		order[c] = c
	}
	slices.SortStableFunc(order, func(a, b int) int { return p.Sizes[b] - p.Sizes[a] })
	number, sizes := make([]int, len(order)), slices.Clone(p.Sizes)
	for to, from := range order {
		number[from], p.Sizes[to] = to, sizes[from]
	}
	for i, c := range p.Labels {
		p.Labels[i] = number[c]
	}
}
