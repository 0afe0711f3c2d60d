package linalg

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// noise returns Gaussian entries in the middle of a larger matrix of NaN, which shows any stray read.
func noise(rows, cols int) *mat.Dense {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	whole := mat.NewDense(rows+2, cols+3, slices.Repeat([]float64{math.NaN()}, (rows+2)*(cols+3)))
	a := whole.Slice(1, rows+1, 2, cols+2).(*mat.Dense)
	for i := range rows {
		for j := range cols {
			a.Set(i, j, rng.NormFloat64())
		}
	}
	return a
}

// symmetric returns the matrix of the given entries, with NaN in the triangle that isn't to be read.
func symmetric(n int, entry func(i, j int) float64) *mat.SymDense {
	a := mat.NewSymDense(n, slices.Repeat([]float64{math.NaN()}, n*n))
	for i := range n {
		for j := i; j < n; j++ {
			a.SetSym(i, j, entry(i, j))
		}
	}
	return a
}

func gonumMul(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(mat.DenseCopyOf(a), mat.DenseCopyOf(b))
	return &c
}

func expectClose(t *testing.T, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(mat.DenseCopyOf(got), mat.DenseCopyOf(want))
	if d := difference.Norm(2); !(d <= tolerance*mat.DenseCopyOf(want).Norm(2)) {
		t.Errorf("%s is off by %g", what, d)
	}
}

func TestProductsMatchGonum(t *testing.T) {
	for _, size := range [][3]int{{1, 1, 1}, {1, 7, 1}, {5, 1, 9}, {1, 200, 30}, {33, 65, 17}, {210, 199, 230}, {801, 40, 97}} {
		m, k, n := size[0], size[1], size[2]
		left := []mat.Matrix{noise(m, k), noise(k, m).T(), symmetric(k, noise(k, k).At), noise(k, 2).ColView(1).T()}
		right := []mat.Matrix{noise(k, n), noise(n, k).T(), symmetric(k, noise(k, k+1).At), mat.NewDiagDense(k, noise(1, k).RawRowView(0))}
		for i, a := range left {
			for j, b := range right {
				expectClose(t, fmt.Sprint("product ", size, i, j), Mul(a, b), gonumMul(a, b), 1e-14)
			}
			expectClose(t, fmt.Sprint("Gram ", size, i), Gram(1, a), gonumMul(a, a.T()), 1e-14)
		}
		c, want := noise(m, n), gonumMul(left[0], right[1])
		want.Sub(c, want)
		AddMul(c, -1, left[0], right[1])
		expectClose(t, fmt.Sprint("sum ", size), c, want, 1e-14)
	}
}

func TestCholesky(t *testing.T) {
	for _, n := range []int{1, 2, 24, 25, 49, 130, 401} {
		a := symmetric(n, Gram(1, noise(n, n/2+1)).At)
		c, err := NewCholesky(a, 0.5)
		if err != nil {
			t.Fatal(n, err)
		}
		shifted := mat.DenseCopyOf(a)
		addMul(viewOf(shifted), 0.5, identity(n), identity(n))
		var reference mat.Cholesky
		reference.Factorize(Sym(shifted))
		expectClose(t, "A·A⁻¹", gonumMul(shifted, c.Inverse()), identity(n).dense(), 1e-11)
		expectClose(t, "diagonal", mat.NewDiagDense(n, c.InverseDiagonal()), c.Inverse().DiagView(), 1e-13)
		for _, b := range []*mat.Dense{noise(n, 1), noise(n, 211)} {
			expectClose(t, "A·A⁻¹b", gonumMul(shifted, c.Solve(b)), b, 1e-11)
			expectClose(t, "x·U⁻¹·U", gonumMul(c.Whiten(b.T()), reference.RawU()), b.T(), 1e-12)
		}
	}
}

func TestCholeskyRefusesWhatIsNotPositive(t *testing.T) {
	for _, corner := range []float64{-1, 0, math.NaN()} {
		a := Sym(identity(60).dense())
		a.SetSym(59, 59, corner)
		if _, err := NewCholesky(a, 0); !errors.Is(err, ErrNotPositive) {
			t.Errorf("with %g on the diagonal: %v", corner, err)
		}
	}
}

// hardMatrices are the kinds that break eigensolvers: repeated, clustered and graded eigenvalues.
func hardMatrices(n int) map[string]*mat.SymDense {
	g := noise(n, n)
	band := func(diagonal, off func(i int) float64) *mat.SymDense {
		return symmetric(n, func(i, j int) float64 { return [3]float64{diagonal(i), off(i)}[min(j-i, 2)] })
	}
	constant := func(v float64) func(int) float64 { return func(int) float64 { return v } }
	return map[string]*mat.SymDense{
		"noise":     symmetric(n, g.At),
		"huge":      symmetric(n, func(i, j int) float64 { return 1e100 * g.At(i, j) }),
		"tiny":      symmetric(n, func(i, j int) float64 { return 1e-100 * g.At(i, j) }),
		"graded":    symmetric(n, func(i, j int) float64 { return math.Pow(0.7, float64(i+j)) * g.At(i, j) }),
		"low rank":  Gram(1, noise(n, 3)),
		"half rank": Gram(1, noise(n, n/2+1)),
		"ones":      symmetric(n, func(int, int) float64 { return 1 }),
		"zero":      band(constant(0), constant(0)),
		"identity":  band(constant(1), constant(0)),
		"repeated":  band(func(i int) float64 { return float64(i % 3) }, constant(0)),
		"laplacian": band(constant(2), constant(-1)),
		"glued Wilkinson": band(
			func(i int) float64 { return math.Abs(float64(i%21 - 10)) },
			func(i int) float64 { return [2]float64{1, 1e-9}[i%21/20] }),
	}
}

func expectEigenpairs(t *testing.T, a *mat.SymDense, values []float64, vectors *mat.Dense, tolerance float64) {
	t.Helper()
	k := len(values)
	expectClose(t, "VᵀV", Gram(1, vectors.T()), identity(k).dense(), 1e-13)
	expectClose(t, "AV", Mul(a, vectors), Mul(vectors, mat.NewDiagDense(k, values)), tolerance)
	for j := range k {
		if v := mat.Col(nil, j, vectors); floats.Max(v) < -floats.Min(v) {
			t.Errorf("vector %d has the wrong sign", j)
		}
	}
}

func TestEigenMatchesGonum(t *testing.T) {
	for _, n := range []int{1, 2, 3, 25, 33, 64, 130, 259} {
		for name, a := range hardMatrices(n) {
			t.Run(fmt.Sprint(name, " ", n), func(t *testing.T) {
				var reference mat.EigenSym
				reference.Factorize(a, false)
				want := reference.Values(nil)
				slices.Reverse(want)
				values, vectors, err := Eigen(a)
				alone, errAlone := Eigenvalues(a)
				if err != nil || errAlone != nil {
					t.Fatal(err, errAlone)
				}
				expectClose(t, "values", mat.NewVecDense(n, values), mat.NewVecDense(n, want), 1e-13)
				expectClose(t, "values alone", mat.NewVecDense(n, alone), mat.NewVecDense(n, want), 1e-13)
				expectEigenpairs(t, a, values, vectors, 1e-13)
			})
		}
	}
}

func TestTopEigenAndNormMatchTheFullSolver(t *testing.T) {
	const n = 350
	for name, a := range hardMatrices(n) {
		t.Run(name, func(t *testing.T) {
			want, _ := Eigenvalues(a)
			for _, k := range []int{1, 9, 60} {
				values, vectors, err := TopEigen(a, k, 1)
				if err != nil {
					t.Fatal(err)
				}
				expectClose(t, "values", mat.NewVecDense(k, values), mat.NewVecDense(k, want[:k]), 1e-8)
				expectEigenpairs(t, a, values, vectors, 1e-7)
			}
			norm, err := Norm(a)
			if largest := max(want[0], -want[n-1]); err != nil || math.Abs(norm-largest) > 1e-8*largest {
				t.Errorf("norm %g, %v; want %g", norm, err, largest)
			}
		})
	}
}

func TestEigensolversRefuseWhatIsNotFinite(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		a := symmetric(400, noise(400, 400).At)
		a.SetSym(3, 200, bad)
		_, _, full := Eigen(a)
		_, alone := Eigenvalues(a)
		_, _, top := TopEigen(a, 2, 0)
		for _, err := range []error{full, alone, top} {
			if !errors.Is(err, ErrNoConvergence) {
				t.Errorf("with %g: %v", bad, err)
			}
		}
	}
}

func TestResultsDoNotDependOnTheNumberOfCores(t *testing.T) {
	solve := func(cores int) []mat.Matrix {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		a := Gram(1, noise(700, 750))
		c, _ := NewCholesky(a, 0)
		values, all, _ := Eigen(a)
		expectEigenpairs(t, a, values, all, 1e-13)
		_, top, _ := TopEigen(a, 3, 7)
		return []mat.Matrix{a, c.Inverse(), all, top}
	}
	one, many := solve(1), solve(5)
	for i := range one {
		expectClose(t, fmt.Sprint("result ", i), many[i], one[i], 0)
	}
}
