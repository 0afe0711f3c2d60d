package backbone

import (
	"fmt"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

func (b *builder) resNet(x string) string {
	if b.has("conv1.0") { // a stem of three small convolutions
		x = b.normActivate("conv1.1", b.conv("conv1.0", x, 2, 1))
		x = b.normActivate("conv1.4", b.conv("conv1.3", x, 1, 1))
		x = b.conv("conv1.6", x, 1, 1)
	} else {
		x = b.conv("conv1", x, 2, 1)
	}
	x = b.node("maxpool", "MaxPool", window(3, 2, 1), b.normActivate("bn1", x))
	var depths []int
	for stage := 1; b.has(fmt.Sprintf("layer%d.0.conv1", stage)); stage++ {
		blocks, stride := b.numbered(fmt.Sprint("layer", stage), "conv1"), min(stage, 2)
		for _, block := range blocks {
			x = b.residualBlock(block, x, stride)
			stride = 1
		}
		depths = append(depths, len(blocks))
	}
	b.checkDepths(depths)
	return b.globalPool("global_pool", x)
}

func (b *builder) residualBlock(block, x string, stride int) string {
	var y string
	if b.has(block + ".conv3") {
		groups := b.dims(block + ".conv1")[0] / b.dims(block + ".conv2")[1]
		y = b.normActivate(block+".bn1", b.conv(block+".conv1", x, 1, 1))
		y = b.normActivate(block+".bn2", b.conv(block+".conv2", y, stride, groups))
		y = b.batchNorm(block+".bn3", b.conv(block+".conv3", y, 1, 1))
	} else {
		y = b.normActivate(block+".bn1", b.conv(block+".conv1", x, stride, 1))
		y = b.batchNorm(block+".bn2", b.conv(block+".conv2", y, 1, 1))
	}
	y = b.squeezeExcite(block+".se", ".fc1", ".fc2", relu, y)
	shortcut := b.shortcut(block+".downsample", x, stride)
	return b.activate(block, b.Activation, b.op(block, "Add", y, shortcut))
}

func (b *builder) shortcut(module, x string, stride int) string {
	switch {
	case b.has(module + ".0"):
		return b.batchNorm(module+".1", b.conv(module+".0", x, stride, 1))
	case b.has(module + ".2"): // an average in place of the stride
		if stride > 1 {
			attrs := window(2, stride, 0)
			attrs["ceil_mode"] = 1
			x = b.node(module+".0", "AveragePool", attrs, x)
		}
		return b.batchNorm(module+".2", b.conv(module+".1", x, 1, 1))
	}
	return x
}

// vgg follows the numbered modules: a convolution, perhaps BatchNorm, a ReLU, and a pool wherever a number is left over.
func (b *builder) vgg(x string) string {
	module := func(i int) string { return fmt.Sprint("features.", i) }
	for i, pools := 0, 0; pools < 5; i++ {
		if !b.has(module(i)) {
			x = b.node(module(i), "MaxPool", window(2, 2, 0), x)
			pools++
			continue
		}
		x = b.conv(module(i), x, 1, 1)
		if i++; b.has(module(i)) {
			x = b.batchNorm(module(i), x)
			i++
		}
		x = b.activate(module(i), relu, x)
	}
	x = b.op("pre_logits", "Flatten", x)
	x = b.activate("pre_logits.fc1", relu, b.dense("pre_logits.fc1", x))
	return b.activate("pre_logits.fc2", relu, b.dense("pre_logits.fc2", x))
}

func (b *builder) denseNet(x string) string {
	x = b.normActivate("features.norm0", b.conv("features.conv0", x, 2, 1))
	x = b.node("features.pool0", "MaxPool", window(3, 2, 1), x)
	for block := 1; ; block++ {
		for i := 1; ; i++ {
			layer := fmt.Sprintf("features.denseblock%d.denselayer%d", block, i)
			if !b.has(layer + ".conv1") {
				break
			}
			y := b.conv(layer+".conv1", b.normActivate(layer+".norm1", x), 1, 1)
			y = b.conv(layer+".conv2", b.normActivate(layer+".norm2", y), 1, 1)
			x = b.node(layer, "Concat", onnx.Attrs{"axis": 1}, x, y)
		}
		transition := fmt.Sprint("features.transition", block)
		if !b.has(transition + ".conv") {
			return b.globalPool("global_pool", b.normActivate("features.norm5", x))
		}
		x = b.conv(transition+".conv", b.normActivate(transition+".norm", x), 1, 1)
		x = b.node(transition+".pool", "AveragePool", window(2, 2, 0), x)
	}
}
