package rmt

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

const (
	// ExtraSpikes is how many more spikes than classes are sought, since real covariances have spikes of their own.
	ExtraSpikes = 10
	// The theory is for few spikes, so there are at least this many samples for each.
	samplesPerSpike = 4
	// Weights or eigenvalues that differ by under this share count as equal, and share one decomposition.
	closeShare = 0.03
)

// A Spike is an eigenvalue beyond the bulk.
type Spike struct {
	Value float64
	// Alignment is the expected [Alignment] of its eigenvector, with what chance adds to it.
	Alignment float64
	// Informative is whether the classes, chance aside, explain over 3(k − 1)/n of the eigenvector, or over half.
	Informative bool
}

// TwoClasses is the closed form of Seddik 2019 for two equal classes at ±μ with Σ = I, s = ‖μ‖² and c = p/n:
// G's largest eigenvalue, the alignment of its eigenvector, and the accuracy of clustering by its sign.
// Up to the phase transition at s = √c they are the bulk's edge, 0 and ½.
func TwoClasses(s, c float64) (spike, alignment, accuracy float64) {
	s = max(s, math.Sqrt(c))
	alignment = max(0, (1-c/(s*s))/(1+1/s))
	return (1 + s) * (1 + c/s) / c, alignment, math.Erfc(-math.Sqrt(alignment/(1-alignment)/2)) / 2
}

// A Spectrum is the predicted top of the spectrum of a Gram or kernel matrix.
type Spectrum struct {
	Edge   float64 // where the bulk ends
	Spikes []Spike // largest first; at most k + ExtraSpikes

	leading      moments
	eigenvectors []eigenvectorLaw // one for each spike, then noise up to k − 1
}

// Spectrum returns the spikes of G. They are the poles of the resolvent of Seddik 2019 (derived here): the j-th
// solves x = e_j(x), where e_j is the j-th eigenvalue of
//
//	A(x) = Σ_a (n_a/p) E[yyᵀ/(1 + τδ_a(−x))],    y a sample of class a and τ its scale
//
// This finds the spikes of the covariances as well as those of the means.
func (m *Mixture) Spectrum() (*Spectrum, error) {
	leading := m.moments
	leading.means, leading.factor = columns(m.means, 0, m.leadingSize()), columns(m.factor, 0, m.leadingSize())
	return findSpikes(leading, m.diagonal.without(m.leadingSize()))
}

// A term is one rank-one part of A(x): a sample behind estimated moments, or else a class's mean or a row of its factor.
type term struct {
	class int
	scale float64 // τ
	share float64 // of yyᵀ in the class's second moment
	mean  float64 // of y in the class's mean
}

// terms returns the terms of the second moments, and their vectors y as rows.
func (m *moments) terms() ([]term, *mat.Dense) {
	var terms []term
	for a := range m.counts {
		for i := m.start[a]; i < m.start[a+1]; i++ {
			t := term{class: a, scale: m.scaleOf(i), share: 1}
			if m.fitted != nil {
				t.share, t.mean = 1/m.fitted[a], 1/m.fitted[a]
			}
			terms = append(terms, t)
		}
	}
	if m.fitted != nil {
		return terms, m.samples()
	}
	for a := range m.counts {
		terms = append(terms, term{class: a, scale: 1, share: 1, mean: 1})
	}
	var rows mat.Dense
	rows.Stack(m.factor, m.means)
	return terms, &rows
}

// A spikeSearch has the class moments in full in the leading directions, and their diagonals in all.
type spikeSearch struct {
	leading moments
	terms   []term
	rows    *mat.Dense // each term's y
	bulk    diagonal
	count   int // of the eigenvectors that are followed

	// A's eigenvectors depend on the ratios of the classes' weights alone, which change slowly, so they are kept.
	ratios      []float64
	vectors     *mat.Dense // the v_j, as rows
	projections *mat.Dense // row j holds each term's yᵀv_j
}

// findSpikes takes the full moments in the leading directions, and the diagonals in the others.
func findSpikes(leading moments, others diagonal) (*Spectrum, error) {
	s, top, err := newSpikeSearch(leading, others)
	if err != nil {
		return nil, err
	}
	edge, err := s.separate(negligible * top)
	if err != nil {
		return nil, fmt.Errorf("the bulk's edge: %w", err)
	}
	spectrum := &Spectrum{Edge: edge.x, leading: s.leading}
	for j := range s.count {
		at, found, err := s.root(j, edge)
		if err != nil {
			return nil, fmt.Errorf("spike %d: %w", j+1, err)
		}
		if !found {
			break
		}
		law := s.eigenvector(j, at)
		spectrum.eigenvectors = append(spectrum.eigenvectors, law)
		spectrum.Spikes = append(spectrum.Spikes, s.spike(j, law))
	}
	for len(spectrum.eigenvectors) < min(len(leading.counts)-1, s.count) {
		spectrum.eigenvectors = append(spectrum.eigenvectors, s.bulkEigenvector(edge))
	}
	return spectrum, nil
}

// newSpikeSearch turns the leading moments to their own pooled eigenbasis, and returns the largest eigenvalue too.
func newSpikeSearch(leading moments, others diagonal) (*spikeSearch, float64, error) {
	stacked := leading.stacked()
	values, vectors, err := linalg.Eigen(linalg.Gram(1, stacked.T()))
	if err != nil {
		return nil, 0, err
	}
	leading.unstack(linalg.Mul(stacked, vectors))
	leading.scales = leading.poolLargeScales()
	s := &spikeSearch{leading: leading, bulk: others}
	s.terms, s.rows = leading.terms()
	s.bulk.d = append(leading.diagonals(), others.d...)
	s.bulk.repeats = append(ones(len(values)), others.repeats...)
	s.bulk.scales = leading.scaleLaws()
	k := len(leading.counts)
	most := min(k+ExtraSpikes, int(floats.Sum(leading.counts))/samplesPerSpike, len(values))
	s.count = max(most, min(k-1, len(values)), 1)
	return s, values[0], nil
}

// separate leaves the spikes' directions out of the bulk, and returns its edge. It starts with too many
// and keeps those that stay above the edge, but no fewer than an embedding needs.
func (s *spikeSearch) separate(floor float64) (aboveBulk, error) {
	all := s.bulk
	fewest := min(len(s.leading.counts)-1, s.count)
	for r := s.count; ; {
		s.bulk = all.without(r)
		edge, err := s.bulk.edge(floor)
		if err == nil {
			err = s.decompose(edge)
		}
		if err != nil {
			return aboveBulk{}, err
		}
		above := 0
		for j := range r {
			if e, _ := s.eigenvalue(j, edge); e > edge.x {
				above++
			}
		}
		if above = max(above, fewest); above == r {
			s.count = r
			return edge, nil
		}
		r = above
	}
}

// gain returns 1/(1 + (1 − q)τδ), by which the bulk magnifies a term, and its derivative in x.
func (s *spikeSearch) gain(t term, at aboveBulk) (gain, derivative float64) {
	scale := (1 - s.bulk.q[t.class]) * t.scale
	gain = 1 / (1 + scale*at.delta[t.class])
	return gain, -gain * gain * scale * at.rate[t.class]
}

// weight returns the weight of a term's yyᵀ in the pooled moment.
func (s *spikeSearch) weight(t term) float64 {
	return t.share * s.leading.counts[t.class] / s.leading.p
}

// eigenvalue returns e_j(x) = v_jᵀA(x)v_j and its derivative.
func (s *spikeSearch) eigenvalue(j int, at aboveBulk) (e, derivative float64) {
	for i, projection := range s.projections.RawRowView(j) {
		gain, slope := s.gain(s.terms[i], at)
		moment := s.weight(s.terms[i]) * projection * projection
		e += gain * moment
		derivative += slope * moment
	}
	return e, derivative
}

// decompose makes the vectors those of A(x), unless the classes' weights have kept their ratios.
func (s *spikeSearch) decompose(at aboveBulk) error {
	ratios, _ := s.bulk.weights(at.delta)
	floats.Scale(1/floats.Sum(ratios), ratios)
	if s.ratios != nil && withinTolerance(ratios, s.ratios, closeShare) {
		return nil
	}
	weighted := mat.DenseCopyOf(s.rows)
	for i, t := range s.terms {
		gain, _ := s.gain(t, at)
		floats.Scale(math.Sqrt(gain*s.weight(t)), weighted.RawRowView(i))
	}
	_, vectors, err := linalg.Eigen(linalg.Gram(1, weighted.T()))
	if err != nil {
		return err
	}
	s.ratios = ratios
	s.vectors = mat.DenseCopyOf(columns(vectors, 0, max(s.count, 1)).T())
	s.projections = linalg.Mul(s.vectors, s.rows.T())
	return nil
}

// root solves x = e_j(x) above the edge. It renews the eigenvectors only where e_j is clearly below the
// eigenvalue before it: close spikes must come from one decomposition, or they might share a vector.
func (s *spikeSearch) root(j int, edge aboveBulk) (at aboveBulk, found bool, err error) {
	if at, err = s.crossing(j, edge); err != nil {
		return at, false, err
	}
	own, _ := s.eigenvalue(j, at)
	if previous, _ := s.eigenvalue(max(j-1, 0), at); j == 0 || own < (1-closeShare)*previous {
		if err = s.decompose(at); err == nil {
			at, err = s.crossing(j, edge)
		}
	}
	return at, at.x > edge.x, err
}

// crossing finds x = e_j(x) by Newton's method, or returns the edge when that isn't above it.
// The right side is convex and falls to its value at δ = 0, so the steps rise to the root from there.
func (s *spikeSearch) crossing(j int, edge aboveBulk) (aboveBulk, error) {
	const (
		maxSteps  = 100 // The first steps are short where the edge is steep.
		tolerance = 1e-5
	)
	if e, _ := s.eigenvalue(j, edge); e <= edge.x {
		return edge, nil
	}
	zeros := make([]float64, len(edge.delta))
	limit, _ := s.eigenvalue(j, aboveBulk{math.Inf(1), zeros, zeros})
	at, x := edge, max(edge.x, limit)
	for range maxSteps {
		if x > edge.x {
			var ok bool
			if at, ok = s.bulk.solveAbove(x, nil); !ok {
				// Near the edge, a step from δ = 0 can overshoot the pole at the largest scale.
				if at, ok = s.bulk.solveAbove(x, edge.delta); !ok {
					break
				}
			}
		}
		e, derivative := s.eigenvalue(j, at)
		step := (e - x) / (1 - derivative)
		if math.Abs(step) < tolerance*x {
			return at, nil
		}
		x += step
	}
	return aboveBulk{}, ErrNoConvergence
}
