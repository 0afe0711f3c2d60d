package transfer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

const (
	// maxOrder limits the smaller of the number of samples and of dimensions, the order of the matrix to decompose.
	maxOrder = 8192
	// blockRows is how many samples are widened to float64 at a time.
	blockRows = 2048
)

// ErrConstant means that every sample has the same features.
var ErrConstant = errors.New("every image has the same features")

// A design is the matrix A whose row i is √w_i (x_i − x̄), with x̄ the mean under the weights w.
type design struct {
	Samples
	labelled []int     // the samples that are rows of A
	weights  []float64 // by class; they sum to len(labelled) over the samples
	mean     []float64
	means    *mat.Dense // by class, less mean; zero for a class without samples
}

// newDesign gives each class the same total weight if balanced, and otherwise each sample.
func newDesign(s Samples, balanced bool) *design {
	counts := s.counts()
	k, n := present(counts)
	p := len(s.Rows[0])
	d := &design{Samples: s, weights: make([]float64, len(counts)), mean: make([]float64, p), means: mat.NewDense(len(counts), p, nil)}
	for i, a := range s.Labels {
		if a >= 0 {
			d.labelled = append(d.labelled, i)
			sum := d.means.RawRowView(a)
			for j, x := range s.Rows[i] {
				sum[j] += float64(x)
			}
		}
	}
	for a, count := range counts {
		if count > 0 {
			d.weights[a] = 1
			if balanced {
				d.weights[a] = float64(n) / float64(k*count)
			}
			floats.AddScaled(d.mean, d.weights[a]/float64(n), d.means.RawRowView(a))
		}
	}
	for a, count := range counts {
		if count > 0 {
			floats.Scale(1/float64(count), d.means.RawRowView(a))
			floats.Sub(d.means.RawRowView(a), d.mean)
		}
	}
	return d
}

// rows returns the rows of A for the given samples.
func (d *design) rows(samples []int) *mat.Dense {
	return centred(pick(d.Rows, samples), d.mean, func(i int) float64 { return math.Sqrt(d.weights[d.Labels[samples[i]]]) })
}

// centred returns the matrix of scale(i)·(rows[i] − mean).
func centred(rows [][]float32, mean []float64, scale func(i int) float64) *mat.Dense {
	a := mat.NewDense(len(rows), len(mean), nil)
	parallel.For(len(rows), func(i int) {
		row, factor := a.RawRowView(i), scale(i)
		for j, x := range rows[i] {
			row[j] = factor * (float64(x) - mean[j])
		}
	})
	return a
}

// gram returns the smaller of AᵀA and AAᵀ, and in the second case A too.
func (d *design) gram() (gram *mat.SymDense, wide *mat.Dense, err error) {
	n, p := len(d.labelled), len(d.mean)
	if min(n, p) > maxOrder {
		return nil, nil, fmt.Errorf("%d samples of %d dimensions are too many: one of the two must be %d or less; take a pooled layer or fewer images", n, p, maxOrder)
	}
	if n < p {
		wide = d.rows(d.labelled)
		gram = linalg.Gram(1, wide)
	} else {
		gram = mat.NewSymDense(p, nil)
		for start := 0; start < n; start += blockRows {
			linalg.AddGram(gram, 1, d.rows(d.labelled[start:min(n, start+blockRows)]).T())
		}
	}
	switch trace := mat.Trace(gram); {
	case math.IsNaN(trace) || math.IsInf(trace, 0):
		return nil, nil, errors.New("the features hold NaN or Inf")
	case trace <= 1e-18*float64(n)*floats.Dot(d.mean, d.mean):
		return nil, nil, ErrConstant
	}
	return gram, wide, nil
}

// A spectrum is the decomposition A = U diag(√values) Vᵀ, without the directions that hold only rounding error.
// It keeps the smaller of U and V.
type spectrum struct {
	*design
	values  []float64 // largest first
	vectors *mat.Dense
	wide    *mat.Dense // A, if vectors is U
}

func newSpectrum(d *design) (*spectrum, error) {
	gram, wide, err := d.gram()
	if err != nil {
		return nil, err
	}
	values, vectors, err := linalg.Eigen(gram)
	if err != nil {
		return nil, err
	}
	rank := len(values)
	for values[rank-1] < 1e-11*values[0] {
		rank--
	}
	return &spectrum{d, values[:rank], vectors.Slice(0, len(values), 0, rank).(*mat.Dense), wide}, nil
}

// project sets z, which is zero, to the rows of AV for the given samples.
func (s *spectrum) project(z *mat.Dense, samples []int) {
	if s.wide == nil {
		for start := 0; start < len(samples); start += blockRows {
			end := min(len(samples), start+blockRows)
			linalg.AddMul(sliceRows(z, start, end), 1, s.rows(samples[start:end]), s.vectors)
		}
		return
	}
	for row, i := range samples {
		place, _ := slices.BinarySearch(s.labelled, i)
		for j, u := range s.vectors.RawRowView(place) {
			z.Set(row, j, u*math.Sqrt(s.values[j]))
		}
	}
}

// projectedMeans returns the class means times V.
func (s *spectrum) projectedMeans() *mat.Dense {
	if s.wide == nil {
		return linalg.Mul(s.means, s.vectors)
	}
	counts, means := s.counts(), mat.NewDense(len(s.Classes), len(s.values), nil)
	for place, i := range s.labelled {
		a := s.Labels[i]
		floats.AddScaled(means.RawRowView(a), 1/(float64(counts[a])*math.Sqrt(s.weights[a])), s.vectors.RawRowView(place))
	}
	return scaleColumns(means, func(j int) float64 { return math.Sqrt(s.values[j]) })
}

// expand returns V·cᵀ.
func (s *spectrum) expand(c *mat.Dense) *mat.Dense {
	if s.wide == nil {
		return linalg.Mul(s.vectors, c.T())
	}
	return linalg.Mul(s.wide.T(), linalg.Mul(s.vectors, scaleColumns(c, func(j int) float64 { return 1 / math.Sqrt(s.values[j]) }).T()))
}

func sliceRows(a *mat.Dense, start, end int) *mat.Dense {
	return a.Slice(start, end, 0, a.RawMatrix().Cols).(*mat.Dense)
}

// scaleColumns returns a copy of a with column j times factor(j).
func scaleColumns(a *mat.Dense, factor func(j int) float64) *mat.Dense {
	rows, columns := a.Dims()
	factors := make([]float64, columns)
	for j := range factors {
		factors[j] = factor(j)
	}
	scaled := mat.NewDense(rows, columns, nil)
	for i := range rows {
		floats.MulTo(scaled.RawRowView(i), a.RawRowView(i), factors)
	}
	return scaled
}
