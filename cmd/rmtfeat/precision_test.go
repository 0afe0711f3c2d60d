package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// "stripes" writes wide.onnx, whose layers are wide enough for int16, and a few noisy pictures of stripes in
// stripes/. Neither may ever change, as a stored baseline names both by their content.
func init() {
	scriptCommands["stripes"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		const side = 16
		random, m := rand.New(rand.NewPCG(1, 2)), onnx.New(17)
		x, channels := m.Input("image", onnx.Float32, 1, 1, side, side), 1
		for range 3 {
			weights := make([]float32, 64*channels*9)
			for i := range weights {
				weights[i] = (random.Float32() - 0.5) / 4
			}
			x, channels = m.Add("Relu", nil, m.Add("Conv", nil, x, m.Weight(onnx.Floats(weights, 64, channels, 3, 3)))), 64
		}
		m.Output(m.Add("Flatten", nil, m.Add("GlobalAveragePool", nil, x)))
		ts.Check(os.WriteFile(ts.MkAbs("wide.onnx"), m.Marshal(), 0o666))

		for i := range 24 {
			period, picture := 2+i%3, fmt.Appendf(nil, "P5 %d %d 255\n", side, side)
			for pixel := range side * side {
				picture = append(picture, byte(random.IntN(200)+pixel%side%period*15))
			}
			path := ts.MkAbs(fmt.Sprintf("stripes/every-%d/%d.pgm", period, i))
			ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
			ts.Check(os.WriteFile(path, picture, 0o666))
		}
	}
}
