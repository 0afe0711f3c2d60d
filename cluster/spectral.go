package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

const (
	maxProposed = 20 // the largest number of clusters that Spectral proposes by itself
	spareDims   = 10 // how many more eigenvectors than clusters it refines them on
)

// MaxClusters bounds the eigenvectors of [Spectral], whose memory grows as their square.
const MaxClusters = 2000

// A Clustering is the outcome of spectral clustering. It has len(Sizes) clusters.
type Clustering struct {
	*Partition
	Embedding *Embedding
}

// Spectral groups the rows of x into k clusters, as [Embedding.Cluster] does, and then refines them by
// k-means on a few more eigenvectors. With k = 0 it proposes the number itself.
func Spectral(ctx context.Context, x mat.Matrix, kernel Kernel, k int, seed uint64) (*Clustering, error) {
	if n, _ := x.Dims(); k < 0 || k > n {
		return nil, countError(k, n)
	}
	if k > MaxClusters {
		return nil, fmt.Errorf("%d clusters are over the limit of %d", k, MaxClusters)
	}
	embedding, err := Embed(ctx, x, kernel, cmp.Or(k, maxProposed)+spareDims, seed)
	if err != nil {
		return nil, err
	}
	if k == 0 {
		k = embedding.Propose(seed)
	}
	partition, err := embedding.Cluster(k, seed)
	if err != nil {
		return nil, err
	}
	return &Clustering{embedding.refine(partition), embedding}, ctx.Err()
}

// refine goes on from a partition by Lloyd's algorithm, with eigenvector j weighted by √(1 − λ_last/λ_j).
// On a Gaussian mixture the spare ones are noise, level with the last, and count for little. On real
// features they hold some of the classes, and this gains about two points of accuracy.
func (e *Embedding) refine(p *Partition) *Partition {
	k := len(p.Sizes)
	last := k + spareDims - 1
	if last >= len(e.Values) {
		return p
	}
	weights := make([]float64, last)
	for j := range weights {
		weights[j] = math.Sqrt(max(1-e.Values[last]/e.Values[j], negligible))
	}
	// The vectors are weighted in place and then put back, as a copy may take 800 MB.
	x, centres := e.Vectors.Slice(0, len(p.Labels), 0, last).(*mat.Dense), mat.NewDense(k, last, nil)
	for i, c := range p.Labels {
		floats.Mul(x.RawRowView(i), weights)
		floats.AddScaled(centres.RawRowView(c), 1/float64(p.Sizes[c]), x.RawRowView(i))
	}
	refined := newPoints(x).lloyd(centres, finalTolerance).Partition
	for i := range p.Labels {
		floats.Div(x.RawRowView(i), weights)
	}
	refined.renumber()
	return refined
}

// Propose returns the number of clusters, up to 20, that the embedding shows: 1 if it looks like noise.
//
// An eigenvector that clusters explain fully adds 1 to the variance that k-means accounts for, and
// one of noise soon adds under ½. So k scores that variance less (k − 1)/2, plus half the
// logarithm of the eigenvalue gap λ_{k−1}/λ_k.
func (e *Embedding) Propose(seed uint64) int {
	const (
		maxSamples        = 2000 // They give a share of the variance to about 0.01.
		samplesPerCluster = 5    // Fewer fall into clusters by luck.
		samplingError     = 1.5  // over the root of the sample size: about three standard errors
	)
	n, dims := e.Vectors.Dims()
	size := min(n, maxSamples)
	sample := linalg.PickRows(e.Vectors, sampleOf(n, size, seed))
	// Halving a Gaussian accounts for 2/π of it, give or take the sampling error.
	best, highest := 1, 2/math.Pi-0.5+samplingError/math.Sqrt(float64(size))
	for k := 2; k <= min(dims+1, maxProposed, n/samplesPerCluster); k++ {
		x := sample.Slice(0, size, 0, k-1).(*mat.Dense)
		partition, err := KMeans(x, k, seed)
		if err != nil {
			break
		}
		overfit := float64(size+k) / float64(size-k) // the centres were fitted to these rows
		score := float64(k-1) * (0.5 - partition.inertia()/floats.Sum(squaredNorms(x))*overfit)
		if k <= dims {
			score += math.Log(e.Values[k-2]/e.Values[k-1]) / 2
		}
		if score > highest {
			best, highest = k, score
		}
	}
	return best
}
