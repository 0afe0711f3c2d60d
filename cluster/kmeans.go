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

const (
	// As in scikit-learn, k-means keeps the best of ten runs, and a run ends when a step gains under 1e-4.
	maxRuns, runTolerance = 10, 1e-4
	// The best run then goes on until hardly a point moves.
	finalTolerance = 1e-6
	// The runs see this many rows, or this many a cluster if that is more.
	runSamples, runSamplesPerCluster = 10_000, 10
	// One step of all the runs may take this many multiplications, which is under a second.
	stepBudget = 2e9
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
	all := newPoints(x)
	if sum := floats.Sum(all.norms); math.IsNaN(sum - sum) {
		return nil, errors.New("k-means needs finite points")
	}
	sample, size := all, min(n, max(runSamples, runSamplesPerCluster*k))
	if size < n {
		sample = newPoints(linalg.PickRows(x, sampleOf(n, size, seed)))
	}
	runs := make([]run, int(min(maxRuns, 1+stepBudget/float64(size)/float64(k*dims))))
	parallel.For(len(runs), func(r int) {
		runs[r] = sample.lloyd(sample.seedCentres(k, rand.New(rand.NewPCG(seed, uint64(r)+1))), runTolerance)
	})
	best := slices.MinFunc(runs, func(a, b run) int { return cmp.Compare(a.inertia(), b.inertia()) })
	best = all.lloyd(best.centres, finalTolerance)
	best.renumber()
	return best.Partition, nil
}

// renumber orders the clusters by falling size.
func (p *Partition) renumber() { p.sort(func(c, d int) int { return p.Sizes[d] - p.Sizes[c] }) }

// sort numbers the clusters anew, and returns the old number of each.
func (p *Partition) sort(compare func(c, d int) int) []int {
	order := make([]int, len(p.Sizes))
	for c := range order {
		order[c] = c
	}
	slices.SortStableFunc(order, compare)
	number, sizes := make([]int, len(order)), slices.Clone(p.Sizes)
	for to, from := range order {
		number[from], p.Sizes[to] = to, sizes[from]
	}
	for i, c := range p.Labels {
		p.Labels[i] = number[c]
	}
	return order
}
