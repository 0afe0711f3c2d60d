package simd

import "sync"

// workspace is the memory that a product reuses from call to call.
type workspace[T Float] struct {
	weights          Weights[T]
	packed           Packed[T]
	windows          Windows[T]
	transposed, sums []T
}

var workspaces [2]sync.Pool // float32, float64

func borrow[T Float]() *workspace[T] {
	if w, ok := workspaces[sizeOf[T]()/8].Get().(*workspace[T]); ok {
		return w
	}
	return &workspace[T]{windows: Windows[T]{Taps: oneTap[T]()}}
}

func (w *workspace[T]) release() {
	w.windows.Data, w.weights.Data = nil, nil
	workspaces[sizeOf[T]()/8].Put(w)
}

// Gemm sets the m×n matrix c to alpha·a·b, or adds that to it, for an m×k matrix a and a k×n matrix b.
// An element of c doesn't depend on m or n, so callers may split a product between cores as they like.
func Gemm[T Float](m, n, k int, alpha T, a, b Matrix[T], c Rows[T], accumulate bool) {
	if m == 0 || n == 0 {
		return
	}
	if k == 0 && !accumulate {
		for i := range m {
			clear(c.Data[i*c.Step:][:n])
		}
	}
	const blockRows, blockColumns, blockBytes = 24 * TileRows, 2048, 2048
	w := borrow[T]()
	defer w.release()
	passes := ceilDiv(k*sizeOf[T](), blockBytes)
	for pass := range passes {
		start := pass * k / passes
		depth := (pass+1)*k/passes - start
		for j := 0; j < n; j += blockColumns {
			w.pack(depth, min(blockColumns, n-j), alpha, Matrix[T]{b.Data[start*b.RowStep+j*b.ColStep:], b.RowStep, b.ColStep})
			for i := 0; i < m; i += blockRows {
				rows, finish := min(blockRows, m-i), AsIs[T]()
				if accumulate || pass > 0 {
					finish.Addend = c.From(i, j)
				}
				step := w.place(rows, depth, Matrix[T]{a.Data[i*a.RowStep+start*a.ColStep:], a.RowStep, a.ColStep})
				w.packed.mul(rows, c.From(i, j), &w.windows, step, finish)
			}
		}
	}
}

// pack packs alpha times a block of B.
func (w *workspace[T]) pack(k, n int, alpha T, b Matrix[T]) {
	w.weights = Weights[T]{Matrix: b, Taps: 1, Depth: k, Columns: n}
	w.packed.repack(&w.weights)
	if alpha != 1 {
		data := w.packed.data[:k*ceilDiv(n, w.packed.lanes)*w.packed.lanes]
		for i := range data {
			data[i] *= alpha
		}
	}
}

// place points the windows at a block of A, and returns the step along its rows. A transposed block is
// first copied close together, as its long steps would fall into few cache sets.
func (w *workspace[T]) place(m, k int, a Matrix[T]) (step int) {
	if a.RowStep == 1 && a.ColStep > m {
		w.transposed = atLeast(w.transposed, m*k)
		Copy(k, m, Rows[T]{w.transposed, m}, Matrix[T]{a.Data, a.ColStep, 1})
		a = Matrix[T]{w.transposed, 1, m}
	}
	w.windows.Data = a.Data
	w.windows.Starts = w.windows.Starts.reset(m, func(i int) int { return i * a.RowStep })
	return a.ColStep
}
