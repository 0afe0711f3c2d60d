package backbone

import (
	"cmp"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func (b *builder) convNeXt(x string) string {
	if b.has("stem.2") { // two overlapping convolutions
		x = b.channelNorm("stem.2", b.conv("stem.1", b.conv("stem.0", x, 2, 1), 2, 1))
	} else {
		x = b.channelNorm("stem.1", b.patchConv("stem.0", x))
	}
	var depths []int
	for _, stage := range b.numbered("stages", "blocks.0.conv_dw") {
		if down := stage + ".downsample"; b.has(down + ".1") {
			x = b.patchConv(down+".1", b.channelNorm(down+".0", x))
		}
		blocks := b.numbered(stage+".blocks", "conv_dw")
		for _, block := range blocks {
			x = b.convNeXtBlock(block, x)
		}
		depths = append(depths, len(blocks))
	}
	b.checkDepths(depths)
	if b.has("norm_pre") {
		return b.globalPool("head.global_pool", b.channelNorm("norm_pre", x))
	}
	x = b.layerNorm("head.norm", b.globalPool("head.global_pool", x), cmp.Or(b.HeadEpsilon, b.Epsilon))
	if b.has("head.pre_logits.fc") {
		x = b.activate("head.pre_logits", gelu, b.dense("head.pre_logits.fc", x))
	}
	return x
}

func (b *builder) convNeXtBlock(block, x string) string {
	y := b.transpose(block, b.depthwise(block+".conv_dw", x, 1), 0, 2, 3, 1)
	y = b.activate(block+".mlp.act", b.Activation, b.linear(block+".mlp.fc1", b.layerNorm(block+".norm", y, b.Epsilon)))
	if b.has(block + ".mlp.grn") {
		y = b.globalResponseNorm(block+".mlp.grn", y)
	}
	y = b.layerScale(block, b.linear(block+".mlp.fc2", y))
	return b.op(block, "Add", b.transpose(block, y, 0, 3, 1, 2), x)
}

// channelNorm is LayerNorm over the channels of a map.
func (b *builder) channelNorm(module, x string) string {
	return b.transpose(module, b.layerNorm(module, b.transpose(module, x, 0, 2, 3, 1), b.Epsilon), 0, 3, 1, 2)
}

// globalResponseNorm is x·(1 + weight·g/(mean(g) + 1e-6)) + bias, where g is each channel's ℓ₂ norm. The channels are last.
func (b *builder) globalResponseNorm(module, x string) string {
	// The Go engine has a vector kernel for a mean, and none for ReduceL2.
	pixels := b.op(module, "ReduceProd", b.node(module, "Shape", onnx.Attrs{"start": 1, "end": 3}, x))
	meanSquares := b.op(module, "ReduceMean", b.op(module, "Mul", x, x), b.graph.List(1, 2))
	norms := b.op(module, "Sqrt", b.op(module, "Mul", meanSquares, b.node(module, "Cast", onnx.Attrs{"to": int(onnx.Float32)}, pixels)))
	relative := b.op(module, "Div", norms, b.op(module, "Add", b.op(module, "ReduceMean", norms, b.graph.List(3)), b.scalar(1e-6)))
	scale := b.op(module, "Add", b.op(module, "Mul", relative, b.weight(module+".weight", onnx.Free)), b.scalar(1))
	return b.op(module, "Add", b.op(module, "Mul", x, scale), b.weight(module+".bias", onnx.Free))
}
