package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

const (
	// minLandmarks brings the leading eigenvectors of real features close to the exact ones.
	minLandmarks = 2048
	// maxAxisSamples bounds the samples that fix the principal axes, which are then known to a few thousandths.
	maxAxisSamples = 50_000
)

// embedByLandmarks embeds on Nyström's approximation K ≈ C W⁻¹ Cᵀ, where C holds the columns of K
// for m random samples and W their rows of C. With W⁻¹ = TTᵀ, the eigenvectors of PKP are the
// principal components of CT. C is made a block at a time, and never held.
func embedByLandmarks(ctx context.Context, x mat.Matrix, kernel Kernel, dims, m int, seed uint64) (*Embedding, error) {
	n, _ := x.Dims()
	m = min(m, n)
	sample := sampleOf(n, min(n, max(m, maxAxisSamples)), seed)
	landmarks := sample[:m]
	t, err := inverseRoot(kernel.Matrix(linalg.PickRows(x, landmarks)))
	if err != nil {
		return nil, fmt.Errorf("approximating the kernel matrix, which must be finite: %w", err)
	}

	scatter, mean, size := mat.NewSymDense(m, nil), make([]float64, m), float64(len(sample))
	err = kernel.columns(ctx, x, sample, landmarks, func(_ int, c *mat.Dense) {
		linalg.AddGram(scatter, 1, c.T())
		for i := range c.RawMatrix().Rows {
			floats.AddScaled(mean, 1/size, c.RawRowView(i))
		}
	})
	if err != nil {
		return nil, err
	}
	scatter.SymRankOne(scatter, -size, mat.NewVecDense(m, mean))
	axes, err := EmbedMatrix(linalg.Sym(linalg.Mul(t.T(), linalg.Mul(scatter, t))), dims, seed)
	if err != nil {
		return nil, err
	}

	dims = len(axes.Values)
	projection, vectors, all := linalg.Mul(t, axes.Vectors), mat.NewDense(n, dims, nil), make([]int, n)
	for i := range all {
		all[i] = i
	}
	err = kernel.columns(ctx, x, all, landmarks, func(first int, c *mat.Dense) {
		linalg.AddMul(vectors.Slice(first, first+c.RawMatrix().Rows, 0, dims).(*mat.Dense), 1, c, projection)
	})
	if err != nil {
		return nil, err
	}
	linalg.CentreRows(vectors, nil)
	linalg.ScaleColumns(vectors, func(j int) float64 { return 1 / mat.Norm(vectors.ColView(j), 2) })
	floats.Scale(float64(n)/size, axes.Values)
	return &Embedding{Values: axes.Values, Vectors: vectors, Landmarks: m}, nil
}

// inverseRoot returns T with TTᵀ = (W + ρI)⁻¹. The shift ρ is next to nothing for a positive
// kernel, and keeps the eigenvalues of any other as far above zero as they went below it.
func inverseRoot(w *mat.SymDense) (*mat.Dense, error) {
	const rounding = 1e-9 // Smaller eigenvalues would blow up the errors of W.
	values, err := linalg.Eigenvalues(w)
	if err != nil {
		return nil, err
	}
	factor, err := linalg.NewCholesky(w, max(rounding*values[0], -2*values[len(values)-1]))
	if err != nil {
		return nil, err
	}
	return factor.Whiten(mat.NewDiagDense(len(values), slices.Repeat([]float64{1}, len(values)))), nil
}

// columns calls visit with the kernel between each block of the given rows of x, from rows[first] on, and the landmarks.
func (k Kernel) columns(ctx context.Context, x mat.Matrix, rows, landmarks []int, visit func(first int, c *mat.Dense)) error {
	const blockRows = 4096 // 64 MB of kernel values
	_, p := x.Dims()
	marks := linalg.PickRows(x, landmarks)
	norms := squaredNorms(marks)
	floats.Scale(1/float64(p), norms)
	block, product := mat.NewDense(blockRows, p, nil), mat.NewDense(blockRows, len(norms), nil)
	for first := 0; first < len(rows) && ctx.Err() == nil; first += blockRows {
		count := min(blockRows, len(rows)-first)
		parallel.For(count, func(i int) { mat.Row(block.RawRowView(i), rows[first+i], x) })
		c := product.Slice(0, count, 0, len(norms)).(*mat.Dense)
		c.Zero()
		linalg.AddMul(c, 1/float64(p), block.Slice(0, count, 0, p), marks.T())
		parallel.For(count, func(i int) {
			row := block.RawRowView(i)
			k.transform(c.RawRowView(i), floats.Dot(row, row)/float64(p), norms, p)
			if k.Family != Scaled {
				return
			}
			if j := slices.Index(landmarks, rows[first+i]); j >= 0 {
				c.Set(i, j, 0) // K's diagonal
			}
		})
		visit(first, c)
	}
	return ctx.Err()
}

// sampleOf chooses count of n rows at random.
func sampleOf(n, count int, seed uint64) []int {
	return rand.New(rand.NewPCG(seed, 0)).Perm(n)[:count]
}

// squaredNorms returns ‖x_i‖² for each row.
func squaredNorms(x *mat.Dense) []float64 {
	norms := make([]float64, x.RawMatrix().Rows)
	for i := range norms {
		norms[i] = floats.Dot(x.RawRowView(i), x.RawRowView(i))
	}
	return norms
}
