package rmt

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

func relative(got, want mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(got, want)
	return mat.Norm(&difference, 2) / mat.Norm(want, 2)
}

// unequal has three classes whose covariances don't commute.
func unequal(p int) *synthetic.Mixture {
	return synthetic.New(p, 1,
		synthetic.Class{Norm: 9, Scale: 1, Tilt: 0.8},
		synthetic.Class{Norm: 4, Scale: 1.5, Correlation: 0.5, Tilt: -0.5},
		synthetic.Class{Norm: 4, Scale: 0.7, Correlation: -0.6})
}

func known(law *synthetic.Mixture, counts []int) *Mixture {
	return must(NewMixture(law.Means, law.Covariances(), counts))
}

func estimated(law *synthetic.Mixture, counts []int, seed uint64) *Mixture {
	x, labels := law.Draw(counts, 3, 1000+seed)
	return must(Estimate(x, labels, counts))
}

func gramOf(x *mat.Dense) *mat.SymDense { return linalg.Gram(1/float64(x.RawMatrix().Cols), x) }

func TestResolventsSolveThePlainFixedPoint(t *testing.T) {
	law := unequal(30)
	_, labels := law.Draw([]int{7, 14, 29}, 1, 0) // Each class's mean takes one sample.
	for _, r := range must(known(law, []int{8, 15, 30}).Resolvents(t.Context(), 0.1, 10)) {
		if want := must(Delta(law.Covariances(), labels, nil, r.Z)); !floats.EqualApprox(r.Delta, want, 1e-6) {
			t.Errorf("δ(%g) = %v, want %v", r.Z, r.Delta, want)
		}
	}
}

func TestBothExactStepsAgree(t *testing.T) {
	m, weights := estimated(unequal(70), []int{4, 6, 9}, 0), floats.Span(make([]float64, 57), 0.1, 0.7)
	forms, w, err := m.featureStep(weights, 0.2)
	otherForms, otherW, otherErr := m.sampleStep()(weights, 0.2)
	if err != nil || otherErr != nil || !floats.EqualApprox(forms, otherForms, 1e-9) || relative(w, otherW) > 1e-9 {
		t.Errorf("forms %v and %v, errors %v and %v", forms, otherForms, err, otherErr)
	}
}

func TestResolventMatchesSimulation(t *testing.T) {
	const p, z, samples = 120, 0.1, 40
	for _, counts := range [][]int{{30, 60, 110}, {7, 10, 20}} { // More samples than dimensions, and fewer.
		law := unequal(p)
		truth := must(known(law, counts).Resolvents(t.Context(), z))[0]
		seen, predicted := Resolvent{z, make([]float64, 3), mat.NewDense(3, 3, nil)}, Resolvent{z, make([]float64, 3), mat.NewDense(3, 3, nil)}
		add := func(sum, r Resolvent) {
			floats.AddScaled(sum.Delta, 1.0/samples, r.Delta)
			floats.AddScaled(sum.Omega.RawMatrix().Data, 1.0/samples, r.Omega.RawMatrix().Data)
		}
		for seed := range uint64(samples) {
			x, labels := law.Draw(counts, 1, seed)
			r, _, err := must(Observe(gramOf(x), p, labels)).Resolvent(z)
			add(seen, must(r, err))
			add(predicted, must(estimated(law, counts, seed).Resolvents(t.Context(), z))[0])
		}
		for name, r := range map[string]Resolvent{"observed": seen, "estimated": predicted} {
			for a, delta := range r.Delta {
				near(t, name+" δ over the true one", delta/truth.Delta[a], 1, 0.025)
			}
			near(t, name+" Ω's error", relative(r.Omega, truth.Omega), 0, 0.05)
		}
	}
}

func TestSpikesOfTwoClassesMatchTheClosedForm(t *testing.T) {
	const p, n = 200, 600
	white := mat.NewSymDense(p, nil)
	for i := range p {
		white.SetSym(i, i, 1)
	}
	for _, s := range []float64{0.2, 1.5, 6} {
		means := mat.NewDense(2, p, nil)
		means.SetCol(0, []float64{math.Sqrt(s), -math.Sqrt(s)})
		spectrum := must(must(NewMixture(means, []*mat.SymDense{white, white}, []int{n / 2, n / 2})).Spectrum())
		spike, alignment, _ := TwoClasses(s, float64(p)/n)
		if alignment == 0 {
			near(t, "edge", spectrum.Edge, spike, 0.01*spike)
			near(t, "spikes below the transition", float64(len(spectrum.Spikes)), 0, 0)
			continue
		}
		near(t, "spike", spectrum.Spikes[0].Value, spike, 0.005*spike)
		near(t, "alignment", spectrum.Spikes[0].Alignment, alignment, 0.005)
	}
}

func TestSpikesMatchSimulation(t *testing.T) {
	const p, samples = 150, 10
	law, counts := unequal(p), []int{40, 80, 130}
	var values, alignments [2][2]float64 // by spike: predicted, observed
	for seed := range uint64(samples) {
		x, labels := law.Draw(counts, 1, seed)
		observed := must(Observe(gramOf(x), p, labels))
		for j, spike := range must(estimated(law, counts, seed).Spectrum()).Spikes[:2] {
			floats.Add(values[j][:], []float64{spike.Value, observed.Values[j]})
			floats.Add(alignments[j][:], []float64{spike.Alignment, Alignment(mat.Col(nil, j, observed.Vectors), labels)})
			if !spike.Informative {
				t.Errorf("spike %d isn't informative", j)
			}
		}
	}
	for j := range values {
		near(t, "predicted over observed", values[j][0]/values[j][1], 1, 0.04)
		near(t, "alignment", alignments[j][0]/samples, alignments[j][1]/samples, 0.02)
	}
}

func TestNoiseHasNoInformativeSpike(t *testing.T) {
	for seed := range uint64(20) {
		k := 2 + int(seed%4)
		noise := synthetic.New(60, 0, slices.Repeat([]synthetic.Class{{Scale: 1}}, k)...)
		for _, spike := range must(estimated(noise, slices.Repeat([]int{30}, k), seed).Spectrum()).Spikes {
			if spike.Informative {
				t.Errorf("seed %d: %+v", seed, spike)
			}
		}
	}
}

func TestDensitiesMatchSimulation(t *testing.T) {
	check := func(name string, d Density, matrix *mat.SymDense, tolerance float64) {
		near(t, name+": mass", d.Mass(), 1, 0.005)
		near(t, name+": distance", d.Distance(must(linalg.Eigenvalues(matrix))), 0, tolerance)
	}
	counts := []int{50, 100, 150}
	for p, tolerance := range map[int]float64{100: 0.02, 300: 0.03, 1000: 0.04} {
		x, _ := unequal(p).Draw(counts, 1, 0)
		check("estimated", must(estimated(unequal(p), counts, 0).Density()), gramOf(x), tolerance)
		if p <= 300 {
			check("known", must(known(unequal(p), counts).Density()), gramOf(x), tolerance)
		}
		white, _ := synthetic.New(p, 0, synthetic.Class{Scale: 1}).Draw([]int{300}, 1, 0)
		check("Marčenko–Pastur", MarchenkoPastur(300, p), gramOf(white), 0.02)
		hermite := must(NewHermite(math.Tanh))
		kernel := gramOf(white)
		linear := hermite.Linear(kernel, p, rand.New(rand.NewPCG(0, 0)))
		for i := range 300 {
			for j := range i {
				kernel.SetSym(i, j, math.Tanh(kernel.At(i, j)*math.Sqrt(float64(p)))/math.Sqrt(float64(p)))
			}
			kernel.SetSym(i, i, 0)
		}
		check("tanh", hermite.Density(300, p), kernel, 0.03)
		check("tanh's linear model", hermite.Density(300, p), linear, 0.03)
	}
	near(t, "a wrong law's distance", MarchenkoPastur(100, 100).Affine(-1, 0).Distance([]float64{1, 2}), 1, 0.005)
}

// DenseNet's features have variances all the way down to rounding.
func TestDensityOfNearlyDeadDimensions(t *testing.T) {
	x, labels := synthetic.New(60, 0, synthetic.Class{Scale: 1}).Draw([]int{50}, 3, 0)
	linalg.ScaleColumns(x, func(j int) float64 { return max(math.Pow(0.5, float64(j)), 6e-6) })
	near(t, "mass", must(must(Estimate(x, labels, []int{50})).Density()).Mass(), 1, 0.01)
}

func TestHermiteCoefficients(t *testing.T) {
	root := math.Sqrt(2 * math.Pi)
	for name, c := range map[string]struct {
		f    func(float64) float64
		want Hermite
	}{
		"tanh": {math.Tanh, Hermite{0, 0.605706, 0, 0.394294}},
		"sign": {func(t float64) float64 { return math.Copysign(1, t) }, Hermite{0, 2 / root, 0, 1}},
		"ReLU": {func(t float64) float64 { return max(t, 0) }, Hermite{1 / root, 0.5, 1 / root / math.Sqrt2, 0.5 - 1/root/root}},
	} {
		h := must(NewHermite(c.f))
		if !floats.EqualApprox([]float64{h.A0, h.A1, h.A2, h.Nu}, []float64{c.want.A0, c.want.A1, c.want.A2, c.want.Nu}, 1e-6) {
			t.Errorf("%s: %+v, want %+v", name, h, c.want)
		}
		matched := must(NewHermite(h.Quadratic))
		near(t, name+": the quadratic's a₁", matched.A1, h.A1, 1e-9)
		near(t, name+": the quadratic's ν", matched.Nu, h.Nu, 1e-9)
	}
}

func gaussian(t float64) float64 { return math.Exp(-t / 2) }

func gaussianKernel(gram *mat.SymDense) *mat.SymDense {
	kernel := mat.NewSymDense(gram.SymmetricDim(), nil)
	for i := range gram.SymmetricDim() {
		for j := range i + 1 {
			kernel.SetSym(i, j, gaussian(gram.At(i, i)+gram.At(j, j)-2*gram.At(i, j)))
		}
	}
	return kernel
}

func TestTaylorErrorFallsWithDimension(t *testing.T) {
	errorAt := func(p int) float64 {
		counts := []int{p, p}
		law := synthetic.New(p, 1, synthetic.Class{Norm: 2, Scale: 1}, synthetic.Class{Norm: 2, Scale: 1 + 4/math.Sqrt(float64(p))})
		x, labels := law.Draw(counts, 1, 0)
		gram := gramOf(x)
		difference := must(known(law, counts).Taylor(gaussian)).Matrix(gram, labels)
		difference.ScaleSym(-1, difference)
		difference.AddSym(difference, gaussianKernel(gram))
		return must(linalg.Norm(difference))
	}
	if slope := math.Log(errorAt(256)/errorAt(32)) / math.Log(8); !(slope < -0.4) {
		t.Errorf("the log-log slope is %.2f", slope)
	}
}

func TestTaylorTermsAreUnbiased(t *testing.T) {
	const p, samples = 200, 20
	law, counts := unequal(p), []int{5, 5, 10}
	truth, products, tau := must(known(law, counts).Taylor(gaussian)), mat.NewDense(3, 3, nil), 0.0
	for seed := range uint64(samples) {
		taylor := must(estimated(law, counts, seed).Taylor(gaussian))
		floats.AddScaled(products.RawMatrix().Data, 1.0/samples, taylor.Products.RawMatrix().Data)
		tau += taylor.Tau / samples
	}
	near(t, "T's error", relative(products, truth.Products), 0, 0.05)
	near(t, "τ", tau, truth.Tau, 0.03*truth.Tau)
	near(t, "T of the first class", truth.Products.At(0, 0), 1+0.8*0.8/3, 1e-4)
	near(t, "f″", truth.Derivatives[2], gaussian(truth.Tau)/4, 1e-6)
}

func TestSignalNamesItsSource(t *testing.T) {
	for source, classes := range [][]synthetic.Class{
		{{Norm: 5, Scale: 1}, {Norm: 5, Scale: 1}},
		{{Scale: 0.8}, {Scale: 1.2}},
		{{Scale: 1, Correlation: 0.7}, {Scale: 1, Correlation: -0.7}},
	} {
		means, traces, shapes, _ := must(estimated(synthetic.New(100, 0, classes...), []int{100, 100}, 0).Taylor(gaussian)).Signal()
		near(t, "the source's share", []float64{means, traces, shapes}[source], 1, 0.1)
	}
}

func TestRefusals(t *testing.T) {
	m := estimated(unequal(20), []int{5, 5, 5}, 0)
	_, concave := must(m.Taylor(func(t float64) float64 { return -t * t })).Spectrum()
	_, rising := must(m.Taylor(math.Exp)).Spectrum()
	_, kink := m.TaylorInner(math.Abs)
	_, constant := NewHermite(func(float64) float64 { return 1 })
	for i, err := range []error{concave, rising, kink, constant} {
		if !errors.Is(err, ErrAssumptions) {
			t.Errorf("kernel %d: %v", i, err)
		}
	}
	x, labels := unequal(20).Draw([]int{5, 5, 5}, 1, 0)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, tooFew := Estimate(x, labels, []int{5, 5, 5})
	_, badLabel := Estimate(x, labels, []int{2, 2})
	_, badZ := m.Resolvents(t.Context(), 0)
	_, stopped := m.Resolvents(cancelled, 1)
	for i, err := range []error{tooFew, badLabel, badZ, stopped} {
		if err == nil {
			t.Errorf("input %d was accepted", i)
		}
	}
}

// The twin of the identity is its mixing matrix, whose rows must be orthonormal and sum to 1.
func TestTwinIsARotationThatKeepsTheMean(t *testing.T) {
	identity := func(n int) *mat.Dense { return mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))) }
	twin := must(Twin(identity(12), make([]int, 12), []int{5}, 0))
	if !mat.EqualApprox(linalg.Gram(1, twin), identity(5), 1e-12) || math.Abs(mat.Sum(twin.RowView(3))-1) > 1e-12 {
		t.Errorf("the mixing matrix is\n%.3f", mat.Formatted(twin))
	}
	if _, err := Twin(identity(12), make([]int, 12), []int{12}, 0); err == nil {
		t.Error("a twin as large as its class was drawn")
	}
}
