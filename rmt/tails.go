package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Tail compares the deviations of a 1-Lipschitz function from its class mean with the Gaussian twin's.
type Tail struct {
	Name string `json:"name"` // "norm", "projection" or "pair distance".
	// Observed[i] and Gaussian[i] are the shares of deviations beyond T[i] of the twin's standard deviations.
	T        []float64 `json:"t"`
	Observed []float64 `json:"observed"`
	Gaussian []float64 `json:"gaussian"`
	// The exponents q of a fit exp(−|t/s|^q): 2 for a Gaussian, less for heavier tails.
	Exponent         float64 `json:"exponent"`
	ExponentGaussian float64 `json:"exponent_gaussian"`
	Spread           float64 `json:"spread"` // The standard deviation over the twin's.
}

const (
	tailAxes    = 8 // principal axes whose coordinates are checked
	minMeasured = 5 // held-out samples of a class; fewer say nothing of its spread
)

// deviations holds how far some functions of each sample lie from their class means.
// All but the last are 1-Lipschitz, which is what the theory needs to concentrate.
type deviations struct {
	norms, pairs []float64
	axes         [][]float64 // for each principal axis
	deltas       []float64   // of log δ_i
}

// measure returns the deviations of one sample.
func (h *HoldOut) measure(gram *mat.SymDense, axes *mat.Dense, observed *Observation, z float64) (deviations, error) {
	_, own, err := observed.Resolvent(z)
	if err != nil {
		return deviations{}, err
	}
	d := deviations{axes: make([][]float64, min(tailAxes, axes.RawMatrix().Cols))}
	var first, last int
	for _, count := range h.Counts {
		if first, last = last, last+count; count < minMeasured {
			continue
		}
		block := gram.SliceSym(first, last).(*mat.SymDense)
		centred := centredGram(block)
		var norms, pairs, deltas []float64
		for i := range count {
			norms, deltas = append(norms, math.Sqrt(max(centred.At(i, i), 0))), append(deltas, math.Log(own[first+i]+1e-9))
			for j := max(0, i-4); j < i; j++ {
				pairs = append(pairs, math.Sqrt(SquaredDistance(block, j, i)))
			}
		}
		d.norms, d.pairs, d.deltas = appendCentred(d.norms, norms), appendCentred(d.pairs, pairs), appendCentred(d.deltas, deltas)
		for j := range d.axes {
			d.axes[j] = appendCentred(d.axes[j], mat.Col(nil, j, axes.Slice(first, last, 0, len(d.axes))))
		}
	}
	return d, nil
}

func appendCentred(all, values []float64) []float64 {
	floats.AddConst(-stat.Mean(values, nil), values)
	return append(all, values...)
}

// add appends another sample's deviations. Its axes are put on the scale of a twin's, so that they can be pooled.
func (d *deviations) add(other, twin deviations) {
	d.norms, d.pairs, d.deltas = append(d.norms, other.norms...), append(d.pairs, other.pairs...), append(d.deltas, other.deltas...)
	for j, axis := range other.axes {
		d.axes = append(d.axes, floats.ScaleTo(slices.Clone(axis), 1/rootMeanSquare(twin.axes[j]), axis))
	}
}

// rootMeanSquare is never quite 0, so that it can divide.
func rootMeanSquare(values []float64) float64 {
	return max(floats.Norm(values, 2)/math.Sqrt(float64(len(values))), 1e-100)
}

func newTail(name string, observed, twin []float64) Tail {
	unit := rootMeanSquare(twin)
	tail := Tail{Name: name, Exponent: tailExponent(observed), ExponentGaussian: tailExponent(twin), Spread: rootMeanSquare(observed) / unit}
	tail.T = floats.Span(make([]float64, 41), 0, max(floats.Norm(observed, math.Inf(1)), floats.Norm(twin, math.Inf(1)), unit)/unit)
	beyond := func(values []float64, t float64) float64 {
		return float64(floats.Count(func(v float64) bool { return math.Abs(v) >= t*unit }, values)) / float64(len(values))
	}
	for _, t := range tail.T {
		tail.Observed, tail.Gaussian = append(tail.Observed, beyond(observed, t)), append(tail.Gaussian, beyond(twin, t))
	}
	return tail
}

// tailExponent fits q, from 0.1 to 4, of the density exp(−|t/s|^q), for which (E|t|)²/E t² = Γ(2/q)²/(Γ(1/q)Γ(3/q)).
func tailExponent(values []float64) float64 {
	ratio := math.Pow(floats.Norm(values, 1)/float64(len(values))/rootMeanSquare(values), 2)
	low, high := 0.1, 4.0
	for range 30 {
		q := (low + high) / 2
		if math.Pow(math.Gamma(2/q), 2)/math.Gamma(1/q)/math.Gamma(3/q) < ratio {
			low = q
		} else {
			high = q
		}
	}
	return low
}

// SquaredDistance returns ‖x_i − x_j‖²/p from the Gram matrix.
func SquaredDistance(gram *mat.SymDense, i, j int) float64 {
	return max(gram.At(i, i)+gram.At(j, j)-2*gram.At(i, j), 0)
}
