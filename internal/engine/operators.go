package engine

import (
	"math"

	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// operators turns each kind of node into its first output.
var operators = map[string]func(*node) *value{
	"Add": arithmeticNode(simd.Add), "Sub": arithmeticNode(simd.Sub), "Mul": arithmeticNode(simd.Mul),
	"Div": arithmeticNode(simd.Div), "Sum": arithmeticNode(simd.Add), "Pow": (*node).pow, "Mod": (*node).mod,
	"Max": binaryNode(math.Max), "Min": binaryNode(math.Min), "PRelu": (*node).prelu,

	"Equal":          testNode(func(a, b float64) bool { return a == b }),
	"Less":           testNode(func(a, b float64) bool { return a < b }),
	"LessOrEqual":    testNode(func(a, b float64) bool { return a <= b }),
	"Greater":        testNode(func(a, b float64) bool { return a > b }),
	"GreaterOrEqual": testNode(func(a, b float64) bool { return a >= b }),
	"And":            testNode(func(a, b float64) bool { return a != 0 && b != 0 }),
	"Or":             testNode(func(a, b float64) bool { return a != 0 || b != 0 }),
	"Not":            testNode(func(a, _ float64) bool { return a == 0 }),
	"IsNaN":          testNode(func(a, _ float64) bool { return math.IsNaN(a) }),
	"Where":          (*node).where, "Cast": (*node).cast, "CastLike": (*node).cast,

	"Abs": unaryNode(math.Abs), "Ceil": unaryNode(math.Ceil), "Floor": unaryNode(math.Floor), "Round": unaryNode(math.RoundToEven),
	"Sqrt": unaryNode(math.Sqrt), "Exp": unaryNode(math.Exp), "Log": unaryNode(math.Log),
	"Sin": unaryNode(math.Sin), "Cos": unaryNode(math.Cos), "Softplus": unaryNode(softplus),
	"Neg": unaryNode(func(x float64) float64 { return -x }), "Reciprocal": unaryNode(func(x float64) float64 { return 1 / x }),

	"Sigmoid": shapeNode(simd.Sigmoid), "Tanh": shapeNode(simd.Tanh), "Erf": shapeNode(simd.Erf),
	"Relu": (*node).relu, "Clip": (*node).clip, "LeakyRelu": (*node).leakyRelu, "Elu": (*node).elu, "Gelu": (*node).gelu,
	"HardSigmoid": (*node).hardSigmoid, "HardSwish": (*node).hardSwish, "Swish": (*node).swish,

	"Conv": (*node).conv, "ConvTranspose": (*node).convTranspose, "Gemm": (*node).gemm, "MatMul": (*node).matMul,
	"MaxPool": (*node).maxPool, "AveragePool": (*node).averagePool,
	"GlobalAveragePool": globalPoolNode(mean), "GlobalMaxPool": globalPoolNode(largest),

	"ReduceMean": reduceNode(mean), "ReduceSum": reduceNode(sum), "ReduceMax": reduceNode(largest),
	"ReduceProd": reduceNode(multiplied), "ReduceL2": reduceNode(length), "Softmax": (*node).softmax,

	"BatchNormalization": (*node).batchNorm, "InstanceNormalization": (*node).instanceNorm, "GroupNormalization": (*node).groupNorm,
	"LayerNormalization": (*node).layerNorm, "RMSNormalization": (*node).rmsNorm, "LpNormalization": (*node).lpNorm, "LRN": (*node).lrn,

	"Identity": func(n *node) *value { return n.in[0] }, "Dropout": (*node).dropout,
	"Reshape": (*node).reshapeNode, "Flatten": (*node).flatten, "Squeeze": (*node).squeeze, "Unsqueeze": (*node).unsqueeze,
	"Transpose": (*node).transposeNode, "Expand": (*node).expand, "Tile": (*node).tile,
	"DepthToSpace": (*node).depthToSpace, "SpaceToDepth": (*node).spaceToDepth,
	"Shape": (*node).shape, "ConstantOfShape": (*node).constantOfShape, "Range": (*node).rangeNode,

	"Slice": (*node).sliceNode, "Split": (*node).split, "Concat": (*node).concat, "Gather": (*node).gather, "OneHot": (*node).oneHot,
	"Pad": (*node).pad, "Resize": (*node).resize, "Upsample": (*node).resize,
}
