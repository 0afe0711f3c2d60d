package rmt

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A column is the law of one unit eigenvector: its entry for a sample x of class a is
// gain[a]·xᵀv plus normal noise of variance noise[a].
type column struct {
	value       float64
	v           []float64
	gain, noise []float64
}

// column returns the law of spike j's eigenvector:
//
//	gain_a = (ω_a/n_a)·√(p/(x(1 − e_j′)))
//
// The noise takes the rest of the unit norm, and the classes share it as they do ω′.
func (s *spikeSearch) column(j int, at exterior) column {
	c := s.noiseColumn(at)
	copy(c.v, s.vectors.RawRowView(j))
	scale, left := math.Sqrt(s.head.p/at.x/(1-floats.Dot(at.slope, s.along[j]))), 1.0
	for a, n := range s.head.counts {
		c.gain[a] = at.omega[a] / n * scale
		left -= n * c.gain[a] * c.gain[a] * s.along[j][a]
	}
	floats.Scale(max(left, 0), c.noise)
	return c
}

// noiseColumn returns the law of an eigenvector of the bulk. Where there is no bulk it is zero.
func (s *spikeSearch) noiseColumn(at exterior) column {
	k, dims := s.head.means.Dims()
	c := column{at.x, make([]float64, dims), make([]float64, k), make([]float64, k)}
	if total := floats.Sum(at.slope); total < 0 {
		for a, n := range s.head.counts {
			c.noise[a] = max(at.slope[a]/total, 0) / n
		}
	}
	return c
}

// spike sums a column's class means into its alignment.
func (s *spikeSearch) spike(j int, c column) Spike {
	k, n := float64(len(c.gain)), floats.Sum(s.head.counts)
	var signal, overall, chance float64
	for a, count := range s.head.counts {
		mean := floats.Dot(s.head.means.RawRowView(a), c.v)
		signal += count * (c.gain[a] * mean) * (c.gain[a] * mean)
		overall += count * c.gain[a] * mean
		// A sample's class mean varies too. An estimated mean has a share q of that variance in it already.
		variance := (1-s.bulk.q[a])*c.gain[a]*c.gain[a]*(s.along[j][a]-mean*mean) + c.noise[a]
		chance += variance * (1 - count/n)
	}
	return Spike{c.value, min(signal+chance, 1), k > 1 && signal-overall*overall/n > min(3*(k-1)/n, 0.5)}
}

// Draw returns one draw of the predicted leading eigenvectors, as columns, with the class of each row.
// There is a column for each spike, and at least k − 1 where the rank allows. Each is scaled by the root of its
// eigenvalue in the linear model, so that the principal axes of a draw mix close spikes as a real sample does.
//
// Estimated moments lend their own samples for x, which keeps the shape of a class that isn't Gaussian.
// It returns nil for one class with no spike.
func (s *Spectrum) Draw(rng *rand.Rand) (*mat.Dense, []int) {
	if len(s.columns) == 0 {
		return nil, nil
	}
	dims := len(s.columns[0].v)
	vectors := mat.NewDense(len(s.columns), dims, nil)
	for j, c := range s.columns {
		vectors.SetRow(j, c.v)
	}
	samples, labels := s.head.draw(rng)
	rows := linalg.Mul(samples, vectors.T())
	for j, c := range s.columns {
		for i, a := range labels {
			rows.Set(i, j, math.Sqrt(c.value)*(c.gain[a]*rows.At(i, j)+math.Sqrt(c.noise[a])*rng.NormFloat64()))
		}
	}
	return rows, labels
}

// draw returns n_a samples of each class: some of those behind estimated moments, or else Gaussian ones.
func (m *moments) draw(rng *rand.Rand) (*mat.Dense, []int) {
	samples := mat.NewDense(int(floats.Sum(m.counts)), m.means.RawMatrix().Cols, nil)
	var labels []int
	for a, count := range m.counts {
		order := rng.Perm(m.start[a+1] - m.start[a])
		for i := range int(count) {
			row := samples.RawRowView(len(labels))
			copy(row, m.means.RawRowView(a))
			labels = append(labels, a)
			if m.fitted != nil {
				floats.AddScaled(row, math.Sqrt(m.fitted[a]), m.factor.RawRowView(m.start[a]+order[i]))
				continue
			}
			for _, j := range order {
				floats.AddScaled(row, rng.NormFloat64(), m.factor.RawRowView(m.start[a]+j))
			}
		}
	}
	return samples, labels
}
