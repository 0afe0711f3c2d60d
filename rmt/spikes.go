package rmt

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// A Spike is an eigenvalue beyond the bulk.
type Spike struct {
	Value float64
	// Alignment is the expected [Alignment] of its eigenvector, with what chance adds to it.
	Alignment float64
	// Informative is whether the classes, chance aside, explain over 3(k − 1)/n of the eigenvector, or over half.
	Informative bool
}

// TwoClasses is the closed form for two equal classes at ±μ with Σ = I, s = ‖μ‖² and c = p/n: G's largest
// eigenvalue, the alignment of its eigenvector, and the accuracy of clustering by its sign.
// Up to the phase transition at s = √c they are the bulk's edge, 0 and ½.
func TwoClasses(s, c float64) (spike, alignment, accuracy float64) {
	s = max(s, math.Sqrt(c))
	alignment = max(0, (1-c/(s*s))/(1+1/s))
	return (1 + s) * (1 + c/s) / c, alignment, math.Erfc(-math.Sqrt(alignment/(1-alignment)/2)) / 2
}

// A Spectrum is the predicted top of the spectrum of a Gram or kernel matrix.
type Spectrum struct {
	Edge   float64 // where the bulk ends
	Spikes []Spike // largest first; at most k + 10

	head    moments
	columns []column // one for each spike, then noise up to k − 1
}

// Spectrum returns the spikes of G. The j-th solves x = e_j(x), where e_j is the j-th eigenvalue of
//
//	A(x) = Σ_a ω_a(x)(Σ_a + μ_aμ_aᵀ),    ω_a(x) = (n_a/p)/(1 + δ_a(−x))
//
// This finds the spikes of the covariances as well as those of the means.
func (m *Mixture) Spectrum() (*Spectrum, error) {
	head := m.moments
	head.means, head.factor = columns(m.means, 0, m.headSize()), columns(m.factor, 0, m.headSize())
	return findSpikes(head, m.bulk.without(m.headSize()))
}

// A spikeSearch has the class moments in full in the leading directions, and their diagonals in all.
type spikeSearch struct {
	head   moments
	second []*mat.Dense // Σ_a + μ_aμ_aᵀ
	bulk   diagonal

	// A's eigenvectors depend on the ratios of the ω_a alone, which change slowly, so they are kept.
	ratios  []float64
	vectors *mat.Dense  // as rows
	along   [][]float64 // along[j][a] = v_jᵀ second[a] v_j, so that e_j = ωᵀalong[j]
}

func findSpikes(head moments, tail diagonal) (*Spectrum, error) {
	s, top, err := newSpikeSearch(head, tail)
	if err != nil {
		return nil, err
	}
	edge, err := s.separate(negligible * top)
	if err != nil {
		return nil, fmt.Errorf("the bulk's edge: %w", err)
	}
	spectrum := &Spectrum{Edge: edge.x, head: s.head}
	for j := range s.along {
		at, found, err := s.root(j, edge)
		if err != nil {
			return nil, fmt.Errorf("spike %d: %w", j+1, err)
		}
		if !found {
			break
		}
		c := s.column(j, at)
		spectrum.columns, spectrum.Spikes = append(spectrum.columns, c), append(spectrum.Spikes, s.spike(j, c))
	}
	for len(spectrum.columns) < min(len(head.counts)-1, len(s.along)) {
		spectrum.columns = append(spectrum.columns, s.noiseColumn(edge))
	}
	return spectrum, nil
}

// newSpikeSearch turns the head to its own pooled eigenbasis, and returns the largest eigenvalue too.
func newSpikeSearch(head moments, tail diagonal) (*spikeSearch, float64, error) {
	stacked := head.stacked()
	values, vectors, err := linalg.Eigen(linalg.Gram(1, stacked.T()))
	if err != nil {
		return nil, 0, err
	}
	head.unstack(linalg.Mul(stacked, vectors))
	s := &spikeSearch{head: head, bulk: tail}
	s.bulk.d, s.bulk.repeats = append(head.diagonals(), tail.d...), append(ones(len(values)), tail.repeats...)
	for a := range head.counts {
		second, mean := linalg.Mul(head.class(a).T(), head.class(a)), head.means.RowView(a)
		second.RankOne(second, 1, mean, mean)
		s.second = append(s.second, second)
	}
	most := min(len(head.counts)+10, int(floats.Sum(head.counts))/4, len(values))
	s.along = make([][]float64, max(most, min(len(head.counts)-1, len(values)), 1))
	return s, values[0], nil
}

// separate leaves the spikes' directions out of the bulk, and returns its edge. It starts with too many
// and keeps those that stay above the edge, but no fewer than an embedding needs.
func (s *spikeSearch) separate(floor float64) (exterior, error) {
	all := s.bulk
	fewest := min(len(s.head.counts)-1, len(s.along))
	for r := len(s.along); ; {
		s.bulk = all.without(r)
		edge, err := s.bulk.edge(floor)
		if err == nil {
			err = s.decompose(edge.omega)
		}
		if err != nil {
			return exterior{}, err
		}
		above := 0
		for _, along := range s.along[:r] {
			if floats.Dot(edge.omega, along) > edge.x {
				above++
			}
		}
		if above = max(above, fewest); above == r {
			s.along = s.along[:r]
			return edge, nil
		}
		r = above
	}
}

// decompose makes vectors and along those of A for these ω, unless no ratio has moved by 3%.
func (s *spikeSearch) decompose(omega []float64) error {
	ratios := floats.ScaleTo(make([]float64, len(omega)), 1/floats.Sum(omega), omega)
	if s.ratios != nil && settled(ratios, s.ratios, 0.03) {
		return nil
	}
	size := s.second[0].RawMatrix().Rows
	sum := mat.NewDense(size, size, nil)
	for a, second := range s.second {
		floats.AddScaled(sum.RawMatrix().Data, ratios[a], second.RawMatrix().Data)
	}
	_, vectors, err := linalg.Eigen(linalg.Sym(sum))
	if err != nil {
		return err
	}
	s.ratios, s.vectors = ratios, mat.DenseCopyOf(columns(vectors, 0, len(s.along)).T())
	for j := range s.along {
		s.along[j] = make([]float64, len(omega))
	}
	for a, second := range s.second {
		product := linalg.Mul(s.vectors, second)
		for j, along := range s.along {
			along[a] = floats.Dot(product.RawRowView(j), s.vectors.RawRowView(j))
		}
	}
	return nil
}

// root solves x = e_j(x) above the edge. It renews the eigenvectors only where e_j is over 3% below the
// eigenvalue before it: close spikes must come from one decomposition, or they might share a vector.
func (s *spikeSearch) root(j int, edge exterior) (at exterior, found bool, err error) {
	at, err = s.crossing(j, edge)
	if err == nil && (j == 0 || floats.Dot(at.omega, s.along[j]) < 0.97*floats.Dot(at.omega, s.along[j-1])) {
		if err = s.decompose(at.omega); err == nil {
			at, err = s.crossing(j, edge)
		}
	}
	return at, at.x > edge.x, err
}

// crossing finds x = ω(x)ᵀalong[j] by Newton's method, or returns the edge when that isn't above it.
// The right side is convex and falls to its value at δ = 0, so the steps rise to the root from there.
func (s *spikeSearch) crossing(j int, edge exterior) (exterior, error) {
	along, at := s.along[j], edge
	if floats.Dot(edge.omega, along) <= edge.x {
		return edge, nil
	}
	x := max(edge.x, floats.Dot(s.head.counts, along)/s.head.p)
	for range 100 {
		if x > edge.x {
			var ok bool
			if at, ok = s.bulk.outside(x, nil); !ok {
				break
			}
		}
		step := (floats.Dot(at.omega, along) - x) / (1 - floats.Dot(at.slope, along))
		if math.Abs(step) < 1e-5*x {
			return at, nil
		}
		x += step
	}
	return exterior{}, ErrNoConvergence
}
