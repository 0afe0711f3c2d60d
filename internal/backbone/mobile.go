package backbone

// efficientNet also builds MobileNet V2 and V3, which are stages of the same blocks.
func (b *builder) efficientNet(x string) string {
	x = b.normActivate("bn1", b.conv("conv_stem", x, 2, 1))
	stages := b.numbered("blocks", "0.conv", "0.conv_exp", "0.conv_pw")
	for i, stage := range stages[:min(len(stages), len(b.Strides))] {
		stride, a := b.Strides[i], b.Activation
		if i < b.ReluStages {
			a = relu
		}
		for _, block := range b.numbered(stage, "conv", "conv_exp", "conv_pw") {
			x = b.mobileBlock(block, x, stride, a)
			stride = 1
		}
	}
	if b.has("bn2") {
		return b.globalPool("global_pool", b.normActivate("bn2", b.conv("conv_head", x, 1, 1)))
	}
	// MobileNetV3 widens after the pool.
	return b.activate("act2", b.Activation, b.dense("conv_head", b.globalPool("global_pool", x)))
}

func (b *builder) mobileBlock(block, x string, stride int, a activation) string {
	normActivate := func(norm, y string) string { return b.activate(block+norm, a, b.batchNorm(block+norm, y)) }
	var y, projection, lastNorm string
	var inputs, outputs int
	switch {
	case b.has(block + ".conv"): // a plain convolution
		outputs, inputs = b.dims(block + ".conv")[0], b.dims(block + ".conv")[1]
		y = normActivate(".bn1", b.conv(block+".conv", x, stride, 1))
		if !b.is("efficientnetv2") { // Only there does it have a shortcut.
			return y
		}
	case b.has(block + ".conv_exp"): // a fused inverted residual
		inputs, projection, lastNorm = b.dims(block + ".conv_exp")[1], ".conv_pwl", ".bn2"
		y = normActivate(".bn1", b.conv(block+".conv_exp", x, stride, 1))
	case b.has(block + ".conv_pwl"): // an inverted residual
		inputs, projection, lastNorm = b.dims(block + ".conv_pw")[1], ".conv_pwl", ".bn3"
		y = normActivate(".bn1", b.conv(block+".conv_pw", x, 1, 1))
		y = normActivate(".bn2", b.depthwise(block+".conv_dw", y, stride))
	default: // a depthwise separable convolution
		inputs, projection, lastNorm = b.dims(block + ".conv_dw")[0], ".conv_pw", ".bn2"
		y = normActivate(".bn1", b.depthwise(block+".conv_dw", x, stride))
	}
	if projection != "" {
		inGate := a
		if b.HardGates {
			inGate = relu
		}
		outputs = b.dims(block + projection)[0]
		y = b.squeezeExcite(block+".se", ".conv_reduce", ".conv_expand", inGate, y)
		y = b.batchNorm(block+lastNorm, b.conv(block+projection, y, 1, 1))
	}
	if stride == 1 && inputs == outputs {
		return b.op(block, "Add", y, x)
	}
	return y
}
