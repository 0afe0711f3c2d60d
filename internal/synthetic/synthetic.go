// Package synthetic draws mixtures whose true moments are known, for tests and validation.
package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/features"
	"github.com/rmtfeat/rmtfeat/internal/lists"
)

// A Class has the covariance Σ_ij = s_i·s_j·Correlation^|i − j|, with s_i² = Scale·(1 + Tilt·(2i/p − 1)).
// Classes with different correlations and tilts don't commute.
type Class struct {
	Norm        float64 // of its mean, which points in a random direction
	Scale       float64
	Correlation float64
	Tilt        float64
	// ScaleSpread is the standard deviation of log τ, where √τ multiplies a sample's distance from the mean
	// and τ has mean 1. At 0 the class is Gaussian.
	ScaleSpread float64
}

// A Mixture is a list of classes with their means.
type Mixture struct {
	Means   *mat.Dense // a row a class
	classes []Class
}

// New returns a mixture in p dimensions. The means are centred on their plain average.
func New(p int, seed uint64, classes ...Class) *Mixture {
	rng := rand.New(rand.NewPCG(seed, 0))
	m, centre := &Mixture{mat.NewDense(len(classes), p, nil), classes}, make([]float64, p)
	for a, class := range classes {
		mean := m.Means.RawRowView(a)
		for j := range mean {
			mean[j] = rng.NormFloat64()
		}
		floats.Scale(class.Norm/floats.Norm(mean, 2), mean)
		floats.AddScaled(centre, 1/float64(len(classes)), mean)
	}
	for a := range classes {
		floats.Sub(m.Means.RawRowView(a), centre)
	}
	return m
}

func (c Class) deviation(i, p int) float64 {
	return math.Sqrt(c.Scale * (1 + c.Tilt*(float64(2*i+1)/float64(p)-1)))
}

// Covariances returns each class's Σ.
func (m *Mixture) Covariances() []*mat.SymDense {
	_, p := m.Means.Dims()
	covariances := make([]*mat.SymDense, len(m.classes))
	for a, class := range m.classes {
		covariances[a] = mat.NewSymDense(p, nil)
		for i := range p {
			for j := i; j < p; j++ {
				covariances[a].SetSym(i, j, class.deviation(i, p)*class.deviation(j, p)*math.Pow(class.Correlation, float64(j-i)))
			}
		}
	}
	return covariances
}

// Draw returns times·counts[a] rows of each class, in order of class, and their labels.
func (m *Mixture) Draw(counts []int, times int, seed uint64) (*mat.Dense, []int) {
	_, p := m.Means.Dims()
	rng := rand.New(rand.NewPCG(seed, 1))
	var values []float64
	var labels []int
	for a, class := range m.classes {
		for range times * counts[a] {
			labels = append(labels, a)
			root := 1.0
			if s := class.ScaleSpread; s > 0 {
				root = math.Exp((s*rng.NormFloat64() - s*s/2) / 2)
			}
			noise := rng.NormFloat64()
			for j, mean := range m.Means.RawRowView(a) {
				noise = class.Correlation*noise + math.Sqrt(1-class.Correlation*class.Correlation)*rng.NormFloat64()
				values = append(values, mean+root*class.deviation(j, p)*noise)
			}
		}
	}
	return mat.NewDense(len(labels), p, values), labels
}

// Set returns the rows of x as features, each in a group of its own. The labels ascend, or are nil.
func Set(x *mat.Dense, labels []int) *features.Set {
	n, p := x.Dims()
	set := &features.Set{Dimension: p, Labels: labels, Groups: lists.Indices(n)}
	for i := range n {
		set.Values = append(set.Values, lists.Convert[float32](x.RawRowView(i))...)
		if labels != nil && labels[i] == len(set.Classes) {
			set.Classes = append(set.Classes, "class "+strconv.Itoa(labels[i]))
		}
	}
	return set
}

// Blobs draws classes of these sizes around means of this norm, and lets edit, unless it is nil, change each row.
func Blobs(p int, norm float64, counts []int, edit func(row []float64, class int)) *features.Set {
	law := New(p, 1, slices.Repeat([]Class{{Norm: norm, Scale: 1, Correlation: 0.3}}, len(counts))...)
	x, labels := law.Draw(counts, 1, 1)
	for i := 0; edit != nil && i < len(labels); i++ {
		edit(x.RawRowView(i), labels[i])
	}
	return Set(x, labels)
}
