package simd

// Attention computes softmax(scale · Q Kᵀ) V a few queries at a time, so that their scores never leave the cache.
// Each goroutine needs its own.
type Attention struct {
	keys, values      operand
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

// operand is a right-hand matrix that is packed anew for each use.
type operand struct{ exact, quantized Packed[float32] }

func (o *operand) pack(depth, columns int, b Matrix[float32], scales []float32, quantize bool) *Packed[float32] {
	o.exact.data = atLeast(o.exact.data, o.exact.plan(1, depth, columns))
	if o.exact.fillAll(b, 1, scales); !quantize {
		return &o.exact
	}
	o.quantized.quantized = true
	o.quantized.data = atLeast(o.quantized.data, o.quantized.plan(1, pairs(depth), columns))
	for _, panel := range o.quantized.panels {
		quantizePanel(&o.quantized, &o.exact, panel)
	}
	return &o.quantized
}

// Apply sets z to the attention of the queries q. The matrix kT has a column for each key, and v a row.
func (a *Attention) Apply(h Head, z, q Rows[float32], kT, v Matrix[float32]) {
	const block = 8 * TileRows
	a.scales = atLeast(a.scales, h.Keys)
	for i := range h.Keys {
		a.scales[i] = h.Scale
	}
	keys, values := a.keys.pack(h.KeyDepth, h.Keys, kT, a.scales, h.Int16), a.values.pack(h.Keys, h.ValueDepth, v, nil, h.Int16)
	step := ceilDiv(h.Keys, Lanes()) * Lanes()
	a.scores = atLeast(a.scores, block*step)
	scores := Rows[float32]{a.scores, step}
	for first := 0; first < h.Queries; first += block {
		m := min(block, h.Queries-first)
		a.multiply(m, h.KeyDepth, scores, q.From(first, 0), keys)
		Softmax.Apply(m, h.Keys, scores, scores, 0)
		a.multiply(m, h.Keys, z.From(first, 0), scores, values)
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
	a.windows = Windows[float32]{x.Data, a.windows.Starts.reset(m, func(i int) int { return i * x.Step }), oneTap}
	b.Mul(m, c, &a.windows, AsIs[float32]())
}

var oneTap = Offsets[float32]{bytes: []int{0}}
