package linalg

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	golapack "gonum.org/v1/gonum/lapack"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
)

const epsilon = 0x1p-53

// divide diagonalises the tridiagonal matrix with diagonal d and off-diagonal e by Cuppen's divide
// and conquer. It leaves the eigenvalues in d, in no order, and their vectors in the rows of q,
// which starts as zeros. The scratch matrices are as large as q.
func divide(d, e []float64, q view, scratch [2]view) bool {
	n := len(d)
	if n <= 24 {
		ok := lapack.Dsteqr(golapack.EVTridiag, n, d, e, scratch[0].data, scratch[0].rowStep, make([]float64, 2*n))
		q.copy(scratch[0].t())
		return ok
	}
	// T is two halves plus |coupling|·u uᵀ, where u is 1 and ±1 on either side of the cut.
	cut := n / 2
	coupling := e[cut-1]
	d[cut-1] -= math.Abs(coupling)
	d[cut] -= math.Abs(coupling)
	var ok [2]bool
	parallel.For(2, func(half int) {
		from, to := half*cut, cut+half*(n-cut)
		part := func(v view) view { return v.slice(from, to, from, to) }
		ok[half] = divide(d[from:to], e[from:to-1], part(q), [2]view{part(scratch[0]), part(scratch[1])})
	})
	if !ok[0] || !ok[1] {
		return false
	}
	poles := make([]pole, n)
	for i := range poles {
		if i < cut {
			poles[i] = pole{d[i], q.row(i)[cut-1] / math.Sqrt2, i, leftHalf}
		} else {
			poles[i] = pole{d[i], q.row(i)[cut] / math.Copysign(math.Sqrt2, coupling), i, rightHalf}
		}
	}
	rho := 2 * math.Abs(coupling)
	return merge(deflate(poles, rho, d, q), rho, cut, d, q, scratch)
}

// A pole is an eigenpair of the two halves: one coordinate of the problem diag(d) + ρ·z zᵀ.
type pole struct {
	d, z    float64
	row     int // of its vector in q
	support int // where that vector is not zero
}

const (
	leftHalf = iota
	bothHalves
	rightHalf
)

// deflate returns, in rising order, the poles that the coupling moves. The others are eigenpairs
// already: those with a negligible z, and one of each close pair after a rotation that zeroes its z.
func deflate(poles []pole, rho float64, d []float64, q view) []pole {
	slices.SortStableFunc(poles, func(a, b pole) int { return cmp.Compare(a.d, b.d) })
	tolerance := 8 * epsilon * max(-poles[0].d, poles[len(poles)-1].d, rho, epsilon)
	kept := poles[:0]
	for _, p := range poles {
		if rho*math.Abs(p.z) <= tolerance {
			continue
		}
		if len(kept) > 0 {
			last := kept[len(kept)-1]
			length := math.Hypot(p.z, last.z)
			if c, s := p.z/length, -last.z/length; math.Abs((p.d-last.d)*c*s) <= tolerance {
				blas64.Implementation().Drot(q.cols, q.row(last.row), 1, q.row(p.row), 1, c, s)
				d[last.row] = last.d*c*c + p.d*s*s
				p.d, p.z = last.d*s*s+p.d*c*c, length
				if p.support != last.support {
					p.support = bothHalves
				}
				kept = kept[:len(kept)-1]
			}
		}
		kept = append(kept, p)
	}
	return kept
}

// merge replaces the poles' entries of d and rows of q by the eigenpairs of diag(d) + ρ·z zᵀ.
func merge(poles []pole, rho float64, cut int, d []float64, q view, scratch [2]view) bool {
	k, n := len(poles), q.cols
	if k == 0 {
		return true
	}
	// With the old vectors in order of support, the products below skip their blocks of zeros.
	old, place := scratch[0].slice(0, k, 0, n), make([]int, k)
	var ends [3]int
	next := 0
	for support := range ends {
		for i, p := range poles {
			if p.support == support {
				place[i] = next
				copy(old.row(next), q.row(p.row))
				next++
			}
		}
		ends[support] = next
	}
	mix := scratch[1].slice(0, k, 0, k)
	values, ok := rankOneUpdate(poles, rho, place, mix)

	// The new vectors take the first k rows, whose deflated tenants move to the rows set free.
	free := make([]bool, n)
	for _, p := range poles {
		free[p.row] = true
	}
	to := k
	for from := range k {
		if !free[from] {
			to += slices.Index(free[to:], true)
			d[to], free[to] = d[from], false
			copy(q.row(to), q.row(from))
		}
	}
	copy(d, values)
	q.slice(0, k, 0, n).clear()
	left, right := ends[bothHalves], ends[leftHalf]
	addMul(q.slice(0, k, 0, cut), 1, mix.slice(0, k, 0, left), old.slice(0, left, 0, cut))
	addMul(q.slice(0, k, cut, n), 1, mix.slice(0, k, right, k), old.slice(right, k, cut, n))
	return ok
}
