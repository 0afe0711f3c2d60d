package gan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/datasets"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/neighbors"
)

const (
	minCompared, maxCompared = 4, 500  // images in each sample of a class
	maxClosestPairs          = 20      // classes that show their closest pair
	copyDistance             = 1.0 / 3 // of the median distance from a real image to the nearest other one
)

// compareClass measures a generated sample against a real one, and another real sample against that one too.
// All three are equally large, so that the bias of small samples is the same in both numbers.
func compareClass(ctx context.Context, genuine, generated population, class classRows, position int) (ClassComparison, error) {
	c := ClassComparison{Name: class.name, Label: class.label}
	if c.Count = min(len(class.halves[0]), len(class.halves[1]), len(class.generated), maxCompared); c.Count < minCompared {
		return c, nil
	}
	otherRows, generatedRows := class.halves[1][:c.Count], class.generated[:c.Count]
	reference, err1 := momentsOf(genuine.matrix(class.halves[0][:c.Count]))
	other, err2 := momentsOf(genuine.matrix(otherRows))
	made, err3 := momentsOf(generated.matrix(generatedRows))
	if err := cmp.Or(err1, err2, err3); err != nil || reference.variance == 0 {
		return c, err
	}
	toMade, err1 := frechet(reference, made)
	toOther, err2 := frechet(reference, other)
	c.Frechet = &Measure{toMade, toOther}
	c.FrechetExcess = new(2 * (toMade - toOther) / (reference.variance + other.variance))
	c.DiversityRatio = &Measure{made.diversity / reference.diversity, other.diversity / reference.diversity}
	c.VarianceRatio = &Measure{made.variance / reference.variance, other.variance / reference.variance}

	realRows, groups := genuine.rows(class.real), genuine.set.Groups
	sameGroup := func(query, candidate int) bool { return groups[otherRows[query]] == groups[class.real[candidate]] }
	nearMade, err3 := neighbors.Search{K: 1}.Nearest(ctx, generated.rows(generatedRows), realRows)
	nearOther, err4 := neighbors.Search{K: 1, Skip: sameGroup}.Nearest(ctx, genuine.rows(otherRows), realRows)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return c, err
	}
	fromMade, fromOther := genuine.distancesPerEntry(nearMade), genuine.distancesPerEntry(nearOther)
	c.Nearest = &Measure{median(fromMade), median(fromOther)}
	isCopy := func(distance float64) bool { return distance < copyDistance*c.Nearest.Real }
	c.Copies = &Measure{float64(floats.Count(isCopy, fromMade)) / float64(c.Count), float64(floats.Count(isCopy, fromOther)) / float64(c.Count)}
	if closest := floats.MinIdx(fromMade); position < maxClosestPairs {
		c.Closest = []datasets.Thumbnail{
			generated.thumbnail(generatedRows[closest], position), genuine.thumbnail(class.real[nearMade[closest][0].Index], position),
		}
	}
	return c, nil
}

// distancesPerEntry returns the scaled distance from each query to its nearest neighbour, over √p.
func (p population) distancesPerEntry(nearest [][]neighbors.Neighbor) []float64 {
	root := math.Sqrt(float64(p.set.Dimension))
	return lists.Map(nearest, func(found []neighbors.Neighbor) float64 { return p.scale * float64(found[0].Distance) / root })
}

func median(values []float64) float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// moments are the mean and the covariance of a sample.
type moments struct {
	mean      []float64
	factor    *mat.Dense // F, with FᵀF the covariance over p
	variance  float64    // per entry
	diversity float64    // the exponential of the entropy of the covariance's eigenvalues
}

// momentsOf overwrites x.
func momentsOf(x *mat.Dense) (*moments, error) {
	n, p := x.Dims()
	m := &moments{mean: linalg.CentreRows(x, nil), factor: x}
	x.Scale(1/math.Sqrt(float64((n-1)*p)), x)
	values, err := linalg.Eigenvalues(linalg.Gram(1, x))
	for i, v := range values {
		values[i] = max(v, 0)
	}
	const rounding = 1e-12
	if total := floats.Sum(values); total > rounding {
		floats.Scale(1/total, values)
		m.variance, m.diversity = total, math.Exp(stat.Entropy(values))
	}
	return m, err
}

// frechet returns (‖μ − μ′‖² + tr Σ + tr Σ′ − 2 tr (ΣΣ′)^½)/p. The last trace is the sum of the singular
// values of FF′ᵀ, which has a row for each sample and not for each dimension.
func frechet(a, b *moments) (float64, error) {
	squares, err := linalg.Eigenvalues(linalg.Gram(1, linalg.Mul(a.factor, b.factor.T())))
	gap := floats.Distance(a.mean, b.mean, 2)
	distance := gap*gap/float64(len(a.mean)) + a.variance + b.variance
	for _, square := range squares {
		distance -= 2 * math.Sqrt(max(square, 0))
	}
	return max(distance, 0), err
}
