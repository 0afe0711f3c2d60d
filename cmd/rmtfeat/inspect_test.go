package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// "classifier FILE OPERATOR" writes a model that applies the operator, pools, and scores two classes.
// "segmenter FILE" writes one that scores five classes at each pixel.
func init() {
	scriptCommands["segmenter"] = func(ts *testscript.TestScript, _ bool, args []string) {
		m := onnx.New(17)
		x := m.Add("Conv", nil, m.Input("image", onnx.Float32, 1, 3, 8, 8), m.Weight(onnx.Floats(make([]float32, 16*3), 16, 3, 1, 1)))
		m.Output(m.Add("Conv", nil, m.Add("Relu", nil, x), m.Weight(onnx.Floats(make([]float32, 5*16), 5, 16, 1, 1))), 1, 5, 8, 8)
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), m.Marshal(), 0o600))
	}
	scriptCommands["classifier"] = func(ts *testscript.TestScript, _ bool, args []string) {
		m := onnx.New(17)
		x := m.Add(args[1], nil, m.Input("image", onnx.Float32, onnx.Free, 3, 8, 8))
		x = m.Add("Flatten", nil, m.Add("GlobalAveragePool", nil, x))
		m.Output(m.Add("Gemm", nil, x, m.Weight(onnx.Floats(make([]float32, 6), 3, 2))), onnx.Free, 2)
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), m.Marshal(), 0o600))
	}
}
