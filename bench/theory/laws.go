package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/rmtfeat/rmtfeat/cluster"
	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/synthetic"
	"github.com/rmtfeat/rmtfeat/rmt"
)

// laws prints the densities' distances from simulation, and how the linearisation's error falls with p.
func laws() {
	header("density", "n", "p", "mass", "KS distance")
	compare := func(name string, d rmt.Density, p int, matrix *mat.SymDense) {
		row(name, matrix.SymmetricDim(), p, decimal(d.Mass()), decimal(d.Distance(must(linalg.Eigenvalues(matrix)))))
	}
	for _, size := range []struct {
		p      int
		counts []int
	}{{512, []int{300, 600, 1148}}, {1024, []int{300, 600, 1148}}, {600, []int{75, 150, 275}}, {2048, []int{75, 150, 275}}} {
		law := unequal(size.p, 3)
		x, _ := law.Draw(size.counts, 1, 0)
		if size.p <= 1024 {
			compare("mixture, true moments", must(must(rmt.NewMixture(law.Means, law.Covariances(), size.counts)).Density()), size.p, gramOf(x))
		}
		compare("mixture, from 3n samples", must(estimate(law, size.counts, 1).Density()), size.p, gramOf(x))
	}
	const n, p = 2048, 512
	white, _ := synthetic.New(p, 1, synthetic.Class{Scale: 1}).Draw([]int{n}, 1, 0)
	compare("Marčenko–Pastur", rmt.MarchenkoPastur(n, p), p, gramOf(white))
	for _, p := range []int{512, 1024} {
		law, counts := synthetic.New(p, 1, synthetic.Class{Norm: 2, Scale: 1}, synthetic.Class{Norm: 2, Scale: 1}), []int{n / 2, n / 2}
		x, _ := law.Draw(counts, 1, 0)
		others, _ := law.Draw([]int{3 * n / 4, 3 * n / 4}, 1, 1)
		for _, name := range []string{"gaussian", "polynomial"} {
			kernel := must(cluster.ParseKernel(name, 2))
			compare("kernel from 1.5n samples, "+name, must(rmt.SubsampleDensity(kernel.Matrix(others), n)), p, kernel.Matrix(x))
		}
	}
	for _, name := range []string{"tanh", "sign", "relu", "scaled-polynomial"} {
		kernel := must(cluster.ParseKernel(name, 2))
		f, hermite := kernel.F, must(rmt.NewHermite(kernel.F))
		kernel.F = func(t float64) float64 { return f(t) - hermite.A0 }
		compare("Hermite law, "+name, hermite.Density(n, p), p, kernel.Matrix(white))
	}
	linearisation()
}

// linearisation measures ‖K − K̃‖ on two classes of p samples each that differ in mean and in the size of their covariance.
func linearisation() {
	header("kernel", "p = 128", "256", "512", "1,024", "log-log slope")
	names := []string{"gaussian", "laplacian", "matern", "polynomial", "sigmoid"}
	var logP []float64
	errors := map[string][]float64{}
	for p := 128; p <= 1024; p *= 2 {
		counts := []int{p, p}
		law := synthetic.New(p, 1, synthetic.Class{Norm: 2, Scale: 1}, synthetic.Class{Norm: 2, Scale: 1 + 4/math.Sqrt(float64(p))})
		mixture := must(rmt.NewMixture(law.Means, law.Covariances(), counts))
		x, labels := law.Draw(counts, 1, 0)
		gram := gramOf(x)
		logP = append(logP, math.Log(float64(p)))
		for _, name := range names {
			kernel := must(cluster.ParseKernel(name, 2))
			difference := must(kernel.Taylor(mixture)).Matrix(gram, labels)
			difference.ScaleSym(-1, difference)
			difference.AddSym(difference, kernel.FromGram(gram, p))
			errors[name] = append(errors[name], must(linalg.Norm(difference)))
		}
	}
	for _, name := range names {
		cells, logs := []any{name}, []float64{}
		for _, norm := range errors[name] {
			cells, logs = append(cells, decimal(norm)), append(logs, math.Log(norm))
		}
		_, slope := stat.LinearRegression(logP, logs, nil, false)
		row(append(cells, fmt.Sprintf("%.2f", slope))...)
	}
}
