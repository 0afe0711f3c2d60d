// Package simd holds the vector kernels that the engine and the statistics share: AVX-512, AVX2 and
// NEON, all written by the generator in gen, over plain Go (forced by the build tag noasm).
// Functions run on the calling goroutine, and check their bounds before entering assembly.
package simd

import "unsafe"

//go:generate go run -C gen .

// maxLanes is the most that Lanes can be.
const maxLanes = 16

// Float is an element type.
type Float interface{ float32 | float64 }

// kernelSet is one instruction set's kernels. Their offsets and steps are in bytes, and "last" is the
// offset of a row's last vector, which overlaps the one before if need be.
type kernelSet struct {
	name  string
	bytes int // of a vector

	tile32, tile16 []tileKernel[float32] // by width in vectors, less one
	tile64         []tileKernel[float64]

	findNonzeros       func(masks *uint64, a *float32, rows *int, numRows, numVectors, masksRow int)
	sparse32, sparse16 sparseKernel

	windowSum, windowMax windowKernel
	lines                map[LineWindow]lineKernel
	lineTile             int // the outputs that a lineKernel computes at once

	winogradInput  func(planes, scratch *float32, pixels *uintptr, planeStep, last, ahead int)
	winogradOutput func(planes, scratch, bias *float32, pixels, addends *uintptr, planeStep, last, ahead, addendAhead int, lo, hi float32)

	binary                           []elementwiseKernel
	curves                           [][2]elementwiseKernel // by Shape, then plain or gated
	affine, roundPairs               elementwiseKernel
	approximateSiLU, approximateGELU elementwiseKernel

	rows                      []rowKernel
	columnSums, columnSquares columnKernel
	columnPeaks               columnKernel // the largest squares
	widen                     func(z *float32, x *byte, numVectors int)

	transpose func(z, x *float32, zRow, xRow, numBlocks int)

	dotAxpy dotAxpyKernel
}

var portable = kernelSet{
	name:   "go",
	bytes:  32,
	tile32: []tileKernel[float32]{portableTile[float32]},
	tile64: []tileKernel[float64]{portableTile[float64]},
}

var (
	supported = append(detect(), &portable) // best first
	active    = supported[0]
)

// Name returns the instruction set in use. GODEBUG=cpu.avx512f=off, for one, holds it to AVX2.
func Name() string { return active.name }

// HasInt16 tells whether this CPU multiplies int16 faster than float32. Quantizing needs it.
func HasInt16() bool { return active.tile16 != nil }

// SkipsZeros tells whether Sparse is any faster than a dense product.
func SkipsZeros() bool { return active.sparse32 != nil }

// Lanes returns the float32s in a vector. Rows shorter than that run as plain Go.
func Lanes() int { return active.bytes / 4 }

// EachSet runs test once with each instruction set of this CPU. Nothing else may use the package meanwhile.
func EachSet(test func(name string)) {
	defer func(best *kernelSet) { active = best }(active)
	for _, active = range supported {
		test(active.name)
	}
}

// Vectorised tells whether rows of n float32s can go to the assembly.
func Vectorised(n int) bool { return active != &portable && n >= Lanes() }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Aligned returns n zeros that start on a cache line, or on a page if they are many.
func Aligned[T Float](n int) []T {
	const line, page, hugePage = 64, 64 << 10, 2 << 20
	bytes, boundary := n*sizeOf[T](), line
	if bytes >= hugePage {
		boundary = page
	}
	memory := make([]byte, bytes+boundary)
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(boundary):]
	if bytes >= hugePage {
		preferHugePages(memory[:bytes])
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n)
}

// atLeast returns scratch space for n elements, which is the given one if that is enough.
func atLeast[T Float](space []T, n int) []T {
	if len(space) < n {
		return Aligned[T](n)
	}
	return space
}

// Rows is a matrix whose rows are contiguous and Step elements apart. A Step of 0 repeats one row.
type Rows[T Float] struct {
	Data []T
	Step int
}

// From returns the part that starts at a row and a column. It is empty if r is.
func (r Rows[T]) From(row, column int) Rows[T] {
	if r.Data != nil {
		r.Data = r.Data[row*r.Step+column:]
	}
	return r
}

// first returns a pointer to the first element, or nil if r is empty, and panics unless m×n elements follow.
func (r Rows[T]) first(m, n int) *T {
	if r.Data == nil {
		return nil
	}
	_ = r.Data[(m-1)*r.Step+n-1]
	return &r.Data[0]
}
