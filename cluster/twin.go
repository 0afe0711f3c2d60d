package cluster

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// Twin draws the Gaussian twin of the rows of x: counts[a] rows, in order of class, from a Gaussian with the
// mean and covariance of class a, which must have more rows than that.
//
// A plain draw from the sample moments would carry their noise twice, and on pure noise would find classes.
// So the twin's rows are instead mixtures of the class's rows by a random rotation that keeps their mean.
// Where x is Gaussian they are exactly independent samples of its true law.
func Twin(x *mat.Dense, labels, counts []int, seed uint64) (*mat.Dense, error) {
	members, total := make([][]int, len(counts)), 0
	for i, a := range labels {
		if a >= 0 && a < len(members) {
			members[a] = append(members[a], i)
		}
	}
	for a, count := range counts {
		if count < 1 || count >= len(members[a]) {
			return nil, fmt.Errorf("a twin of class %d can have 1 to %d samples, not %d", a, len(members[a])-1, count)
		}
		total += count
	}
	p := x.RawMatrix().Cols
	twin, first := mat.NewDense(total, p, nil), 0
	for a, count := range counts {
		mixing, err := rotationRows(count, len(members[a]), rand.New(rand.NewPCG(seed, uint64(a))))
		if err != nil {
			return nil, err
		}
		linalg.AddMul(twin.Slice(first, first+count, 0, p).(*mat.Dense), 1, mixing, pickRows(x, members[a]))
		first += count
	}
	return twin, nil
}

// rotationRows returns n rows of a uniformly random rotation of order size that leaves the vector of ones in place.
func rotationRows(n, size int, rng *rand.Rand) (*mat.Dense, error) {
	noise := mat.NewDense(n, size, nil)
	for i := range n {
		row := noise.RawRowView(i)
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		floats.AddConst(-floats.Sum(row)/float64(size), row)
	}
	cholesky, err := linalg.NewCholesky(linalg.Gram(1, noise), 0)
	if err != nil {
		return nil, err
	}
	// These rows U are orthonormal and sum to 0. Those of (I − 11ᵀ/size)^½ U + 11ᵀ/size are orthonormal and sum to 1.
	rows := mat.DenseCopyOf(cholesky.Whiten(noise.T()).T())
	shift := meanRow(rows)
	floats.Scale(math.Sqrt(1-float64(n)/float64(size))-1, shift)
	floats.AddConst(1/float64(size), shift)
	for i := range n {
		floats.Add(rows.RawRowView(i), shift)
	}
	return rows, nil
}
