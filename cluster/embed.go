package cluster

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/memory"
)

// The whole kernel matrix is formed for up to exactLimit samples, in 800 MB. More than fewDims
// eigenvectors need the full solver and several such matrices, so there the limit is half that.
const exactLimit, fewDims = 10_000, 200

// negligible is the share of the largest eigenvalue below which one is only rounding.
const negligible = 1e-10

// ErrFlatKernel means that the centred kernel matrix has no positive eigenvalue.
var ErrFlatKernel = errors.New("this kernel can't tell the samples apart: try another kernel or bandwidth")

// An Embedding places each sample at its entries in the leading eigenvectors of PKP.
type Embedding struct {
	Values    []float64  // eigenvalues, largest first
	Vectors   *mat.Dense // one row a sample; unit eigenvectors as columns
	Landmarks int        // how many samples K was approximated from, or 0 where it is exact
}

// Embed returns the dims leading eigenpairs of PKP for the rows of x, or fewer where PKP has
// fewer positive eigenvalues. Past 10,000 samples it uses Nyström's approximation, in time and
// memory that grow as n does.
func Embed(ctx context.Context, x mat.Matrix, kernel Kernel, dims int, seed uint64) (*Embedding, error) {
	n, _ := x.Dims()
	if n > exactLimit || n > exactLimit/2 && dims > fewDims {
		return embedByLandmarks(ctx, x, kernel, dims, max(minLandmarks, 2*dims), seed)
	}
	if err := memory.Check(8*int64(n)*int64(n), "the kernel matrix"); err != nil {
		return nil, err
	}
	k := kernel.Matrix(x)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	Centre(k)
	return EmbedMatrix(k, dims, seed)
}

// EmbedMatrix is Embed for a kernel matrix that [Centre] has been applied to.
func EmbedMatrix(pkp *mat.SymDense, dims int, seed uint64) (*Embedding, error) {
	n := pkp.SymmetricDim()
	values, vectors, err := linalg.TopEigen(pkp, min(max(dims, 1), n), seed)
	if err != nil {
		return nil, fmt.Errorf("embedding on the kernel matrix, which must be finite: %w", err)
	}
	// An eigenvalue that is zero but for rounding has an arbitrary eigenvector, which k-means would follow.
	rank := 0
	for rank < len(values) && values[rank] > negligible*values[0] {
		rank++
	}
	if rank == 0 {
		return nil, ErrFlatKernel
	}
	return &Embedding{Values: values[:rank], Vectors: vectors.Slice(0, n, 0, rank).(*mat.Dense)}, nil
}

// Cluster runs k-means on the first k − 1 coordinates, without normalising rows.
func (e *Embedding) Cluster(k int, seed uint64) (*Partition, error) {
	n, dims := e.Vectors.Dims()
	return KMeans(e.Vectors.Slice(0, n, 0, min(max(k-1, 1), dims)).(*mat.Dense), k, seed)
}
