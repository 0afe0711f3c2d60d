package cluster

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

// embedByLandmarks embeds on Nyström's approximation K ≈ C W⁻¹ Cᵀ, where C holds the columns of K
// for m random samples and W their rows of C. With W⁻¹ = TTᵀ, the eigenvectors of PKP are the
// principal components of CT. C is made twice, a block at a time, and never held.
func embedByLandmarks(ctx context.Context, x mat.Matrix, kernel Kernel, dims, m int, seed uint64) (*Embedding, error) {
	n, _ := x.Dims()
	m = min(m, n)
	landmarks := sampleOf(n, m, seed)
	t, err := inverseRoot(kernel.Matrix(linalg.PickRows(x, landmarks)))
	if err != nil {
		return nil, fmt.Errorf("approximating the kernel matrix, which must be finite: %w", err)
	}

	scatter, mean := mat.NewSymDense(m, nil), make([]float64, m)
	err = kernel.columns(ctx, x, landmarks, func(_ int, c *mat.Dense) {
		linalg.AddGram(scatter, 1, c.T())
		for i := range c.RawMatrix().Rows {
			floats.AddScaled(mean, 1/float64(n), c.RawRowView(i))
		}
	})
	if err != nil {
		return nil, err
	}
	scatter.SymRankOne(scatter, -float64(n), mat.NewVecDense(m, mean))
	axes, err := EmbedMatrix(linalg.Sym(linalg.Mul(t.T(), linalg.Mul(scatter, t))), dims, seed)
	if err != nil {
		return nil, err
	}

	projection := linalg.Mul(t, axes.Vectors)
	projection.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(axes.Values[j]) }, projection)
	dims = len(axes.Values)
	vectors := mat.NewDense(n, dims, nil)
	err = kernel.columns(ctx, x, landmarks, func(first int, c *mat.Dense) {
		rows, _ := c.Dims()
		for i := range rows {
			floats.Sub(c.RawRowView(i), mean)
		}
		linalg.AddMul(vectors.Slice(first, first+rows, 0, dims).(*mat.Dense), 1, c, projection)
	})
	if err != nil {
		return nil, err
	}
	return &Embedding{Values: axes.Values, Vectors: vectors, Landmarks: m}, nil
}

// inverseRoot returns T with TTᵀ = (W + ρI)⁻¹. The shift ρ is next to nothing for a positive
// kernel, and keeps the eigenvalues of any other as far above zero as they went below it.
func inverseRoot(w *mat.SymDense) (*mat.Dense, error) {
	values, err := linalg.Eigenvalues(w)
	if err != nil {
		return nil, err
	}
	factor, err := linalg.NewCholesky(w, max(1e-9*values[0], -2*values[len(values)-1]))
	if err != nil {
		return nil, err
	}
	return factor.Whiten(mat.NewDiagDense(len(values), slices.Repeat([]float64{1}, len(values)))), nil
}

// columns calls visit with the kernel between each block of rows of x, from row first on, and the landmarks.
func (k Kernel) columns(ctx context.Context, x mat.Matrix, landmarks []int, visit func(first int, c *mat.Dense)) error {
	const blockRows = 4096
	n, p := x.Dims()
	marks := linalg.PickRows(x, landmarks)
	norms := squaredNorms(marks)
	floats.Scale(1/float64(p), norms)
	block, product := mat.NewDense(blockRows, p, nil), mat.NewDense(blockRows, len(norms), nil)
	for first := 0; first < n && ctx.Err() == nil; first += blockRows {
		rows := min(blockRows, n-first)
		parallel.For(rows, func(i int) { mat.Row(block.RawRowView(i), first+i, x) })
		c := product.Slice(0, rows, 0, len(norms)).(*mat.Dense)
		c.Zero()
		linalg.AddMul(c, 1/float64(p), block.Slice(0, rows, 0, p), marks.T())
		parallel.For(rows, func(i int) {
			row := block.RawRowView(i)
			k.transform(c.RawRowView(i), floats.Dot(row, row)/float64(p), norms, p)
		})
		for j, i := range landmarks {
			if k.Family == Scaled && first <= i && i < first+rows {
				c.Set(i-first, j, 0) // K's diagonal
			}
		}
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
