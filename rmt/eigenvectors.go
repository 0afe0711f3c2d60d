package rmt

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A spike is informative when the classes explain this many times what chance would, (k − 1)/n, or this share.
// White noise then has none.
const informativeOverChance, informativeShare = 3, 0.5

// An eigenvectorLaw is the law of one unit eigenvector: its entry for a sample y is
// gain·yᵀv plus normal noise. The gain and the noise's variance are listed by [term].
type eigenvectorLaw struct {
	value       float64
	v           []float64
	gain, noise []float64
}

// eigenvector returns the law of spike j's eigenvector, from the residue of the resolvent (derived here):
//
//	gain = 1/((1 + τδ)·√(px(1 − e_j′)))
//
// The noise takes the rest of the unit norm.
func (s *spikeSearch) eigenvector(j int, at aboveBulk) eigenvectorLaw {
	law := s.bulkEigenvector(at)
	copy(law.v, s.vectors.RawRowView(j))
	_, derivative := s.eigenvalue(j, at)
	norm, left := math.Sqrt(s.leading.p*at.x*(1-derivative)), 1.0
	for i, t := range s.terms {
		gain, _ := s.gain(t, at)
		law.gain[i] = gain / norm
		entry := law.gain[i] * s.projections.At(j, i)
		left -= s.leading.counts[t.class] * t.share * entry * entry
	}
	floats.Scale(max(left, 0), law.noise)
	return law
}

// bulkEigenvector returns the law of an eigenvector that is all noise. The samples share it as they do the
// derivative of their gains. Where there is no bulk it is zero.
func (s *spikeSearch) bulkEigenvector(at aboveBulk) eigenvectorLaw {
	law := eigenvectorLaw{at.x, make([]float64, s.rows.RawMatrix().Cols), make([]float64, len(s.terms)), make([]float64, len(s.terms))}
	total := 0.0
	for i, t := range s.terms {
		_, derivative := s.gain(t, at)
		law.noise[i] = max(-derivative, 0)
		total += s.leading.counts[t.class] * t.mean * law.noise[i]
	}
	if total > 0 {
		floats.Scale(1/total, law.noise)
	}
	return law
}

// spike sums an eigenvector's class means into its alignment.
func (s *spikeSearch) spike(j int, law eigenvectorLaw) Spike {
	counts := s.leading.counts
	means, squares, noises := make([]float64, len(counts)), make([]float64, len(counts)), make([]float64, len(counts))
	for i, t := range s.terms {
		entry := law.gain[i] * s.projections.At(j, i)
		means[t.class] += t.mean * entry
		squares[t.class] += t.share * entry * entry
		noises[t.class] += t.mean * law.noise[i]
	}
	k, n := float64(len(counts)), floats.Sum(counts)
	var signal, overall, chance float64
	for a, mean := range means {
		signal += counts[a] * mean * mean
		overall += counts[a] * mean
		// A sample's class mean varies too. An estimated mean has a share q of that variance in it already.
		variance := (1-s.bulk.q[a])*(squares[a]-mean*mean) + noises[a]
		chance += variance * (1 - counts[a]/n)
	}
	informative := k > 1 && signal-overall*overall/n > min(informativeOverChance*(k-1)/n, informativeShare)
	return Spike{law.value, min(signal+chance, 1), informative}
}

// Draw returns one draw of the predicted leading eigenvectors, as columns, with the class of each row.
// There is a column for each spike, and at least k − 1 where the rank allows. Each is scaled by the root of its
// eigenvalue in the linear model, so that the principal axes of a draw mix close spikes as a real sample does.
//
// Estimated moments lend their own samples for y, which keeps the shape of a class that isn't Gaussian.
// It returns nil for one class with no spike.
func (s *Spectrum) Draw(rng *rand.Rand) (*mat.Dense, []int) {
	if len(s.eigenvectors) == 0 {
		return nil, nil
	}
	vectors := mat.NewDense(len(s.eigenvectors), len(s.eigenvectors[0].v), nil)
	for j, law := range s.eigenvectors {
		vectors.SetRow(j, law.v)
	}
	samples, labels, terms := s.leading.draw(rng)
	rows := linalg.Mul(samples, vectors.T())
	for j, law := range s.eigenvectors {
		for i, t := range terms {
			rows.Set(i, j, math.Sqrt(law.value)*(law.gain[t]*rows.At(i, j)+math.Sqrt(law.noise[t])*rng.NormFloat64()))
		}
	}
	return rows, labels
}

// draw returns n_a samples of each class: some of those behind estimated moments, or else Gaussian ones.
// With each come its class and the index of its [term], which for a Gaussian one is that of the class's mean.
func (m *moments) draw(rng *rand.Rand) (samples *mat.Dense, labels, terms []int) {
	for a, count := range m.counts {
		labels = append(labels, slices.Repeat([]int{a}, int(count))...)
	}
	samples = linalg.PickRows(m.means, labels)
	if m.fitted != nil {
		terms = m.pickSamples(rng)
		for i, a := range labels {
			floats.AddScaled(samples.RawRowView(i), math.Sqrt(m.fitted[a]), m.factor.RawRowView(terms[i]))
		}
		return samples, labels, terms
	}
	for i, a := range labels {
		terms = append(terms, m.start[len(m.counts)]+a)
		for j := m.start[a]; j < m.start[a+1]; j++ {
			floats.AddScaled(samples.RawRowView(i), rng.NormFloat64(), m.factor.RawRowView(j))
		}
	}
	return samples, labels, terms
}
