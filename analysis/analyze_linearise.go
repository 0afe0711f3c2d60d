package analysis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/words"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// taylor reports the chosen kernel's expansion and spectrum.
func (a *analyzer) taylor(trials []*kernelTrial) error {
	if !expanded(trials) {
		return unpredicted(trials)
	}
	mean := func(number func(*rmt.Taylor) float64) float64 {
		return meanOf(trials, func(t *kernelTrial) float64 { return number(t.taylor) })
	}
	result := &Taylor{
		Kernel:         a.kernel.Name,
		Tau:            mean(func(t *rmt.Taylor) float64 { return t.Tau }),
		Kappa:          mean(func(t *rmt.Taylor) float64 { return t.Kappa }),
		Products:       meanMatrix(trials, func(t *kernelTrial) mat.Matrix { return t.taylor.Products }),
		Error:          meanOf(trials, func(t *kernelTrial) float64 { return t.taylorError }),
		DistanceSpread: distanceSpread(a.rotations[0].held.gram) / a.x.tau,
	}
	a.result.Taylor = result
	for order := range result.Derivatives {
		result.Derivatives[order] = mean(func(t *rmt.Taylor) float64 { return t.Derivatives[order] })
	}
	for class := range a.split.counts {
		result.Traces = append(result.Traces, mean(func(t *rmt.Taylor) float64 { return t.Traces[class] }))
		result.PsiSpread = append(result.PsiSpread, mean(func(t *rmt.Taylor) float64 { return t.Psi[class] }))
	}
	a.omit("taylor.signal", a.signal(trials))
	a.omit("taylor.spectrum", a.kernelSpectrum(trials))
	return nil
}

func (a *analyzer) signal(trials []*kernelTrial) error {
	if len(a.split.counts) < 2 {
		return errNoClasses
	}
	shares := &SignalShares{}
	for _, t := range trials {
		means, traces, shapes, ok := t.taylor.Signal()
		if !ok {
			return errors.New("the classes differ by no more than noise, in both their means and their covariances")
		}
		shares.Means, shares.Traces, shares.Shapes = shares.Means+means/parts, shares.Traces+traces/parts, shares.Shapes+shapes/parts
	}
	a.result.Taylor.Signal = shares
	return nil
}

func (a *analyzer) kernelSpectrum(trials []*kernelTrial) error {
	if err := unpredicted(trials); err != nil {
		return err
	}
	eigenvalues, err := linalg.Eigenvalues(a.centredKernel(a.kernel, a.rotations[0].held))
	if err != nil {
		return err
	}
	var pairs []spectrumPair
	for _, t := range trials {
		pairs = append(pairs, t.spectrum)
	}
	spectrum := matchSpikes(pairs, a.split.labels)
	spectrum.Eigenvalues = narrow(eigenvalues)
	if a.density != nil {
		spectrum.Density = newDensityCurve(trials[0].taylor.Density(*a.density), eigenvalues)
	}
	a.result.Taylor.Spectrum = &spectrum
	return nil
}

// squaredDistance returns ‖x_i − x_j‖²/p from the Gram matrix.
func squaredDistance(gram *mat.SymDense, i, j int) float64 {
	return max(gram.At(i, i)+gram.At(j, j)-2*gram.At(i, j), 0)
}

// distanceSpread returns the standard deviation of ‖x_i − x_j‖²/p over all pairs.
func distanceSpread(gram *mat.SymDense) float64 {
	var distances []float64
	for i := range gram.SymmetricDim() {
		for j := range i {
			distances = append(distances, squaredDistance(gram, j, i))
		}
	}
	return stat.PopStdDev(distances, nil)
}

// hermite compares the spectrum of a √p-scaled kernel on whitened features with its limiting law.
func (a *analyzer) hermite(context.Context) (err error) {
	if a.rotations == nil {
		return errNoTheory
	}
	white := whiten(a.rotations[0].held.axes)
	n, p := white.Dims()
	if p < 16 {
		return errors.New("the law is for many dimensions: it needs a rank of 16 or more, and about 170 images")
	}
	// White features have τ = 2, and the kernel is fitted to that.
	name := "tanh"
	if a.kernel.Family == cluster.Scaled {
		name = a.kernel.Name
	}
	kernel, err := cluster.ParseKernel(name, 2)
	if err != nil {
		return err
	}
	f := kernel.F
	law, err := rmt.NewHermite(f)
	if err != nil {
		return err
	}
	kernel.F = func(t float64) float64 { return f(t) - law.A0 }
	gram := linalg.Gram(1/float64(p), white)
	eigenvalues, err := linalg.Eigenvalues(kernel.FromGram(gram, p))
	if err != nil {
		return err
	}
	linear, err := linalg.Eigenvalues(law.Linear(gram, p, rand.New(rand.NewPCG(a.Seed, 0x4e))))
	if err != nil {
		return err
	}
	density := newDensityCurve(law.Density(n, p), eigenvalues)
	a.result.Hermite = &Hermite{
		Kernel: name, A0: law.A0, A1: law.A1, A2: law.A2, Nu: law.Nu, Dimension: p,
		Eigenvalues: narrow(eigenvalues), Linear: narrow(linear), Density: *density,
		Verdict: fmt.Sprintf("The law for %s holds for white data, so the features were whitened first, on %d principal axes of the other images. "+
			"The eigenvalues then %s it: the two distributions differ by at most %s.",
			name, p, grade(density.Distance, 0.03, 0.1, "follow", "roughly follow", "don't follow"), words.Percent(density.Distance)),
	}
	return nil
}

// whiten gives each column of coordinates on principal axes mean 0 and variance 1.
func whiten(axes *mat.Dense) *mat.Dense {
	white := mat.DenseCopyOf(axes)
	for j := range white.RawMatrix().Cols {
		column := mat.Col(nil, j, white)
		mean, deviation := stat.PopMeanStdDev(column, nil)
		floats.AddConst(-mean, column)
		floats.Scale(1/max(deviation, math.SmallestNonzeroFloat32), column)
		white.SetCol(j, column)
	}
	return white
}
