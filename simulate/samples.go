package simulate

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// A simulator draws the samples of one experiment.
type simulator struct {
	ctx context.Context
	rng *rand.Rand
}

// noise draws n samples of p standard normal entries.
func (r *simulator) noise(n, p int) *mat.Dense {
	return mat.NewDense(n, p, lists.Of(n*p, func(int) float64 { return r.rng.NormFloat64() }))
}

// twoClasses draws n/2 samples of N(μ, I) and then n/2 of N(−μ, variance·I), with μ on the first axis.
func (r *simulator) twoClasses(n, p int, mu, variance float64) (*mat.Dense, []int) {
	x, labels := r.noise(n, p), make([]int, n)
	for i := range n {
		row := x.RawRowView(i)
		if i < n/2 {
			row[0] += mu
			continue
		}
		floats.Scale(math.Sqrt(variance), row)
		row[0] -= mu
		labels[i] = 1
	}
	return x, labels
}

// gramOf returns G = xxᵀ/p.
func gramOf(x *mat.Dense) *mat.SymDense {
	return linalg.Gram(1/float64(x.RawMatrix().Cols), x)
}

// leading returns the largest eigenvalue of a and its vector, signed so that the first half is the higher.
func (r *simulator) leading(a *mat.SymDense) (float64, []float64, error) {
	values, vectors, err := linalg.TopEigen(a, 1, r.rng.Uint64())
	if err != nil {
		return 0, nil, err
	}
	u := mat.Col(nil, 0, vectors)
	if floats.Sum(u[:len(u)/2]) < floats.Sum(u[len(u)/2:]) {
		floats.Scale(-1, u)
	}
	return values[0], u, r.ctx.Err()
}

// gaussianProfile is the Gaussian kernel as a function of ‖x − y‖²/p.
func gaussianProfile(t float64) float64 { return math.Exp(-t / 2) }

// clusterInTwo centres a kernel matrix, and returns its leading eigenvector and the accuracy of clustering on it.
func (r *simulator) clusterInTwo(k *mat.SymDense, labels []int) ([]float64, float64, error) {
	cluster.Centre(k)
	_, u, err := r.leading(k)
	if err != nil {
		return nil, 0, err
	}
	partition, err := cluster.KMeans(mat.NewDense(len(u), 1, u), 2, r.rng.Uint64())
	if err != nil {
		return nil, 0, err
	}
	return u, cluster.Score(labels, partition.Labels).Accuracy, nil
}
