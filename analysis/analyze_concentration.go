package analysis

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// concentration measures how far the features are from their Gaussian twin. Each check is the size of an
// error, not a p-value, which any large sample would fail.
func (a *analyzer) concentration(ctx context.Context) error {
	observed, twin, err := a.pooledDeviations(ctx)
	if err != nil {
		return err
	}
	if len(observed.norms) < 100 {
		return errors.New("telling whether features are Gaussian needs 100 images, in classes of 20 or more")
	}
	if rootMeanSquare(twin.pairs) < 1e-6*math.Sqrt(a.x.tau) {
		return errors.New("the features don't vary within a class")
	}
	c := &Concentration{Tails: []Tail{
		newTail("norm", observed.norms, twin.norms),
		newTail("projection", slices.Concat(observed.axes...), slices.Concat(twin.axes...)),
		newTail("pair distance", observed.pairs, twin.pairs),
	}}
	// A limit is widened by what sampling noise alone could add.
	noise := 1 / math.Sqrt(float64(len(observed.norms)))
	if deltaError := a.result.Gram.DeltaError; deltaError != nil {
		margin := noise + meanOf(a.split.counts, func(count int) float64 { return 0.3 / float64(count) })
		c.check("class averages", "The relative error of the predicted δ.", *deltaError, 0.03+margin, 0.15+margin)
	}
	c.check("spread of single images", "How much each image's own δ varies within its class, as a multiple of the twin's.",
		rootMeanSquare(observed.deltas)/rootMeanSquare(twin.deltas), 1.2+5*noise, 6)
	heaviest := 0.0
	for _, tail := range c.Tails {
		heaviest = max(heaviest, min(tail.ExponentGaussian, 2)/tail.Exponent)
	}
	c.check("heavy tails", "The twin's tail exponent over that of the features, for the worst of norms, projections and pair distances.",
		heaviest, 1.2+10*noise, 1.8+10*noise)
	lumps, err := a.lumpiness(ctx)
	if err != nil {
		return err
	}
	if lumps > 0 {
		c.check("sub-clusters", "How many times more tightly the worst class falls into two to five groups than a Gaussian does.", lumps, 1.5, 3)
	}
	if clustering := a.result.Clustering; clustering != nil && clustering.HeldOut != nil {
		held := clustering.HeldOut
		margin := math.Hypot(held.ObservedSpread, *held.GaussianSpread) // About two standard errors.
		c.check("clustering", "The gap in clustering accuracy between the features and their twin.",
			math.Abs(held.Observed-*held.Gaussian), 0.05+margin, 0.15+margin)
	}
	c.conclude()
	a.result.Concentration = c
	return nil
}

func (c *Concentration) check(name, meaning string, value, yes, roughly float64) {
	c.Checks = append(c.Checks, GaussianCheck{name, meaning, value, yes, roughly, grade(value, yes, roughly, "yes", "roughly", "no")})
}

// pooledDeviations measures every rotation's held-out sample and its first twin.
func (a *analyzer) pooledDeviations(ctx context.Context) (observed, twin deviations, err error) {
	pairs, err := eachRotation(ctx, a, func(r *rotation) (pair [2]deviations, err error) {
		if pair[0], err = a.measure(r.held, r.observed); err != nil {
			return pair, err
		}
		seen, err := rmt.Observe(r.twins[0].gram, a.set.Dimension, a.split.labels)
		if err != nil {
			return pair, err
		}
		pair[1], err = a.measure(r.twins[0], seen)
		return pair, err
	})
	for _, pair := range pairs {
		observed.add(pair[0], pair[1])
		twin.add(pair[1], pair[1])
	}
	return observed, twin, err
}

// lumpiness returns that of the worst class with 40 samples or more, or 0 if there is none.
// Without classes it looks at the clusters that were found, which are lumps by design.
func (a *analyzer) lumpiness(ctx context.Context) (float64, error) {
	const fewest, most = 40, 400
	members := map[int][]int{}
	for i, class := range a.split.labels {
		for _, rows := range a.split.rows {
			if len(a.set.Classes) < 2 && a.found != nil {
				class = a.found[rows[i]]
			}
			members[class] = append(members[class], rows[i])
		}
	}
	classes := slices.Sorted(maps.Keys(members))
	ratios, err := gather(ctx, len(classes), func(i int) (float64, error) {
		if rows := members[classes[i]]; len(rows) >= fewest {
			return classLumpiness(a.x.rows(rows[:min(len(rows), most)]), a.Seed)
		}
		return 0, nil
	})
	return slices.Max(append(ratios, 0)), err
}

// classLumpiness puts c centres in the c − 1 leading principal components of one class, for c from 2 to 5.
// It returns the largest ratio of what they leave unexplained in a Gaussian with the same variances to what
// they leave in the class.
func classLumpiness(x *mat.Dense, seed uint64) (float64, error) {
	gram := linalg.Gram(1, x)
	cluster.Centre(gram)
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
			points = whiten(points.Slice(0, n, 0, dims).(*mat.Dense))
			points.Apply(func(_, j int, v float64) float64 { return v * math.Sqrt(values[j]/values[0]) }, points)
			partition, err := cluster.KMeans(points, dims+1, seed)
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
