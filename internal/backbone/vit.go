package backbone

import (
	"fmt"
	"math"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// pooling is how tokens become one vector. The first three names are timm's.
type pooling string

const (
	classToken      pooling = "token"
	patchMean       pooling = "avg"
	attentionPool   pooling = "map"
	classAndPatches pooling = "token,avg" // the class token beside the patches' mean
	classAndTeacher pooling = "distilled" // the mean of the class and distillation tokens
)

func (b *builder) visionTransformer(x string) string {
	x, prefix := b.embed(x)
	if b.has("norm_pre") {
		x = b.layerNorm("norm_pre", x, b.Epsilon)
	}
	blocks := b.numbered("blocks", "norm1")
	b.checkDepths([]int{len(blocks)})
	for _, block := range blocks {
		y := b.selfAttention(block+".attn", b.layerNorm(block+".norm1", x, b.Epsilon))
		x = b.op(block, "Add", x, b.layerScale(block+".ls1", y))
		y = b.perceptron(block+".mlp", b.layerNorm(block+".norm2", x, b.Epsilon))
		x = b.op(block, "Add", x, b.layerScale(block+".ls2", y))
	}
	if b.has("norm") {
		x = b.layerNorm("norm", x, b.Epsilon)
	}
	x = b.poolTokens(x, prefix)
	if b.has("fc_norm") {
		x = b.layerNorm("fc_norm", x, b.Epsilon)
	}
	if b.has("visual_projection") { // CLIP's, into the space that it shares with text
		x = b.dense("visual_projection", x)
	}
	return x
}

// poolTokens leaves the prefix, which is the tokens before the patches, out of means and of attention.
func (b *builder) poolTokens(x string, prefix int) string {
	const module = "pool"
	token := func(x string, i int) string {
		return b.node(module, "Gather", onnx.Attrs{"axis": 1}, x, b.graph.Weight(onnx.Ints([]int{i})))
	}
	patches := func() string {
		if prefix == 0 {
			return x
		}
		return b.op(module, "Slice", x, b.graph.List(prefix), b.graph.List(math.MaxInt32), b.graph.List(1))
	}
	mean := func() string {
		return b.node(module, "ReduceMean", onnx.Attrs{"keepdims": 0}, patches(), b.graph.List(1))
	}
	if b.Pool != patchMean && b.Pool != attentionPool && b.graph.Weights["cls_token"] == nil {
		b.fail("lacks the weight cls_token")
	}
	switch b.Pool {
	case patchMean:
		return mean()
	case attentionPool:
		return b.op("attn_pool", "Flatten", b.latentAttention("attn_pool", patches()))
	case classAndPatches:
		return b.node(module, "Concat", onnx.Attrs{"axis": 1}, token(x, 0), mean())
	case classAndTeacher:
		return b.op(module, "Mul", b.op(module, "Add", token(x, 0), token(x, 1)), b.scalar(0.5))
	default:
		return token(x, 0)
	}
}

func (b *builder) selfAttention(module, x string) string {
	if b.has(module + ".qkv") {
		width := b.dims(module + ".qkv")[0] / 3
		qkv := b.split(module, b.linear(module+".qkv", x), 3)
		return b.attend(module, width, qkv[0], qkv[1], qkv[2])
	}
	width := b.dims(module + ".q")[0]
	return b.attend(module, width, b.linear(module+".q", x), b.linear(module+".k", x), b.linear(module+".v", x))
}

// latentAttention returns the one token that a learnt query gathers from x.
func (b *builder) latentAttention(module, x string) string {
	b.separateQuery(module)
	width := b.dims(module + ".q")[0]
	query := b.linear(module+".q", b.weight(module+".latent"))
	keysAndValues := b.split(module, b.linear(module+".kv", x), 2)
	x = b.attend(module, width, b.forEachImage(module, query), keysAndValues[0], keysAndValues[1])
	return b.op(module, "Add", x, b.perceptron(module+".mlp", b.layerNorm(module+".norm", x, b.Epsilon)))
}

// separateQuery turns a module's qkv into q and kv, since its query has another input than its keys and values.
func (b *builder) separateQuery(module string) {
	for _, part := range []string{".weight", ".bias"} {
		if t := b.unused[module+".qkv"+part]; t != nil && len(t.Dims) > 0 && t.Dims[0]%3 == 0 {
			rows, values := t.Dims[0]/3, b.values(module+".qkv"+part)
			b.unused[module+".q"+part] = onnx.Floats(values[:len(values)/3], append([]int{rows}, t.Dims[1:]...)...)
			b.unused[module+".kv"+part] = onnx.Floats(values[len(values)/3:], append([]int{2 * rows}, t.Dims[1:]...)...)
		}
	}
}

// attend is softmax(q·kᵀ/√d)·v in each head of width d, and then the module's projection.
func (b *builder) attend(module string, width int, q, k, v string) string {
	if b.Heads < 1 || width < b.Heads || width%b.Heads != 0 {
		b.fail("can't divide the width %d among %d heads", width, b.Heads)
		return q
	}
	d := width / b.Heads
	byHead := func(x string, perm ...int) string {
		return b.transpose(module, b.reshape(module, x, 0, 0, b.Heads, d), perm...)
	}
	q = b.op(module, "Mul", q, b.scalar(1/math.Sqrt(float64(d))))
	scores := b.op(module, "MatMul", byHead(q, 0, 2, 1, 3), byHead(k, 0, 2, 3, 1))
	x := b.op(module, "MatMul", b.node(module, "Softmax", onnx.Attrs{"axis": -1}, scores), byHead(v, 0, 2, 1, 3))
	return b.linear(module+".proj", b.reshape(module, b.transpose(module, x, 0, 2, 1, 3), 0, 0, width))
}

// perceptron has two layers. If the first is twice as wide as the second reads, its first half gates its second (SwiGLU).
func (b *builder) perceptron(module, x string) string {
	gated := b.dims(module + ".fc1")[0] == 2*b.dims(module + ".fc2")[1]
	x = b.linear(module+".fc1", x)
	if !gated {
		return b.linear(module+".fc2", b.activate(module+".act", b.Activation, x))
	}
	halves := b.split(module, x, 2)
	return b.linear(module+".fc2", b.op(module, "Mul", b.activate(module+".act", b.Activation, halves[0]), halves[1]))
}

// split cuts the last axis into equal parts.
func (b *builder) split(module, x string, parts int) []string {
	name := b.node(module, "Split", onnx.Attrs{"axis": -1, "num_outputs": parts}, x)
	n := b.graph.Nodes[len(b.graph.Nodes)-1]
	for i := 1; i < parts; i++ {
		n.Outputs = append(n.Outputs, fmt.Sprintf("%s_output_%d", name, i))
	}
	return n.Outputs
}

// forEachImage repeats 1×n×d tokens along the batch.
func (b *builder) forEachImage(module, tokens string) string {
	batch := b.node(module, "Shape", onnx.Attrs{"end": 1}, b.graph.Inputs[0].Name)
	return b.op(module, "Expand", tokens, b.node(module, "Concat", onnx.Attrs{"axis": 0}, batch, b.graph.List(1, 1)))
}
