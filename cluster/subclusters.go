package cluster

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

const (
	// A class is searched for sub-clusters on this many of its samples. Fewer fall into groups by luck.
	minSubclusterSamples, maxSubclusterSamples = 40, 400
	// The search is in up to this many principal components, for one more sub-cluster than that.
	subclusterAxes = 4
	// Over the root of the sample size, this is what luck adds to the ratio.
	subclusterNoise = 4
	// Two equal lumps 4 deviations apart give a ratio of 1.9, and 6 apart 3.6.
	gaussianSubclusters, roughSubclusters = 1.5, 3
)

// CheckGaussian is [rmt.CheckConcentration] and, where there are classes, a search for sub-clusters in each.
func CheckGaussian(ctx context.Context, samples rmt.Samples) (*rmt.Concentration, error) {
	c, err := rmt.CheckConcentration(samples)
	if err != nil {
		return nil, err
	}
	classes := samples.LargestClasses(minSubclusterSamples)
	if len(samples.Classes) < 2 || len(classes) == 0 {
		return c, nil
	}
	ratios, err := collect.Parallel(ctx, len(classes), func(a int) (float64, error) {
		return subclusterRatio(linalg.PickRows(samples.X, classes[a][:min(len(classes[a]), maxSubclusterSamples)]))
	})
	if err != nil {
		return nil, err
	}
	c.Add(rmt.CheckSubclusters, slices.Max(ratios), gaussianSubclusters, roughSubclusters)
	return c, nil
}

// subclusterRatio puts c centres in the c − 1 leading principal components of one class, for c from 2 to 5.
// It returns the largest ratio of what they leave unexplained in a Gaussian with the same variances to what
// they leave in the class.
func subclusterRatio(x *mat.Dense) (float64, error) {
	const seed = 0     // The answer is a property of the features, not of a draw.
	const floor = 1e-6 // Lumps that are points leave nothing.
	gram := linalg.Gram(1, x)
	Centre(gram)
	values, scores, err := linalg.TopEigen(gram, subclusterAxes, seed)
	if err != nil {
		return 0, err
	}
	n, rng := gram.SymmetricDim(), rand.New(rand.NewPCG(seed, 0x1b))
	gaussian := mat.NewDense(n, len(values), nil)
	gaussian.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, gaussian)
	worst := 1.0
	for dims := 1; dims <= len(values) && values[dims-1] > negligible*values[0]; dims++ {
		var left [2]float64
		for i, points := range []*mat.Dense{scores, gaussian} {
			points = rmt.Standardise(points.Slice(0, n, 0, dims).(*mat.Dense))
			points.Apply(func(_, j int, v float64) float64 { return v * math.Sqrt(values[j]/values[0]) }, points)
			partition, err := KMeans(points, dims+1, seed)
			if err != nil {
				return 0, err
			}
			left[i] = floats.Sum(partition.Distances) / float64(n)
		}
		worst = max(worst, left[1]/(left[0]+floor)/(1+subclusterNoise/math.Sqrt(float64(n))))
	}
	return worst, nil
}
