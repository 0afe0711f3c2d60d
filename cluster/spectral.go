package cluster

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// mostProposed is the largest number of clusters that Spectral proposes by itself.
const mostProposed = 20

// A Clustering is the outcome of spectral clustering. It has len(Sizes) clusters.
type Clustering struct {
	*Partition
	Embedding *Embedding // has at least three coordinates to draw, where the data do
}

// Spectral groups the rows of x into k clusters. With k = 0 it proposes the number itself.
func Spectral(ctx context.Context, x mat.Matrix, kernel Kernel, k int, seed uint64) (*Clustering, error) {
	dims := max(k-1, 3)
	if k == 0 {
		dims = mostProposed
	} else if n, _ := x.Dims(); k < 0 || k > n {
		return nil, countError(k, n)
	}
	embedding, err := Embed(ctx, x, kernel, dims, seed)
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
	return &Clustering{partition, embedding}, nil
}

// Propose returns the number of clusters, up to 20, that the embedding shows: 1 if it looks like noise.
//
// An eigenvector that clusters explain fully adds 1 to the variance that k-means accounts for, and
// one of noise soon adds under ½. So k scores that variance less (k − 1)/2, plus half the
// logarithm of the eigenvalue gap λ_{k−1}/λ_k.
func (e *Embedding) Propose(seed uint64) int {
	n, dims := e.Vectors.Dims()
	size := min(n, 2000)
	sample := pickRows(e.Vectors, rand.New(rand.NewPCG(seed, 0)).Perm(n)[:size])
	// Halving a Gaussian accounts for 2/π of it, give or take the sampling error.
	best, highest := 1, 2/math.Pi-0.5+1.5/math.Sqrt(float64(size))
	for k := 2; k <= min(dims+1, mostProposed, n/5); k++ {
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
