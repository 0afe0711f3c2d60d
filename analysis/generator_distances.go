package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/transfer"
)

const (
	leastCompared, mostCompared = 4, 500 // images in each sample of a class
	mostClosest                 = 20     // classes that show their closest pair
	copyDistance                = 1.0 / 3
)

// compareClass measures a generated sample against a real one, and another real sample against that for the floor.
// All three are equally large, so that the bias of small samples is the same in both numbers.
func (s *study) compareClass(pair classPair, position int) (ClassComparison, error) {
	c := ClassComparison{Name: pair.name}
	if label, ok := s.labels[pair.name]; ok {
		c.Label = &label
	}
	half := len(pair.real) / 2
	for groups := s.real.set.Groups; half > 0 && groups[pair.real[half-1]] == groups[pair.real[half]]; {
		half--
	}
	if c.Count = min(half, len(pair.generated), mostCompared); c.Count < leastCompared {
		return c, nil
	}
	otherRows, generatedRows := pair.real[half:][:c.Count], pair.generated[:c.Count]
	genuine, err1 := newCloud(s.real.x.rows(pair.real[:c.Count]))
	other, err2 := newCloud(s.real.x.rows(otherRows))
	generated, err3 := newCloud(s.generated.x.rows(generatedRows))
	if err := cmp.Or(err1, err2, err3); err != nil || genuine.variance == 0 {
		return c, err
	}
	toGenerated, err1 := frechet(genuine, generated)
	toOther, err2 := frechet(genuine, other)
	c.Frechet = &Floored{toGenerated, toOther}
	c.RankRatio = &Floored{generated.rank / genuine.rank, other.rank / genuine.rank}
	c.VarianceRatio = &Floored{generated.variance / genuine.variance, other.variance / genuine.variance}

	near, neighbours := s.nearest(s.generated, generatedRows, pair.real)
	floor, _ := s.nearest(s.real, otherRows, pair.real)
	c.Nearest = &Floored{median(near), median(floor)}
	copies := func(distances []float64) float64 {
		return float64(floats.Count(func(d float64) bool { return d < copyDistance*c.Nearest.Real }, distances)) / float64(c.Count)
	}
	c.Copies = &Floored{copies(near), copies(floor)}
	if closest := floats.MinIdx(near); position < mostClosest {
		c.Closest = []Thumbnail{s.generated.thumbnail(generatedRows[closest], position), s.real.thumbnail(neighbours[closest], position)}
	}
	return c, cmp.Or(err1, err2)
}

// cloud is a sample with its moments.
type cloud struct {
	mean     []float64
	factor   *mat.Dense // F, with FᵀF the covariance over p
	variance float64    // per entry
	rank     float64    // the exponential of the entropy of the covariance's eigenvalues
}

func newCloud(x *mat.Dense) (*cloud, error) {
	n, p := x.Dims()
	c := &cloud{mean: centreRows(x), factor: x}
	x.Scale(1/math.Sqrt(float64((n-1)*p)), x)
	values, err := linalg.Eigenvalues(linalg.Gram(1, x))
	for i, v := range values {
		values[i] = max(v, 0)
	}
	const rounding = 1e-12
	if total := floats.Sum(values); total > rounding {
		floats.Scale(1/total, values)
		c.variance, c.rank = total, math.Exp(stat.Entropy(values))
	}
	return c, err
}

// centreRows subtracts the mean row, and returns it.
func centreRows(x *mat.Dense) []float64 {
	n, p := x.Dims()
	mean := make([]float64, p)
	for i := range n {
		floats.AddScaled(mean, 1/float64(n), x.RawRowView(i))
	}
	for i := range n {
		floats.Sub(x.RawRowView(i), mean)
	}
	return mean
}

// frechet returns (‖μ − μ′‖² + tr Σ + tr Σ′ − 2 tr (ΣΣ′)^½)/p. The last trace is the sum of the singular
// values of FF′ᵀ, which has a row for each sample and not for each dimension.
func frechet(a, b *cloud) (float64, error) {
	squares, err := linalg.Eigenvalues(linalg.Gram(1, linalg.Mul(a.factor, b.factor.T())))
	gap := floats.Distance(a.mean, b.mean, 2)
	distance := gap*gap/float64(len(a.mean)) + a.variance + b.variance
	for _, square := range squares {
		distance -= 2 * math.Sqrt(max(square, 0))
	}
	return max(distance, 0), err
}

// nearest finds, for each of a kind's rows, the nearest of some real rows and its distance per entry.
// A real image is not compared with those of its own group.
func (s *study) nearest(k *kind, rows, genuine []int) (distances []float64, neighbours []int) {
	x, groups := k.x.rows(rows), s.real.set.Groups
	distances, neighbours = slices.Repeat([]float64{math.Inf(1)}, len(rows)), make([]int, len(rows))
	for block := range slices.Chunk(genuine, 1024) {
		y := s.real.x.rows(block)
		products, norms := linalg.Mul(x, y.T()), make([]float64, len(block))
		for j := range norms {
			norms[j] = floats.Dot(y.RawRowView(j), y.RawRowView(j))
		}
		for i, row := range rows {
			for j, product := range products.RawRowView(i) {
				if d := norms[j] - 2*product; d < distances[i] && (k != s.real || groups[row] != groups[block[j]]) {
					distances[i], neighbours[i] = d, block[j]
				}
			}
		}
	}
	for i, d := range distances {
		distances[i] = math.Sqrt(max(d+floats.Dot(x.RawRowView(i), x.RawRowView(i)), 0) / float64(k.set.Dimension))
	}
	return distances, neighbours
}

func median(values []float64) float64 {
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// recognise asks a probe that was trained on the real images what each generated one shows.
func (s *study) recognise(ctx context.Context, pairs []classPair) error {
	genuine, probe := s.real.set, s.real.analysis.Probe
	if probe == nil {
		return nil
	}
	classifier, err := transfer.Train(ctx, samplesOf(genuine), s.Seed)
	if err != nil {
		return err
	}
	seen, err := classifier.Predict(slices.Collect(slices.Chunk(s.generated.set.Values, genuine.Dimension)))
	if err != nil {
		return err
	}
	shares := func(rows []int) []float64 {
		counts := make([]float64, len(genuine.Classes))
		for _, row := range rows {
			counts[seen[row]]++
		}
		floats.Scale(1/float64(len(rows)), counts)
		return counts
	}
	if s.labels == nil {
		counts := genuine.Counts()
		for class, share := range shares(pairs[0].generated) {
			s.report.Coverage = append(s.report.Coverage, ClassShare{genuine.Classes[class], Floored{share, float64(counts[class]) / float64(genuine.Len())}})
		}
		return nil
	}
	var scored []*Floored
	for i, pair := range pairs {
		c, given := &s.report.ByClass[i], shares(pair.generated)
		c.RecognisedAs = genuine.Classes[floats.MaxIdx(given)]
		if at := slices.IndexFunc(probe.Classes, func(score transfer.ClassScore) bool { return score.Name == pair.name }); at >= 0 {
			c.Recognised = &Floored{given[slices.Index(genuine.Classes, pair.name)], probe.Classes[at].Accuracy}
			scored = append(scored, c.Recognised)
		}
	}
	if len(scored) > 0 {
		s.report.Recognised = &Floored{
			meanOf(scored, func(f *Floored) float64 { return f.Generated }),
			meanOf(scored, func(f *Floored) float64 { return f.Real }),
		}
	}
	return nil
}
