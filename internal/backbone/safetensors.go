package backbone

import (
	"fmt"

	"github.com/nlpodyssey/safetensors"

	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

var floatTypes = map[safetensors.DType]onnx.DataType{
	safetensors.F32: onnx.Float32, safetensors.F16: onnx.Float16, safetensors.BF16: onnx.BFloat16, safetensors.F64: onnx.Float64,
}

// readWeights returns the floating-point tensors of safetensors files, which share the files' memory.
func readWeights(files [][]byte) (map[string]*onnx.Tensor, error) {
	weights := map[string]*onnx.Tensor{}
	for _, file := range files {
		parsed, err := safetensors.Deserialize(file)
		if err != nil {
			return nil, fmt.Errorf("its weights are not a whole safetensors file, as after a cut-off download or a clone without Git LFS (%w)", err)
		}
		for _, named := range parsed.Tensors() {
			kind, isFloat := floatTypes[named.TensorView.DType()]
			if !isFloat || len(named.TensorView.Data()) == 0 { // BatchNorm's count of batches is an integer.
				continue
			}
			t := &onnx.Tensor{Type: kind, Dims: lists.Convert[int](named.TensorView.Shape()), Data: named.TensorView.Data()}
			if _, err := onnx.Count(t.Dims); err != nil {
				return nil, fmt.Errorf("%s: %w", named.Name, err)
			}
			if weights[named.Name] != nil {
				return nil, fmt.Errorf("two files hold the weight %s", named.Name)
			}
			weights[named.Name] = t
		}
	}
	if len(weights) > onnx.MaxNodes {
		return nil, fmt.Errorf("it has %d weights; the limit is %d", len(weights), onnx.MaxNodes)
	}
	return weights, nil
}
