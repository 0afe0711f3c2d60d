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
	tailAxes         = 8  // The principal axes whose coordinates are checked.
	pairsPerSample   = 4  // More pairs of the same samples add little.
	tailPoints       = 41 // of a drawn curve
	gaussianExponent = 2
)

// tails compares the samples behind the moments with their Gaussian twin, in three 1-Lipschitz functions.
// The theory needs all such functions to concentrate (Seddik 2019).
func (m *Mixture) tails() ([]Tail, error) {
	var observed, twin deviations
	for a, size := range m.fitted {
		class := mat.DenseCopyOf(m.classRows(m.factor, a))
		class.Scale(math.Sqrt(size), class)
		rotated, err := Twin(class, make([]int, int(size)), []int{int(size) - 1}, uint64(a))
		if err != nil {
			return nil, err
		}
		observed.add(class)
		twin.add(rotated)
	}
	for j := range twin.axes { // The axes are pooled, each in units of the twin's deviation.
		unit := rootMeanSquare(twin.axes[j])
		floats.Scale(1/unit, observed.axes[j])
		floats.Scale(1/unit, twin.axes[j])
	}
	return []Tail{
		newTail("norm", observed.norms, twin.norms),
		newTail("projection", slices.Concat(observed.axes[:]...), slices.Concat(twin.axes[:]...)),
		newTail("pair distance", observed.pairs, twin.pairs),
	}, nil
}

// deviations holds how far some functions of each sample lie from their class means.
type deviations struct {
	norms, pairs []float64
	axes         [tailAxes][]float64
}

// add takes in one centred class, on the principal axes.
func (d *deviations) add(class *mat.Dense) {
	rows, dims := class.Dims()
	var norms, pairs []float64
	for i := range rows {
		norms = append(norms, floats.Norm(class.RawRowView(i), 2))
		for j := max(0, i-pairsPerSample); j < i; j++ {
			pairs = append(pairs, floats.Distance(class.RawRowView(i), class.RawRowView(j), 2))
		}
	}
	d.norms = appendCentred(d.norms, norms)
	d.pairs = appendCentred(d.pairs, pairs)
	for j := range min(tailAxes, dims) {
		d.axes[j] = appendCentred(d.axes[j], mat.Col(nil, j, class))
	}
}

func appendCentred(all, values []float64) []float64 {
	floats.AddConst(-stat.Mean(values, nil), values)
	return append(all, values...)
}

// rootMeanSquare is never quite 0, so that it can divide.
func rootMeanSquare(values []float64) float64 {
	return max(floats.Norm(values, 2)/math.Sqrt(float64(max(len(values), 1))), math.SmallestNonzeroFloat32)
}

func newTail(name string, observed, twin []float64) Tail {
	unit := rootMeanSquare(twin)
	tail := Tail{Name: name, Exponent: tailExponent(observed), ExponentGaussian: tailExponent(twin), Spread: rootMeanSquare(observed) / unit}
	tail.T = floats.Span(make([]float64, tailPoints), 0, max(floats.Norm(observed, math.Inf(1)), floats.Norm(twin, math.Inf(1)), unit)/unit)
	beyond := func(values []float64, t float64) float64 {
		return float64(floats.Count(func(v float64) bool { return math.Abs(v) >= t*unit }, values)) / float64(len(values))
	}
	for _, t := range tail.T {
		tail.Observed = append(tail.Observed, beyond(observed, t))
		tail.Gaussian = append(tail.Gaussian, beyond(twin, t))
	}
	return tail
}

// tailExponent fits q of the density exp(−|t/s|^q), for which (E|t|)²/E t² = Γ(2/q)²/(Γ(1/q)Γ(3/q)).
func tailExponent(values []float64) float64 {
	ratio := math.Pow(floats.Norm(values, 1)/float64(len(values))/rootMeanSquare(values), 2)
	const heaviest, lightest, bisections = 0.1, 4.0, 30
	low, high := heaviest, lightest
	for range bisections {
		q := (low + high) / 2
		if math.Pow(math.Gamma(2/q), 2)/math.Gamma(1/q)/math.Gamma(3/q) < ratio {
			low = q
		} else {
			high = q
		}
	}
	return low
}
