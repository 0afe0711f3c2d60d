package engine

import (
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// matrixProduct multiplies a stack of m×k matrices by a stack of k×n ones, or by a single one.
type matrixProduct struct{ m, k, n int }

func (p matrixProduct) plain(out []float64, in [][]float64) {
	clear(out)
	for row := range len(out) / p.n {
		for l, a := range in[0][row*p.k:][:p.k] {
			for j, b := range in[1][(row/p.m*p.k+l)*p.n%len(in[1]):][:p.n] {
				out[row*p.n+j] += a * b
			}
		}
	}
}

func (g *graph) multiply(a, b *value) *value {
	p := matrixProduct{a.dims[a.rank()-2], a.dims[a.rank()-1], b.dims[b.rank()-1]}
	require(b.dims[b.rank()-2] == p.k, "matrices of shapes %v and %v can't be multiplied; the model may need another image size", a.dims, b.dims)
	stack := commonShape(a.dims[:a.rank()-2], b.dims[:b.rank()-2])
	if b.rank() > 2 {
		a, b = g.broadcast(a, slices.Concat(stack, []int{p.m, p.k})), g.broadcast(b, slices.Concat(stack, []int{p.k, p.n}))
	}
	return g.derive(p, slices.Concat(stack, []int{p.m, p.n}), a, b)
}

func (n *node) matMul() *value { return n.multiplyAny(n.in[0], n.in[1]) }

// multiplyAny is multiply for vectors too.
func (n *node) multiplyAny(left, right *value) *value {
	a, b := left, right
	if a.rank() == 1 {
		a = n.along(a, 1, 2)
	}
	if b.rank() == 1 {
		b = n.along(b, 0, 2)
	}
	result := n.multiply(a, b)
	dims, last := slices.Clone(result.dims), result.rank()-1
	if b != right {
		dims = dims[:last]
	}
	if a != left {
		dims = slices.Delete(dims, last-1, last)
	}
	return n.reshape(result, dims...)
}

func (n *node) gemm() *value {
	oriented := func(x *value, transposed int) *value {
		if transposed == 0 || x.rank() < 2 {
			return x
		}
		return n.transpose(x, moveAxesLast(x.rank(), x.rank()-2)...)
	}
	scaled := func(x *value, by string) *value {
		if n.float(by, 1) == 1 {
			return x
		}
		return n.arithmetic(simd.Mul, x, scalar(n.float(by, 1)))
	}
	result := scaled(n.multiplyAny(oriented(n.in[0], n.int("transA", 0)), oriented(n.in[1], n.int("transB", 0))), "alpha")
	if c := n.optional(2); c != nil && n.float("beta", 1) != 0 {
		return n.arithmetic(simd.Add, result, scaled(c, "beta"))
	}
	return result
}
