package transfer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// blockRows is how many samples are widened to float64 at a time.
const blockRows = 2048

// ErrConstant means that every sample has the same features.
var ErrConstant = errors.New("every image has the same features")

var errNotFinite = errors.New("the features hold NaN or Inf")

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
	return linalg.ScaleRows(linalg.Centred(lists.Pick(d.Rows, samples), d.mean), func(i int) float64 { return math.Sqrt(d.weights[d.Labels[samples[i]]]) })
}

// meanSquare returns the mean squared norm of a row of A.
func (d *design) meanSquare() (mean float64) {
	for block := range slices.Chunk(d.labelled, blockRows) {
		rows := d.rows(block).RawMatrix().Data
		mean += floats.Dot(rows, rows) / float64(len(d.labelled))
	}
	return mean
}

// wide says whether A has fewer rows than columns.
func (d *design) wide() bool { return len(d.labelled) < len(d.mean) }

// gram returns the smaller of AᵀA and AAᵀ.
func (d *design) gram(ctx context.Context) (gram *mat.SymDense, err error) {
	n, p := len(d.labelled), len(d.mean)
	if d.wide() {
		gram = linalg.Gram(1, d.rows(d.labelled))
	} else {
		gram = mat.NewSymDense(p, nil)
		for block := range slices.Chunk(d.labelled, blockRows) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			linalg.AddGram(gram, 1, d.rows(block).T())
		}
	}
	switch trace := mat.Trace(gram); {
	case math.IsNaN(trace) || math.IsInf(trace, 0):
		return nil, errNotFinite
	case trace <= 1e-18*float64(n)*floats.Dot(d.mean, d.mean):
		return nil, ErrConstant
	}
	return gram, ctx.Err()
}

// A spectrum is the decomposition A = U diag(√values) Vᵀ, without the directions that hold only rounding error.
// It keeps the smaller of U and V.
type spectrum struct {
	*design
	values  []float64 // largest first
	vectors *mat.Dense
}

func newSpectrum(ctx context.Context, d *design) (*spectrum, error) {
	gram, err := d.gram(ctx)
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
	return &spectrum{d, values[:rank], vectors.Slice(0, len(values), 0, rank).(*mat.Dense)}, ctx.Err()
}

// project sets z, which is zero, to the rows of AV for the given samples.
func (s *spectrum) project(z *mat.Dense, samples []int) {
	if !s.wide() {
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
	if !s.wide() {
		return linalg.Mul(s.means, s.vectors)
	}
	counts, means := s.counts(), mat.NewDense(len(s.Classes), len(s.values), nil)
	for place, i := range s.labelled {
		a := s.Labels[i]
		floats.AddScaled(means.RawRowView(a), 1/(float64(counts[a])*math.Sqrt(s.weights[a])), s.vectors.RawRowView(place))
	}
	return linalg.ScaleColumns(means, func(j int) float64 { return math.Sqrt(s.values[j]) })
}

func sliceRows(a *mat.Dense, start, end int) *mat.Dense {
	return a.Slice(start, end, 0, a.RawMatrix().Cols).(*mat.Dense)
}
