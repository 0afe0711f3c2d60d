package cluster

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

var threeSamples = mat.NewDense(3, 3, []float64{1, 2, 0, -1, 0.5, 3, 0.5, 2, 1})

// The first six values are scikit-learn's, and the others NumPy's.
func TestKernelsMatchScikitLearn(t *testing.T) {
	for spec, want := range map[string]float64{
		"Gaussian: 0.5": 0.40656966, "laplacian": 0.51128895, "Matérn:2": 0.88433162,
		"linear": 1.62, "polynomial": 17.984728, "sigmoid:0.5": 0.66959026,
		"tanh": 0.57314599, "sign": 0.57735027, "relu": 1.62, "scaled-polynomial:2,0,-1": -9.514584,
	} {
		kernel := namedKernel(t, spec, threeSamples)
		k := kernel.Matrix(threeSamples)
		if math.Abs(k.At(2, 0)-want) > 1e-7 || (k.At(1, 1) == 0) != (kernel.Family == Scaled) {
			t.Errorf("%s: %v, want %g in the corner", spec, mat.Formatted(k), want)
		}
		if !mat.Equal(k, namedKernel(t, kernel.Name, threeSamples).FromGram(linalg.Gram(1.0/3, threeSamples), 3)) {
			t.Errorf("%s differs when made from its name and the Gram matrix", spec)
		}
	}
}

func TestParseKernelExplainsMistakes(t *testing.T) {
	for spec, want := range map[string]string{
		"gauss": "choose one of gaussian, laplacian", "gaussian:": "not a number", "gaussian:NaN": "not a number",
		"gaussian:0,5": "decimal point", "gaussian:-1": "0.001 or more", "linear:2": "takes no number", "polynomial:2.5": "whole number",
	} {
		if _, err := ParseKernel(spec, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", spec, err)
		}
	}
	if _, err := ParseKernel("", MeanDistance(mat.NewDense(2, 1, []float64{0.1, 0.1}))); err == nil {
		t.Error("no error for samples that are all the same")
	}
}

func TestCentre(t *testing.T) {
	k := namedKernel(t, "", threeSamples).Matrix(threeSamples)
	p := mat.NewDense(3, 3, []float64{2, -1, -1, -1, 2, -1, -1, -1, 2})
	p.Scale(1.0/3, p)
	var want mat.Dense
	want.Product(p, k, p)
	if Centre(k); !mat.EqualApprox(k, &want, 1e-14) {
		t.Errorf("got\n%v\nwant\n%v", mat.Formatted(k), mat.Formatted(&want))
	}
}
