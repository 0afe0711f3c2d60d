package cluster

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/collect"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// CheckGaussian adds to [rmt.HoldOut.Concentration] the checks that need clustering. Where clusters isn't nil, it
// takes the place of the classes in the search for sub-clusters. held may be nil.
func CheckGaussian(ctx context.Context, c *rmt.Concentration, x mat.Matrix, h *rmt.HoldOut, clusters []int, held *HeldOut) error {
	members := map[int][]int{}
	for i, class := range h.Labels {
		for _, f := range h.Folds {
			if clusters != nil {
				class = clusters[f.Rows[i]]
			}
			members[class] = append(members[class], f.Rows[i])
		}
	}
	const fewest, most = 40, 400
	classes := slices.Sorted(maps.Keys(members))
	ratios, err := collect.Parallel(ctx, len(classes), func(i int) (float64, error) {
		if rows := members[classes[i]]; len(rows) >= fewest {
			return subclusterRatio(linalg.PickRows(x, rows[:min(len(rows), most)]), h.Seed)
		}
		return 0, nil
	})
	if err != nil {
		return err
	}
	if worst := slices.Max(ratios); worst > 0 {
		c.Add(rmt.CheckSubclusters, worst, 1.5, 3)
	}
	if held != nil {
		margin := math.Hypot(held.ObservedSpread, *held.GaussianSpread) // About two standard errors.
		c.Add(rmt.CheckClustering, math.Abs(held.Observed-*held.Gaussian), 0.05+margin, 0.15+margin)
		if c.Answer == rmt.No {
			held.Lead = ByGaussianTwin
		}
	}
	return nil
}

// subclusterRatio puts c centres in the c − 1 leading principal components of one class, for c from 2 to 5.
// It returns the largest ratio of what they leave unexplained in a Gaussian with the same variances to what
// they leave in the class.
func subclusterRatio(x *mat.Dense, seed uint64) (float64, error) {
	gram := linalg.Gram(1, x)
	Centre(gram)
	values, scores, err := linalg.TopEigen(gram, 4, seed)
	if err != nil {
		return 0, err
	}
	n, rng := gram.SymmetricDim(), rand.New(rand.NewPCG(seed, 0x1b))
	gaussian := mat.NewDense(n, len(values), nil)
	gaussian.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, gaussian)
	worst := 1.0
	for dims := 1; dims <= len(values) && values[dims-1] > 1e-10*values[0]; dims++ {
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
		// Few samples fall into groups by luck.
		worst = max(worst, left[1]/(left[0]+1e-6)/(1+4/math.Sqrt(float64(n))))
	}
	return worst, nil
}
