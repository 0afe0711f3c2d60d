package rmt

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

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
		linalg.AddMul(twin.Slice(first, first+count, 0, p).(*mat.Dense), 1, mixing, linalg.PickRows(x, members[a]))
		first += count
	}
	return twin, nil
}

// Twins draws samples of the size that the mixture predicts, from the samples behind its moments, in order of class
// and in the coordinates of its principal axes.
//
// The theory says that the bulk depends on the moments and the scales alone, but not that the few leading directions
// do, in which real classes are skewed and lumpy. So each row takes its scale, and its coordinates on that many
// leading axes, from one of the samples. What those coordinates don't explain is replaced by its Gaussian [Twin].
func (m *Mixture) Twins(draws, leading int, seed uint64) ([]*mat.Dense, error) {
	if m.fitted == nil {
		return nil, errors.New("a twin needs estimated moments")
	}
	var labels, counts []int
	for a, size := range m.fitted {
		labels = append(labels, slices.Repeat([]int{a}, int(size))...)
		counts = append(counts, int(m.counts[a]))
	}
	rest := linalg.ScaleRows(mat.DenseCopyOf(m.factor), func(i int) float64 { return math.Sqrt(m.fitted[labels[i]]) })
	var coordinates *mat.Dense
	if leading > 0 {
		coordinates = mat.DenseCopyOf(columns(rest, 0, min(leading, len(m.values))))
		if err := m.removeExplained(rest, coordinates, 1); err != nil {
			return nil, err
		}
	}
	kept := m.samples()
	kept.Sub(kept, rest)
	linalg.ScaleRows(rest, func(i int) float64 { return 1 / math.Sqrt(m.scaleOf(i)) })
	for a := range counts {
		linalg.CentreRows(m.classRows(rest, a), nil)
	}

	twins := make([]*mat.Dense, draws)
	for draw := range twins {
		twin, err := Twin(rest, labels, counts, seed+uint64(draw))
		if err != nil {
			return nil, err
		}
		sources := m.pickSamples(rand.New(rand.NewPCG(seed+uint64(draw), math.MaxUint64))) // Twin has the low streams.
		linalg.ScaleRows(twin, func(i int) float64 { return math.Sqrt(m.scaleOf(sources[i])) })
		if leading > 0 {
			// The fit has a share q of a sample's chance correlation with the rest in it already.
			q := floats.Sum(m.counts) / floats.Sum(m.fitted)
			if err := m.removeExplained(twin, linalg.PickRows(coordinates, sources), 1-math.Sqrt(1-q)); err != nil {
				return nil, err
			}
		}
		twin.Add(twin, linalg.PickRows(kept, sources))
		twins[draw] = twin
	}
	return twins, nil
}

// removeExplained takes from y a share of its least-squares fit on some of the mixture's coordinates.
func (m *Mixture) removeExplained(y, coordinates *mat.Dense, share float64) error {
	cholesky, err := linalg.NewCholesky(linalg.Gram(1, coordinates.T()), negligible*m.p*m.values[0])
	if err != nil {
		return err
	}
	basis := cholesky.Whiten(coordinates)
	linalg.AddMul(y, -share, basis, linalg.Mul(basis.T(), y))
	return nil
}

// pickSamples chooses n_a of each class's rows of the factor.
func (m *moments) pickSamples(rng *rand.Rand) (rows []int) {
	for a, count := range m.counts {
		for _, i := range rng.Perm(m.start[a+1] - m.start[a])[:int(count)] {
			rows = append(rows, m.start[a]+i)
		}
	}
	return rows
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
	shift := linalg.CentreRows(mat.DenseCopyOf(rows), nil)
	floats.Scale(math.Sqrt(1-float64(n)/float64(size))-1, shift)
	floats.AddConst(1/float64(size), shift)
	for i := range n {
		floats.Add(rows.RawRowView(i), shift)
	}
	return rows, nil
}
