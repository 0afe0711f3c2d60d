package cluster

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// A Family says what a kernel's function is applied to, and so which linearisation describes it.
type Family string

// The families of kernels.
const (
	Distance     Family = "distance"      // K_ij = f(‖x_i − x_j‖²/p)
	InnerProduct Family = "inner-product" // K_ij = f(x_iᵀx_j/p)
	Scaled       Family = "scaled"        // K_ij = f(x_iᵀx_j/√p)/√p, with a zero diagonal
)

// A Kernel is a similarity between samples. Any F will do; [ParseKernel] makes the usual ones.
type Kernel struct {
	Name      string                  // for display; ParseKernel reads its own names back
	Family    Family                  // what F is applied to
	F         func(t float64) float64 // called from several goroutines at once
	Bandwidth float64                 // σ of a distance kernel from ParseKernel, otherwise 0
}

// Matrix returns K for the rows of x.
func (k Kernel) Matrix(x mat.Matrix) *mat.SymDense {
	_, p := x.Dims()
	g := linalg.Gram(1/float64(p), x)
	k.apply(g, g, p)
	return g
}

// FromGram returns K from G = xxᵀ/p, so that several kernels can share one product.
func (k Kernel) FromGram(g *mat.SymDense, p int) *mat.SymDense {
	matrix := mat.NewSymDense(g.SymmetricDim(), nil)
	k.apply(matrix, g, p)
	return matrix
}

// apply writes the kernel matrix of the Gram matrix g to dst, which may be g.
func (k Kernel) apply(dst, g *mat.SymDense, p int) {
	norms := make([]float64, g.SymmetricDim())
	for i := range norms {
		norms[i] = g.At(i, i)
	}
	parallel.For(len(norms), func(i int) {
		row := linalg.UpperRow(dst, i)
		copy(row, linalg.UpperRow(g, i))
		k.transform(row, norms[i], norms[i:], p)
		if k.Family == Scaled {
			row[0] = 0
		}
	})
}

// transform turns the products xᵀy_j/p into kernel values, given ‖x‖²/p and each ‖y_j‖²/p.
func (k Kernel) transform(row []float64, norm float64, norms []float64, p int) {
	root := math.Sqrt(float64(p))
	for j, g := range row {
		switch k.Family {
		case Distance:
			row[j] = k.F(max(norm+norms[j]-2*g, 0))
		case Scaled:
			row[j] = k.F(g*root) / root
		default:
			row[j] = k.F(g)
		}
	}
}

// Centre replaces k by PKP, with P = I − 11ᵀ/n: the kernel of features less their mean.
func Centre(k *mat.SymDense) { linalg.CentreSym(k) }
