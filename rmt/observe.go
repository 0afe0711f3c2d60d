package rmt

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// An Observation measures on one sample what a [Mixture] predicts. It uses no covariance.
type Observation struct {
	Values  []float64  // G's eigenvalues, largest first; those that are zero but for rounding are 0
	Vectors *mat.Dense // its unit eigenvectors, as columns

	p       float64
	members [][]int
}

// Observe decomposes the Gram matrix XXᵀ/p of a sample with two or more rows in each class.
func Observe(gram *mat.SymDense, p int, labels []int) (*Observation, error) {
	if len(labels) == 0 {
		return nil, errors.New("there are no labels")
	}
	members, err := classMembers(labels, gram.SymmetricDim(), max(slices.Max(labels), 0)+1)
	if err != nil {
		return nil, err
	}
	if a := slices.IndexFunc(members, func(class []int) bool { return len(class) < 2 }); a >= 0 {
		return nil, fmt.Errorf("class %d needs two samples or more", a)
	}
	values, vectors, err := linalg.Eigen(gram)
	if err != nil {
		return nil, err
	}
	for j, value := range values {
		if value < negligible*values[0] {
			values[j] = 0
		}
	}
	return &Observation{values, vectors, float64(p), members}, nil
}

// Resolvent returns δ and Ω as the sample shows them at z > 0, and each sample's own δ_i.
// With Q° the resolvent of the class-centred sample, δ comes from the diagonal of the deterministic equivalent,
//
//	1/(1 + δ_a) = (z Σ_{i∈a} Q°_ii − 1)/(n_a − 1)
//
// and Ω from JᵀQJ.
func (o *Observation) Resolvent(z float64) (Resolvent, []float64, error) {
	// zQ = BBᵀ. Centring takes from B its part in the span of JᵀB, and leaves 1/n_a in its place.
	root := mat.DenseCopyOf(o.Vectors)
	linalg.ScaleColumns(root, func(j int) float64 { return math.Sqrt(z / (o.Values[j] + z)) })
	k, n := len(o.members), len(o.Values)
	sums := mat.NewDense(k, n, nil)
	for a, class := range o.members {
		for _, i := range class {
			floats.Add(sums.RawRowView(a), root.RawRowView(i))
		}
	}
	blocks := linalg.Gram(1, sums) // zJᵀQJ
	cholesky, err := linalg.NewCholesky(blocks, 0)
	if err != nil {
		return Resolvent{}, nil, err
	}
	inSpan := cholesky.Whiten(linalg.Mul(root, sums.T()))

	r, own := Resolvent{z, make([]float64, k), linalg.Full(blocks)}, make([]float64, n)
	for a, class := range o.members {
		size, trace := float64(len(class)), 0.0
		for _, i := range class {
			entry := squaredNorm(root.RawRowView(i)) - squaredNorm(inSpan.RawRowView(i))
			own[i] = max((1-1/size)/entry-1, 0)
			trace += entry
		}
		r.Delta[a] = max((size-1)/trace-1, 0)
		r.Omega.Set(a, a, blocks.At(a, a)-size/(1+r.Delta[a]))
	}
	r.Omega.Apply(func(a, b int, v float64) float64 {
		return v * o.p / float64(len(o.members[a])*len(o.members[b]))
	}, r.Omega)
	return r, own, nil
}

// Alignment returns Σ_a (Jᵀu)_a²/n_a: the share of the unit vector u that the classes explain.
func Alignment(u []float64, labels []int) float64 {
	k := slices.Max(labels) + 1
	sums, counts := make([]float64, k), make([]float64, k)
	for i, a := range labels {
		sums[a] += u[i]
		counts[a]++
	}
	alignment := 0.0
	for a, sum := range sums {
		alignment += sum * sum / max(counts[a], 1)
	}
	return alignment
}
