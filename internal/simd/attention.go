package simd

// Attention computes softmax(scale · Q Kᵀ) V a few queries at a time, so that their scores never leave the cache.
// Each goroutine needs its own.
type Attention struct {
	keys, values      Packed[float32]
	weights           Weights[float32]
	scores, quantized []float32
	scales            []float32
	windows           Windows[float32]
}

// Head is the shape of one head of attention, and how to compute it.
type Head struct {
	Queries, Keys        int // Vectorised(Keys) must hold
	KeyDepth, ValueDepth int
	Scale                float32
	Int16                bool // needs HasInt16, and MinQuantized keys and key depth
}

// Apply sets z to the attention of the queries q. The matrix kT has a column for each key, and v a row.
func (a *Attention) Apply(h Head, z, q Rows[float32], kT, v Matrix[float32]) {
	const block = 8 * TileRows
	a.scales = atLeast(a.scales, h.Keys)
	for i := range h.Keys {
		a.scales[i] = h.Scale
	}
	a.keys.quantized, a.values.quantized = h.Int16, h.Int16
	a.weights = Weights[float32]{Matrix: kT, Taps: 1, Depth: h.KeyDepth, Columns: h.Keys, Scale: a.scales}
	a.keys.repack(&a.weights)
	a.weights = Weights[float32]{Matrix: v, Taps: 1, Depth: h.Keys, Columns: h.ValueDepth}
	a.values.repack(&a.weights)
	step := ceilDiv(h.Keys, Lanes()) * Lanes()
	a.scores = atLeast(a.scores, block*step)
	scores := Rows[float32]{a.scores, step}
	for first := 0; first < h.Queries; first += block {
		m := min(block, h.Queries-first)
		a.multiply(m, h.KeyDepth, scores, q.From(first, 0), &a.keys)
		Softmax.Apply(m, h.Keys, scores, scores, 0)
		a.multiply(m, h.Keys, z.From(first, 0), scores, &a.values)
	}
}

// multiply sets c to x·b, for an m×k matrix x.
func (a *Attention) multiply(m, k int, c, x Rows[float32], b *Packed[float32]) {
	if b.quantized {
		a.quantized = atLeast(a.quantized, m*QuantizedSize(k))
		rounded := Rows[float32]{a.quantized, QuantizedSize(k)}
		Quantize(m, k, rounded, x)
		x = rounded
	}
	a.windows = Windows[float32]{x.Data, a.windows.Starts.reset(m, func(i int) int { return i * x.Step }), oneTap[float32]()}
	b.Mul(m, c, &a.windows, AsIs[float32]())
}
