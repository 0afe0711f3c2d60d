package cluster

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A recipe is a kernel for features whose entries have variance 1.
type recipe struct {
	name   string
	family Family
	// defaults stand in for the numbers after the colon. There are as many, unless the kernel is a series.
	defaults []float64
	f        func(t float64, c []float64) float64
}

const series = "scaled-polynomial"

var recipes = []recipe{
	{"gaussian", Distance, []float64{1}, func(t float64, _ []float64) float64 { return math.Exp(-t / 2) }},
	{"laplacian", Distance, []float64{1}, func(t float64, _ []float64) float64 { return math.Exp(-math.Sqrt(t)) }},
	{"matern", Distance, []float64{1}, func(t float64, _ []float64) float64 {
		r := math.Sqrt(3 * t)
		return (1 + r) * math.Exp(-r)
	}},
	{"linear", InnerProduct, nil, func(t float64, _ []float64) float64 { return t }},
	{"polynomial", InnerProduct, []float64{3}, func(t float64, c []float64) float64 { return math.Pow(1+t, c[0]) }},
	{"sigmoid", InnerProduct, []float64{1}, tanh},
	{"tanh", Scaled, []float64{1}, tanh},
	{"sign", Scaled, nil, func(t float64, _ []float64) float64 {
		if t == 0 {
			return 0
		}
		return math.Copysign(1, t)
	}},
	{"relu", Scaled, nil, func(t float64, _ []float64) float64 { return max(t, 0) }},
	{series, Scaled, []float64{1, 0.25}, func(t float64, c []float64) (sum float64) {
		for _, coefficient := range slices.Backward(c) {
			sum = (sum + coefficient) * t
		}
		return sum
	}},
}

func tanh(t float64, c []float64) float64 { return math.Tanh(c[0] * t) }

// KernelNames lists the names that ParseKernel knows, the default first.
func KernelNames() []string {
	names := make([]string, len(recipes))
	for i, r := range recipes {
		names[i] = r.name
	}
	return names
}

// ParseKernel makes the kernel that spec names, fitted to data whose [MeanDistance] is tau, so that
// the scale of the features doesn't matter. With r = ‖x − y‖/√p, σ = B·√(τ/2) and s = xᵀy/(pτ/2):
//
//	gaussian[:B]    exp(−r²/2σ²), also for an empty spec; B is 1 unless given
//	laplacian[:B]   exp(−r/σ)
//	matern[:B]      (1 + √3·r/σ)·exp(−√3·r/σ)
//	linear          s
//	polynomial[:D]  (1 + s)^D; D is 3 unless given
//	sigmoid[:β]     tanh(βs); β is 1 unless given
//
// The [Scaled] family is f(√p·s)/√p, with these f:
//
//	tanh[:β], sign, relu, scaled-polynomial[:c₁,c₂,…] = c₁t + c₂t² + …, which is t + t²/4 unless given
func ParseKernel(spec string, tau float64) (Kernel, error) {
	spec = strings.NewReplacer("é", "e", " ", "").Replace(strings.ToLower(spec))
	if spec == "" || spec == "rbf" {
		spec = recipes[0].name
	}
	name, numbers, given := strings.Cut(spec, ":")
	i := slices.IndexFunc(recipes, func(r recipe) bool { return r.name == name })
	if i < 0 {
		return Kernel{}, fmt.Errorf("unknown kernel %q: choose one of %s", name, strings.Join(KernelNames(), ", "))
	}
	r := recipes[i]
	c := r.defaults
	if given {
		var err error
		if c, err = r.parse(numbers); err != nil {
			return Kernel{}, fmt.Errorf("kernel %q: %w", spec, err)
		}
	}
	if !(tau > 0) || math.IsInf(tau, 0) {
		return Kernel{}, errors.New("a kernel needs samples that are finite and not all the same")
	}
	kernel, variance := Kernel{Name: spec, Family: r.family}, tau/2
	if r.family == Distance {
		variance *= c[0] * c[0]
		kernel.Bandwidth = math.Sqrt(variance)
	}
	kernel.F = func(t float64) float64 { return r.f(t/variance, c) }
	return kernel, nil
}

// parse reads the numbers that follow the kernel's name.
func (r recipe) parse(numbers string) ([]float64, error) {
	var c []float64
	for field := range strings.SplitSeq(numbers, ",") {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil || !(math.Abs(v) <= 1e3) {
			return nil, fmt.Errorf("%q is not a number between -1000 and 1000", field)
		}
		c = append(c, v)
	}
	switch {
	case r.name == series:
	case r.defaults == nil:
		return nil, fmt.Errorf("%s takes no number", r.name)
	case len(c) > 1 || c[0] < 1e-3:
		return nil, fmt.Errorf("give one number of 0.001 or more, with a decimal point, as in %s:%g", r.name, r.defaults[0])
	case r.name == "polynomial" && c[0] != math.Floor(c[0]):
		return nil, errors.New("the degree must be a whole number")
	}
	return c, nil
}

// MeanDistance returns τ, the mean of ‖x_i − x_j‖²/p over all pairs of rows: twice the mean
// variance of a column.
func MeanDistance(x mat.Matrix) float64 {
	n, p := x.Dims()
	mean, row := make([]float64, p), make([]float64, p)
	var squares float64
	for i := range n { // Welford's update, which a large mean doesn't spoil
		floats.Sub(mat.Row(row, i, x), mean)
		squares += floats.Dot(row, row) * float64(i) / float64(i+1)
		floats.AddScaled(mean, 1/float64(i+1), row)
	}
	return 2 * squares / float64(n) / float64(p)
}
