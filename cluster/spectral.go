package cluster

import (
	"context"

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

// Propose returns the number of clusters that the embedding shows.
func (e *Embedding) Propose(_ uint64) int {
	best, widest := 2, 0.0
	for j := 1; j < len(e.Values); j++ {
		if gap := e.Values[j-1] / e.Values[j]; gap > widest {
			best, widest = j+1, gap
		}
	}
	return best
}
